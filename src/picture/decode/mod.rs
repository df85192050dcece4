//! Telling a file's format, and turning what its decoder returns into a [`Picture`].

mod heif;
mod jpeg;
mod simple;
mod tiff;

use std::iter;
use std::panic::{AssertUnwindSafe, catch_unwind};

use image::{DynamicImage, ImageFormat};

use super::metadata::Metadata;
use super::pixels::Pixels;
use super::{Format, Origin, Picture, PictureError, orient, profile};

/// How much of a file [`identify`] needs.
pub(super) const SIGNATURE_BYTES: u64 = 256;

pub(super) enum Container {
    Writable(Format),
    /// HEIC or AVIF.
    Heif,
}

pub(super) fn identify(bytes: &[u8]) -> Result<Container, PictureError> {
    if bytes.is_empty() {
        return Err(PictureError::Empty);
    }
    if heif::has_signature(bytes) {
        return Ok(Container::Heif);
    }
    let is_big_tiff = bytes.starts_with(b"II+\0") || bytes.starts_with(b"MM\0+");
    // Any text may start with "BM", so the length of the header that follows must be plausible too.
    let has_bmp_header = matches!(bytes.get(14..18), Some([12..=124, 0, 0, 0]));
    Ok(Container::Writable(match image::guess_format(bytes) {
        Ok(ImageFormat::Jpeg) => Format::Jpeg,
        Ok(ImageFormat::Png) => Format::Png,
        Ok(ImageFormat::WebP) => Format::WebP,
        Ok(ImageFormat::Gif) => Format::Gif,
        Ok(ImageFormat::Bmp) if has_bmp_header => Format::Bmp,
        Ok(ImageFormat::Tiff) => Format::Tiff,
        _ if is_big_tiff => Format::Tiff,
        _ => return Err(PictureError::NotAPicture),
    }))
}

type Pages<'a> = Box<dyn Iterator<Item = Result<Picture, PictureError>> + Send + 'a>;

pub(super) fn pages(bytes: &[u8], max_pixels: u64) -> Result<Pages<'_>, PictureError> {
    let decode: fn(&[u8], u64) -> Result<Decoded, PictureError> = match identify(bytes)? {
        Container::Heif => heif::decode,
        Container::Writable(Format::Jpeg) => jpeg::decode,
        Container::Writable(Format::Png) => simple::png,
        Container::Writable(Format::WebP) => simple::webp,
        Container::Writable(Format::Bmp) => simple::bmp,
        Container::Writable(Format::Gif) => simple::gif,
        Container::Writable(Format::Tiff) => {
            let pages = catching_panics(|| tiff::find_pages(bytes))?.into_iter();
            return Ok(Box::new(
                pages.map(move |page| catching_panics(|| Ok(tiff::decode(bytes, page?, max_pixels)?.into_picture()))),
            ));
        }
    };
    Ok(Box::new(iter::once_with(move || catching_panics(|| Ok(decode(bytes, max_pixels)?.into_picture())))))
}

/// A decoder's bug on a strange file must cost that file, not the batch or the server.
fn catching_panics<T>(decode: impl FnOnce() -> Result<T, PictureError>) -> Result<T, PictureError> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(PictureError::damaged("the decoder panicked")))
}

/// One page as it is stored, before its EXIF orientation is applied.
struct Decoded {
    image: DynamicImage,
    profile: Option<Vec<u8>>,
    metadata: Metadata,
    origin: Origin,
}

impl Decoded {
    fn into_picture(self) -> Picture {
        let Self { image, profile, mut metadata, mut origin } = self;
        origin.grey |= !image.color().has_color();
        let profile = profile.filter(|profile| profile::is_rgb(profile) || (origin.grey && profile::is_grey(profile)));
        let orientation = metadata.take_orientation();
        origin.coded.take_if(|_| orientation != image::metadata::Orientation::NoTransforms);
        let pixels = Pixels::new(orient::upright(image, orientation));
        Picture { pixels, profile, metadata, origin }
    }
}
