//! PNG, WebP, BMP and GIF, which the `image` crate decodes without help.

use std::collections::BTreeSet;
use std::io::Cursor;

use image::codecs::{bmp::BmpDecoder, gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{DynamicImage, GenericImageView, ImageDecoder, ImageError, ImageResult, Limits};

use super::Decoded;
use crate::picture::limits::{MAX_METADATA_BYTES, check_size};
use crate::picture::metadata::Metadata;
use crate::picture::{Format, Origin, PictureError, profile};

pub(super) fn png(bytes: &[u8], max_pixels: u64) -> Result<Decoded, PictureError> {
    // The decoder would refuse a huge size itself, but without saying what it is.
    if let Some(&[width, height]) = bytes.get(16..24).map(|size| size.as_chunks().0) {
        check_size(u32::from_be_bytes(width), u32::from_be_bytes(height), max_pixels)?;
    }
    let mut decoded = decode(PngDecoder::with_limits(Cursor::new(bytes), allowing(0)), Format::Png, max_pixels)?;
    // The decoder stops at the pixels, but ImageMagick and others write EXIF after them.
    if let Some(block) = png_chunk(bytes, b"eXIf") {
        decoded.metadata = Metadata::parse(block);
    }
    if let (None, Some(&[primaries, transfer, ..])) = (&decoded.profile, png_chunk(bytes, b"cICP")) {
        decoded.profile = profile::from_code_points(primaries.into(), transfer.into());
    }
    Ok(decoded)
}

pub(super) fn webp(bytes: &[u8], max_pixels: u64) -> Result<Decoded, PictureError> {
    // The lossy decoder pads missing data with zeros, so the length that the file declares is checked here.
    let declared = bytes.get(4..8).and_then(|length| length.try_into().ok()).map(u32::from_le_bytes);
    if declared.is_none_or(|length| u64::from(length) + 8 > bytes.len() as u64) {
        return Err(PictureError::damaged("shorter than its RIFF header says"));
    }
    decode(WebPDecoder::new(Cursor::new(bytes)), Format::WebP, max_pixels)
}

pub(super) fn bmp(bytes: &[u8], max_pixels: u64) -> Result<Decoded, PictureError> {
    decode(BmpDecoder::new(Cursor::new(bytes)), Format::Bmp, max_pixels)
}

pub(super) fn gif(bytes: &[u8], max_pixels: u64) -> Result<Decoded, PictureError> {
    let mut decoded = decode(GifDecoder::new(Cursor::new(bytes)), Format::Gif, max_pixels)?;
    let mut palette = BTreeSet::new();
    for (_, _, image::Rgba([red, green, blue, alpha])) in decoded.image.pixels() {
        if alpha > 0 {
            palette.insert([red, green, blue]);
        }
    }
    decoded.origin.palette = palette.into_iter().collect();
    Ok(decoded)
}

fn decode(decoder: ImageResult<impl ImageDecoder>, format: Format, max_pixels: u64) -> Result<Decoded, PictureError> {
    let mut decoder = decoder.map_err(explain)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height, max_pixels)?;
    decoder.set_limits(allowing(decoder.total_bytes())).map_err(explain)?;
    let profile = decoder.icc_profile().ok().flatten();
    let metadata = decoder.exif_metadata().ok().flatten().map(|block| Metadata::parse(&block)).unwrap_or_default();
    let image = DynamicImage::from_decoder(decoder).map_err(explain)?;
    Ok(Decoded { image, profile, metadata, origin: Origin { format: Some(format), ..Origin::default() } })
}

/// Limits that allow a decoder one working copy of `pixel_bytes`, and its metadata.
fn allowing(pixel_bytes: u64) -> Limits {
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(pixel_bytes + MAX_METADATA_BYTES as u64);
    limits
}

fn png_chunk<'a>(file: &'a [u8], name: &[u8; 4]) -> Option<&'a [u8]> {
    let mut rest = file.get(8..)?;
    loop {
        let (length, chunk) = rest.split_first_chunk()?;
        let (data, after) = chunk.get(4..)?.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        if chunk.starts_with(name) {
            return Some(data);
        }
        // Past the checksum.
        rest = after.get(4..)?;
    }
}

fn explain(error: ImageError) -> PictureError {
    match error {
        ImageError::Unsupported(what) => PictureError::unsupported(what),
        other => PictureError::damaged(other),
    }
}
