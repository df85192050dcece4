//! Finding a TIFF's pages, and showing each to the decoder as a file of its own.
//!
//! The `tiff` crate cannot open a file whose first page it dislikes, and refuses palettes. Both are solved by
//! changing a few bytes as it reads them.

use std::collections::HashSet;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

use tiff::tags::{PhotometricInterpretation, Tag, Type};

use crate::picture::PictureError;

/// Pages may share their pixels, so the length of a file does not bound the work that it asks for.
const MAX_PAGES: usize = 10_000;

/// The bits of `NewSubfileType` that mark a thumbnail and a transparency mask.
const NOT_A_PAGE: u64 = 0b101;

#[derive(Clone, Copy)]
pub(in crate::picture::decode) struct Page {
    /// Offset of the page's directory.
    directory: u64,
    /// Where the page says that it has a palette, if it does.
    palette_flag: Option<Span>,
}

/// The place of an unsigned number in the file.
#[derive(Clone, Copy)]
struct Span {
    offset: u64,
    length: u64,
}

#[derive(Clone, Copy)]
struct Layout {
    big_endian: bool,
    /// Bytes in an offset: 4, or 8 in BigTIFF.
    word: u64,
}

impl Layout {
    fn of(file: &[u8]) -> Self {
        let is_big_tiff = file.iter().take(4).any(|&byte| byte == b'+');
        Self { big_endian: file.starts_with(b"MM"), word: if is_big_tiff { 8 } else { 4 } }
    }

    fn first_directory(self) -> Span {
        Span { offset: self.word, length: self.word }
    }

    fn shift(self, span: Span, index: u64) -> u64 {
        8 * if self.big_endian { span.length - 1 - index } else { index }
    }

    fn read(self, file: &[u8], span: Span) -> Option<u64> {
        let bytes = file.get(usize::try_from(span.offset).ok()?..)?.get(..span.length as usize)?;
        Some((0..).zip(bytes).map(|(index, &byte)| u64::from(byte) << self.shift(span, index)).sum())
    }

    /// The page at `directory` unless it is a thumbnail or a mask, and the offset of the next (0 after the last).
    fn read_directory(self, file: &[u8], directory: u64) -> Option<(Option<Page>, u64)> {
        let count = Span { offset: directory, length: if self.word == 8 { 8 } else { 2 } };
        let entries = self.read(file, count)?;
        let (mut is_page, mut palette_flag) = (true, None);
        let mut offset = directory + count.length;
        for _ in 0..u16::try_from(entries).ok()? {
            // An entry is a tag, a type, a count and the value.
            let tag = self.read(file, Span { offset, length: 2 })?;
            let kind = self.read(file, Span { offset: offset + 2, length: 2 })?;
            let length = if kind == u64::from(Type::SHORT.to_u16()) { 2 } else { 4 };
            let span = Span { offset: offset + 4 + self.word, length };
            let value = self.read(file, span)?;
            match Tag::from_u16(tag as u16) {
                Some(Tag::NewSubfileType) => is_page = value & NOT_A_PAGE == 0,
                Some(Tag::PhotometricInterpretation) => {
                    palette_flag = (value == u64::from(PhotometricInterpretation::RGBPalette.to_u16())).then_some(span);
                }
                _ => {}
            }
            offset += 4 + 2 * self.word;
        }
        let next = self.read(file, Span { offset, length: self.word })?;
        Some((is_page.then_some(Page { directory, palette_flag }), next))
    }
}

/// The pages in order, ending with an error if the chain of them is broken.
pub(in crate::picture::decode) fn find_pages(file: &[u8]) -> Result<Vec<Result<Page, PictureError>>, PictureError> {
    let cut_short = || PictureError::damaged("a directory lies outside the file");
    let layout = Layout::of(file);
    let mut next = layout.read(file, layout.first_directory()).filter(|&first| first != 0).ok_or_else(cut_short)?;
    let (mut pages, mut seen) = (Vec::new(), HashSet::new());
    while next != 0 && seen.insert(next) {
        if seen.len() > MAX_PAGES {
            return Err(PictureError::unsupported(format!("a TIFF of more than {MAX_PAGES} pages")));
        }
        let Some((page, following)) = layout.read_directory(file, next) else {
            pages.push(Err(cut_short()));
            break;
        };
        pages.extend(page.map(Ok));
        next = following;
    }
    if pages.is_empty() {
        return Err(PictureError::unsupported("a TIFF whose only pages are previews, as in a camera's raw file"));
    }
    Ok(pages)
}

impl Page {
    pub fn has_palette(self) -> bool {
        self.palette_flag.is_some()
    }

    pub fn view(self, file: &[u8]) -> PageView<'_> {
        PageView { file: Cursor::new(file), page: self }
    }
}

/// The file as it would be if `page` came first, and called its palette indices grey levels.
pub(in crate::picture::decode) struct PageView<'a> {
    file: Cursor<&'a [u8]>,
    page: Page,
}

impl Read for PageView<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.file.position();
        let length = self.file.read(buffer)?;
        let layout = Layout::of(self.file.get_ref());
        let grey = self.page.palette_flag.map(|span| (span, PhotometricInterpretation::BlackIsZero.to_u16().into()));
        for (span, value) in [(layout.first_directory(), self.page.directory)].into_iter().chain(grey) {
            for index in 0..span.length {
                if let Some(at) = (span.offset + index).checked_sub(start).filter(|&at| at < length as u64) {
                    buffer[at as usize] = (value >> layout.shift(span, index)) as u8;
                }
            }
        }
        Ok(length)
    }
}

impl Seek for PageView<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
