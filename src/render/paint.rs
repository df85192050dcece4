//! Draws fitted text in the block's plane, as soft and as noisy as the photo.

use image::{GrayImage, Rgba, RgbaImage, imageops};
use skrifa::outline::pen::PathElement;
use tiny_skia::{FillRule, LineJoin, Mask, Path, PathBuilder, Stroke, Transform};

use super::fit::Fit;
use super::look::{Align, CAPITALS, Look};
use super::overlay::Patch;
use super::typeset::SetLine;
use crate::geometry::{Point, Rect, Region, point};
use crate::plane::{Color, distance, mix};

/// Below this distance from its ground, ink is darkened or lightened until it can be read.
const LEAST_CONTRAST: f32 = 60.0;

/// The letters' outlines in the picture, and the box around them.
pub struct Lettering {
    path: Path,
    pub region: Region,
    pub size: f32,
    stretch: f32,
}

impl Lettering {
    pub fn new(look: &Look, fit: &Fit, lines: &[SetLine], is_right_to_left: bool) -> Option<Self> {
        let share = match (look.align, is_right_to_left && lines.len() > 1) {
            (Some(Align::Left), false) => 0.0,
            (Some(Align::Right), _) | (Some(Align::Left), true) => 1.0,
            _ => 0.5,
        };
        let (frame, mut path, mut points) = (look.region.frame, PathBuilder::new(), Vec::new());
        for (index, line) in lines.iter().enumerate() {
            // Letters have a side bearing, which the original's box has not.
            let left = fit.rect.left
                + (fit.rect.width() - line.width * fit.size * fit.stretch) * share
                + (share - 0.5) * 0.1 * fit.size;
            let baseline = fit.rect.top + CAPITALS * fit.size + index as f32 * fit.pitch;
            let mut place = |x: f32, y: f32| {
                let flat = point(left + (x * fit.stretch + (y - 0.3) * look.skew) * fit.size, baseline - y * fit.size);
                points.push(flat);
                frame.to_picture(flat)
            };
            for element in &line.outline {
                match *element {
                    PathElement::MoveTo { x, y } => {
                        let Point { x, y } = place(x, y);
                        path.move_to(x, y);
                    }
                    PathElement::LineTo { x, y } => {
                        let Point { x, y } = place(x, y);
                        path.line_to(x, y);
                    }
                    PathElement::QuadTo { cx0, cy0, x, y } => {
                        let [a, end] = [place(cx0, cy0), place(x, y)];
                        path.quad_to(a.x, a.y, end.x, end.y);
                    }
                    PathElement::CurveTo { cx0, cy0, cx1, cy1, x, y } => {
                        let [a, b, end] = [place(cx0, cy0), place(cx1, cy1), place(x, y)];
                        path.cubic_to(a.x, a.y, b.x, b.y, end.x, end.y);
                    }
                    PathElement::Close => path.close(),
                }
            }
        }
        Some(Self {
            path: path.finish()?,
            region: Region { frame, rect: Rect::around(points) },
            size: fit.size,
            stretch: fit.stretch,
        })
    }

    /// `noise` is the deviation of the photo's noise, and `whole` the picture.
    pub fn paint(&self, look: &Look, block: usize, noise: f32, whole: Rect) -> Option<Patch> {
        let blur = look.blur.min(0.035 * self.size);
        // A face heavier than the bold one is made by stroking that.
        let heavier =
            if self.size > 24.0 { (look.stem - look.face.stem() * self.stretch - 0.012).clamp(0.0, 0.03) } else { 0.0 };
        let outline = look.outline.map(|(color, width)| (color, heavier + 2.0 * width));
        let margin = 3.0 * blur + 1.0 + self.size * outline.map_or(heavier, |(_, width)| width) / 2.0;
        let window = self.region.bounds().grown(margin, margin).snapped().intersection(whole);
        let (width, height, corner) = (window.width() as u32, window.height() as u32, point(window.left, window.top));
        let letters = self.cover(corner, width, height, heavier, blur)?;
        let border =
            outline.and_then(|(color, thickness)| Some((color, self.cover(corner, width, height, thickness, blur)?)));

        let (ink, noise) = (legible(look), noise.min(6.0));
        let mut pixels = RgbaImage::new(width, height);
        for (at, (pixel, &cover)) in pixels.pixels_mut().zip(letters.as_raw()).enumerate() {
            let (color, opacity) = match &border {
                Some((edge, outer)) => (
                    mix(*edge, ink, f32::from(cover) / f32::from(outer.as_raw()[at].max(cover).max(1))),
                    outer.as_raw()[at],
                ),
                None => (ink, cover),
            };
            if opacity > 0 {
                let speck = noise * speck(at as u32);
                let [r, g, b] = color.map(|part| (part + speck + 0.5) as u8);
                *pixel = Rgba([r, g, b, opacity]);
            }
        }
        Some(Patch { block, x: window.left as u32, y: window.top as u32, pixels })
    }

    /// How much of each pixel the letters cover, with their strokes `thicker` by so many ems.
    fn cover(&self, corner: Point, width: u32, height: u32, thicker: f32, blur: f32) -> Option<GrayImage> {
        let (mut mask, shift) = (Mask::new(width, height)?, Transform::from_translate(-corner.x, -corner.y));
        mask.fill_path(&self.path, FillRule::Winding, true, shift);
        let stroke =
            Stroke { width: thicker * self.size, line_join: LineJoin::Miter, miter_limit: 2.0, ..Stroke::default() };
        if let Some(edges) = (stroke.width > 0.3).then(|| self.path.stroke(&stroke, 1.0)).flatten() {
            mask.fill_path(&edges, FillRule::Winding, true, shift);
        }
        let cover = GrayImage::from_raw(width, height, mask.take())?;
        Some(if blur > 0.35 { imageops::blur(&cover, blur) } else { cover })
    }
}

/// The ink's colour, moved away from the ground's where blur had washed it out or there was little between them.
fn legible(look: &Look) -> Color {
    let thinness = (2.2 - look.stem * look.size).clamp(0.0, 1.0);
    let faintness = (LEAST_CONTRAST / distance(look.color, look.ground).max(1.0)).clamp(1.0, 1.6);
    let factor = if look.outline.is_some() { 1.0 } else { faintness.max(1.0 + 0.35 * thinness) };
    mix(look.ground, look.color, factor).map(|part| part.clamp(0.0, 255.0))
}

/// Noise of deviation about 1 that depends only on `index`, so that a picture always comes out the same.
fn speck(index: u32) -> f32 {
    let hash = (index ^ index >> 15).wrapping_mul(0x2c1b_3c6d);
    let [a, b, c, _] = (hash ^ hash >> 13).wrapping_mul(0x297a_2d39).to_be_bytes();
    (f32::from(a) + f32::from(b) + f32::from(c) - 382.5) / 128.0
}
