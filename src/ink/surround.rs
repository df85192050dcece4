//! The colours of a line, its outline or shadow, and all that has to go when it is erased.

use super::Strip;
use super::matte::{Matte, cells, stretches};
use crate::geometry::{Point, Rect, Region, point};
use crate::plane::{Color, Plane, distance, median, median_color, middle, quantile};

/// How far an outline or a shadow reaches from its letter, in ems.
const HALO: f32 = 0.16;

/// What erasing a line removes, and what beside it is no ground to fill the gap from.
#[derive(Clone, Debug)]
pub struct Footprint {
    pub region: Region,
    scale: f32,
    /// Each cell's distance beyond the edge of what is erased, in cells; negative inside.
    beyond: Plane<f32>,
    /// Borders, pictograms, and whatever lies off the sign.
    foreign: Plane<bool>,
}

impl Footprint {
    /// For a point of the picture: how many pixels it lies outside what is erased, and whether it is foreign.
    pub fn at(&self, p: Point) -> Option<(f32, bool)> {
        let cell =
            (self.region.frame.from_picture(p) - point(self.region.rect.left, self.region.rect.top)) * self.scale;
        self.foreign.at(cell).map(|is_foreign| (self.beyond.sample(cell) / self.scale, is_foreign))
    }
}

pub struct Surround {
    pub color: Color,
    pub ground: Color,
    pub outline: Option<(Color, f32)>,
    pub footprint: Footprint,
}

/// `em` is in cells.
pub fn study(strip: &Strip, matte: &Matte, em: f32) -> Surround {
    let colors = &strip.colors;
    let away = matte.cover.map(|cover| cover > 0.4).distances();
    let band = Rect::around(matte.columns.iter().flat_map(|&(x, top, bottom)| [point(x, top), point(x, bottom)]));
    let (ground, grounds) = ground(strip, &away, em);
    let color = stroke_color(colors, &matte.cover, ground);

    let grounds: Vec<Color> = (0..colors.width).map(|x| grounds.sample(grounds_place(strip, &grounds, x))).collect();
    let off = Plane::from_fn(colors.width, colors.height, |x, y| distance(colors[(x, y)], grounds[x]));
    let clear = cells(strip.inner, 3).filter(|&at| away[at] > 0.08 * em);
    let grain = median(clear.map(|at| off[at])).unwrap_or(0.0);
    let threshold = (3.5 * grain).max(0.1 * distance(color, ground)).max(5.0);
    // The letters' own soft edge, which would join a halo to whatever it nearly touches.
    let fringe = 1.0 + 0.5 * strip.scale.max(1.0);
    let (mut erased, mut foreign) = (away.map(|away| away <= fringe), away.map(|_| false));
    let mut halo = Vec::new();
    for shape in off.zip(&away, |off, away| off > threshold && away > fringe).components(|is_off| is_off) {
        let share = |is: &dyn Fn((usize, usize)) -> bool| {
            shape.iter().filter(|&&at| is(at)).count() as f32 / shape.len() as f32
        };
        // Ink that the matte missed, under glare or in a second shade.
        let is_stray = || share(&|at| band.contains(middle(at)) && distance(colors[at], color) < off[at]) > 0.6;
        if share(&|at| away[at] > HALO * em + fringe) < 0.12 || is_stray() {
            shape.iter().for_each(|&at| erased[at] = true);
            halo.extend(shape);
        } else if share(&|at| band.contains(middle(at))) < 0.2 {
            shape.iter().for_each(|&at| foreign[at] = true);
        }
    }
    // Sharpening and JPEG leave rings around letters. On smooth ground, taking those too costs nothing.
    let rings = (1.0 - grain / 9.0).clamp(0.0, 1.0) * (1.3 * strip.scale + 0.02 * em);
    let margin = (0.02 * em).max(0.6 * strip.scale) + rings;
    let beyond = erased
        .distances()
        .zip(&foreign, |away, is_foreign| if is_foreign { away.max(1.0) } else { away - margin - 0.5 });
    let footprint = Footprint { region: strip.region, scale: strip.scale, beyond, foreign };
    let (color, outline) = match outline(colors, &away, &halo, [color, ground], fringe) {
        Some((fill, line, width)) => (fill, Some((line, (width / em).clamp(0.02, 0.1)))),
        None => (color, None),
    };
    Surround { color, ground, outline, footprint }
}

fn grounds_place(strip: &Strip, grounds: &Plane<Color>, x: usize) -> Point {
    point((x as f32 - strip.inner.left) / strip.inner.width() * grounds.width as f32, 0.5)
}

/// The colour of the ground overall, and for each stretch of the line.
fn ground(strip: &Strip, away: &Plane<f32>, em: f32) -> (Color, Plane<Color>) {
    let of = |area: Rect| {
        // Clear of any halo, or as clear as tight letters allow.
        let clear = quantile(cells(area, 3).map(|at| away[at]), 0.75)?.min(0.6 * HALO * em);
        median_color(&cells(area, 3).filter(|&at| away[at] >= clear).map(|at| strip.colors[at]).collect::<Vec<_>>())
    };
    let data: Vec<Color> = stretches(strip.inner).map(|stretch| of(stretch).unwrap_or(strip.colors.data[0])).collect();
    (median_color(&data).unwrap_or_default(), Plane { width: data.len(), height: 1, data })
}

/// The colour at the heart of the strokes, where blur has mixed in least ground.
fn stroke_color(colors: &Plane<Color>, cover: &Plane<f32>, ground: Color) -> Color {
    let depth = cover.map(|cover| cover < 0.5).distances();
    let heart = quantile(depth.data.iter().copied().filter(|&depth| depth > 0.0), 0.7).unwrap_or(1.0);
    let mut inks: Vec<Color> =
        colors.data.iter().zip(&depth.data).filter(|(_, depth)| **depth >= heart).map(|(color, _)| *color).collect();
    // A thin stroke is all edge: only its strongest cells come near its colour.
    let least =
        quantile(inks.iter().map(|&ink| distance(ink, ground)), (1.5 - 0.4 * heart).clamp(0.2, 0.88)).unwrap_or(0.0);
    inks.retain(|&ink| distance(ink, ground) >= least);
    median_color(&inks).unwrap_or(ground.map(|part| if part > 128.0 { 0.0 } else { 255.0 }))
}

/// The fill, the outline's colour and its width in cells, if the halo is a second colour all around the letters.
fn outline(
    colors: &Plane<Color>,
    away: &Plane<f32>,
    halo: &[(usize, usize)],
    [ink, ground]: [Color; 2],
    fringe: f32,
) -> Option<(Color, Color, f32)> {
    let second = median_color(&halo.iter().map(|&at| colors[at]).collect::<Vec<_>>())?;
    let is_blur = distance(ink, second) + distance(second, ground) < 1.15 * distance(ink, ground);
    let ring = away.data.iter().filter(|&&away| away > fringe && away <= fringe + 1.0).count() as f32;
    let in_ring = halo
        .iter()
        .filter(|&&at| away[at] <= fringe + 1.0 && distance(colors[at], second) < distance(colors[at], ground));
    let around = in_ring.count() as f32 / ring.max(1.0);
    if is_blur || distance(second, ground) < 35.0 {
        return None;
    }
    let thickness = away.data.iter().filter(|&&away| away == 0.0).count() as f32 / ring.max(1.0) * 2.0;
    // When the matte has taken the outline for the ink, the second colour lies inside it, along under half its edge.
    let is_inside = (0.2..0.6).contains(&around) && halo.len() as f32 > 0.5 * thickness * ring / 2.0 && thickness < 3.5;
    match (around > 0.6, is_inside) {
        (true, _) => Some((ink, second, fringe + halo.len() as f32 / ring - 0.5)),
        (_, true) => Some((second, ink, thickness)),
        _ => None,
    }
}
