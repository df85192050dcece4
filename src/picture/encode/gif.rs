//! GIF, with the source's own colours first in the palette so that untouched pixels stay exact.

use std::collections::HashMap;

use image::ExtendedColorType;
use image::codecs::gif::GifEncoder;

use super::{Outcome, Raster};

/// The quantiser's trade between time and quality, 1 to 30. Used only on pictures that were not GIFs.
const QUANTISER_SPEED: i32 = 10;

const CLEAR: [u8; 4] = [0; 4];

pub(super) fn encode(file: &mut Vec<u8>, raster: &Raster, source_palette: &[[u8; 3]]) -> Outcome {
    // A GIF's pixel is either opaque or clear.
    let to_binary_alpha = |pixel: &[u8]| match *pixel {
        [_, _, _, 0..128] => CLEAR,
        _ => [pixel[0], pixel[1], pixel[2], u8::MAX],
    };
    let mut pixels: Vec<_> =
        raster.samples.chunks_exact(raster.colour.channel_count().into()).map(to_binary_alpha).collect();
    if !source_palette.is_empty() {
        reduce_colours(&mut pixels, source_palette);
    }
    // The encoder quantises only when it is given more than 256 colours.
    let mut encoder = GifEncoder::new_with_speed(file, QUANTISER_SPEED);
    Ok(encoder.encode(pixels.as_flattened(), raster.width, raster.height, ExtendedColorType::Rgba8)?)
}

/// Keeps the source's colours, fills the palette with the new ones that matter most, and moves the rest to those.
fn reduce_colours(pixels: &mut [[u8; 4]], source_palette: &[[u8; 3]]) {
    let mut counts = HashMap::new();
    pixels.iter().for_each(|&pixel| *counts.entry(pixel).or_insert(0) += 1);
    let is_kept =
        |&colour @ [red, green, blue, _]: &[u8; 4]| colour == CLEAR || source_palette.contains(&[red, green, blue]);
    let (mut kept, new): (Vec<_>, Vec<_>) = counts.keys().copied().partition(is_kept);
    // Sorted, so that ties fall the same way on every run.
    kept.sort_unstable();

    let mut new: Vec<_> = new.into_iter().map(|colour| NewColour::new(colour, counts[&colour])).collect();
    for &entry in kept.iter().filter(|&&entry| entry != CLEAR) {
        new.iter_mut().for_each(|colour| colour.consider(entry));
    }
    for _ in kept.len()..256 {
        let Some(worst) = new.iter().max_by_key(|new| (new.count * u64::from(new.error), new.colour)) else { return };
        let entry = worst.colour;
        new.iter_mut().for_each(|colour| colour.consider(entry));
    }

    let replacements: HashMap<_, _> = new.into_iter().map(|new| (new.colour, new.nearest)).collect();
    for pixel in pixels {
        *pixel = replacements.get(pixel).copied().unwrap_or(*pixel);
    }
}

/// A painted colour, and the best entry that the palette has for it so far.
struct NewColour {
    colour: [u8; 4],
    count: u64,
    nearest: [u8; 4],
    /// Squared distance to `nearest`.
    error: u32,
}

impl NewColour {
    fn new(colour: [u8; 4], count: u64) -> Self {
        Self { colour, count, nearest: colour, error: u32::MAX }
    }

    fn consider(&mut self, entry: [u8; 4]) {
        let error = entry.iter().zip(self.colour).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum();
        if error < self.error {
            (self.nearest, self.error) = (entry, error);
        }
    }
}
