//! The baseline and the height of a line's letters.

use super::Strip;
use super::matte::Matte;
use crate::Script;
use crate::geometry::{Point, point};
use crate::plane::quantile;

/// In the strip's cells.
pub struct Rule {
    /// The middle of the baseline.
    pub origin: Point,
    pub slope: f32,
    /// The baseline's curvature: it drops by half of this times x².
    pub bend: f32,
    /// As in [`Frame`](crate::Frame).
    pub taper: f32,
    /// Of the tall letters at the origin; of the short ones if the line has none.
    pub height: f32,
}

impl Rule {
    /// The y at `x` that lies `rise` times the letters' height above the baseline.
    pub fn y(&self, x: f32, rise: f32) -> f32 {
        let x = x - self.origin.x;
        self.origin.y + (self.slope + self.bend * x / 2.0) * x - rise * self.height * (1.0 - self.taper * x)
    }
}

fn is_tall(c: char) -> bool {
    c.is_uppercase() || c.is_ascii_digit() || "bdfhklßбф".contains(c) || c.is_alphabetic() && !c.is_lowercase()
}

fn tall_share(text: &str) -> f32 {
    text.chars().filter(|&c| is_tall(c)).count() as f32
        / text.chars().filter(|c| c.is_alphanumeric()).count().max(1) as f32
}

/// What [`Rule::height`] is in the usual faces, whose proportions differ by about 4%.
pub fn height_in_ems(text: &str, script: Script, is_serif: bool) -> f32 {
    let has_ascenders = text.chars().any(|c| c.is_lowercase() && is_tall(c));
    let (sans, serif) = match script {
        _ if script.is_square() => (0.88, 0.88),
        _ if has_ascenders => (0.735, 0.725),
        _ if tall_share(text) > 0.0 || text.is_empty() => (0.715, 0.69),
        _ if text.contains(['i', 'j', 't']) => (0.68, 0.64),
        _ => (0.53, 0.49),
    };
    if is_serif { serif } else { sans }
}

pub fn find(matte: &Matte, strip: &Strip, text: &str) -> Rule {
    let (columns, box_height) = (&matte.columns, strip.inner.height());
    let (first, last) = (columns[0].0, columns[columns.len() - 1].0);
    let (middle, length) = ((first + last) / 2.0, (last - first).max(1.0));
    let edge = |pick: fn(&(f32, f32, f32)) -> f32, bend: f32| -> Vec<Point> {
        columns
            .iter()
            .map(|column| point(column.0 - middle, pick(column) - bend * (column.0 - middle).powi(2) / 2.0))
            .collect()
    };
    // The detector flattens curves. A bend must bring the feet and the heads of the letters into line much better.
    let fit = |bend: f32| {
        let crowd = |points: Vec<Point>| {
            crowded_line(
                &points[..].iter().step_by(2).copied().collect::<Vec<_>>(),
                0.0,
                0.4 * box_height / length,
                3,
                box_height,
            )
            .2
        };
        (crowd(edge(|column| column.2, bend)) + crowd(edge(|column| column.1, bend)))
            * if bend == 0.0 { 1.25 } else { 1.0 }
    };
    let bends = (-5..=5)
        .filter(|&step| step == 0 || length > 3.5 * box_height)
        .map(|step| 0.1 * step as f32 * box_height * 8.0 / length.powi(2));
    let bend = bends.map(|bend| (fit(bend), bend)).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, bend)| bend);
    let (bottoms, tops) = (edge(|column| column.2, bend), edge(|column| column.1, bend));
    let is_curved = strip.region.frame.bend != 0.0 || bend != 0.0;
    let along = strip.region.frame.along;
    // The slope in the strip of a line that is level in the picture, which is what most text is.
    let level = Some(-along.y / along.x).filter(|slope| slope.abs() < 0.1 && !is_curved).unwrap_or(0.0);
    let leeway = if length < 1.5 * box_height { 0.0 } else { (0.5 * box_height / length).min(0.12) };
    let lowest = quantile(bottoms.iter().map(|p| p.y), 0.4).unwrap_or(0.0) - 0.15 * box_height;
    let feet: Vec<Point> = bottoms.iter().copied().filter(|p| p.y >= lowest).collect();
    let expected = if level.abs() <= leeway || leeway == 0.0 { level } else { 0.0 };
    let (slope, mut base, _) = crowded_line(&feet, expected, leeway, 12, box_height);
    let mut taper = 0.0;
    if length > 3.0 * box_height && !is_curved {
        let (top_slope, top, _) = crowded_line(&tops, slope, leeway, 12, box_height);
        taper = ((top_slope - slope) / (base - top).max(0.3 * box_height)).clamp(-0.45 / length, 0.45 / length);
    }
    if Script::of_text(text).is_some_and(Script::is_square) {
        base = quantile(bottoms.iter().map(|p| p.y - slope * p.x), 0.85).unwrap_or(base);
    }
    let heights = tops.iter().map(|p| (base + slope * p.x - p.y) / (1.0 - taper * p.x));
    // A tall letter reaches its height in about a fifth of its columns, a capital in most.
    let tall = tall_share(text).max(if text.contains(['i', 'j', 't']) { 0.1 } else { 0.0 });
    let share = if tall > 0.0 { 1.0 - 0.1 * tall - 0.12 * tall.powi(3) } else { 0.8 };
    // Broken or tangled ink can give any height; the detector's box is never far off.
    let believable = if tall > 0.0 { 0.38 } else { 0.25 } * box_height..1.05 * box_height;
    let height = quantile(heights, share).filter(|height| believable.contains(height)).unwrap_or(0.62 * box_height);
    Rule { origin: point(middle, base), slope, bend, taper, height }
}

/// The slope and offset of the line that most points lie on, and how many do. A slope other than `expected` must be clearly better.
fn crowded_line(points: &[Point], expected: f32, leeway: f32, steps: i32, box_height: f32) -> (f32, f32, f32) {
    const BINS: usize = 128;

    let bin = box_height * 2.0 / BINS as f32;
    let candidates = (-steps..=steps).filter(|&step| step == 0 || leeway > 0.0).map(|step| {
        let slope = expected + leeway * step as f32 / steps as f32;
        let mut counts = [0f32; BINS];
        points.iter().for_each(|p| counts[(((p.y - slope * p.x) / bin) as usize).min(BINS - 1)] += 1.0);
        let crowd = |w: &[f32]| 0.4 * (w[0] + w[4]) + 0.8 * (w[1] + w[3]) + w[2];
        let (at, crowd) = counts.windows(5).map(crowd).enumerate().fold((0, 0.0), |a, b| if b.1 > a.1 { b } else { a });
        (crowd * if step == 0 { 1.12 } else { 1.0 }, slope, (at as f32 + 2.5) * bin)
    });
    candidates
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or((expected, 0.0, 0.0), |(crowd, slope, offset)| (slope, offset, crowd))
}
