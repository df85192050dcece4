//! Capitals and Title Case into the case of prose.

use super::repair::runs;
use crate::Language;
use crate::words::{capitalized, is_capitals, is_connector, lexicon, starts_upper, words};

/// Whether a word is probably a name that no language translates: unknown, or capitalised and rare or alike in
/// most languages.
pub fn is_name(word: &str, language: Language) -> bool {
    let entries = lexicon::look_up(word);
    let is_compound =
        || language.code() == "de" && lexicon::split(word, language, 4).is_some_and(|(_, cost)| cost < 24.0);
    match lexicon::entry(word, language) {
        Some(own) => {
            let capitalized_in = entries.filter(|entry| starts_upper(entry.spelling)).count();
            let is_rare = own.cost > 12.5 && (language.code() != "de" || capitalized_in > 2);
            starts_upper(own.spelling) && (is_rare || capitalized_in >= 4)
        }
        None => language.is_built_in() && starts_upper(word) && !is_compound(),
    }
}

/// The translation, starting in the case that its source does.
pub fn cased_like(source: &str, translation: &str, to: Language) -> String {
    let first = words(translation).next().unwrap_or_default();
    let is_common = || lexicon::entry(first, to).is_some_and(|entry| !starts_upper(entry.spelling));
    match source.chars().next() {
        Some(c) if c.is_uppercase() => capitalized(translation),
        Some(c) if c.is_lowercase() && is_common() => translation.replacen(first, &first.to_lowercase(), 1),
        _ => translation.to_owned(),
    }
}

/// `is_whole` is false for a piece from the middle of a sentence.
pub fn as_prose(text: &str, language: Language, in_capitals: bool, is_whole: bool) -> String {
    // Titles leave "on" and "in" small, but so does a sentence that ends in a name; its second word tells them apart.
    let longest_small = if words(text).nth(1).is_some_and(starts_upper) { 2 } else { 1 };
    let is_title = words(text).count() > 1
        && words(text).all(|word| starts_upper(word) || is_connector(word) || word.len() <= longest_small);
    let recased = runs(text, char::is_alphabetic).into_iter().map(|word| {
        let (lower, letters) = (word.to_lowercase(), word.chars().count());
        let usual = lexicon::entry(word, language).map(|entry| entry.spelling);
        let is_shouted = is_capitals(word) && letters > 3;
        let has_vowel = lower.contains(|c: char| "aeiouy".contains(c) || !c.is_ascii());
        match usual {
            _ if !starts_upper(word) || !(in_capitals || is_title || is_shouted) => word.to_owned(),
            // The lexicon's own capitals are right: "I", "USA", "McDonald".
            Some(usual) if starts_upper(usual) && usual.to_lowercase() == lower => usual.to_owned(),
            Some(usual) if starts_upper(usual) => capitalized(&lower),
            Some(_) => lower,
            None if !in_capitals || !has_vowel && letters > 1 => word.to_owned(),
            None if !language.is_built_in() => lower,
            None if letters <= 3 => word.to_owned(),
            None => capitalized(&lower),
        }
    });
    let recased: String = recased.collect();
    let begins_upper = text.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_uppercase);
    if begins_upper && (is_whole || !in_capitals) { capitalized(&recased) } else { recased }
}
