//! Looks for the ways in which a neural translation goes badly wrong.

use crate::words::{fold, is_negation, lexicon, words};
use crate::{Language, Script};

/// What is wrong with a translation, if anything.
pub fn fault(source: &str, translation: &str, from: Language, to: Language) -> Option<&'static str> {
    let (before, after) = (length(source), length(translation));
    // English is the tersest; elsewhere a much shorter text has lost a word, which may be an allergen.
    let least = if to == Language::ENGLISH { 0.5 * before - 6.0 } else { 0.55 * before - 2.5 };
    if repeats(translation) > repeats(source) {
        Some("it repeats itself")
    } else if after > 2.2 * before + 16.0 || after < least {
        Some("its length is far from the original's")
    } else {
        false_fact(source, translation, from, to)
    }
}

/// The faults that could mislead someone who acts on the translation.
pub fn false_fact(source: &str, translation: &str, from: Language, to: Language) -> Option<&'static str> {
    let has_negation = |text: &str, language, loosely| {
        // "No. 5" denies nothing, and contractions do.
        let spelt =
            [("No. ", ""), ("no. ", ""), ("n't", " not"), ("n’t", " not"), ("n'", "ne "), ("n’", "ne "), ("N'", "ne ")];
        let text = spelt.iter().fold(text.to_owned(), |text, (short, long)| text.replace(short, long));
        words(&text).map(|word| is_negation(word, language, loosely)).max().flatten()
    };
    if words(translation).all(|word| word.len() <= 2) && words(source).any(|word| word.len() > 6)
        || translation.contains('\u{fffd}')
    {
        Some("it has no words")
    } else if let Some(fault) = number_fault(source, translation, from, to) {
        Some(fault)
    } else if has_negation(source, from, false) == Some(true) && has_negation(translation, to, true) == Some(false) {
        Some("it lost a negation")
    } else if has_negation(translation, to, false) == Some(true) && has_negation(source, from, true) == Some(false) {
        Some("it invented a negation")
    } else {
        None
    }
}

/// Whether the translation has a word that is neither in the lexicon of its language nor in the source.
pub fn has_coinage(source: &str, translation: &str, to: Language) -> bool {
    let source = fold(source);
    let is_known =
        |word: &str| lexicon::entry(word, to).is_some() || to.code() == "de" && lexicon::split(word, to, 3).is_some();
    // The lexicon lacks many plurals.
    words(translation)
        .any(|word| !is_known(word) && !is_known(word.trim_end_matches('s')) && !source.contains(&fold(word)))
}

/// In Latin letters' worth.
fn length(text: &str) -> f32 {
    let worth = |c: char| match Script::of(c).filter(|_| !c.is_ascii()) {
        Some(Script::Han) => 3.0,
        Some(Script::Hangul) => 2.3,
        Some(Script::Japanese) => 1.5,
        _ => 1.0,
    };
    text.chars().map(worth).sum()
}

/// How often a stretch of five letters or more comes again at once, with at most a small word between.
fn repeats(text: &str) -> usize {
    // A plural after its singular is a repeat too.
    let text = (fold(text) + " ").replace("s ", " ");
    let has_spaces = Script::of_text(&text).is_none_or(Script::has_spaces);
    let units: Vec<&str> =
        if has_spaces { words(&text).collect() } else { text.matches(char::is_alphabetic).collect() };
    let repeats_at = |at: usize, size: usize, gap: usize| {
        let (Some(first), Some(second)) = (units.get(at..at + size), units.get(at + size + gap..at + 2 * size + gap))
        else {
            return false;
        };
        let letters: usize = first.iter().map(|unit| unit.len()).sum();
        // "Poco a poco" and "day by day" are no loops.
        first == second
            && if gap == 0 {
                letters >= if has_spaces { 5 } else { 9 }
            } else {
                letters >= 6 && has_spaces && units[at + size].len() <= 3
            }
    };
    let is_stutter =
        |at: usize| has_spaces && units.get(at..at + 3).is_some_and(|run| run.iter().all(|unit| *unit == run[0]));
    (0..units.len())
        .filter(|&at| is_stutter(at) || (1..=6).any(|size| repeats_at(at, size, 0) || repeats_at(at, size, 1)))
        .count()
}

fn number_fault(source: &str, translation: &str, from: Language, to: Language) -> Option<&'static str> {
    // Chinese, Japanese and Korean write months in digits and count in myriads, so small numbers come and go.
    let is_loose = from.script().is_square() || to.script().is_square();
    let (before, after) = (numbers(source), numbers(translation));
    let lacks = |these: &[(String, bool)], those: &[(String, bool)]| {
        let count = |all: &[(String, bool)], digits: &String| all.iter().filter(|other| other.0 == *digits).count();
        let is_excused =
            |digits: &str| is_loose && (digits.parse().is_ok_and(|n: u64| n <= 12) || digits.ends_with("000"));
        these.iter().any(|(digits, is_ordinal)| {
            !is_ordinal && !is_excused(digits) && count(these, digits) > count(those, digits)
        })
    };
    let has_myriads =
        [source, translation].iter().any(|text| text.contains(['万', '萬', '億', '亿', '만', '억', '千', '百', '十']));
    match (lacks(&before, &after), lacks(&after, &before)) {
        _ if has_myriads => None,
        (true, _) => Some("it lost a number"),
        (_, true) => Some("it invented a number"),
        _ => None,
    }
}

fn digit(c: char) -> Option<char> {
    const ZEROS: [u32; 12] = [0x30, 0x660, 0x6f0, 0x966, 0x9e6, 0xae6, 0xbe6, 0xc66, 0xce6, 0xd66, 0xe50, 0xff10];
    ZEROS.iter().find_map(|zero| char::from_digit((c as u32).checked_sub(*zero)?, 10))
}

/// Each number, with its decimal mark as a point and without grouping, and whether it is an ordinal, which may be
/// spelt out.
fn numbers(text: &str) -> Vec<(String, bool)> {
    let runs = super::text::runs(text, |c| digit(c).is_some());
    let mut numbers: Vec<(String, bool)> = Vec::new();
    for (at, run) in runs.iter().enumerate().filter(|(_, run)| run.starts_with(|c| digit(c).is_some())) {
        let digits: String = run.chars().filter_map(digit).collect();
        let ending =
            runs.get(at + 1).and_then(|after| after.trim_start_matches('.').split(|c: char| !c.is_alphabetic()).next());
        let is_ordinal =
            ending.is_some_and(|ending| ["st", "nd", "rd", "th", "s", "er", "e", "ème", "º", "ª"].contains(&ending));
        match (at.checked_sub(1).map(|before| runs[before]), numbers.last_mut()) {
            (Some("," | "." | " " | "'" | "\u{a0}" | "\u{202f}" | "٬"), Some(last)) if digits.len() == 3 => {
                last.0.push_str(&digits)
            }
            (Some("," | "." | "٫"), Some(last)) => last.0 = format!("{}.{digits}", last.0),
            _ => numbers.push((digits, is_ordinal)),
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faults_are_named_and_sound_translations_pass() {
        let check = |source, translation| fault(source, translation, Language::ENGLISH, "es".parse().unwrap());
        let cases = [
            ("Fire door", "Puerta puerta de incendios", Some("it repeats itself")),
            ("Fire door", "Puerta de puerta", Some("it repeats itself")),
            ("Gate 12", "Puerta", Some("it lost a number")),
            ("Height 2.5 m", "Altura 25 m", Some("it lost a number")),
            ("Gate", "Puerta 3", Some("it invented a number")),
            ("Don't drink the water", "Beba el agua", Some("it lost a negation")),
            ("Drinking water", "Agua no potable", Some("it invented a negation")),
            (
                "Please keep your ticket until the end of the trip",
                "Billete",
                Some("its length is far from the original's"),
            ),
            ("Hazelnut powder mix", "Polvo", Some("its length is far from the original's")),
            ("No parking", "Prohibido estacionar", None),
            ("Keep off the grass", "No pise el césped", None),
            ("1,200 steps, 2.5 km", "1200 escalones, 2,5 km", None),
            ("Built in the 19th century", "Construido en el siglo XIX", None),
            ("Little by little", "Poco a poco", None),
        ];
        for (source, translation, expected) in cases {
            assert_eq!(check(source, translation), expected, "{source} -> {translation}");
        }
    }
}
