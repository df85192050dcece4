//! Cuts a region out of a picture and lays it flat, in whole numbers: every stage starts with this.

use image::RgbImage;

use super::{Color, Plane};
use crate::geometry::{Point, Region, point};

/// Bits after the point of a coordinate.
const FRACTION: u32 = 16;
/// Bits of a bilinear weight.
const WEIGHT: u32 = 6;
/// Red, green and blue share one `u64`, with room in each lane for a byte times two weights.
const LANE: u32 = 21;

struct Source<'a> {
    pixels: &'a [[u8; 3]],
    size: [i64; 2],
}

impl Source<'_> {
    fn pixel(&self, x: i64, y: i64) -> u64 {
        let [r, g, b] = self.pixels[(y * self.size[0] + x) as usize].map(u64::from);
        r | g << LANE | b << (2 * LANE)
    }

    /// The column or row of the picture that is nearest to a coordinate.
    fn index(&self, axis: usize, at: i64) -> i64 {
        (at >> FRACTION).max(0).min(self.size[axis] - 1)
    }

    #[inline(always)]
    fn bilinear(&self, at: [i64; 2]) -> Color {
        let [(left, right, across), (top, bottom, down)] = [0, 1].map(|axis| {
            let at = at[axis] - (1 << (FRACTION - 1));
            let share = (at >> (FRACTION - WEIGHT)) as u64 % (1 << WEIGHT);
            (self.index(axis, at), self.index(axis, at + (1 << FRACTION)), share)
        });
        let mix = |a: u64, b: u64, share: u64| a * ((1 << WEIGHT) - share) + b * share;
        let row = |y: i64| mix(self.pixel(left, y), self.pixel(right, y), across);
        unpack(mix(row(top), row(bottom), down), 1 << (2 * WEIGHT))
    }

    /// The mean of the pixels at these offsets, across and down.
    #[inline(always)]
    fn mean<const TAPS: usize>(&self, at: [i64; 2], offsets: [i64; TAPS]) -> Color {
        let mut sum = 0;
        for down in offsets {
            for across in offsets {
                sum += self.pixel(self.index(0, at[0] + across), self.index(1, at[1] + down));
            }
        }
        unpack(sum, TAPS * TAPS)
    }
}

fn unpack(sum: u64, count: usize) -> Color {
    let lane = |index: u32| ((sum >> (index * LANE)) % (1 << LANE)) as i32 as f32 * (1.0 / count as f32);
    [lane(0), lane(1), lane(2)]
}

fn fixed(value: f32) -> i64 {
    (value.clamp(-1e7, 1e7) * (1 << FRACTION) as f32) as i64
}

/// Spread evenly over a cell of `side` pixels.
fn offsets<const TAPS: usize>(side: f32) -> [i64; TAPS] {
    std::array::from_fn(|tap| fixed(((tap as f32 + 0.5) / TAPS as f32 - 0.5) * side))
}

impl Plane<Color> {
    /// The pixels of a region, laid flat and scaled to `width` by `height`. The picture's edges go on for ever.
    pub fn straighten(picture: &RgbImage, Region { frame, rect }: &Region, width: usize, height: usize) -> Self {
        let source = Source { pixels: picture.as_chunks().0, size: [picture.width().into(), picture.height().into()] };
        let step = point(rect.width() / width as f32, rect.height() / height as f32);
        // The middle of each column's first cell, and its step down.
        let column = |x: usize| {
            let across = rect.left + (x as f32 + 0.5) * step.x;
            let [top, bottom] = [rect.top, rect.bottom].map(|y| frame.to_picture(point(across, y)));
            let down = (bottom - top) * (1.0 / height as f32);
            [top + down * 0.5, down].map(|Point { x, y }| [fixed(x), fixed(y)])
        };
        let columns: Vec<[[i64; 2]; 2]> = (0..width.max(1)).map(column).collect();
        let centre = |x: usize, y: usize| {
            let [first, down] = columns[x];
            [first[0] + down[0] * y as i64, first[1] + down[1] * y as i64]
        };
        // When shrinking, a cell is the mean of a few of the pixels that it covers.
        let (two, three) = (offsets::<2>(step.y), offsets::<3>(step.y));
        match step.y {
            ..1.6 => Self::from_fn(width, height, |x, y| source.bilinear(centre(x, y))),
            ..2.5 => Self::from_fn(width, height, |x, y| source.mean(centre(x, y), two)),
            _ => Self::from_fn(width, height, |x, y| source.mean(centre(x, y), three)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Frame, Rect};
    use crate::plane::{distance, middle};

    #[test]
    fn a_turned_and_scaled_ramp_has_the_colours_of_its_places() {
        let picture = RgbImage::from_fn(256, 256, |x, y| image::Rgb([x as u8, y as u8, 255]));
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..50 {
            let (frame, scale) =
                (Frame::straight(point(128.0, 128.0), Point::toward(rng.f32() * 6.0)), 0.3 + rng.f32() * 4.0);
            let region = Region { frame, rect: Rect::around([point(0.0, 0.0), point(20.0, 10.0) * scale]) };
            let (flat, at) = (Plane::straighten(&picture, &region, 20, 10), (rng.usize(..20), rng.usize(..10)));
            let place = frame.to_picture(middle(at) * scale);
            assert!(distance(flat[at], [place.x - 0.5, place.y - 0.5, 255.0]) < 0.45, "{:?} at {place:?}", flat[at]);
        }
    }
}
