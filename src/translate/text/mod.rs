//! Makes sign text fit for a translator that has seen only prose, and puts back afterwards what it must not touch.

mod casing;
mod literals;
mod repair;
mod sentences;

pub use casing::{cased_like, is_name};
use literals::StandIns;
pub use literals::without_literals;
pub use repair::{misread_digits, runs, spelt_days};
pub use sentences::{around_numbers, clauses};
use unicode_normalization::UnicodeNormalization;

use crate::Language;
use crate::words::is_capitals;

/// A text as a run of parts, which give the translation when each sentence is replaced by its own.
pub enum Part {
    Fixed(String),
    Sentence(Sentence),
}

pub struct Sentence {
    pub original: String,
    /// For the model: in sentence case, mended, and with literals replaced.
    pub text: String,
    stand_ins: StandIns,
    in_capitals: bool,
}

pub fn prepare(text: &str, language: Language) -> Vec<Part> {
    let text: String = text.nfc().filter(|c| !matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}')).collect();
    let text = repair::misread_digits(&text, language);
    let in_capitals = is_capitals(&without_literals(&text));
    let mut parts = Vec::new();
    for (stretch, has_words) in literals::stretches(&text) {
        if !has_words {
            parts.push(Part::Fixed(stretch.to_owned()));
            continue;
        }
        for (piece, is_whole) in sentences::split(stretch, language) {
            let (before, core, after) = literals::peel(piece);
            parts.push(Part::Fixed(before.to_owned()));
            if !core.is_empty() {
                let (text, stand_ins) = StandIns::for_literals(core);
                let in_capitals = in_capitals || is_capitals(&text) && text.len() > 5;
                let text = casing::as_prose(&repair::mend(&text, language), language, in_capitals, is_whole);
                parts.push(Part::Sentence(Sentence { original: core.to_owned(), text, stand_ins, in_capitals }));
            }
            parts.push(Part::Fixed(after.to_owned()));
        }
    }
    parts
}

impl Sentence {
    /// Gives a translation the original's capitals, ending and literals.
    pub fn finish(&self, translation: &str, to: Language) -> String {
        let mut text = translation.trim();
        // Models trained on encyclopaedias add remarks such as "(em inglês)".
        if let Some((before, _)) =
            text.rsplit_once(" (").filter(|_| text.ends_with(')') && !self.text.contains(['(', '（', '[']))
        {
            text = before;
        }
        if !self.text.ends_with(['.', '!', '?', '。', '！', '？', '।', '…', '"', '”', '»', ')']) {
            text = text.trim_end_matches(['.', '。']);
        }
        let text = match self.in_capitals {
            true if to.code() == "tr" => text.replace('i', "İ").to_uppercase(),
            true => text.to_uppercase(),
            false => cased_like(&self.text, text, to),
        };
        self.stand_ins.restore(&text)
    }
}
