//! TIFF of one page or many, each with its own profile and metadata.

use std::borrow::Borrow;
use std::io::Cursor;

use bytemuck::Pod;
use exif::{Context, Field};
use image::ColorType;
use tiff::Directory;
use tiff::encoder::{Compression, DeflateLevel, Predictor, TiffKindStandard, TiffValue, colortype};
use tiff::tags::{ExtraSamples, Tag, Type};

use super::{EncodeOptions, Outcome, Raster, guarded};
use crate::picture::{Format, Picture, PictureError, metadata};

type Sink<'a> = Cursor<&'a mut Vec<u8>>;
type Encoder<'a> = tiff::encoder::TiffEncoder<Sink<'a>>;
type DirectoryEncoder<'a, 'b> = tiff::encoder::DirectoryEncoder<'a, Sink<'b>, TiffKindStandard>;

pub(in crate::picture) fn encode(
    pages: impl IntoIterator<Item = impl Borrow<Picture>>,
    options: &EncodeOptions,
) -> Result<Vec<u8>, PictureError> {
    let mut pages = pages.into_iter().peekable();
    if pages.peek().is_none() {
        return Err(PictureError::encode(Format::Tiff, "there are no pages".into()));
    }
    let mut file = Vec::new();
    let mut encoder = Encoder::new(Cursor::new(&mut file))
        .map_err(|cause| PictureError::encode(Format::Tiff, cause.into()))?
        .with_compression(Compression::Deflate(DeflateLevel::Fast))
        .with_predictor(Predictor::Horizontal);
    for page in pages {
        guarded(Format::Tiff, || {
            let raster = Raster::new(page.borrow(), Format::Tiff)?;
            let fields: Vec<_> = page.borrow().metadata.fields(options).collect();
            let write = match raster.colour {
                ColorType::L8 => write_page::<colortype::Gray8>,
                ColorType::L16 => write_page::<colortype::Gray16>,
                ColorType::Rgb8 => write_page::<colortype::RGB8>,
                ColorType::Rgb16 => write_page::<colortype::RGB16>,
                ColorType::Rgba8 => write_page::<colortype::RGBA8>,
                _ => write_page::<colortype::RGBA16>,
            };
            write(&mut encoder, &raster, &fields)
        })?;
    }
    Ok(file)
}

fn write_page<C: colortype::ColorType<Inner: Pod>>(encoder: &mut Encoder, raster: &Raster, fields: &[&Field]) -> Outcome
where
    [C::Inner]: TiffValue,
{
    let mut subdirectories = Vec::new();
    for (tag, context) in [(Tag::ExifDirectory, Context::Exif), (Tag::GpsDirectory, Context::Gps)] {
        if fields.iter().any(|field| field.tag.context() == context) {
            let mut directory = encoder.extra_directory()?;
            write_fields(&mut directory, fields, context)?;
            subdirectories.push((tag, directory.finish_with_offsets()?.offset));
        }
    }

    let mut page = encoder.new_image::<C>(raster.width, raster.height)?;
    let directory = page.encoder();
    write_fields(directory, fields, Context::Tiff)?;
    for (tag, offset) in subdirectories {
        directory.write_tag(tag, offset)?;
    }
    if let Some(profile) = &raster.profile {
        write_entry(directory, Tag::IccProfile, Type::UNDEFINED, profile)?;
    }
    if raster.colour.has_alpha() {
        directory.write_tag(Tag::ExtraSamples, ExtraSamples::UnassociatedAlpha.to_u16())?;
    }
    // Only 16-bit grey, which was copied into bytes, can be out of alignment.
    match bytemuck::try_cast_slice(&raster.samples) {
        Ok(samples) => page.write_data(samples)?,
        Err(_) => page.write_data(&bytemuck::pod_collect_to_vec(&raster.samples))?,
    }
    Ok(())
}

fn write_fields(directory: &mut DirectoryEncoder, fields: &[&Field], context: Context) -> Outcome {
    for field in fields.iter().filter(|field| field.tag.context() == context) {
        if let Some((kind, bytes)) = metadata::native_bytes(&field.value) {
            write_entry(directory, Tag::from_u16_exhaustive(field.tag.number()), kind, &bytes)?;
        }
    }
    Ok(())
}

fn write_entry(directory: &mut DirectoryEncoder, tag: Tag, kind: Type, bytes: &[u8]) -> Outcome {
    let entry = directory.write_entry_bytes(kind, bytes)?;
    directory.extend_from(&Directory::from_iter([(tag, entry)]));
    Ok(())
}
