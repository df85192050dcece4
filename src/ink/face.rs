//! The shape of a line's letters: slant, weight, spacing, serifs and sharpness.

use super::baseline::Rule;
use crate::geometry::point;
use crate::plane::{Plane, median, quantile};

/// Lengths are in the strip's cells.
pub struct Face {
    pub slant: f32,
    pub stem: f32,
    pub gap: f32,
    pub serif: f32,
    pub blur: f32,
}

/// The letters' height in the upright copy that they are measured in, and its rows below the baseline.
const HEIGHT: usize = 32;
const BELOW: usize = 3;

pub fn measure(cover: &Plane<f32>, rule: &Rule, text: &str) -> Face {
    let slant = slant(cover, rule);
    let cell = rule.height / HEIGHT as f32;
    // Row 0 lies below the baseline, and rows rise. A long line's first letters are sample enough.
    let width = ((cover.width as f32 / cell) as usize).min(24 * HEIGHT);
    let upright = Plane::from_fn(width, BELOW + HEIGHT + 3, |x, y| {
        let rise = (y as f32 + 0.5 - BELOW as f32) / HEIGHT as f32;
        let x = (x as f32 + 0.5) * cell + slant * rise * rule.height;
        cover.sample(point(x, rule.y(x, rise)))
    });
    let rows = |range: std::ops::Range<usize>| {
        range.flat_map(|y| runs((0..upright.width).map(|x| upright[(x, BELOW + y)]).collect()))
    };
    let stem = quantile(rows(7..19), 0.5).unwrap_or(4.0);
    let inked =
        Plane::from_fn(upright.width, 1, |x, _| (0..upright.height).map(|y| upright[(x, y)]).fold(0.0, f32::max));
    let gaps = runs(inked.data.iter().map(|cover| 1.0 - cover).collect());
    let letters = text.chars().filter(|c| c.is_alphanumeric()).count();
    let gap = if gaps.len() > 3 && gaps.len() * 2 > letters.min(30) {
        median(gaps[1..gaps.len() - 1].iter().copied())
    } else {
        None
    };
    let serif = serif(&upright, stem, slant);
    Face { slant, stem: stem * cell, gap: gap.unwrap_or(0.0) * cell, serif, blur: blur(cover) }
}

/// The lengths of the strokes that a row or column crosses, counting their soft edges in part.
fn runs(values: Vec<f32>) -> Vec<f32> {
    let (mut lengths, mut start) = (Vec::new(), 0usize);
    for run in values.chunk_by(|a, b| (*a > 0.3) == (*b > 0.3)) {
        let edges =
            [start.checked_sub(1), Some(start + run.len())].map(|at| at.and_then(|at| values.get(at)).unwrap_or(&0.0));
        if run[0] > 0.3 {
            lengths.push(run.iter().sum::<f32>() + edges[0] + edges[1]);
        }
        start += run.len();
    }
    lengths
}

/// The shear under which the left and right edges of strokes line up best in columns.
fn slant(cover: &Plane<f32>, rule: &Rule) -> f32 {
    let mut edges = Vec::new();
    for y in 0..cover.height {
        for x in 1..cover.width.min(20 * cover.height) {
            let step = cover[(x, y)] - cover[(x - 1, y)];
            if step.abs() > 0.1 {
                edges.push((x as f32, rule.y(x as f32, 0.5) - y as f32, step));
            }
        }
    }
    let sharpness = |shear: f32| {
        let mut sums = vec![0f32; 2 * (cover.width + 2 * cover.height) + 2];
        // Half-cell bins under a wide kernel, so that no shear gains by falling on the grid.
        for &(x, rise, step) in &edges {
            let at = 2.0 * (x - shear * rise + cover.height as f32);
            if let Some([left, right]) = sums.get_mut(at as usize..at as usize + 2) {
                (*left, *right) = (*left + step * (1.0 - at.fract()), *right + step * at.fract());
            }
        }
        let energy: f32 = sums.windows(4).map(|w| (w[0] + 2.0 * (w[1] + w[2]) + w[3]).powi(2)).sum();
        // Diagonals line up too: in doubt, letters are upright.
        energy * (1.0 - 0.35 * shear.abs())
    };
    let best = |shears: &mut dyn Iterator<Item = f32>| {
        shears.map(|shear| (sharpness(shear), shear)).fold((0.0, 0.0), |a, b| if b.0 > a.0 { b } else { a }).1
    };
    let rough = best(&mut (-6..=6).map(|step| step as f32 * 0.075));
    best(&mut (-2..=2).map(|step| rough + step as f32 * 0.025)) - rule.slope
}

/// Serif faces have thin level strokes, and stems that spread both ways at the foot.
fn serif(upright: &Plane<f32>, stem: f32, slant: f32) -> f32 {
    let column = |x: usize| (0..upright.height).map(|y| upright[(x, y)]).collect();
    let bars = (0..upright.width).flat_map(|x| runs(column(x))).filter(|&length| length < 0.4 * HEIGHT as f32);
    let contrast = quantile(bars, 0.35).unwrap_or(stem) / stem;
    let cover = |x: usize, rows: std::ops::Range<usize>| {
        rows.map(|y| upright.data.get((BELOW + y) * upright.width + x).copied().unwrap_or(0.0)).fold(0.0, f32::max)
    };
    let shins: Vec<bool> = (0..upright.width).map(|x| (5..9).all(|y| cover(x, y..y + 1) > 0.5)).collect();
    let (mut shod, mut bare, mut x) = (0.0, 0.0, 0);
    for run in shins.chunk_by(|a, b| a == b) {
        let (left, right) = (x, x + run.len() - 1);
        x += run.len();
        if run[0]
            && left >= 3
            && (0.5 * stem..1.6 * stem).contains(&(run.len() as f32))
            && cover((left + right) / 2, 1..2) > 0.5
        {
            // How much wider each side is at the foot than at the shin.
            let spread = |side: [usize; 3]| side.into_iter().map(|x| cover(x, 0..2) - cover(x, 5..7)).sum::<f32>();
            let sides = [spread([left - 1, left - 2, left - 3]), spread([right + 1, right + 2, right + 3])];
            shod += f32::from(u8::from(sides[0].min(sides[1]) > 0.55));
            bare += f32::from(u8::from(sides[0].max(sides[1]) < 0.35));
        }
    }
    // The small letters of a serif italic have no feet.
    let (thin, bare) = if slant > 0.12 { (0.68, 0.3 * bare) } else { (0.56, bare) };
    ((thin - contrast) * 4.0).min(0.9) + 1.6 * (shod - bare) / (shod + bare + 1.5)
}

/// A step blurred by a Gaussian of deviation σ is at its steepest 1 / (σ √2π).
fn blur(cover: &Plane<f32>) -> f32 {
    let crossings = cover.data.windows(2).filter(|pair| (pair[0] > 0.5) != (pair[1] > 0.5));
    let steepest = quantile(crossings.map(|pair| (pair[0] - pair[1]).abs()), 0.7).unwrap_or(1.0);
    // Sampling alone softens a sharp edge this much.
    ((0.4 / steepest).powi(2) - 0.55f32.powi(2)).max(0.0).sqrt()
}
