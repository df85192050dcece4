//! File formats and their names.

use std::fmt;
use std::path::Path;

/// A format that pictures can be written in. HEIC and AVIF are only read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Baseline JPEG.
    Jpeg,
    /// PNG, at 8 or 16 bits.
    Png,
    /// Lossless WebP.
    WebP,
    /// TIFF with lossless compression, at 8 or 16 bits.
    Tiff,
    /// Uncompressed BMP.
    Bmp,
    /// A GIF of one frame.
    Gif,
}

const READ_ONLY_EXTENSIONS: [&str; 5] = ["heic", "heif", "hif", "avif", "mpo"];

impl Format {
    /// Every format that can be written.
    pub const ALL: [Self; 6] = [Self::Jpeg, Self::Png, Self::WebP, Self::Tiff, Self::Bmp, Self::Gif];

    /// The format that the path's extension names, in any letter case.
    pub fn from_path(path: &Path) -> Option<Self> {
        Self::ALL.into_iter().find(|format| has_extension(path, format.extensions()))
    }

    /// The usual extension, in lower case and without a dot.
    pub fn extension(self) -> &'static str {
        self.extensions()[0]
    }

    /// The value for a `Content-Type` header.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Jpeg => "image/jpeg",
            Self::Png => "image/png",
            Self::WebP => "image/webp",
            Self::Tiff => "image/tiff",
            Self::Bmp => "image/bmp",
            Self::Gif => "image/gif",
        }
    }

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Jpeg => &["jpg", "jpeg", "jpe", "jfif"],
            Self::Png => &["png"],
            Self::WebP => &["webp"],
            Self::Tiff => &["tiff", "tif"],
            Self::Bmp => &["bmp"],
            Self::Gif => &["gif"],
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::WebP => "WebP",
            Self::Tiff => "TIFF",
            Self::Bmp => "BMP",
            Self::Gif => "GIF",
        })
    }
}

/// Whether the path's extension, in any letter case, is that of a format which can be read.
pub fn has_picture_extension(path: &Path) -> bool {
    Format::from_path(path).is_some() || has_extension(path, &READ_ONLY_EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}
