//! The samples and profile that a format is given: the most that it can hold of a picture.

use std::borrow::Cow;

use image::ColorType;

use super::Outcome;
use crate::picture::pixels::Exact;
use crate::picture::{Format, MAX_SIDE, Picture, profile};

const WEBP_MAX_SIDE: u32 = 16_383;

pub(super) struct Raster<'a> {
    pub width: u32,
    pub height: u32,
    pub colour: ColorType,
    /// Interleaved, in this machine's byte order.
    pub samples: Cow<'a, [u8]>,
    /// Describes `samples`. `None` means sRGB.
    pub profile: Option<Vec<u8>>,
}

impl<'a> Raster<'a> {
    pub fn new(picture: &'a Picture, format: Format) -> Outcome<Self> {
        let (width, height) = picture.rgb().dimensions();
        let max_side = if format == Format::WebP { WEBP_MAX_SIDE } else { MAX_SIDE };
        if width.min(height) == 0 || width.max(height) > max_side {
            return Err(format!("a side must be 1 to {max_side} pixels").into());
        }

        let holds_16_bits = matches!(format, Format::Png | Format::Tiff);
        let (colour, samples): (_, Cow<[u8]>) = match picture.pixels.exact.as_ref().filter(|_| format != Format::Jpeg) {
            Some(Exact::Rgba8(image)) => (ColorType::Rgba8, image.as_raw().into()),
            Some(Exact::Rgb16(image)) if holds_16_bits => (ColorType::Rgb16, bytemuck::cast_slice(image).into()),
            Some(Exact::Rgba16(image)) if holds_16_bits => (ColorType::Rgba16, bytemuck::cast_slice(image).into()),
            Some(Exact::Rgba16(image)) => {
                (ColorType::Rgba8, image.iter().map(|&sample| ((u32::from(sample) + 128) / 257) as u8).collect())
            }
            Some(Exact::Rgb16(_)) | None => (ColorType::Rgb8, picture.rgb().as_raw().into()),
        };
        // An image's buffer may be longer than its pixels.
        let length = width as usize * height as usize * usize::from(colour.bytes_per_pixel());
        let samples = match samples {
            Cow::Borrowed(samples) => Cow::Borrowed(&samples[..length]),
            owned => owned,
        };
        let mut raster = Self { width, height, colour, samples, profile: picture.profile.clone() };

        let holds_grey = match format {
            Format::Jpeg | Format::Png => true,
            Format::Tiff => !colour.has_alpha(),
            Format::WebP | Format::Bmp | Format::Gif => false,
        };
        if holds_grey && picture.origin.grey && raster.profile.as_deref().is_none_or(profile::is_grey) {
            raster.reduce_to_grey();
        }
        if raster.colour.has_color() && raster.profile.as_deref().is_some_and(profile::is_grey) {
            raster.profile = raster.profile.as_deref().and_then(profile::grey_as_rgb);
        }
        if matches!(format, Format::Bmp | Format::Gif)
            && let Some(profile) = raster.profile.take()
            && let Some(converted) = profile::rgb_to_srgb(&raster.samples, colour.has_alpha(), &profile)
        {
            raster.samples = converted.into();
        }
        Ok(raster)
    }

    /// Drops two of the three colour channels, unless something was painted in colour.
    fn reduce_to_grey(&mut self) {
        let (colour, samples) = match self.colour {
            ColorType::Rgb8 => (ColorType::L8, grey_samples::<1, 3>(&self.samples)),
            ColorType::Rgba8 => (ColorType::La8, grey_samples::<1, 4>(&self.samples)),
            ColorType::Rgb16 => (ColorType::L16, grey_samples::<2, 3>(&self.samples)),
            _ => (ColorType::La16, grey_samples::<2, 4>(&self.samples)),
        };
        if let Some(samples) = samples {
            (self.colour, self.samples) = (colour, samples.into());
        }
    }
}

fn grey_samples<const BYTES: usize, const CHANNELS: usize>(samples: &[u8]) -> Option<Vec<u8>> {
    let pixels = samples.as_chunks::<BYTES>().0.as_chunks::<CHANNELS>().0;
    let is_grey = pixels.iter().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
    // Blue, and alpha if there is any.
    is_grey.then(|| pixels.iter().flat_map(|pixel| pixel[2..].as_flattened()).copied().collect())
}
