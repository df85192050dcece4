//! What is known about words, for the stages that weigh text: folding, and a lexicon of the built-in languages.

mod grammar;
pub mod lexicon;

pub use grammar::{is_closer, is_connector, is_negation};
use unicode_normalization::UnicodeNormalization;

/// Lower case without accents: the form in which words are compared.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let plain: String = text.to_lowercase().nfd().filter(|c| !is_accent(c)).nfc().collect();
    plain.replace('ß', "ss").replace('œ', "oe").replace('æ', "ae")
}

/// The letters and digits of a text, folded: equal for texts that differ only in case, accents and punctuation.
pub fn skeleton(text: &str) -> String {
    fold(text).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// The runs of letters in a text.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// Whether the text is set in capitals. An `ß` or an ordinal's ending among them does not change that.
pub fn is_capitals(text: &str) -> bool {
    let upper = text.chars().filter(|c| c.is_uppercase()).count();
    let lower = text.chars().filter(|&c| c.is_lowercase() && c != 'ß').count();
    upper >= 2 && lower * 8 <= upper
}

pub fn starts_upper(text: &str) -> bool {
    text.chars().next().is_some_and(char::is_uppercase)
}

/// Makes the first letter a capital.
pub fn capitalized(text: &str) -> String {
    match text.char_indices().find(|(_, c)| c.is_alphanumeric()) {
        Some((at, first)) => format!("{}{}{}", &text[..at], first.to_uppercase(), &text[at + first.len_utf8()..]),
        None => text.to_owned(),
    }
}
