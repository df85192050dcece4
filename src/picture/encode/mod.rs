//! Writing a [`Picture`] in each [`Format`].

mod gif;
mod jpeg;
mod raster;
pub(super) mod tiff;

use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};

use image::ImageEncoder;
use image::codecs::bmp::BmpEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::codecs::webp::WebPEncoder;

use super::{Format, Picture, PictureError, verbatim};
use raster::Raster;

/// What to put into a written file besides the pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EncodeOptions {
    /// Keep the position where the picture was taken. Off by default, since outputs get passed on.
    pub keep_gps: bool,
}

/// The encoders' many error types all end as [`PictureError::Encode`].
type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub(super) fn encode(picture: &Picture, format: Format, options: &EncodeOptions) -> Result<Vec<u8>, PictureError> {
    let mut file = Vec::new();
    let exif = || picture.metadata.to_block(options);
    let coded = picture.origin.coded.as_ref().filter(|_| format == Format::Jpeg);
    if let Some(file) = coded.and_then(|coded| verbatim::write(coded, exif().ok()?.as_deref())) {
        return Ok(file);
    }
    let raster = || Raster::new(picture, format);
    match format {
        Format::Tiff => return tiff::encode([picture], options),
        Format::Jpeg => guarded(format, || jpeg::encode(&mut file, &raster()?, exif()?, picture.origin.subsampled)),
        Format::Png => guarded(format, || {
            // A low level, since the higher ones cost a photo much time and save it little.
            let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Level(2), FilterType::Adaptive);
            write(encoder, raster()?, exif()?)
        }),
        Format::WebP => guarded(format, || write(WebPEncoder::new_lossless(&mut file), raster()?, exif()?)),
        Format::Bmp => guarded(format, || write(BmpEncoder::new(&mut file), raster()?, None)),
        Format::Gif => guarded(format, || gif::encode(&mut file, &raster()?, &picture.origin.palette)),
    }?;
    Ok(file)
}

/// Runs an encoder. Panics are caught because the colour profile that it may have to parse came from outside.
fn guarded<T>(format: Format, encode: impl FnOnce() -> Outcome<T>) -> Result<T, PictureError> {
    catch_unwind(AssertUnwindSafe(encode))
        .unwrap_or_else(|_| Err("the encoder panicked".into()))
        .map_err(|cause| PictureError::encode(format, cause))
}

fn write(mut encoder: impl ImageEncoder, raster: Raster, exif: Option<Vec<u8>>) -> Outcome {
    if let Some(profile) = raster.profile {
        encoder.set_icc_profile(profile)?;
    }
    if let Some(exif) = exif {
        encoder.set_exif_metadata(exif)?;
    }
    Ok(encoder.write_image(&raster.samples, raster.width, raster.height, raster.colour.into())?)
}
