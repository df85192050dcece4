//! GIF, with the source's own colours first in the palette so that untouched pixels stay exact.

use std::cmp::Reverse;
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

/// Keeps the source's colours and the commonest new ones, and moves the rest to the nearest of those.
fn reduce_colours(pixels: &mut [[u8; 4]], source_palette: &[[u8; 3]]) {
    let mut counts = HashMap::new();
    pixels.iter().for_each(|&pixel| *counts.entry(pixel).or_insert(0_u32) += 1);
    let mut colours: Vec<_> = counts.keys().copied().collect();
    colours.sort_by_cached_key(|&colour @ [red, green, blue, _]| {
        let is_new = colour != CLEAR && !source_palette.contains(&[red, green, blue]);
        (is_new, colour != CLEAR, Reverse(counts[&colour]), colour)
    });
    let Some((kept, surplus)) = colours.split_at_checked(256) else { return };

    let nearest = |colour: [u8; 4]| {
        let distance =
            |other: &[u8; 4]| other.iter().zip(colour).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>();
        kept.iter().copied().filter(|&other| other != CLEAR).min_by_key(distance).unwrap_or(colour)
    };
    let replacements: HashMap<_, _> = surplus.iter().map(|&colour| (colour, nearest(colour))).collect();
    for pixel in pixels {
        *pixel = replacements.get(pixel).copied().unwrap_or(*pixel);
    }
}
