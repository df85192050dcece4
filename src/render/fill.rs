//! Fills holes in a small image so that gradients and lines run on through them.

use crate::plane::{Color, Plane, distance, mix};

const DIRECTIONS: [(isize, usize); 4] = [(1, 0), (0, 1), (1, 1), (-1, 1)];

/// Each known cell as the mean of the known cells within `radius`.
pub fn smoothed(colors: &Plane<Color>, known: &Plane<bool>, radius: usize) -> Plane<Color> {
    let mut sums = colors.zip(known, |[r, g, b], is_known| if is_known { [r, g, b, 1.0] } else { [0.0; 4] });
    let add = |sum: &mut [f32; 4], other: &[f32; 4]| *sum = [0, 1, 2, 3].map(|c| sum[c] + other[c]);
    for (length, stride) in [(sums.width, 1), (sums.data.len(), sums.width)] {
        let before = sums.data.clone();
        for (row, old) in sums.data.chunks_mut(length).zip(before.chunks(length)) {
            for shift in (1..=radius).map(|step| step * stride).filter(|&shift| shift < length) {
                row.iter_mut().zip(&old[shift..]).for_each(|(sum, other)| add(sum, other));
                row[shift..].iter_mut().zip(old).for_each(|(sum, other)| add(sum, other));
            }
        }
    }
    sums.zip(colors, |[r, g, b, count], own| if count > 0.0 { [r / count, g / count, b / count] } else { own })
}

/// Replaces the `wanted` cells. Along four directions, a cell lies between two known ones; the nearer they are, and
/// the better they agree, the more that direction counts.
pub fn fill(colors: &mut Plane<Color>, known: &Plane<bool>, wanted: &Plane<bool>, fallback: Color) {
    let (width, height) = (colors.width, colors.height);
    let mut sums = colors.map(|_| [0f32; 4]);
    for (dx, dy) in DIRECTIONS {
        let next = |(x, y): (usize, usize), sign: isize| {
            Some((x.checked_add_signed(sign * dx)?, y.checked_add_signed(sign * dy as isize)?))
                .filter(|&(x, y)| x < width && y < height)
        };
        let mut gap = Vec::new();
        for start in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).filter(|&at| !known[at]) {
            let before = next(start, -1);
            if before.is_some_and(|at| !known[at]) {
                continue;
            }
            gap.clear();
            gap.extend(std::iter::successors(Some(start), |&at| next(at, 1)).take_while(|&at| !known[at]));
            let ends = [before, gap.last().and_then(|&last| next(last, 1))].map(|end| end.map(|at| colors[at]));
            let (Some(from), Some(to)) = (ends[0].or(ends[1]), ends[1].or(ends[0])) else { continue };
            let doubt = if ends.contains(&None) { 40.0 } else { 5.0 + distance(from, to) };
            let (length, stride) = (gap.len() as f32 + 1.0, ((dx * dx) as f32 + (dy * dy) as f32).sqrt());
            for (step, &at) in gap.iter().enumerate().filter(|(_, at)| wanted[**at]) {
                let (behind, ahead) = (step as f32 + 1.0, length - step as f32 - 1.0);
                let weight = 1.0 / (behind * ahead * stride * stride * doubt * doubt);
                let ([r, g, b], sum) = (mix(from, to, behind / length), sums[at]);
                sums[at] = [sum[0] + weight * r, sum[1] + weight * g, sum[2] + weight * b, sum[3] + weight];
            }
        }
    }
    for ((color, [r, g, b, weight]), _) in
        colors.data.iter_mut().zip(sums.data).zip(&wanted.data).filter(|(_, is_wanted)| **is_wanted)
    {
        *color = if weight > 0.0 { [r / weight, g / weight, b / weight] } else { fallback };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gradient_and_a_line_run_on_through_a_hole() {
        let truth = Plane::from_fn(40, 30, |x, y| {
            if (14..17).contains(&y) { [20.0; 3] } else { [100.0 + 2.0 * x as f32 + y as f32; 3] }
        });
        let hole = Plane::from_fn(40, 30, |x, y| (16..24).contains(&x) && (5..25).contains(&y));
        let mut filled = truth.zip(&hole, |color, is_hole| if is_hole { [255.0; 3] } else { color });
        fill(&mut filled, &hole.map(|is_hole| !is_hole), &hole, [0.0; 3]);
        let errors = filled.zip(&truth, distance);
        assert!(errors[(20, 15)] < 25.0 && errors[(20, 8)] < 1.0, "{} {}", errors[(20, 15)], errors[(20, 8)]);
    }
}
