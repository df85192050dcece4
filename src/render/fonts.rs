//! The faces that translations are set in: a few compiled in, and the system's for other scripts.

use std::sync::Arc;

use fontique::{Blob, Collection, CollectionOptions, FontInfoOverride, SourceCache};
use parley::FontContext;
use skrifa::MetadataProvider;
use skrifa::instance::{LocationRef, Size};

use crate::{Language, Script};

/// One of the compiled-in faces.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Face {
    pub serif: bool,
    pub bold: bool,
    /// Italic for a serif face, condensed for a sans.
    pub narrow: bool,
}

macro_rules! faces {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../../fonts/", $name, ".ttf")))),*] };
}

/// By `serif`, `narrow` and `bold` as the bits of the index.
static FACES: [(&str, &[u8]); 8] = faces![
    "NotoSans-Regular",
    "NotoSans-Bold",
    "NotoSans-Condensed",
    "NotoSans-CondensedBold",
    "NotoSerif-Regular",
    "NotoSerif-Bold",
    "NotoSerif-Italic",
    "NotoSerif-BoldItalic"
];

impl Face {
    fn entry(self) -> (&'static str, &'static [u8]) {
        FACES[4 * usize::from(self.serif) + 2 * usize::from(self.narrow) + usize::from(self.bold)]
    }

    /// The family that the face is registered as, alone.
    pub fn family(self) -> &'static str {
        self.entry().0
    }

    /// The width of its upright strokes, in ems.
    pub fn stem(self) -> f32 {
        if self.bold { 0.15 } else { 0.09 }
    }

    /// The advance of a text in ems, without kerning; `None` if the face lacks one of its characters.
    pub fn advance(self, text: &str) -> Option<f32> {
        let font = skrifa::FontRef::new(self.entry().1).ok()?;
        let (glyphs, metrics) = (font.charmap(), font.glyph_metrics(Size::new(1.0), LocationRef::default()));
        text.chars().map(|c| metrics.advance_width(glyphs.map(c)?)).sum()
    }
}

/// Listing the system's fonts takes time, so it is left out unless a text needs them.
pub fn context(with_system: bool) -> FontContext {
    let mut collection = Collection::new(CollectionOptions { system_fonts: with_system, shared: false });
    for (name, bytes) in &FACES {
        let alone = FontInfoOverride { family_name: Some(name), ..FontInfoOverride::default() };
        collection.register_fonts(Blob::new(Arc::new(*bytes)), Some(alone));
    }
    FontContext { collection, source_cache: SourceCache::default() }
}

/// Noto's families for a language's script, which match the compiled-in faces better than the system's first choice.
pub fn companions(language: Language, face: Face) -> Vec<String> {
    let script = match language.code() {
        "ja" => "CJK JP".into(),
        "ko" => "CJK KR".into(),
        "zh" => "CJK SC".into(),
        "zh-Hant" => "CJK TC".into(),
        _ => format!("{:?}", language.script()),
    };
    ["Serif", "Sans"][usize::from(!face.serif)..].iter().map(|style| format!("Noto {style} {script}")).collect()
}

/// A free font that has the language's script.
pub fn to_install(language: Language) -> &'static str {
    match language.script() {
        Script::Han | Script::Japanese | Script::Hangul => "Noto Sans CJK (Debian and Ubuntu: fonts-noto-cjk)",
        _ => "Noto Sans for its script (Debian and Ubuntu: fonts-noto-core)",
    }
}
