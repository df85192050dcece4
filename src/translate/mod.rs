//! From texts to their translations: language detection, preparation, routing between the engines, and checks.

mod attempts;
mod check;
mod detect;
mod engines;
mod glossary;
mod neural;
mod text;

use std::collections::HashMap;

use attempts::{Attempt, Attempts};
pub(crate) use detect::detect;
pub(crate) use engines::Engines;
pub use engines::Translator;
pub use glossary::Glossary;
use text::Part;

use crate::store::Need;
use crate::words::{lexicon, skeleton, words};
use crate::{Error, Language, Outcome, Reason, Result};

/// A text's language, where it could be told, and what became of it.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the types say it")]
pub struct Translation {
    pub language: Option<Language>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub from: Option<Language>,
    pub to: Language,
    /// A translation that hides its original must be more than a guess.
    pub is_for_painting: bool,
}

pub(crate) struct Translating {
    pub engines: Engines,
    /// `None` takes the better engine for each sentence.
    pub choice: Option<Translator>,
    pub glossary: Glossary,
}

impl Translating {
    /// `languages` holds what [`detect`] or the user says of each text.
    pub fn translate(
        &self,
        texts: &[&str],
        languages: Vec<Result<Language, Reason>>,
        request: Request,
    ) -> Result<Vec<Translation>> {
        let Request { from, to, .. } = request;
        let mut plans: Vec<Result<(Language, Vec<Part>), Translation>> = Vec::new();
        let mut wanted: HashMap<Language, Vec<String>> = HashMap::new();
        for (text, language) in texts.iter().zip(languages) {
            let kept = |language, reason| Translation { language, outcome: Outcome::Kept { reason } };
            plans.push(match (self.glossary.look_up(text, from, to), language) {
                (Some((language, translation)), _) => {
                    Err(conclude(text, language, Ok((translation, Translator::Glossary))))
                }
                (None, Err(reason)) => Err(kept(None, reason)),
                (None, Ok(language)) if language == to => Err(kept(Some(to), Reason::AlreadyInTarget)),
                (None, Ok(language)) => {
                    let parts = text::prepare(text, language);
                    let sentences = parts.iter().filter_map(|part| {
                        if let Part::Sentence(sentence) = part { Some(&sentence.text) } else { None }
                    });
                    wanted
                        .entry(language)
                        .or_default()
                        .extend(sentences.filter(|text| !is_only_names(text, language, to)).cloned());
                    Ok((language, parts))
                }
            });
        }
        let mut done: HashMap<(Language, &str), Attempt> = HashMap::new();
        for (&language, sentences) in &mut wanted {
            sentences.sort_unstable();
            sentences.dedup();
            let sentences: Vec<&str> = sentences.iter().map(String::as_str).collect();
            let attempts = self.translate_sentences(&sentences, language, request)?;
            done.extend(sentences.into_iter().map(|sentence| (language, sentence)).zip(attempts));
        }
        let assembled = plans.into_iter().zip(texts).map(|(plan, text)| match plan {
            Ok((language, parts)) => {
                conclude(text, language, assemble(&parts, to, |sentence| done.get(&(language, sentence)).cloned()))
            }
            Err(settled) => settled,
        });
        Ok(assembled.collect())
    }

    fn translate_sentences(&self, sentences: &[&str], from: Language, request: Request) -> Result<Vec<Attempt>> {
        let Request { to, is_for_painting: is_strict, .. } = request;
        let is_built_in = from.is_built_in() && to.is_built_in();
        let engines = match self.choice {
            Some(translator) => vec![translator],
            None if is_built_in => vec![Translator::Firefox, Translator::Gnmt, Translator::Firefox],
            None => vec![Translator::Firefox],
        };
        let mut results: Vec<Option<Attempt>> = vec![None; sentences.len()];
        let (mut missing, mut usable) = (String::new(), None);
        for (turn, &translator) in engines.iter().enumerate() {
            // Firefox has the first turn on what does not suit GNMT, and the last on what GNMT could not do.
            let is_due = |at: usize| turn > 0 || engines.len() == 1 || !suits_gnmt(sentences[at], from);
            if !(0..sentences.len()).any(|at| is_due(at) && !matches!(results[at], Some(Ok(_)))) {
                continue;
            }
            match self.engines.route(translator, from, to, Need::Optional) {
                Ok(route) => {
                    Attempts { from, to, translator, is_strict, route: &route }.fill(
                        sentences,
                        is_due,
                        &mut results,
                    )?;
                    usable = Some((translator, route));
                }
                Err(error @ (Error::NotInstalled { .. } | Error::Unsupported(_))) => missing = error.to_string(),
                Err(error) => return Err(error),
            }
        }
        if let Some((translator, route)) = &usable {
            Attempts { from, to, translator: *translator, is_strict, route }.fill_by_parts(sentences, &mut results)?;
        }
        Ok(results.into_iter().map(|result| result.unwrap_or_else(|| Err(Reason::NoModel(missing.clone())))).collect())
    }
}

/// GNMT translates better than Firefox's models only what it has seen much of: brief notices, and common words alone.
fn suits_gnmt(sentence: &str, from: Language) -> bool {
    match words(sentence).take(4).collect::<Vec<_>>()[..] {
        [word] => lexicon::entry(word, from).is_some_and(|entry| entry.cost < 9.5),
        ref few => few.len() <= 3,
    }
}

/// Names stay as they are, unless the target has another script to write them in.
fn is_only_names(sentence: &str, from: Language, to: Language) -> bool {
    from.script() == to.script() && words(sentence).all(|word| word.len() == 1 || text::is_name(word, from))
}

/// Joins a text's parts. A sentence without an attempt stays as it is, and one that failed fails the whole.
fn assemble(parts: &[Part], to: Language, attempt: impl Fn(&str) -> Option<Attempt>) -> Attempt {
    let (mut whole, mut most) = (String::new(), None);
    for part in parts {
        match part {
            Part::Fixed(text) => whole.push_str(text),
            Part::Sentence(sentence) => {
                let (translation, translator) = attempt(&sentence.text).transpose()?.unzip();
                // Sentences of a script without spaces need one between them in a script with.
                if to.script().has_spaces() && whole.ends_with(['.', '!', '?', ',']) {
                    whole.push(' ');
                }
                whole.push_str(
                    &translation.map_or_else(|| sentence.original.clone(), |text| sentence.finish(&text, to)),
                );
                most = most
                    .into_iter()
                    .chain(translator.map(|translator| (sentence.text.len(), translator)))
                    .max_by_key(|(length, _)| *length);
            }
        }
    }
    let has_words = parts.iter().any(|part| matches!(part, Part::Sentence(_)));
    most.map(|(_, translator)| (whole, translator)).ok_or(if has_words { Reason::Unchanged } else { Reason::NoWords })
}

fn conclude(text: &str, language: Language, attempt: Attempt) -> Translation {
    let outcome = match attempt {
        Ok((translation, Translator::Glossary)) if translation != text => {
            Outcome::Translated { translation, translator: Translator::Glossary }
        }
        Ok((translation, _)) if skeleton(&translation) == skeleton(text) => Outcome::Kept { reason: Reason::Unchanged },
        Ok((translation, translator)) => Outcome::Translated { translation, translator },
        Err(reason) => Outcome::Kept { reason },
    };
    Translation { language: Some(language), outcome }
}
