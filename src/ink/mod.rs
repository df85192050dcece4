//! Measures the letters of a line in the pixels: where their ink is, and what they look like.

mod baseline;
mod face;
mod matte;
mod surround;

use image::RgbImage;
pub(crate) use surround::Footprint;

use crate::geometry::{Frame, Point, Rect, Region, point};
use crate::plane::{Color, Plane};
use crate::{Reading, Script};

/// The letters of one line.
#[derive(Clone, Debug)]
pub(crate) struct Ink {
    /// Tight around the letters, in a frame whose origin is on the baseline and whose shear is their slant.
    pub region: Region,
    /// The em, in the frame.
    pub size: f32,
    pub color: Color,
    pub ground: Color,
    /// The colour and width, in ems, of an outline around the letters.
    pub outline: Option<(Color, f32)>,
    /// The width of upright strokes, in ems.
    pub stem: f32,
    /// The mean gap between letters, in ems.
    pub gap: f32,
    /// Positive for serif letters, negative for sans, and small when in doubt.
    pub serif: f32,
    /// The deviation of the picture's blur, in pixels.
    pub blur: f32,
    pub footprint: Footprint,
}

/// A line laid flat with a margin, at a size that is cheap to study.
struct Strip {
    colors: Plane<Color>,
    /// The part of the picture that `colors` shows.
    region: Region,
    /// Cells for each pixel of the picture.
    scale: f32,
    /// The detector's box, in cells.
    inner: Rect,
}

impl Strip {
    fn cut(picture: &RgbImage, line: &Region) -> Self {
        let height = line.rect.height();
        // A long line has evidence enough at a coarser scale.
        let most = if line.rect.width() > 12.0 * height { 40.0 } else { 52.0 };
        let scale = (height.clamp(24.0, most) / height).min(8000.0 / line.rect.width());
        let outer = line.rect.grown(0.35 * height, 0.25 * height);
        let [columns, rows] = [outer.width(), outer.height()].map(|length| (length * scale).ceil().max(4.0));
        let rect = Rect { right: outer.left + columns / scale, bottom: outer.top + rows / scale, ..outer };
        let region = Region { frame: line.frame, rect };
        let inner = Rect::around(line.rect.corners().map(|p| (p - point(rect.left, rect.top)) * scale));
        Self { colors: Plane::straighten(picture, &region, columns as usize, rows as usize), region, scale, inner }
    }

    fn to_picture(&self, cell: Point) -> Point {
        self.region.frame.to_picture(point(self.region.rect.left, self.region.rect.top) + cell * (1.0 / self.scale))
    }
}

pub(crate) fn measure(picture: &RgbImage, reading: &Reading) -> Ink {
    let strip = Strip::cut(picture, &reading.region);
    let to_column = |x: f32| (x - strip.region.rect.left) * strip.scale;
    let span =
        reading.places.first().zip(reading.places.last()).map(|(&first, &last)| to_column(first)..to_column(last));
    let matte = matte::find(&strip, span.unwrap_or(strip.inner.left..strip.inner.right), reading.places.len().max(1));
    let rule = baseline::find(&matte, &strip, &reading.text);
    let face = face::measure(&matte.cover, &rule, &reading.text);
    let script = Script::of_text(&reading.text).unwrap_or(Script::Latin);
    let em = rule.height / baseline::height_in_ems(&reading.text, script, face.serif > 0.0);

    let origin = strip.to_picture(rule.origin);
    let ahead =
        strip.to_picture(rule.origin + point(1.0, rule.slope)) - strip.to_picture(rule.origin - point(1.0, rule.slope));
    let bend = reading.region.frame.bend;
    let drop = strip.region.rect.top + rule.origin.y / strip.scale;
    let frame = Frame {
        origin,
        along: ahead * (1.0 / ahead.length().max(1e-6)),
        bend: bend / (1.0 - bend * drop).max(0.2) + rule.bend * strip.scale,
        taper: rule.taper * strip.scale,
        shear: face.slant,
    };
    let edges = matte.columns.iter().flat_map(|&(x, top, bottom)| [point(x, top), point(x, bottom)]);
    let rect = Rect::around(edges.map(|cell| frame.from_picture(strip.to_picture(cell)))).grown(0.5 / strip.scale, 0.0);
    let surround = surround::study(&strip, &matte, em);
    Ink {
        region: Region { frame, rect },
        size: em / strip.scale,
        color: surround.color,
        ground: surround.ground,
        outline: surround.outline,
        stem: face.stem / em,
        gap: face.gap / em,
        serif: face.serif,
        blur: face.blur / strip.scale,
        footprint: surround.footprint,
    }
}
