//! A TIFF page's samples as grey or RGB pixels, with or without alpha.

use image::{DynamicImage, ImageBuffer, Primitive};
use tiff::ColorType;
use tiff::decoder::DecodingResult;
use tiff::tags::{ExtraSamples, Tag};

use super::{Decoder, explain};
use crate::picture::{PictureError, profile};

/// Decodes the page. A CMYK `profile` is used up in the conversion to RGB.
pub(super) fn read(
    decoder: &mut Decoder,
    has_palette: bool,
    profile: &mut Option<Vec<u8>>,
) -> Result<DynamicImage, PictureError> {
    let (width, height) = decoder.dimensions().map_err(explain)?;
    let colour = decoder.colortype().map_err(explain)?;
    let unsupported = || PictureError::unsupported(format!("a TIFF with {colour:?} samples"));
    let channels = match colour {
        ColorType::Gray(1 | 2 | 4 | 8 | 16) => 1,
        ColorType::Multiband { bit_depth: 8 | 16, num_samples: 2 } if !has_palette => 2,
        ColorType::RGB(8 | 16) | ColorType::YCbCr(8) => 3,
        ColorType::RGBA(8 | 16) | ColorType::CMYK(8 | 16) => 4,
        _ => return Err(unsupported()),
    };
    let extra = decoder.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples).ok().flatten().unwrap_or_default();
    let premultiplied = channels % 2 == 0 && extra.first() == Some(&ExtraSamples::AssociatedAlpha.to_u16());

    let mut stored = DecodingResult::U8(Vec::new());
    let planes = decoder.read_image_to_buffer(&mut stored).map_err(explain)?.planes;
    let pixel_count = width as usize * height as usize;
    let (inks, size) = (matches!(colour, ColorType::CMYK(_)), (width, height));
    let image = match stored {
        DecodingResult::U8(samples) if channels == 1 => {
            let bits = colour.bit_depth();
            let levels = unpack(samples, bits, width as usize).into_iter();
            if has_palette {
                let palette = read_palette(decoder, bits)?;
                image8(size, 3, levels.flat_map(|index| palette[usize::from(index)]).collect())
            } else {
                image8(size, 1, levels.map(|level| level * (u8::MAX / (u8::MAX >> (8 - bits)))).collect())
            }
        }
        DecodingResult::U8(samples) => {
            let mut samples = interleave(samples, planes, channels, pixel_count)?;
            if inks {
                image8(size, 3, profile::cmyk_to_srgb(&samples, profile.take().as_deref()))
            } else {
                if premultiplied {
                    straighten_alpha(&mut samples, channels);
                } else if matches!(colour, ColorType::YCbCr(_)) {
                    samples.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = ycbcr_to_rgb(*pixel));
                }
                image8(size, channels, samples)
            }
        }
        DecodingResult::U16(samples) if !has_palette => {
            let mut samples = interleave(samples, planes, channels, pixel_count)?;
            if inks {
                let samples: Vec<u8> = samples.into_iter().map(|ink| (ink >> 8) as u8).collect();
                image8(size, 3, profile::cmyk_to_srgb(&samples, profile.take().as_deref()))
            } else {
                if premultiplied {
                    straighten_alpha(&mut samples, channels);
                }
                image16(size, channels, samples)
            }
        }
        _ => return Err(unsupported()),
    };
    image.ok_or_else(too_few_samples)
}

fn too_few_samples() -> PictureError {
    PictureError::damaged("fewer samples than pixels")
}

fn image8((width, height): (u32, u32), channels: usize, samples: Vec<u8>) -> Option<DynamicImage> {
    match channels {
        1 => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLuma8),
        2 => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLumaA8),
        3 => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb8),
        _ => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgba8),
    }
}

fn image16((width, height): (u32, u32), channels: usize, samples: Vec<u16>) -> Option<DynamicImage> {
    match channels {
        1 => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLuma16),
        2 => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLumaA16),
        3 => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb16),
        _ => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgba16),
    }
}

/// Gives each sample of 1, 2 or 4 bits its own byte. Every packed row starts on a byte.
fn unpack(packed: Vec<u8>, bits: u8, width: usize) -> Vec<u8> {
    if bits == 8 {
        return packed;
    }
    let bits = usize::from(bits);
    let sample = move |row: &[u8], x: usize| (row[x * bits / 8] << (x * bits % 8)) >> (8 - bits);
    packed.chunks_exact((width * bits).div_ceil(8)).flat_map(|row| (0..width).map(move |x| sample(row, x))).collect()
}

fn read_palette(decoder: &mut Decoder, bits: u8) -> Result<Vec<[u8; 3]>, PictureError> {
    // All the reds, then the greens, then the blues, at 16 bits.
    let map = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(explain)?;
    let colours = 1 << bits;
    if map.len() != 3 * colours {
        return Err(PictureError::damaged("a palette of the wrong length"));
    }
    Ok((0..colours).map(|index| [0, 1, 2].map(|channel| (map[channel * colours + index] >> 8) as u8)).collect())
}

fn interleave<T: Copy>(samples: Vec<T>, planes: usize, channels: usize, pixels: usize) -> Result<Vec<T>, PictureError> {
    if samples.len() < channels * pixels {
        return Err(too_few_samples());
    }
    if planes == 1 {
        return Ok(samples);
    }
    Ok((0..channels * pixels).map(|index| samples[index % channels * pixels + index / channels]).collect())
}

fn straighten_alpha<T: Primitive + Into<u32> + TryFrom<u32>>(samples: &mut [T], channels: usize) {
    let full = T::DEFAULT_MAX_VALUE;
    for (alpha, colour) in samples.chunks_exact_mut(channels).filter_map(<[T]>::split_last_mut) {
        let alpha: u32 = (*alpha).into();
        for sample in colour {
            let straight = ((*sample).into() * full.into() + alpha / 2) / alpha.max(1);
            *sample = T::try_from(straight).unwrap_or(full);
        }
    }
}

/// Full-range BT.601, as in the JPEG strips that scanners put into TIFF.
fn ycbcr_to_rgb(pixel: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = pixel.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue].map(|offset| (luma + offset + 0.5) as u8)
}
