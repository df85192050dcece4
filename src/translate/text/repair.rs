//! Mends what recognition and the brevity of signs do to words.

use super::literals::without_literals;
use crate::Language;
use crate::words::{capitalized, fold, is_capitals, is_connector, lexicon, starts_upper};

/// Short forms and their words. Those of days are also words or names, so they count only in a range or before a number.
#[rustfmt::skip]
const DAYS: [(&str, &str); 6] = [
    ("en", "mon=Monday tue=Tuesday tues=Tuesday wed=Wednesday thu=Thursday thur=Thursday thurs=Thursday fri=Friday sat=Saturday sun=Sunday"),
    ("es", "lun=lunes mar=martes mie=miércoles jue=jueves vie=viernes sab=sábado dom=domingo"),
    ("fr", "lun=lundi mar=mardi mer=mercredi jeu=jeudi ven=vendredi sam=samedi dim=dimanche"),
    ("de", "mo=Montag di=Dienstag mi=Mittwoch do=Donnerstag fr=Freitag sa=Samstag so=Sonntag"),
    ("pt", "seg=segunda-feira ter=terça-feira qua=quarta-feira qui=quinta-feira sex=sexta-feira sab=sábado dom=domingo"),
    ("it", "lun=lunedì mar=martedì mer=mercoledì gio=giovedì ven=venerdì sab=sabato dom=domenica"),
];

/// Runs of characters that are alike under `is_part`, and the runs between them.
pub fn runs(text: &str, is_part: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut runs, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let run;
        (run, rest) = rest.split_at(rest.find(|c| is_part(c) != is_part(first)).unwrap_or(rest.len()));
        runs.push(run);
    }
    runs
}

/// Turns 0 and 1 inside words into the letters that they were misread for.
pub fn misread_digits(text: &str, language: Language) -> String {
    let mend = |token: &str| {
        let (digits, letters) =
            (token.matches(['0', '1']).count(), token.chars().filter(|c| c.is_alphabetic()).count());
        let is_inner = token.starts_with(char::is_alphabetic) && token.ends_with(char::is_alphabetic);
        if digits == 0 || letters < digits || letters + digits != token.chars().count() {
            return None;
        }
        let cased =
            |letter: &str| if token.contains(char::is_lowercase) { letter.to_owned() } else { letter.to_uppercase() };
        let most = match letters {
            1 if token.contains('0') && text.contains(' ') => 6.5,
            1 => 0.0,
            2 if is_inner => 10.0,
            2 => 0.0,
            _ => 14.0,
        };
        let mut guesses = ["i", "l"].map(|one| token.replace('0', &cased("o")).replace('1', &cased(one))).into_iter();
        match language.is_built_in() {
            // With a digit at an end it may be a code, so the word must be a common one.
            true => guesses.find(|guess| lexicon::entry(guess, language).is_some_and(|entry| entry.cost < most)),
            false => guesses.next().filter(|_| is_inner && letters > 3),
        }
    };
    let mend_word = |word: &str| -> String {
        runs(word, char::is_alphanumeric).into_iter().map(|token| mend(token).unwrap_or(token.into())).collect()
    };
    let is_address = |word: &str| word.contains(['@', '.', '/', '#']) && without_literals(word) != word;
    text.split_inclusive(' ').map(|word| if is_address(word) { word.to_owned() } else { mend_word(word) }).collect()
}

/// Writes out the days of the week.
pub fn spelt_days(text: &str, language: Language) -> String {
    let runs = runs(text, char::is_alphabetic);
    (0..runs.len())
        .map(|at| day(&runs, at, language).map_or(runs[at].to_owned(), |day| cased_as(runs[at], day)))
        .collect()
}

fn cased_as(old: &str, new: String) -> String {
    match () {
        () if is_capitals(old) => new.to_uppercase(),
        () if starts_upper(old) => capitalized(&new),
        () => new,
    }
}

/// Restores lost accents and spaces, and writes out ampersands and days of the week.
pub fn mend(text: &str, language: Language) -> String {
    let text = spelt_days(&text.replace(['’', '‘', '´', '`'], "'"), language);
    let runs = runs(&text, char::is_alphabetic);
    let is_brief = runs.len() <= 16 || is_capitals(&text);
    let mended = (0..runs.len()).map(|at| {
        let word = runs[at];
        if let Some(link) = link(&runs, at, language).filter(|_| is_brief) {
            return if is_capitals(&text) { link.to_uppercase() } else { link };
        }
        let mended = match lexicon::entry(word, language) {
            Some(_) => accented(word, language),
            None => spaced(word, language).filter(|_| is_brief),
        };
        mended.map_or(word.to_owned(), |mended| cased_as(word, mended))
    });
    mended.collect()
}

/// The word for an ampersand between words, or for the dash between two days.
fn link(runs: &[&str], at: usize, language: Language) -> Option<String> {
    const LINKS: [(&str, &str, &str); 6] = [
        ("en", "and", "to"),
        ("es", "y", "a"),
        ("fr", "et", "à"),
        ("de", "und", "bis"),
        ("pt", "e", "a"),
        ("it", "e", "a"),
    ];
    let ((_, and, to), (_, days)) = LINKS.iter().zip(DAYS).find(|((code, ..), _)| *code == language.code())?;
    let sides = [*runs.get(at.checked_sub(1)?)?, *runs.get(at + 1)?];
    let is_day = |word: &&str| days.split([' ', '=']).any(|day| fold(day) == fold(word));
    match runs[at].trim() {
        "&" if sides.iter().all(|word| word.len() > 2) => Some(format!(" {and} ")),
        "-" | "–" if sides.iter().all(is_day) => Some(format!(" {to} ")),
        _ => None,
    }
}

fn day(runs: &[&str], at: usize, language: Language) -> Option<String> {
    let (_, table) = DAYS.iter().find(|(code, _)| *code == language.code())?;
    let name = |at: usize| {
        let short = fold(runs.get(at)?);
        table.split(' ').find_map(|pair| pair.strip_prefix(&short)?.strip_prefix('='))
    };
    let own = name(at)?;
    let is_range = |gap: usize, other: usize| name(other).is_some() && runs[gap].contains(['-', '–', '&', ',', '/']);
    let is_dated = runs.len() <= 6
        && starts_upper(runs[at])
        && runs.get(at + 1).is_some_and(|gap| gap.contains(|c: char| c.is_ascii_digit()));
    (is_range(at + 1, at + 2) || at >= 2 && is_range(at - 1, at - 2) || is_dated).then(|| own.to_owned())
}

/// The spelling with accents, if the language has none without.
fn accented(word: &str, language: Language) -> Option<String> {
    let mut spellings = lexicon::look_up(word).filter(|entry| entry.code == language.code());
    let best = spellings.clone().next().filter(|best| best.cost < 13.0)?;
    let is_bare = word.is_ascii() && word.len() > 2 && (is_capitals(word) || !best.spelling.contains('ß'));
    (is_bare && !spellings.any(|entry| entry.spelling.is_ascii())).then(|| best.spelling.to_owned())
}

/// Two common words that ran together. Names are made that way too, so in Title Case one must be a small word.
fn spaced(word: &str, language: Language) -> Option<String> {
    if lexicon::least_cost(word).is_some() || word.len() < 5 {
        return None;
    }
    let (at, cost) = lexicon::split(word, language, 2)?;
    let (first, second) = word.split_at(at);
    let is_small = |part: &str| is_connector(part) || part.eq_ignore_ascii_case("no");
    let are_long =
        first.len() > 3 && second.len() > 3 && word.len() >= 11 && is_capitals(word) && language.code() != "de";
    let is_joined = is_small(first) && second.len() > 3 && (is_capitals(word) || starts_upper(second)) || are_long;
    (is_joined && cost < 19.5).then(|| format!("{first} {second}"))
}
