//! The plain data that the stages hand on: lines, and blocks of them. They serialise to the documented JSON.

use serde::{Serialize, Serializer};

use crate::geometry::{Quad, Region, tenths};
use crate::ink::Ink;
use crate::{Language, Translator};

/// A line of text in a picture.
#[derive(Clone, Debug, Serialize)]
pub struct Line {
    /// Empty for a line that could not be read.
    pub text: String,
    /// The recogniser's mean chance for its letters, in 0..=1.
    #[serde(serialize_with = "in_thousandths")]
    pub confidence: f32,
    /// Around its letters.
    pub quad: Quad,
    #[serde(skip)]
    pub(crate) ink: std::sync::Arc<Ink>,
}

impl Line {
    pub(crate) fn new(text: String, confidence: f32, ink: Ink) -> Self {
        let line = Self { text, confidence, quad: Quad::default(), ink: ink.into() };
        Self { quad: line.region().quad(), ..line }
    }

    /// Around its letters, following a curve where the quad cannot.
    pub fn region(&self) -> Region {
        let margin = 0.05 * self.ink.size;
        Region { rect: self.ink.region.rect.grown(margin, margin), ..self.ink.region }
    }
}

/// Lines that are read, translated and painted as one. Each stage fills in its own fields.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Block {
    /// The lines joined, with words that were hyphenated between them made whole.
    pub text: String,
    /// What the text is written in, where that could be told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    /// What became of it; `None` until it has been through translation.
    #[serde(flatten)]
    pub outcome: Option<Outcome>,
    /// In reading order. Never empty.
    pub lines: Vec<Line>,
    /// The look of the original; `None` until it has been through rendering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<Style>,
    /// Where the translation was painted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub painted: Option<Painted>,
}

impl Block {
    /// The translation, unless the block is kept.
    pub fn translation(&self) -> Option<&str> {
        self.outcome.as_ref()?.translation()
    }
}

/// What became of a text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Outcome {
    /// It has a translation.
    Translated {
        /// The text in the target language.
        translation: String,
        /// What made it.
        translator: Translator,
    },
    /// It stays as it is.
    Kept {
        /// Why.
        reason: Reason,
    },
}

impl Outcome {
    /// The translation, unless the text is kept.
    pub fn translation(&self) -> Option<&str> {
        match self {
            Self::Translated { translation, .. } => Some(translation),
            Self::Kept { .. } => None,
        }
    }
}

/// Why a text stays as it is. It serialises as its message.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Reason {
    #[error("already in the target language")]
    AlreadyInTarget,
    #[error("a number, code or address")]
    NoWords,
    #[error("a name, or the same in both languages")]
    Unchanged,
    #[error(
        "a name, or no known words; for another language or script, run `imgtrans models fetch --from LANG` and give --from"
    )]
    UnknownWords,
    #[error("unreadable; for another script, run `imgtrans models fetch --from LANG` and give --from")]
    Unreadable,
    #[error("no model: {0}")]
    NoModel(String),
    #[error("the translation was doubtful: {0}")]
    Doubtful(&'static str),
    #[error("no room to paint it legibly")]
    NoRoom,
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The look of a block's original letters.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Style {
    /// The em.
    #[serde(serialize_with = "in_tenths")]
    pub size_px: f32,
    /// Red, green and blue; `#rrggbb` in JSON.
    #[serde(serialize_with = "in_hex")]
    pub color: [u8; 3],
    pub bold: bool,
    pub italic: bool,
    pub serif: bool,
}

/// Where a translation stands.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Painted {
    /// The em.
    #[serde(serialize_with = "in_tenths")]
    pub size_px: f32,
    /// Around its letters.
    pub quad: Quad,
}

pub(crate) fn in_tenths<S: Serializer>(value: &f32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(tenths(*value))
}

fn in_thousandths<S: Serializer>(value: &f32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((f64::from(*value) * 1000.0).round() / 1000.0)
}

fn in_hex<S: Serializer>([red, green, blue]: &[u8; 3], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("#{red:02x}{green:02x}{blue:02x}"))
}
