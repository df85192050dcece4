//! Tells a line's letters from their ground, and from the borders, rules and neighbours around them.

use std::ops::Range;

use super::Strip;
use crate::geometry::Rect;
use crate::plane::{Color, Plane, median, middle, quantile};

pub struct Matte {
    /// How much of each cell the line's own letters cover, in 0..=1.
    pub cover: Plane<f32>,
    /// For each column with ink: its x, and the top and bottom of the ink. Never empty.
    pub columns: Vec<(f32, f32, f32)>,
    /// The height of the usual letter, where the letters stand apart.
    pub letter_height: Option<f32>,
}

/// `span` runs from the middle of the first letter to that of the last, in cells; `expected` counts them.
pub fn find(strip: &Strip, span: Range<f32>, expected: usize) -> Matte {
    let (darkness, certainty) = darkness(strip);
    let pick = |darkness: &Plane<f32>| {
        let (any_ink, contrast) = coverage(darkness, strip.inner);
        let (own, area, bodies) = letters(&any_ink, strip.inner, span.clone());
        // A few large shapes are more likely a plate or a pictogram than these letters.
        (any_ink, own, area * contrast * (bodies.len() as f32 / expected as f32).min(0.7), bodies)
    };
    let first = pick(&darkness);
    // On a tight plate or beside a shadow the rim misleads. The right way round, the whole letters hold more ink.
    let second = (certainty < 0.6 || first.2 == 0.0).then(|| pick(&darkness.map(|value| -value)));
    let (any_ink, own, _, bodies) = second.filter(|second| second.2 > 1.3 * first.2).unwrap_or(first);
    let own = own.spread(1, |a, b| a | b);
    let cover = any_ink.zip(&own, |cover, is_own| if is_own { cover } else { 0.0 });
    let mut columns: Vec<_> = (0..cover.width).filter_map(|x| extent(&cover, x)).collect();
    if columns.is_empty() {
        let Rect { left, top, right, bottom } =
            strip.inner.grown(-0.1 * strip.inner.height(), -0.15 * strip.inner.height());
        columns = vec![(left, top, bottom), (right.max(left + 1.0), top, bottom)];
    }
    let letter_height =
        median(bodies.iter().map(Rect::height)).filter(|_| bodies.len() > 3 && 2 * bodies.len() > expected);
    Matte { cover, columns, letter_height }
}

/// The ends of the ink in a column, to a fraction of a cell.
fn extent(cover: &Plane<f32>, x: usize) -> Option<(f32, f32, f32)> {
    let is_ink = |y: &usize| cover[(x, *y)] > 0.5;
    let (first, last) = ((0..cover.height).find(is_ink)?, (0..cover.height).rfind(is_ink)?);
    let beyond = |y: usize, outside: Option<usize>| {
        let outside = outside.filter(|&y| y < cover.height).map_or(0.0, |y| cover[(x, y)]);
        (cover[(x, y)] - 0.5) / (cover[(x, y)] - outside)
    };
    Some((
        x as f32 + 0.5,
        first as f32 + 0.5 - beyond(first, first.checked_sub(1)),
        last as f32 + 0.5 + beyond(last, Some(last + 1)),
    ))
}

/// One in `step` of the cells of an area, staggered from row to row.
pub fn cells(area: Rect, step: usize) -> impl Iterator<Item = (usize, usize)> {
    let (left, right) = (area.left as usize, area.right as usize);
    (area.top as usize..area.bottom as usize)
        .flat_map(move |y| (left + y % step..right).step_by(step).map(move |x| (x, y)))
}

/// `area` cut into pieces about two letters wide, over which the light is even.
pub fn stretches(area: Rect) -> impl Iterator<Item = Rect> {
    let count = (area.width() / area.height() / 1.5).round().max(1.0);
    let edge = move |i: usize| area.left + area.width() * i as f32 / count;
    (0..count as usize).map(move |i| Rect { left: edge(i), right: edge(i + 1), ..area })
}

/// The strip in one channel: the mix of colours that varies most, signed so that ink is high; and how sure that sign is, from 0 to about 1.
fn darkness(strip: &Strip) -> (Plane<f32>, f32) {
    let core = strip.inner.grown(0.0, -0.2 * strip.inner.height());
    let lag = (strip.inner.height() * 0.17) as usize;
    let mut scatter = [[0f32; 3]; 3];
    for (x, y) in cells(core, 3) {
        let step = [0, 1, 2].map(|c| strip.colors[(x, y)][c] - strip.colors[(x.saturating_sub(lag), y)][c]);
        (0..9).for_each(|i| scatter[i / 3][i % 3] += step[i / 3] * step[i % 3]);
    }
    let dot = |a: Color, b: Color| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let axis = (0..8).fold([0.6, 0.7, 0.3], |axis, _| {
        let next = scatter.map(|row| dot(row, axis) / 1e3);
        next.map(|part| part / dot(next, next).sqrt().max(1e-9))
    });
    let level = strip.colors.map(|color| dot(color, axis));
    // The ground is the side that the box's rim is on, and that most of the box is on.
    let votes = stretches(strip.inner).filter_map(|stretch| {
        let values = |area: Rect| cells(area, 2).map(|at| level[at]);
        let core = Rect { top: core.top, bottom: core.bottom, ..stretch };
        let (low, high) = (quantile(values(core), 0.05)?, quantile(values(core), 0.95)?);
        let rim = 0.1 * stretch.height();
        let [above, below] = [stretch.top, stretch.bottom - rim].map(|top| Rect { top, bottom: top + rim, ..stretch });
        let side = (median(values(above))? + median(values(below))? + 1.5 * median(values(stretch))?) / 3.5;
        Some((side - (low + high) / 2.0, (high - low) / 2.0))
    });
    let (lean, most) = votes.fold((0.0, 1e-3), |sum, vote| (sum.0 + vote.0, sum.1 + vote.1));
    (if lean > 0.0 { level.map(|value| -value) } else { level }, lean.abs() / most)
}

/// How far each cell stands out from the ground beside it, as a share of how far the nearest strokes do; and how
/// far strokes usually do.
fn coverage(darkness: &Plane<f32>, inner: Rect) -> (Plane<f32>, f32) {
    // An opening removes whatever is thinner than its window, and so follows gradients and the edges of plates.
    let radius = (inner.height() * 0.24).ceil() as usize;
    let ground = darkness.map(|value| (value * 16.0) as i16).spread(radius, i16::min).spread(radius, i16::max);
    let depth = darkness.zip(&ground, |value, ground| value - f32::from(ground) / 16.0);
    let core = inner.grown(0.0, -0.22 * inner.height());
    // The opening lies at the bottom of the ground's grain.
    let floor = quantile(cells(inner, 3).map(|at| depth[at]), 0.3).unwrap_or(0.0);
    let peak = |x: usize, _| (core.top as usize..core.bottom as usize).map(|y| depth[(x, y)]).fold(0.0, f32::max);
    let peaks = Plane::from_fn(depth.width, 1, peak);
    let usual = quantile((inner.left as usize..inner.right as usize).map(|x| peaks[(x, 0)]), 0.75).unwrap_or(0.0);
    let peaks = peaks.spread((inner.height() * 0.45) as usize, f32::max);
    let full = peaks.map(|peak| 1.0 / (0.95 * peak.clamp(0.55 * usual, 1.15 * usual.max(0.0)) - floor).max(4.0));
    (
        Plane::from_fn(depth.width, depth.height, |x, y| ((depth[(x, y)] - floor) * full[(x, 0)]).clamp(0.0, 1.0)),
        usual - floor,
    )
}

/// The cells of ink that belong to this line, how many of them are in whole letters, and the boxes of those.
fn letters(cover: &Plane<f32>, inner: Rect, span: Range<f32>) -> (Plane<bool>, f32, Vec<Rect>) {
    let height = inner.height();
    let reach = Rect { left: span.start - 0.45 * height, right: span.end + 0.45 * height, ..inner };
    let reach = reach.intersection(inner.grown(0.1 * height, 0.0));
    let (mut own, mut marks, mut tangled) = (cover.map(|_| false), Vec::new(), Vec::new());
    let (mut shapes, mut bodies, mut area) = (Vec::new(), Vec::new(), 0.0);
    for shape in cover.components(|cover| cover > 0.45) {
        let bounds = Rect::around(shape.iter().map(|&at| middle(at))).grown(0.5, 0.5);
        let is_rule = bounds.width() > 1.5 * height && bounds.height() < 0.25 * height;
        let overhang = (inner.top - bounds.top).max(bounds.bottom - inner.bottom) / height;
        let is_level = bounds.top < inner.centre().y + 0.1 * height && bounds.bottom > inner.centre().y - 0.1 * height;
        let is_beside = bounds.right < span.start - 0.15 * height || bounds.left > span.end + 0.15 * height;
        if is_rule || bounds.intersection(reach).area() == 0.0 {
            continue;
        } else if overhang > 0.2 || bounds.left < 1.0 || bounds.right > cover.width as f32 - 1.0 {
            tangled.extend(shape.into_iter().filter(|_| is_level && !is_beside));
        } else if !is_level || bounds.height() < 0.25 * height {
            marks.push((bounds, shape));
        } else if !is_beside || reach.contains(bounds.centre()) && overhang < 0.0 {
            shapes.push((bounds, shape));
        }
    }
    // No letter is over twice as high as most.
    let tallest = median(shapes.iter().map(|(bounds, _)| bounds.height()))
        .filter(|_| shapes.len() > 3)
        .map_or(f32::MAX, |usual| 2.1 * usual);
    for (bounds, shape) in shapes {
        if bounds.height() > tallest {
            tangled.extend(shape);
        } else {
            shape.iter().for_each(|&at| own[at] = true);
            bodies.push(bounds);
            area += shape.len() as f32;
        }
    }
    let top = quantile(bodies.iter().map(|body| body.top), 0.1).unwrap_or(inner.top + 0.12 * height);
    let bottom = quantile(bodies.iter().map(|body| body.bottom), 0.6).unwrap_or(inner.bottom - 0.12 * height);
    // Of letters that touch a border or another line, only what lies level with the others is taken.
    let band = Rect { top, bottom, ..reach };
    tangled.into_iter().filter(|&at| band.contains(middle(at))).for_each(|at| own[at] = true);
    // Dots, accents and commas lie close to the band.
    let near = Rect { top: top - 0.3 * band.height(), bottom: bottom + 0.15 * band.height(), ..reach };
    for (bounds, shape) in marks {
        if near.contains(bounds.centre()) && bounds.top > 1.0 && bounds.bottom < cover.height as f32 - 1.0 {
            shape.into_iter().for_each(|at| own[at] = true);
        }
    }
    (own, area, bodies)
}
