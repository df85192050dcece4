//! Writes an unchanged JPEG from its own coded data, so that its pixels stay exactly the same.

const START_OF_SCAN: u8 = 0xDA;
const END_OF_IMAGE: u8 = 0xD9;
const EXIF: u8 = 0xE1;

/// The tables, colour profile and scans of the file's first picture, without any other metadata or trailing data.
pub(super) fn strip(file: &[u8]) -> Option<Vec<u8>> {
    let (mut kept, mut rest) = (Vec::with_capacity(file.len()), file.strip_prefix(&[0xFF, 0xD8])?);
    loop {
        let [0xFF, marker, ..] = *rest else { return None };
        if marker == END_OF_IMAGE {
            return Some(kept);
        }
        let mut length = 2 + usize::from(u16::from_be_bytes(*rest.get(2..)?.first_chunk()?));
        if marker == START_OF_SCAN {
            // Inside a scan, 0xFF is followed only by a zero or a restart marker.
            let is_end = |pair: &[u8]| pair[0] == 0xFF && !matches!(pair[1], 0 | 0xD0..=0xD7 | 0xFF);
            length += rest.get(length..)?.windows(2).position(is_end)?;
        }
        let segment;
        (segment, rest) = rest.split_at_checked(length)?;
        let is_named = |name: &[u8]| segment.get(4..).is_some_and(|body| body.starts_with(name));
        let is_needed = match marker {
            // A JFIF header of any other length holds a thumbnail.
            0xE0 => is_named(b"JFIF\0") && length == 18,
            0xE2 => is_named(b"ICC_PROFILE\0"),
            0xEE => is_named(b"Adobe"),
            0xE1..=0xEF | 0xFE => false,
            _ => true,
        };
        kept.extend(if is_needed { segment } else { &[] });
    }
}

/// A file of what [`strip`] kept and an EXIF block; `None` if the block does not fit in a segment.
pub(super) fn write(stripped: &[u8], exif: Option<&[u8]>) -> Option<Vec<u8>> {
    let (jfif, rest) = stripped.split_at_checked(if stripped.starts_with(&[0xFF, 0xE0]) { 18 } else { 0 })?;
    let exif = match exif {
        Some(block) => {
            [&[0xFF, EXIF], &u16::try_from(block.len() + 8).ok()?.to_be_bytes(), &b"Exif\0\0"[..], block].concat()
        }
        None => Vec::new(),
    };
    Some([&[0xFF, 0xD8], jfif, &exif, rest, &[0xFF, END_OF_IMAGE]].concat())
}
