//! What must come through translation letter for letter: prices, times, phone numbers, codes, addresses and symbols.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::words::{is_connector, words};

static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    // ASCII classes keep this quick to compile.
    let (amount, currency) = ("[0-9]+(?:[.,'][0-9]+)*(?:[.,]-)?", "[€$£¥₹₩₽₺₫฿¢]");
    let half = r"(?: ?(?:[AaPp]\.[Mm]\.|[AaPp][Mm](?-u:\b)))";
    let time = format!(r"(?:[0-9]{{1,2}}(?:[:hH][0-9]{{2}}){{1,2}}{half}?|[0-9]{{1,2}}(?:\.[0-9]{{2}})?{half})");
    let kinds = [
        r"(?:(?i-u:https?://|www\.)|[A-Za-z0-9._+-]*@)[!-~]*[A-Za-z0-9/]".into(),
        r"(?-u:\b)[A-Za-z0-9.-]+\.(?i-u:com|org|net|info|gov|edu|eu|io|uk|de|fr|es|it|pt|br|mx|ch|at)(?-u:\b)(?:/[!-~]*[A-Za-z0-9])?".into(),
        "#[A-Za-z][A-Za-z0-9_]+".into(),
r"(?-u:\b)(?:[A-Z]\.){3,}(?:[A-Z](?-u:\b))?".into(),
        format!("(?:[A-Z]{{1,2}})?{currency} ?[.]?{amount}|{amount} ?{currency}"),
        format!("{time}(?: ?[-–] ?{time})?"),
        r"(?:\+[0-9]{1,3}[ -]?)?(?:\([0-9]{1,4}\) ?[0-9]{2,}|[0-9]{2,}[ ./-][0-9]{2,})(?:[ ./-][0-9]{2,})+".into(),
        r"(?-u:\b)(?:[A-Z]+-?[0-9][A-Za-z0-9]*|[0-9]+[A-Z]+[0-9][A-Z0-9]*|[A-Za-z]+[0-9]+[A-Za-z]+[0-9][A-Za-z0-9]*)(?-u:\b)".into(),
    ];
    Regex::new(&kinds.join("|")).expect("a valid pattern")
});

/// Arrows, bullets, pictographs, rules and leader dots: no sentence runs through them.
static DIVIDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[←-⇿⌀-⏿─-➿⬀-⯿🀀-🫿•|\t\u{fe0f}]+|(?:[.·…_] ?){4,}| [·*] |<?-+>|<-+|[<>]{2,}").expect("a valid pattern")
});

static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("a valid pattern"));

/// The text with spaces in place of its literals.
pub fn without_literals(text: &str) -> String {
    LITERAL.replace_all(text, " ").into_owned()
}

/// Cuts at dividers. Each stretch comes with whether it may hold words.
pub fn stretches(text: &str) -> Vec<(&str, bool)> {
    let (mut stretches, mut start) = (Vec::new(), 0);
    for divider in DIVIDER.find_iter(text) {
        stretches.extend([(&text[start..divider.start()], true), (divider.as_str(), false)]);
        start = divider.end();
    }
    stretches.push((&text[start..], true));
    stretches
}

/// Parts a sentence from what only stands beside it: spaces, marks and, beside a short phrase, literals.
pub fn peel(text: &str) -> (&str, &str, &str) {
    let plain = LITERAL.replace_all(text, |found: &Captures<'_>| " ".repeat(found[0].len()));
    if !words(&plain).any(|word| word.len() > 1) {
        return (text, "", "");
    }
    let is_phrase = words(&plain).count() <= 6 && !text.trim_end().ends_with(['.', '!', '?']);
    let is_open = words(&plain).next_back().is_some_and(is_connector);
    let is_loose = |c: char| c.is_whitespace() || "-–—*+=~/:;,©®™".contains(c);
    let head = if is_phrase && plain.trim_start().starts_with(char::is_uppercase) { &plain } else { text };
    let tail = if is_phrase && !is_open { &plain } else { text };
    let (start, end) = (text.len() - head.trim_start_matches(is_loose).len(), tail.trim_end_matches(is_loose).len());
    // A minus sign belongs to its number.
    let start =
        start - usize::from(text[..start].ends_with('-') && text[start..].starts_with(|c: char| c.is_ascii_digit()));
    (&text[..start], &text[start..end], &text[end..])
}

/// Things that a model would spoil, and the stand-ins that it copies faithfully instead.
#[derive(Clone, Default)]
pub struct StandIns(Vec<(String, String)>);

impl StandIns {
    /// Replaces each literal by a small number.
    pub fn for_literals(text: &str) -> (String, Self) {
        let mut pairs = Vec::new();
        let mut free = (11..).map(|number: u32| number.to_string()).filter(|number| !text.contains(number.as_str()));
        let replaced = LITERAL.replace_all(text, |found: &Captures<'_>| {
            let (stand_in, range) = (free.next().unwrap_or_default(), found.get_match().range());
            // Digits beside it would run into the stand-in.
            let space = |touches: bool| if touches { " " } else { "" };
            let is_digit = |c: char| c.is_ascii_digit();
            let (before, after) =
                (space(text[..range.start].ends_with(is_digit)), space(text[range.end..].starts_with(is_digit)));
            pairs.push((stand_in.clone(), found[0].to_owned()));
            format!("{before}{stand_in}{after}")
        });
        (replaced.into_owned(), Self(pairs))
    }

    pub fn restore(&self, text: &str) -> String {
        let literal = |found: &Captures<'_>| {
            self.0.iter().find(|pair| pair.0 == found[0]).map_or(found[0].to_owned(), |pair| pair.1.clone())
        };
        if self.0.is_empty() { text.to_owned() } else { NUMBER.replace_all(text, literal).into_owned() }
    }
}
