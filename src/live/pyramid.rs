//! A frame's brightness at its own size, at half of it, at a quarter, and so on.

use image::RgbImage;

use crate::geometry::{Point, Rect, point};
use crate::plane::{Plane, middle};

/// No level is made whose shorter side has fewer pixels.
const SMALLEST_SIDE: usize = 16;

/// The point `p` of the frame is `p / 2^n` in level `n`. There is always a level 0.
pub struct Pyramid {
    pub levels: Vec<Plane<u8>>,
}

/// How many of the frame's pixels one of a level spans.
pub fn span(level: usize) -> f32 {
    (1u32 << level) as f32
}

impl Pyramid {
    pub fn new(frame: &RgbImage) -> Self {
        let (width, height) = (frame.width() as usize, frame.height() as usize);
        let luma = |&[r, g, b]: &[u8; 3]| ((77 * u16::from(r) + 150 * u16::from(g) + 29 * u16::from(b)) >> 8) as u8;
        let data: Vec<u8> = frame.as_raw().as_chunks().0.iter().take(width * height).map(luma).collect();
        let first = if data.is_empty() { Plane::from_fn(1, 1, |_, _| 0) } else { Plane { width, height, data } };
        let next = |plane: &Plane<u8>| (plane.width.min(plane.height) >= 2 * SMALLEST_SIDE).then(|| halve(plane));
        Self { levels: std::iter::successors(Some(first), next).collect() }
    }

    pub fn bounds(&self) -> Rect {
        Rect::of_size(self.levels[0].width as u32, self.levels[0].height as u32)
    }

    pub fn top(&self) -> usize {
        self.levels.len() - 1
    }

    /// The first level that has at most this many pixels.
    pub fn level_within(&self, pixels: usize) -> usize {
        self.levels.iter().position(|plane| plane.data.len() <= pixels).unwrap_or(self.top())
    }

    /// In each square of `side` pixels of a level that tiles `area`, the point that is most like a corner.
    /// `area` and the points are in the frame's pixels.
    pub fn corners(&self, level: usize, area: Rect, side: usize) -> Vec<Point> {
        const REACH: usize = 2;
        let plane = &self.levels[level];
        let range = |from: f32, to: f32, length: usize| {
            ((from / span(level)) as usize).max(REACH)..((to / span(level)) as usize).min(length.saturating_sub(REACH))
        };
        let (across, down) = (range(area.left, area.right, plane.width), range(area.top, area.bottom, plane.height));
        // The least curvature of four directions, which is small along any straight edge.
        let strength = |&(x, y): &(usize, usize)| {
            let (at, row) = (y * plane.width + x, REACH * plane.width);
            let sum = |step: usize| u16::from(plane.data[at - step]) + u16::from(plane.data[at + step]);
            let curvature = |step: usize| sum(step).abs_diff(2 * u16::from(plane.data[at]));
            curvature(REACH).min(curvature(row)).min(curvature(row - REACH)).min(curvature(row + REACH))
        };
        let (mut corners, stride) = (Vec::new(), side.div_ceil(10));
        for top in down.clone().step_by(side) {
            for left in across.clone().step_by(side) {
                let columns = (left..(left + side).min(across.end)).step_by(stride);
                let rows = (top..(top + side).min(down.end)).step_by(stride);
                let best = rows.flat_map(|y| columns.clone().map(move |x| (x, y))).max_by_key(strength);
                // On a pixel's corner, so that a window of an even side holds whole pixels.
                corners.extend(best.map(|cell| (middle(cell) + point(0.5, 0.5)) * span(level)));
            }
        }
        corners
    }
}

/// Filters with 1 3 3 1 in both directions, and takes every second pixel.
fn halve(plane: &Plane<u8>) -> Plane<u8> {
    let (width, height) = (plane.width / 2, plane.height / 2);
    let row = |y: usize| &plane.data[y.min(plane.height - 1) * plane.width..][..plane.width];
    let (mut data, mut sums) = (Vec::with_capacity(width * height), vec![0u16; plane.width + 2]);
    // Sums stay under 2^14; wrapping arithmetic lets the loops be vectorised in every profile.
    let filter = |a: u16, b: u16, c: u16, d: u16| b.wrapping_add(c).wrapping_mul(3).wrapping_add(a).wrapping_add(d);
    for y in (0..height).map(|y| 2 * y) {
        let rows = row(y.saturating_sub(1)).iter().zip(row(y)).zip(row(y + 1)).zip(row(y + 2));
        for (sum, (((&a, &b), &c), &d)) in sums[1..].iter_mut().zip(rows) {
            *sum = filter(a.into(), b.into(), c.into(), d.into());
        }
        (sums[0], sums[plane.width + 1]) = (sums[1], sums[plane.width]);
        let pairs = sums.as_chunks::<2>().0;
        let pixel = |(&[a, b], &[c, d]): (&[u16; 2], &[u16; 2])| (filter(a, b, c, d).wrapping_add(32) >> 6) as u8;
        data.extend(pairs.iter().zip(&pairs[1..]).map(pixel));
    }
    Plane { width, height, data }
}
