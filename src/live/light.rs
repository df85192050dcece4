//! Measures how the light on the ground around a block has changed since its key frame: exposure, tint and shadows.

use image::RgbImage;

use super::homography::Homography;
use crate::geometry::{Point, Rect, point};
use crate::plane::{Color, Plane};

/// Added to both sides of a ratio, so that noise on a dark ground does not make light letters flicker.
const FLOOR: f32 = 16.0;
/// The weight of the whole block's ratio in each cell, in probes. It decides where a cell has none.
const COMMON_WEIGHT: f32 = 0.2;
/// There are no probes near a step of this many levels, where a small slip would pass for a change of light.
const EDGE_LEVELS: u8 = 40;

pub struct Meter {
    area: Rect,
    /// The side of a cell, in the key frame's pixels.
    cell: f32,
    probes: Vec<(Point, [u8; 3])>,
}

/// A factor for each channel, which varies smoothly over a block.
pub struct Light {
    corner: Point,
    cell: f32,
    gains: Plane<Color>,
}

impl Meter {
    /// `is_ground` picks the points of `area` that are clear of letters.
    pub fn new(key: &RgbImage, area: Rect, em: f32, is_ground: impl Fn(Point) -> bool) -> Self {
        let step = ((em / 8.0) as usize).max(3);
        let rows = (area.top as u32..area.bottom as u32).step_by(step);
        let pixels = rows.flat_map(|y| (area.left as u32..area.right as u32).step_by(step).map(move |x| (x, y)));
        let probes = pixels.filter_map(|(x, y)| {
            let (p, color) = (point(x as f32 + 0.5, y as f32 + 0.5), key.get_pixel_checked(x, y)?.0);
            let is_alike = |(across, down)| {
                let other = key.get_pixel_checked(x.wrapping_add_signed(across), y.wrapping_add_signed(down));
                other.is_some_and(|other| (0..3).all(|c| other[c].abs_diff(color[c]) < EDGE_LEVELS))
            };
            (is_ground(p) && [(-2, 0), (2, 0), (0, -2), (0, 2)].into_iter().all(is_alike)).then_some((p, color))
        });
        Self { area, cell: 3.0 * step as f32, probes: probes.collect() }
    }

    /// `frame` must not have been painted on yet.
    pub fn measure(&self, frame: &RgbImage, pose: &Homography) -> Light {
        let (corner, cells) = (point(self.area.left, self.area.top), |length: f32| (length / self.cell) as usize);
        // For each cell: the summed colour now, and in the key frame.
        let mut sums = Plane::from_fn(cells(self.area.width()) + 1, cells(self.area.height()) + 1, |_, _| [0.0f32; 6]);
        let picture = Rect::of_size(frame.width(), frame.height());
        for &(p, then) in &self.probes {
            let at = pose.map(p);
            if let Some(now) = frame.get_pixel_checked(at.x as u32, at.y as u32).filter(|_| picture.contains(at)) {
                let sum = &mut sums[(cells(p.x - corner.x), cells(p.y - corner.y))];
                for c in 0..3 {
                    sum[c] += f32::from(now[c]) + FLOOR;
                    sum[c + 3] += f32::from(then[c]) + FLOOR;
                }
            }
        }
        let add = |sum: [f32; 6], cell: &[f32; 6], weight: f32| std::array::from_fn(|i| sum[i] + weight * cell[i]);
        let share = COMMON_WEIGHT / self.probes.len().max(1) as f32;
        let common = sums.data.iter().fold([1e-3; 6], |sum, cell| add(sum, cell, share));
        let gains = Plane::from_fn(sums.width, sums.height, |x, y| {
            let mut sum = common;
            for v in y.saturating_sub(1)..(y + 2).min(sums.height) {
                for u in x.saturating_sub(1)..(x + 2).min(sums.width) {
                    sum = add(sum, &sums[(u, v)], [1.0, 0.5, 0.25][u.abs_diff(x) + v.abs_diff(y)]);
                }
            }
            [0, 1, 2].map(|c| sum[c] / sum[c + 3])
        });
        Light { corner, cell: self.cell, gains }
    }
}

impl Light {
    /// At a point of the key frame.
    pub fn gain(&self, p: Point) -> Color {
        self.gains.sample((p - self.corner) * (1.0 / self.cell))
    }
}

/// A channel's value under a gain. `value` is already multiplied by `alpha`, which is in 0..=1.
#[inline]
pub fn relit(value: f32, alpha: f32, gain: f32) -> f32 {
    value * gain + alpha * FLOOR * (gain - 1.0)
}
