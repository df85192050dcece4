//! Laying a rendered patch over a picture.
//!
//! The renderer sees a transparent picture flattened, so it erases letters by painting them in the ground's colour.
//! Plain source-over would leave those as opaque ghosts; here that colour turns back into transparency.

use std::array::from_fn;

use image::{RgbImage, RgbaImage};

use rayon::prelude::*;

use super::pixels::{Pixels, flatten, from_rgba8};

/// A patch that differs from its surroundings by less than this (of 1) holds no ink, only erasure.
const MIN_INK_CONTRAST: f32 = 0.25;

/// Differences up to this (of 1) are the eraser's noise.
const NOISE: f32 = 3.5 / 255.0;

pub(super) fn paste(pixels: &mut Pixels, left: u32, top: u32, patch: &RgbaImage) {
    let placed = Placed {
        patch,
        left,
        top,
        width: patch.width().min(pixels.rgb.width().saturating_sub(left)),
        height: patch.height().min(pixels.rgb.height().saturating_sub(top)),
    };
    if pixels.exact.is_none() {
        return placed.blend_onto(&mut pixels.rgb);
    }
    let backdrop = pixels.has_alpha().then(|| Backdrop::around(&placed, pixels)).flatten();
    for (x, y, paint) in placed.painted() {
        let mut blended = source_over(paint, pixels.get(x, y));
        if let Some(backdrop) = &backdrop {
            blended = backdrop.lift(blended, pixels.ground);
        }
        pixels.set(x, y, blended);
    }
}

/// A patch at its place, clipped to the picture. Coordinates are the picture's.
struct Placed<'a> {
    patch: &'a RgbaImage,
    left: u32,
    top: u32,
    width: u32,
    height: u32,
}

impl Placed<'_> {
    /// Source-over in whole numbers, for the usual picture of three bytes a pixel.
    fn blend_onto(&self, picture: &mut RgbImage) {
        let stride = picture.width().max(1) as usize;
        let rows = picture.as_chunks_mut::<3>().0.par_chunks_exact_mut(stride).skip(self.top as usize);
        let paints = self.patch.as_chunks::<4>().0.par_chunks_exact(self.patch.width().max(1) as usize);
        rows.zip(paints).with_min_len(64).for_each(|(row, paints)| {
            for (pixel, paint) in row.iter_mut().skip(self.left as usize).zip(paints).filter(|(_, paint)| paint[3] > 0)
            {
                let alpha = u32::from(paint[3]);
                *pixel = from_fn(|c| {
                    ((u32::from(paint[c]) * alpha + u32::from(pixel[c]) * (255 - alpha) + 127) / 255) as u8
                });
            }
        });
    }

    fn painted(&self) -> impl Iterator<Item = (u32, u32, [f32; 4])> {
        (0..self.height)
            .flat_map(|y| (0..self.width).map(move |x| (x, y)))
            .filter(|&at| self.patch[at][3] > 0)
            .map(|(x, y)| (self.left + x, self.top + y, from_rgba8(self.patch[(x, y)])))
    }

    fn paints(&self, x: u32, y: u32) -> bool {
        self.patch
            .get_pixel_checked(x.wrapping_sub(self.left), y.wrapping_sub(self.top))
            .is_some_and(|paint| paint[3] > 0)
    }
}

/// The transparent surface that a patch's letters stand on.
struct Backdrop {
    rgba: [f32; 4],
    /// How far the patch's strongest colour is from the flattened backdrop.
    ink_contrast: f32,
}

impl Backdrop {
    /// The median of the pixels that border the paint, or `None` if that is opaque.
    fn around(placed: &Placed, pixels: &Pixels) -> Option<Self> {
        let (width, height) = pixels.rgb.dimensions();
        let mut border = Vec::new();
        for (x, y, _) in placed.painted() {
            for (next_x, next_y) in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
                if next_x >= width || next_y >= height {
                    border.push(pixels.get(x, y));
                } else if !placed.paints(next_x, next_y) {
                    border.push(pixels.get(next_x, next_y));
                }
            }
        }
        border.sort_unstable_by(|a, b| a[3].total_cmp(&b[3]));
        let rgba = *border.get(border.len() / 2).filter(|median| median[3] < 1.0)?;

        let shown = flatten(rgba, pixels.ground);
        let contrasts = placed.painted().map(|(_, _, [red, green, blue, _])| distance([red, green, blue], shown));
        Some(Self { rgba, ink_contrast: contrasts.fold(MIN_INK_CONTRAST, f32::max) })
    }

    /// The pixel that looks like `rgba` on `ground`, and is only as much more opaque than the backdrop as it has ink.
    fn lift(&self, rgba: [f32; 4], ground: f32) -> [f32; 4] {
        let shown = flatten(rgba, ground);
        let contrast = distance(shown, flatten(self.rgba, ground));
        if contrast <= NOISE {
            return self.rgba;
        }
        let ink = (contrast / self.ink_contrast).min(1.0);
        // Below this alpha no colour could show as `shown`.
        let least_alpha = distance(shown, [ground; 3]);
        let alpha = (self.rgba[3] + (1.0 - self.rgba[3]) * ink).max(least_alpha);
        from_fn(|channel| shown.get(channel).map_or(alpha, |shown| ground + (shown - ground) / alpha))
    }
}

/// Both pixels are straight RGBA, and `paint` is not fully transparent.
fn source_over(paint: [f32; 4], under: [f32; 4]) -> [f32; 4] {
    let through = under[3] * (1.0 - paint[3]);
    let alpha = paint[3] + through;
    from_fn(|channel| if channel == 3 { alpha } else { (paint[channel] * paint[3] + under[channel] * through) / alpha })
}

fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}
