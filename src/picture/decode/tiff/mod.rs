//! TIFF pages, through the `tiff` crate directly: the `image` crate reads only the first.

mod directory;
mod samples;

use exif::Context;
use tiff::decoder::Limits;
use tiff::tags::{ByteOrder, Tag, Type, ValueBuffer};
use tiff::{Directory, TiffError};

pub(super) use directory::find_pages;
use directory::{Page, PageView};

use super::Decoded;
use crate::picture::limits::{MAX_METADATA_BYTES, check_size};
use crate::picture::metadata::{self, Metadata};
use crate::picture::{Format, Origin, PictureError};

type Decoder<'a> = tiff::decoder::Decoder<PageView<'a>>;

pub(super) fn decode(bytes: &[u8], page: Page, max_pixels: u64) -> Result<Decoded, PictureError> {
    let mut decoder = Decoder::new(page.view(bytes)).map_err(explain)?;
    let (width, height) = decoder.dimensions().map_err(explain)?;
    check_size(width, height, max_pixels)?;

    let mut limits = Limits::default();
    // Room for four 16-bit samples a pixel.
    limits.decoding_buffer_size = 8 * width as usize * height as usize + MAX_METADATA_BYTES;
    limits.intermediate_buffer_size = bytes.len();
    let mut decoder = decoder.with_limits(limits);

    let mut buffer = ValueBuffer::empty(Type::BYTE);
    let found = decoder.image_ifd().find_tag_buf(Tag::IccProfile, &mut buffer);
    let mut profile = matches!(found, Ok(Some(_))).then(|| buffer.as_bytes().to_vec());
    let image = samples::read(&mut decoder, page.has_palette(), &mut profile)?;
    let origin = Origin { format: Some(Format::Tiff), ..Origin::default() };
    Ok(Decoded { image, profile, metadata: read_metadata(&mut decoder), origin })
}

fn read_metadata(decoder: &mut Decoder) -> Metadata {
    let mut subdirectory = |tag| -> Option<Directory> {
        let pointer = decoder.get_tag(tag).ok()?.into_ifd_pointer().ok()?;
        decoder.read_directory(pointer).ok()
    };
    let (exif, gps) = (subdirectory(Tag::ExifDirectory), subdirectory(Tag::GpsDirectory));
    Metadata::collect(|tag| {
        let mut directory = match tag.context() {
            Context::Tiff => decoder.image_ifd(),
            Context::Exif => decoder.read_directory_tags(exif.as_ref()?),
            Context::Gps => decoder.read_directory_tags(gps.as_ref()?),
            _ => return None,
        };
        let tag = Tag::from_u16_exhaustive(tag.number());
        directory.find_entry(tag).filter(|entry| entry.count() <= metadata::MAX_VALUE_BYTES as u64)?;
        let mut buffer = ValueBuffer::empty(Type::BYTE);
        directory.find_tag_buf(tag, &mut buffer).ok()??;
        buffer.set_byte_order(ByteOrder::native());
        metadata::from_native_bytes(buffer.data_type(), buffer.as_bytes())
    })
}

fn explain(error: TiffError) -> PictureError {
    match error {
        TiffError::UnsupportedError(what) => {
            PictureError::unsupported(format!("a TIFF with {}", what.to_string().trim_end_matches(" is unsupported")))
        }
        other => PictureError::damaged(other),
    }
}
