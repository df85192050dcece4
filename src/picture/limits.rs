//! The size limits, checked against a file's header before its pixels are allocated.

use super::PictureError;

/// The most pixels a picture may have. Leaves room above the 200-megapixel phone sensors.
pub const MAX_PIXELS: u64 = 250_000_000;

/// The longest side in pixels, which is the longest that JPEG can hold.
pub const MAX_SIDE: u32 = 65_535;

/// The longest file in bytes: enough for [`MAX_PIXELS`] of uncompressed 16-bit RGBA.
pub const MAX_FILE_BYTES: u64 = 2 << 30;

/// The most bytes a decoder may spend on one piece of metadata.
pub(super) const MAX_METADATA_BYTES: usize = 64 << 20;

pub(super) fn check_size(width: u32, height: u32, max_pixels: u64) -> Result<(), PictureError> {
    if width == 0 || height == 0 {
        Err(PictureError::damaged("a side of zero pixels"))
    } else if width.max(height) > MAX_SIDE || u64::from(width) * u64::from(height) > max_pixels {
        Err(PictureError::TooLarge { width, height, max_pixels })
    } else {
        Ok(())
    }
}

pub(super) fn check_file_size(bytes: u64) -> Result<(), PictureError> {
    if bytes > MAX_FILE_BYTES { Err(PictureError::FileTooLarge) } else { Ok(()) }
}
