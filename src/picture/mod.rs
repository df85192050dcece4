//! Picture files in and out: decoding, orientation, size limits, metadata and encoding.
//!
//! ```
//! use image::{Rgb, RgbImage, Rgba, RgbaImage};
//! use imgtrans::picture::{EncodeOptions, Format, Picture};
//!
//! let mut picture = Picture::from(RgbImage::new(8, 8));
//! picture.paste(2, 2, &RgbaImage::from_pixel(4, 4, Rgba([255, 0, 0, 255])));
//! let file = picture.encode(Format::Png, &EncodeOptions::default())?;
//! assert_eq!(Picture::decode(&file)?.rgb()[(3, 3)], Rgb([255, 0, 0]));
//! # Ok::<(), imgtrans::picture::PictureError>(())
//! ```

mod decode;
mod encode;
mod error;
mod format;
mod limits;
mod metadata;
mod orient;
mod paste;
mod pixels;
mod profile;
mod verbatim;

use std::borrow::Borrow;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use image::{RgbImage, RgbaImage};

pub use encode::EncodeOptions;
pub use error::PictureError;
pub use format::{Format, has_picture_extension};
pub use limits::{MAX_FILE_BYTES, MAX_PIXELS, MAX_SIDE};

use metadata::Metadata;
use pixels::Pixels;

/// An upright picture, with what is needed to write it back as it came.
#[derive(Clone)]
pub struct Picture {
    pixels: Pixels,
    /// An ICC profile for RGB or grey samples.
    profile: Option<Vec<u8>>,
    metadata: Metadata,
    origin: Origin,
}

/// How the source file stored its pixels, so that the output can do the same.
#[derive(Clone, Default)]
struct Origin {
    /// `None` for a format that is only read, and for pixels that came from no file.
    format: Option<Format>,
    grey: bool,
    /// Colour had less resolution than brightness.
    subsampled: bool,
    /// The colours of a GIF.
    palette: Vec<[u8; 3]>,
    /// A JPEG's coded data, for as long as it gives exactly these pixels.
    coded: Option<Vec<u8>>,
}

impl Picture {
    /// Decodes the first page or frame of a file, whose format is told from its content.
    pub fn decode(bytes: &[u8]) -> Result<Self, PictureError> {
        Self::pages(bytes)?.next().unwrap_or(Err(PictureError::NotAPicture))
    }

    /// Decodes every page of a TIFF, each when it is asked for. Any other format has one page.
    ///
    /// A page that fails does not stop the later ones, as long as they can still be found.
    pub fn pages(bytes: &[u8]) -> Result<impl Iterator<Item = Result<Self, PictureError>> + Send, PictureError> {
        Self::pages_within(bytes, MAX_PIXELS)
    }

    /// Like [`pages`](Self::pages), with a limit below [`MAX_PIXELS`] that is checked before a page is decoded.
    pub fn pages_within(
        bytes: &[u8],
        max_pixels: u64,
    ) -> Result<impl Iterator<Item = Result<Self, PictureError>> + Send, PictureError> {
        decode::pages(bytes, max_pixels.min(MAX_PIXELS))
    }

    /// Reads a file and decodes its first page or frame.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, PictureError> {
        Self::decode(&read_file(path)?)
    }

    /// The pixels at 8 bits, with any transparency flattened on white, or on black where the content is light.
    pub fn rgb(&self) -> &RgbImage {
        &self.pixels.rgb
    }

    /// Lays `patch` (straight alpha) over the picture with its top left at `x`, `y`, clipped to the picture.
    ///
    /// Pixels under alpha 0 keep their exact value at any depth. Where the patch stands on a transparent part
    /// of the picture, whatever it paints in the colour that [`rgb`](Self::rgb) shows there becomes transparent too.
    pub fn paste(&mut self, x: u32, y: u32, patch: &RgbaImage) {
        self.origin.coded = None;
        paste::paste(&mut self.pixels, x, y, patch);
    }

    /// The format to write the picture back in: its own when that can be written, else JPEG, or PNG with alpha.
    pub fn format(&self) -> Format {
        self.origin.format.unwrap_or(if self.pixels.has_alpha() { Format::Png } else { Format::Jpeg })
    }

    /// Encodes the picture, keeping as much of its depth, transparency and metadata as `format` can hold.
    pub fn encode(&self, format: Format, options: &EncodeOptions) -> Result<Vec<u8>, PictureError> {
        encode::encode(self, format, options)
    }

    /// Encodes the pages as one TIFF. Owned pages are dropped as they are written, so a lazy iterator bounds memory.
    pub fn encode_pages(
        pages: impl IntoIterator<Item = impl Borrow<Self>>,
        options: &EncodeOptions,
    ) -> Result<Vec<u8>, PictureError> {
        encode::tiff::encode(pages, options)
    }
}

impl From<RgbImage> for Picture {
    fn from(rgb: RgbImage) -> Self {
        let pixels = Pixels::new(rgb.into());
        Self { pixels, profile: None, metadata: Metadata::default(), origin: Origin::default() }
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Picture")
            .field("size", &self.rgb().dimensions())
            .field("format", &self.format())
            .finish_non_exhaustive()
    }
}

/// Reads a picture file for [`Picture::pages`], refusing from its first bytes one that is something else.
pub fn read_file(path: impl AsRef<Path>) -> Result<Vec<u8>, PictureError> {
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    file.by_ref().take(decode::SIGNATURE_BYTES).read_to_end(&mut bytes)?;
    decode::identify(&bytes)?;

    let length = file.metadata()?.len();
    limits::check_file_size(length)?;
    bytes.reserve_exact(length as usize);
    // A pipe reports no length, so the read is bounded as well.
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    limits::check_file_size(bytes.len() as u64)?;
    Ok(bytes)
}
