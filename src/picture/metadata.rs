//! The EXIF fields that carry over to the output.
//!
//! Fields are kept by name, never by default: a maker note or a private tag may hold a preview of the
//! untranslated picture, a position or a serial number.

use std::io::Cursor;

use exif::experimental::Writer;
use exif::{Context, Field, In, Tag, Value};
use image::metadata::Orientation;

use super::EncodeOptions;

/// A longer value is dropped, so that all the fields together fit JPEG's 64 KB segment.
pub(super) const MAX_VALUE_BYTES: usize = 640;

const GPS_TAGS: std::ops::RangeInclusive<u16> = 0..=31;

const KEPT_TAGS: &[Tag] = &[
    Tag::Orientation,
    // When.
    Tag::DateTime,
    Tag::DateTimeOriginal,
    Tag::DateTimeDigitized,
    Tag::OffsetTime,
    Tag::OffsetTimeOriginal,
    Tag::OffsetTimeDigitized,
    Tag::SubSecTime,
    Tag::SubSecTimeOriginal,
    Tag::SubSecTimeDigitized,
    // Whose.
    Tag::Artist,
    Tag::Copyright,
    Tag::ImageDescription,
    // Print size and colour.
    Tag::XResolution,
    Tag::YResolution,
    Tag::ResolutionUnit,
    Tag::ColorSpace,
    Tag::Gamma,
    Tag::WhitePoint,
    Tag::PrimaryChromaticities,
    Tag::InteroperabilityIndex,
    // Camera and exposure.
    Tag::ExifVersion,
    Tag::Make,
    Tag::Model,
    Tag::LensMake,
    Tag::LensModel,
    Tag::LensSpecification,
    Tag::ExposureTime,
    Tag::ExposureProgram,
    Tag::ExposureMode,
    Tag::ExposureBiasValue,
    Tag::FNumber,
    Tag::PhotographicSensitivity,
    Tag::MeteringMode,
    Tag::Flash,
    Tag::WhiteBalance,
    Tag::FocalLength,
    Tag::FocalLengthIn35mmFilm,
];

#[derive(Clone, Default)]
pub(super) struct Metadata {
    fields: Vec<Field>,
}

impl Metadata {
    /// Keeps what can be read of an EXIF block: broken metadata is no reason to refuse a picture.
    pub fn parse(block: &[u8]) -> Self {
        // Some writers put JPEG's prefix into other containers too.
        let block = block.strip_prefix(b"Exif\0\0").unwrap_or(block);
        let parsed = exif::Reader::new().continue_on_error(true).read_raw(block.to_vec());
        match parsed.or_else(|error| error.distill_partial_result(drop)) {
            Ok(exif) => Self::collect(|tag| Some(exif.get_field(tag, In::PRIMARY)?.value.clone())),
            Err(_) => Self::default(),
        }
    }

    /// Asks `find` for each field worth keeping.
    pub fn collect(mut find: impl FnMut(Tag) -> Option<Value>) -> Self {
        let tags = KEPT_TAGS.iter().copied().chain(GPS_TAGS.map(|number| Tag(Context::Gps, number)));
        let fields = tags.filter_map(|tag| Some(Field { tag, ifd_num: In::PRIMARY, value: find(tag)? }));
        let fits = |field: &Field| native_bytes(&field.value).is_some_and(|(_, bytes)| bytes.len() <= MAX_VALUE_BYTES);
        Self { fields: fields.filter(fits).collect() }
    }

    /// Resets the orientation to upright, and returns the turn that the pixels need for that to be true.
    pub fn take_orientation(&mut self) -> Orientation {
        let field = self.fields.iter_mut().find(|field| field.tag == Tag::Orientation);
        let code = field.and_then(|field| std::mem::replace(&mut field.value, Value::Short(vec![1])).get_uint(0));
        if matches!(code, Some(5..=8)) {
            for field in &mut self.fields {
                field.tag = match field.tag {
                    Tag::XResolution => Tag::YResolution,
                    Tag::YResolution => Tag::XResolution,
                    other => other,
                };
            }
        }
        code.and_then(|code| Orientation::from_exif(code.try_into().ok()?)).unwrap_or(Orientation::NoTransforms)
    }

    pub fn fields(&self, options: &EncodeOptions) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| options.keep_gps || field.tag.context() != Context::Gps)
    }

    /// An EXIF block without JPEG's prefix, or `None` if there is nothing to say.
    pub fn to_block(&self, options: &EncodeOptions) -> Result<Option<Vec<u8>>, exif::Error> {
        let mut fields: Vec<_> = self.fields(options).collect();
        if fields.is_empty() {
            return Ok(None);
        }
        // The writer keeps the order it is given, and TIFF wants tags ascending.
        fields.sort_by_key(|field| field.tag.number());
        let mut writer = Writer::new();
        fields.into_iter().for_each(|field| writer.push_field(field));
        let mut block = Cursor::new(Vec::new());
        writer.write(&mut block, true)?;
        Ok(Some(block.into_inner()))
    }
}

/// A value's TIFF type and its bytes in this machine's order, for the types that the kept fields use.
pub(super) fn native_bytes(value: &Value) -> Option<(tiff::tags::Type, Vec<u8>)> {
    use tiff::tags::Type;
    let (kind, bytes): (_, Vec<u8>) = match value {
        Value::Byte(bytes) => (Type::BYTE, bytes.clone()),
        Value::Undefined(bytes, _) => (Type::UNDEFINED, bytes.clone()),
        Value::Ascii(texts) => (Type::ASCII, texts.iter().flat_map(|text| text.iter().copied().chain([0])).collect()),
        Value::Short(numbers) => (Type::SHORT, bytemuck::cast_slice(numbers).to_vec()),
        Value::Long(numbers) => (Type::LONG, bytemuck::cast_slice(numbers).to_vec()),
        Value::Rational(ratios) => {
            (Type::RATIONAL, ratios.iter().flat_map(|r| [r.num, r.denom]).flat_map(u32::to_ne_bytes).collect())
        }
        Value::SRational(ratios) => {
            (Type::SRATIONAL, ratios.iter().flat_map(|r| [r.num, r.denom]).flat_map(i32::to_ne_bytes).collect())
        }
        _ => return None,
    };
    (!bytes.is_empty()).then_some((kind, bytes))
}

/// The inverse of [`native_bytes`].
pub(super) fn from_native_bytes(kind: tiff::tags::Type, bytes: &[u8]) -> Option<Value> {
    use bytemuck::pod_collect_to_vec as numbers;
    use tiff::tags::Type;
    Some(match kind {
        Type::BYTE => Value::Byte(bytes.to_vec()),
        Type::UNDEFINED => Value::Undefined(bytes.to_vec(), 0),
        Type::ASCII => Value::Ascii(vec![bytes.strip_suffix(&[0]).unwrap_or(bytes).to_vec()]),
        Type::SHORT => Value::Short(numbers(bytes)),
        Type::LONG => Value::Long(numbers(bytes)),
        Type::RATIONAL => Value::Rational(numbers(bytes).into_iter().map(|[n, d]: [u32; 2]| (n, d).into()).collect()),
        Type::SRATIONAL => Value::SRational(numbers(bytes).into_iter().map(|[n, d]: [i32; 2]| (n, d).into()).collect()),
        _ => return None,
    })
}
