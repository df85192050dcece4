//! JPEG, encoded in bands on every core.
//!
//! A restart marker resets all of a JPEG's coding state, so bands that are encoded as separate files with the
//! same tables can be joined into one by putting that marker between them.

use jpeg_encoder::{ChromaSubsamplingMethod, ColorType, Encoder, EncodingError, SamplingFactor};
use rayon::prelude::*;

use super::{Outcome, Raster};

/// High enough that a photo encoded a second time looks the same.
const QUALITY: u8 = 93;

/// Whole blocks at any subsampling, and at the greatest width still fewer than a restart interval's 65,535.
const BAND_ROWS: u16 = 48;

const START_OF_FRAME: u8 = 0xC0;
const START_OF_SCAN: u8 = 0xDA;
const FIRST_RESTART: u8 = 0xD0;
const END_OF_IMAGE: u8 = 0xD9;

/// `subsampled` halves the colour resolution, which loses little if the source had done so already.
pub(super) fn encode(file: &mut Vec<u8>, raster: &Raster, exif: Option<Vec<u8>>, subsampled: bool) -> Outcome {
    let (width, height) = (u16::try_from(raster.width)?, u16::try_from(raster.height)?);
    let colour = if raster.colour.has_color() { ColorType::Rgb } else { ColorType::Luma };
    let (sampling, block_side) =
        if subsampled && colour == ColorType::Rgb { (SamplingFactor::F_2_2, 16) } else { (SamplingFactor::F_1_1, 8) };
    let stride = usize::from(width) * usize::from(raster.colour.bytes_per_pixel());

    let encode_band = |(index, samples): (usize, &[u8])| {
        let mut band = Vec::with_capacity(samples.len() / 8);
        let mut encoder = Encoder::new(&mut band, QUALITY);
        encoder.set_sampling_factor(sampling);
        encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
        if index == 0 {
            encoder.set_restart_interval(width.div_ceil(block_side) * (BAND_ROWS / block_side));
            exif.as_deref().map(|exif| encoder.add_exif_metadata(exif)).transpose()?;
            raster.profile.as_deref().map(|profile| encoder.add_icc_profile(profile)).transpose()?;
        }
        encoder.encode(samples, width, (samples.len() / stride) as u16, colour)?;
        Ok(band)
    };
    let bands = raster.samples.par_chunks(stride * usize::from(BAND_ROWS)).enumerate().map(encode_band);
    let bands = bands.collect::<Result<Vec<_>, EncodingError>>()?;

    file.reserve(bands.iter().map(Vec::len).sum());
    for (index, band) in bands.iter().enumerate() {
        let scan = segment(band, START_OF_SCAN).end;
        match index {
            0 => file.extend_from_slice(&band[..scan]),
            _ => file.extend([0xFF, FIRST_RESTART + ((index - 1) % 8) as u8]),
        }
        // Without the band's own end marker.
        file.extend_from_slice(&band[scan..band.len() - 2]);
    }
    file.extend([0xFF, END_OF_IMAGE]);
    // The height follows the marker, the length and the sample precision.
    let frame = segment(file, START_OF_FRAME).start;
    file[frame + 5..frame + 7].copy_from_slice(&height.to_be_bytes());
    Ok(())
}

/// The place of a header segment, its marker included, in a file that the encoder wrote.
fn segment(file: &[u8], marker: u8) -> std::ops::Range<usize> {
    let mut start = 2;
    loop {
        let end = start + 2 + usize::from(u16::from_be_bytes([file[start + 2], file[start + 3]]));
        if file[start + 1] == marker {
            return start..end;
        }
        start = end;
    }
}
