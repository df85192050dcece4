//! Tells the language of short texts: by script, then by the lexicon's words, then by trigrams for other languages.

use whatlang::Lang;

use super::text::{is_name, misread_digits, spelt_days, without_literals};
use crate::words::lexicon::{self, CODES};
use crate::words::{starts_upper, words};
use crate::{Language, Reason, Script};

/// A picture is murky with this many doubtful letters for each one in a word.
const MURKY: f32 = 1.5;

/// The cost of a word that a language lacks: a little rarer than the rarest that it has.
const UNKNOWN_COST: f32 = 17.5;
/// Characters that Simplified Chinese writes otherwise, among the commonest on signs.
const TRADITIONAL: &str =
    "們這個為說對時會來國學過後開關門車東業發電話請區號樓飯麵雞魚湯類紅點燒館廳場禁處險無與專書體醫藥銀價買賣";

/// What the lexicon makes of one text.
struct Evidence {
    text: String,
    script: Option<Script>,
    letters: usize,
    /// For each of the lexicon's languages: the summed cost of the words, and the letters in words that it has.
    costs: [f32; 6],
    known: [usize; 6],
}

impl Evidence {
    fn new(text: &str) -> Self {
        let text = spelt_days(&without_literals(&misread_digits(text, Language::ENGLISH)), Language::ENGLISH);
        let (script, mut letters) = (Script::of_text(&text), 0);
        let (mut costs, mut known) = ([0.0; 6], [0; 6]);
        // A long text shows its language in its first words.
        for word in words(&text).take(200) {
            let length = word.chars().count();
            letters += length;
            for (at, language) in languages().enumerate() {
                let cost = cost(word, language);
                costs[at] += cost.unwrap_or(UNKNOWN_COST) * if length == 1 { 0.4 } else { 1.0 };
                known[at] += cost.map_or(0, |_| length);
            }
        }
        Self { text, script, letters, costs, known }
    }

    fn coverage(&self, at: usize) -> f32 {
        self.known[at] as f32 / self.letters.max(1) as f32
    }

    fn best(&self, prior: &[f32; 6]) -> usize {
        let total = |at: &usize| self.costs[*at] - prior[*at];
        (0..6).min_by(|a, b| total(a).total_cmp(&total(b))).unwrap_or(0)
    }
}

fn languages() -> impl Iterator<Item = Language> {
    CODES.into_iter().filter_map(Language::from_code)
}

fn cost(word: &str, language: Language) -> Option<f32> {
    let Some(entry) = lexicon::entry(word, language) else {
        // German compounds, and words that ran together.
        let shortest = if language.code() == "de" { 4 } else { 2 };
        let parts = (word.len() > 6 && lexicon::least_cost(word).is_none())
            .then(|| lexicon::split(word, language, shortest))??;
        return (parts.1 < if shortest == 4 { 28.0 } else { 18.5 }).then_some(UNKNOWN_COST - 2.0);
    };
    // Accents get lost, but are seldom invented.
    let has_wrong_accents = !word.is_ascii() && entry.spelling.to_lowercase() != word.to_lowercase();
    Some(entry.cost + if has_wrong_accents { 3.0 } else { 0.0 })
}

/// The language of each text, with help from the others, which stand in the same picture. `from` is the user's word
/// for it, which only a text in another script or clearly in the language `to` overrules.
pub fn detect(texts: &[&str], from: Option<Language>, to: Option<Language>) -> Vec<Result<Language, Reason>> {
    let all: Vec<Evidence> = texts.iter().map(|text| Evidence::new(text)).collect();
    let latin = || all.iter().filter(|text| text.script == Some(Script::Latin));
    let pooled = |wanted: &dyn Fn(&Evidence) -> bool| {
        all.iter().filter(|text| wanted(text)).map(|text| text.text.as_str()).collect::<Vec<_>>().join(" ")
    };

    // English is on signs everywhere, which breaks ties.
    let mut votes = [1.5, 1.0, 1.0, 1.0, 1.0, 1.0];
    for text in latin() {
        let least = text.costs[text.best(&[0.0; 6])];
        let odds = text.costs.map(|cost| (least - cost).exp());
        (0..6).for_each(|at| {
            votes[at] += odds[at] / odds.iter().sum::<f32>() * text.known[at] as f32 * text.coverage(at)
        });
    }
    let prior = votes.map(|vote| 1.3 * (vote / votes.iter().sum::<f32>()).max(0.02).ln());
    let is_strange = |text: &Evidence| text.script == Some(Script::Latin) && text.coverage(text.best(&prior)) < 0.8;
    let foreign = by_trigrams(&pooled(&is_strange), Script::Latin).filter(|language| !language.is_built_in());
    // Where much is unread or no words, a short real word may be a misreading of another script.
    let doubtful: usize = latin().map(|text| text.letters - text.known[text.best(&prior)]).sum::<usize>()
        + 6 * texts.iter().filter(|text| text.is_empty()).count();
    let is_murky = doubtful as f32 > MURKY * latin().map(|text| text.known[text.best(&prior)]).sum::<usize>() as f32;

    let decide = |(text, original): (&Evidence, &&str)| {
        let script = match text.script {
            _ if original.is_empty() => return Err(Reason::Unreadable),
            // A number with its unit.
            Some(Script::Latin)
                if original.contains(|c: char| c.is_ascii_digit()) && words(&text.text).all(|word| word.len() <= 2) =>
            {
                return Err(Reason::NoWords);
            }
            Some(script) if text.letters > 1 || script.is_square() => script,
            _ => return Err(Reason::NoWords),
        };
        let given = from.filter(|from| {
            from.script() == script || script == Script::Han && from.script() == Script::Japanese || from.code() == "sr"
        });
        if script != Script::Latin {
            return given
                .or_else(|| by_script(script, &pooled(&|other| other.script != Some(Script::Latin))))
                .ok_or(Reason::UnknownWords);
        }
        let best = text.best(&prior);
        let language = languages().nth(best).unwrap_or(Language::ENGLISH);
        let has_words = |language: Language| are_words(text, language, is_murky);
        match given {
            Some(given) => {
                let own = CODES.iter().position(|code| *code == given.code());
                let lead = own.map_or(UNKNOWN_COST * words(&text.text).count() as f32 - 5.0, |own| text.costs[own])
                    - text.costs[best];
                if Some(language) == to && text.coverage(best) > 0.9 && lead > 4.0 {
                    Ok(language)
                } else if own.is_none() || has_words(given) {
                    Ok(given)
                } else {
                    Some(language)
                        .filter(|language| has_words(*language) && text.coverage(best) > 0.9)
                        .ok_or(Reason::UnknownWords)
                }
            }
            None => foreign
                .filter(|_| is_strange(text) || text.letters < 5)
                .or(has_words(language).then_some(language))
                .ok_or(Reason::UnknownWords),
        }
    };
    all.iter().zip(texts).map(decide).collect()
}

/// Whether enough of a text is words of the language for a translation to make sense.
fn are_words(text: &Evidence, language: Language, is_murky: bool) -> bool {
    let is_odd = |word: &str| {
        word.chars().zip(word.chars().skip(1)).filter(|(a, b)| a.is_lowercase() && b.is_uppercase()).count() > 0
    };
    let (mut known, mut names, mut longest) = (0, 0, 0);
    for word in words(&text.text).take(200) {
        let length = word.chars().count();
        // Nearly any two or three letters are some rare word or abbreviation.
        match cost(word, language).filter(|&cost| cost < [7.0, 9.0, 12.0, 15.0, 99.0][length.min(5) - 1]) {
            Some(_) if !is_odd(word) || length > 6 => (known, longest) = (known + length, longest.max(length)),
            _ if starts_upper(word) && !is_odd(word) && is_name(word, language) => names += length,
            _ => {}
        }
    }
    let share = known as f32 / (text.letters as f32 - 0.5 * names as f32);
    if is_murky {
        share >= 0.7 && longest >= 4
    } else {
        share >= 0.5 && (longest >= 3 || known >= 4 || known == text.letters)
    }
}

fn by_script(script: Script, pooled: &str) -> Option<Language> {
    let has = |letters: &str| pooled.contains(|c| letters.contains(c));
    let lower = pooled.to_lowercase();
    Language::from_code(match script {
        Script::Han if pooled.contains(|c| Script::of(c) == Some(Script::Japanese)) => "ja",
        Script::Han if has(TRADITIONAL) => "zh-Hant",
        Script::Han => "zh",
        Script::Arabic if has("پچژگکی") => "fa",
        Script::Arabic => "ar",
        Script::Cyrillic if lower.contains(['і', 'ї', 'є', 'ґ']) => "uk",
        Script::Cyrillic if lower.contains(['ђ', 'ћ', 'џ', 'љ', 'њ', 'ј']) => "sr",
        Script::Cyrillic if lower.contains(['ы', 'э', 'ё']) => "ru",
        Script::Cyrillic => by_trigrams(pooled, script).map_or("ru", Language::code),
        _ => Language::all().find(|language| language.script() == script)?.code(),
    })
}

/// A language that the trigram detector is sure of, among those that imgtrans knows.
fn by_trigrams(text: &str, script: Script) -> Option<Language> {
    if words(text).count() < 3 {
        return None;
    }
    let known = |lang: &Lang| lang.code().parse().ok().filter(|language: &Language| language.script() == script);
    let detector =
        whatlang::Detector::with_allowlist(Lang::all().iter().copied().filter(|lang| known(lang).is_some()).collect());
    detector.detect(text).filter(|info| info.confidence() > 0.6).and_then(|info| known(&info.lang()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(texts: &[&str]) -> Vec<&'static str> {
        detect(texts, None, None).into_iter().map(|found| found.map_or("-", Language::code)).collect()
    }

    #[test]
    fn short_texts_get_their_language_or_none() {
        let cases = [
            ("EXIT", "en"),
            ("SAIDA", "pt"),
            ("Uscita di sicurezza", "it"),
            ("Notausgang", "de"),
            ("Défense de fumer", "fr"),
            ("Prohibido el paso", "es"),
            ("Выход", "ru"),
            ("出口", "zh"),
            ("お手洗い", "ja"),
            ("Verboden toegang voor onbevoegden, het terrein wordt bewaakt", "nl"),
            ("KEDAI MAKANAN LAUT", "-"),
            ("3AKYCKN", "-"),
            ("12:30", "-"),
        ];
        for (text, code) in cases {
            assert_eq!(codes(&[text]), [code], "{text}");
        }
    }

    #[test]
    fn the_picture_settles_a_word_of_two_languages_but_not_a_clear_one() {
        assert_eq!(codes(&["Pain", "Nos fromages et nos vins de la région"]), ["fr", "fr"]);
        assert_eq!(codes(&["Pain", "Ask your doctor about this medicine"]), ["en", "en"]);
        assert_eq!(codes(&["Piso mojado", "Caution, the floor is wet after cleaning"]), ["es", "en"]);
    }
}
