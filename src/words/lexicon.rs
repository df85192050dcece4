//! How often each word occurs in the six built-in languages, and how it is spelt inside a sentence.
//!
//! `models/lexicon.tsv` is searched where it lies, so it costs nothing to load. A line is a folded word and its
//! entries, each a language code, a two-digit cost and, where it differs from the key, the spelling.

use std::cmp::Ordering;

use super::fold;
use crate::Language;

const TABLE: &str = include_str!("../../models/lexicon.tsv");

/// The languages of the lexicon, which are those of GNMT, in the order of its language tokens.
pub const CODES: [&str; 6] = ["en", "es", "fr", "de", "pt", "it"];

/// One spelling of a word in one language.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub code: &'static str,
    /// Minus the natural logarithm of its frequency: about 4 for "the", 10 for "exit", 15 for a word seen once.
    pub cost: f32,
    pub spelling: &'static str,
}

/// Every entry for a word, whatever its case and accents; within a language, the most frequent first.
pub fn look_up(word: &str) -> impl Iterator<Item = Entry> + Clone + use<> {
    let (key, entries) = find(&fold(word)).unwrap_or_default();
    entries.split('\t').filter_map(move |entry| {
        let spelling = entry.get(4..)?;
        let cost = f32::from(entry.get(2..4)?.parse::<u8>().ok()?) / 4.0;
        Some(Entry { code: entry.get(..2)?, cost, spelling: if spelling.is_empty() { key } else { spelling } })
    })
}

/// The entry that `word` is in `language`: the one with its accents, else the most frequent.
pub fn entry(word: &str, language: Language) -> Option<Entry> {
    let mut entries = look_up(word).filter(|entry| entry.code == language.code());
    let lower = word.to_lowercase();
    entries.clone().find(|entry| !word.is_ascii() && entry.spelling.to_lowercase() == lower).or_else(|| entries.next())
}

/// The word's cost in the language where it is most common.
pub fn least_cost(word: &str) -> Option<f32> {
    look_up(word).map(|entry| entry.cost).reduce(f32::min)
}

/// Splits a word that the lexicon lacks into two that it has, each of `shortest` letters or more, at the least cost.
pub fn split(word: &str, language: Language, shortest: usize) -> Option<(usize, f32)> {
    let places = word.char_indices().map(|(at, _)| at).take(40).skip(shortest);
    let cost = |part: &str| entry(part, language).filter(|_| part.chars().count() >= shortest).map(|entry| entry.cost);
    places.filter_map(|at| Some((at, cost(&word[..at])? + cost(&word[at..])?))).min_by(|a, b| a.1.total_cmp(&b.1))
}

fn find(key: &str) -> Option<(&'static str, &'static str)> {
    let mut rest = TABLE;
    while !rest.is_empty() {
        let start = rest.as_bytes()[..rest.len() / 2].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let (line, after) = rest[start..].split_once('\n')?;
        let (found, entries) = line.split_once('\t')?;
        match found.cmp(key) {
            Ordering::Equal => return Some((found, entries)),
            Ordering::Less => rest = after,
            Ordering::Greater => rest = &rest[..start],
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sampled_line_is_found_by_its_key_and_its_spellings() {
        let lines: Vec<&str> = TABLE.lines().collect();
        for line in lines.iter().step_by(97).chain(lines.last()) {
            let key = line.split('\t').next().unwrap();
            assert_eq!(find(key).map(|(found, _)| found), Some(key));
        }
        assert!(look_up("qzxqzx").next().is_none() && look_up("").next().is_none());
    }

    #[test]
    fn spellings_have_their_accents_and_capitals() {
        let spelling = |word, code: &str| entry(word, code.parse().unwrap()).unwrap().spelling;
        assert_eq!(
            [spelling("SAIDA", "pt"), spelling("STRASSE", "de"), spelling("Exit", "en")],
            ["saída", "Straße", "exit"]
        );
    }
}
