//! Why a picture could not be read or written.

use std::error::Error;

use super::Format;
use super::limits::{MAX_FILE_BYTES, MAX_SIDE};

/// Why a picture could not be read or written. A message is one line, and leaves naming the file to the caller.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PictureError {
    /// The file has no bytes.
    #[error("the file is empty")]
    Empty,
    /// The file starts like none of the known formats.
    #[error("not a picture in a known format (JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP or GIF)")]
    NotAPicture,
    /// The file ends early or breaks its format's rules.
    #[error("the picture is cut short or damaged")]
    Damaged {
        /// The decoder's own account, for debugging.
        detail: String,
    },
    /// The file uses a part of its format that cannot be read.
    #[error("unsupported kind of picture: {0}")]
    Unsupported(String),
    /// The header declares a size past the limit on pixels or [`MAX_SIDE`].
    #[error(
        "the picture is too large: {width} x {height} pixels, and the limit is {} megapixels and {MAX_SIDE} a side",
        .max_pixels / 1_000_000
    )]
    TooLarge {
        /// Declared width in pixels.
        width: u32,
        /// Declared height in pixels.
        height: u32,
        /// [`MAX_PIXELS`](super::MAX_PIXELS), or the caller's lower limit.
        max_pixels: u64,
    },
    /// The file is longer than [`MAX_FILE_BYTES`].
    #[error("the file is too large: the limit is {} GiB", MAX_FILE_BYTES >> 30)]
    FileTooLarge,
    /// The format cannot hold this picture.
    #[error("cannot write the picture as {format}: {reason}")]
    Encode {
        /// The format that was asked for.
        format: Format,
        /// What stood in the way.
        reason: String,
    },
    /// The file could not be read.
    #[error("cannot read the file: {}", one_line(.0))]
    Io(std::io::Error),
}

// Not `#[from]`: the message already holds the cause, which a printed chain of sources would repeat.
impl From<std::io::Error> for PictureError {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}

impl PictureError {
    pub(super) fn damaged(detail: impl ToString) -> Self {
        Self::Damaged { detail: detail.to_string() }
    }

    pub(super) fn unsupported(what: impl ToString) -> Self {
        Self::Unsupported(one_line(&what))
    }

    pub(super) fn encode(format: Format, cause: Box<dyn Error>) -> Self {
        Self::Encode { format, reason: one_line(&cause) }
    }
}

/// Another crate's message as a clause of ours: one line, no full stop, and no capital unless it starts an acronym.
fn one_line(message: &impl ToString) -> String {
    let mut line =
        message.to_string().trim_end().trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" ");
    if matches!(line.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', ..]) {
        line[..1].make_ascii_lowercase();
    }
    line
}
