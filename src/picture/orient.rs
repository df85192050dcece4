//! Turning pixels upright.

use bytemuck::Pod;
use image::metadata::Orientation;
use image::{DynamicImage, RgbImage};
use rayon::prelude::*;

/// Output rows filled together, so that each cache line of the source is used whole once it is fetched.
const BAND_ROWS: usize = 32;

/// Applies `orientation`. 8-bit RGB, which is what cameras write, takes a faster path than `image` offers.
pub(super) fn upright(mut image: DynamicImage, orientation: Orientation) -> DynamicImage {
    let DynamicImage::ImageRgb8(rgb) = &mut image else {
        image.apply_orientation(orientation);
        return image;
    };
    let (width, height) = rgb.dimensions();
    let pixels: &mut [[u8; 3]] = bytemuck::cast_slice_mut(rgb);
    let (from_bottom, from_right) = match orientation {
        Orientation::NoTransforms => return image,
        Orientation::FlipHorizontal | Orientation::FlipVertical | Orientation::Rotate180 => {
            flip(pixels, width as usize, orientation);
            return image;
        }
        Orientation::Rotate90FlipH => (false, false),
        Orientation::Rotate90 => (true, false),
        Orientation::Rotate270FlipH => (true, true),
        Orientation::Rotate270 => (false, true),
    };
    let mut turned = RgbImage::new(height, width);
    transpose(pixels, bytemuck::cast_slice_mut(&mut turned), width as usize, from_bottom, from_right);
    turned.into()
}

fn flip<P: Pod + Send>(pixels: &mut [P], width: usize, orientation: Orientation) {
    if orientation != Orientation::FlipVertical {
        pixels.par_chunks_exact_mut(width).for_each(<[P]>::reverse);
    }
    if orientation != Orientation::FlipHorizontal {
        let (top, bottom) = pixels.split_at_mut(pixels.len() / width / 2 * width);
        top.par_chunks_exact_mut(width)
            .zip(bottom.par_rchunks_exact_mut(width))
            .for_each(|(a, b)| a.swap_with_slice(b));
    }
}

/// Makes each column of `source` a row of `target`, reading columns upwards or right to left as asked.
fn transpose<P: Pod + Send + Sync>(source: &[P], target: &mut [P], width: usize, from_bottom: bool, from_right: bool) {
    let height = source.len() / width;
    target.par_chunks_mut(BAND_ROWS * height).enumerate().for_each(|(index, band)| {
        let rows = band.len() / height;
        let left = if from_right { width - index * BAND_ROWS - rows } else { index * BAND_ROWS };
        for first in (0..height).step_by(BAND_ROWS) {
            for (row, target_row) in band.chunks_exact_mut(height).enumerate() {
                let x = left + if from_right { rows - 1 - row } else { row };
                for (column, pixel) in (first..).zip(&mut target_row[first..height.min(first + BAND_ROWS)]) {
                    let y = if from_bottom { height - 1 - column } else { column };
                    *pixel = source[y * width + x];
                }
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_path_agrees_with_the_image_crate() {
        for (width, height) in [(1, 1), (1, 70), (64, 32), (75, 101)] {
            let image = DynamicImage::from(RgbImage::from_fn(width, height, |x, y| [x as u8, y as u8, 7].into()));
            for orientation in (1..=8).filter_map(Orientation::from_exif) {
                let mut expected = image.clone();
                expected.apply_orientation(orientation);
                assert!(upright(image.clone(), orientation) == expected, "{orientation:?} at {width} x {height}");
            }
        }
    }
}
