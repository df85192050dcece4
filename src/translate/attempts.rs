//! Gets a sound translation of each sentence: from the beam, with its names hidden, from the other engine, or clause
//! by clause.

use super::check::{false_fact, fault, has_coinage};
use super::engines::{Leg, Translator, run};
use super::neural::{Candidate, Search};
use super::text::{around_numbers, cased_like, clauses, is_name, runs};
use crate::words::{lexicon, skeleton, words};
use crate::{Language, Reason, Result};

/// In mean log chance a piece, like the two below.
const RIVAL_WITHIN: f32 = 0.25;
const LEAST_SURENESS: f32 = -0.7;
const LEAST_SURENESS_OF_COINAGE: f32 = -0.45;

/// A longer sentence is useful even with a wrong word in it.
const SHORT_WORDS: usize = 5;

/// Names that every language writes alike, and that GNMT has often seen copied.
const STAND_INS: [&str; 4] = ["Boston", "Toronto", "Oxford", "Orlando"];

pub type Attempt = Result<(String, Translator), Reason>;

pub struct Attempts<'a> {
    pub from: Language,
    pub to: Language,
    pub translator: Translator,
    /// Whether a guess or a clumsy translation is refused, as it is before painting.
    pub is_strict: bool,
    pub route: &'a [Leg],
}

impl Attempts<'_> {
    /// Tries the `wanted` sentences that have no translation yet.
    pub fn fill(
        &self,
        sentences: &[&str],
        wanted: impl Fn(usize) -> bool,
        results: &mut [Option<Attempt>],
    ) -> Result<()> {
        // Mozilla's models were trained to be decoded greedily.
        let first = if self.translator == Translator::Gnmt { Search::WIDE } else { Search::GREEDY };
        for how in [first, Search::RETRY] {
            let open: Vec<usize> =
                (0..sentences.len()).filter(|&at| wanted(at) && !matches!(results[at], Some(Ok(_)))).collect();
            let attempts = self.translate(&open.iter().map(|&at| sentences[at]).collect::<Vec<_>>(), how)?;
            open.into_iter().zip(attempts).for_each(|(at, attempt)| results[at] = Some(attempt));
        }
        Ok(())
    }

    /// The last resort for sentences that failed whole: short parts seldom lose or repeat anything, and a number
    /// that no model sees cannot be lost.
    pub fn fill_by_parts(&self, sentences: &[&str], results: &mut [Option<Attempt>]) -> Result<()> {
        for (sentence, result) in sentences.iter().zip(results) {
            for parts in [clauses(sentence), around_numbers(sentence)] {
                if parts.len() > 1 && matches!(result, Some(Err(Reason::Doubtful(_)))) {
                    *result = self.join(&parts)?.map(|whole| Ok((whole, self.translator))).or(result.take());
                }
            }
        }
        Ok(())
    }

    /// The parts, each translated by itself.
    fn join(&self, parts: &[&str]) -> Result<Option<String>> {
        let bare: Vec<&str> = parts.iter().map(|part| part.trim_matches([' ', ',', ';', ':', '.'])).collect();
        let worded: Vec<&str> = bare.iter().copied().filter(|part| part.contains(char::is_alphabetic)).collect();
        let mut attempts = self.translate(&worded, Search::RETRY)?.into_iter();
        let translated = parts.iter().zip(bare).map(|(part, bare)| match bare.contains(char::is_alphabetic) {
            true => {
                Some(part.replacen(bare, &cased_like(bare, attempts.next()?.ok()?.0.trim_end_matches('.'), self.to), 1))
            }
            false => Some((*part).to_owned()),
        });
        Ok(translated.collect())
    }

    fn translate(&self, sentences: &[&str], how: Search) -> Result<Vec<Attempt>> {
        let mut all = run(self.route, sentences, how)?;
        // Firefox's models take a lone capitalised word for a name, and copy it.
        let is_copied = |&at: &usize| {
            self.translator == Translator::Firefox
                && words(sentences[at]).count() <= 2
                && all[at].first().is_some_and(|best| skeleton(&best.text) == skeleton(sentences[at]))
        };
        let (copied, lower): (Vec<usize>, Vec<String>) =
            (0..sentences.len()).filter(is_copied).map(|at| (at, sentences[at].to_lowercase())).unzip();
        copied.into_iter().zip(run(self.route, &lower, how)?).for_each(|(at, candidates)| all[at] = candidates);

        let mut attempts: Vec<Attempt> =
            sentences.iter().zip(&all).map(|(sentence, candidates)| self.choose(sentence, candidates, how)).collect();
        // GNMT mangles names that it has not seen, so those that it lost are hidden behind names that it has.
        let hidden: Vec<(usize, String, Vec<&str>)> = (0..sentences.len())
            .filter(|&at| {
                self.translator == Translator::Gnmt
                    && !attempts[at].as_ref().is_ok_and(|(text, _)| self.keeps_names(sentences[at], text))
            })
            .filter_map(|at| self.hide_names(sentences[at]).map(|(text, names)| (at, text, names)))
            .collect();
        let again = run(self.route, &hidden.iter().map(|(_, text, _)| text).collect::<Vec<_>>(), how)?;
        for ((at, text, names), mut candidates) in hidden.iter().zip(again) {
            candidates.retain(|candidate| {
                STAND_INS[..names.len()].iter().all(|name| candidate.text.matches(name).count() == 1)
            });
            if let Ok((translation, translator)) = self.choose(text, &candidates, how) {
                let restored = STAND_INS
                    .iter()
                    .zip(names)
                    .fold(translation, |text, (stand_in, name)| text.replace(stand_in, name));
                attempts[*at] = Ok((restored, translator));
            }
        }
        Ok(attempts)
    }

    /// The best candidate without a fault.
    fn choose(&self, source: &str, candidates: &[Candidate], how: Search) -> Attempt {
        let fault_of = |candidate: &Candidate| fault(source, &candidate.text, self.from, self.to);
        let mut sound = candidates.iter().filter(|candidate| fault_of(candidate).is_none());
        // Beside its original, a clumsy translation that keeps the facts is better than none.
        let is_tolerable = |candidate: &&Candidate| {
            !self.is_strict && how.shuns_repeats && false_fact(source, &candidate.text, self.from, self.to).is_none()
        };
        let Some(best) = sound.next().or_else(|| candidates.iter().find(is_tolerable)) else {
            return Err(Reason::Doubtful(candidates.first().and_then(fault_of).unwrap_or("it repeats itself")));
        };
        if self.translator != Translator::Gnmt {
            return Ok((best.text.clone(), self.translator));
        }
        // GNMT makes words up out of pieces when it does not know one. A close rival without such words is better.
        let is_real = |candidate: &Candidate| !has_coinage(source, &candidate.text, self.to);
        let rival = (!is_real(best))
            .then(|| sound.find(|rival| rival.sureness > best.sureness - RIVAL_WITHIN && is_real(rival)));
        let (chosen, least) = match rival {
            Some(None) => (best, LEAST_SURENESS_OF_COINAGE),
            rival => (rival.flatten().unwrap_or(best), LEAST_SURENESS),
        };
        if self.is_strict && chosen.sureness < least && words(source).count() <= SHORT_WORDS {
            return Err(Reason::Doubtful("the model was only guessing"));
        }
        Ok((chosen.text.clone(), self.translator))
    }

    /// In German, where every noun has a capital, an unknown word is more likely a compound.
    fn is_rare_name(&self, word: &str) -> bool {
        word.chars().count() > 2
            && is_name(word, self.from)
            && lexicon::least_cost(word).map_or(self.from.code() != "de", |cost| cost > 11.5)
    }

    fn keeps_names(&self, source: &str, translation: &str) -> bool {
        let translation = skeleton(translation);
        words(source).all(|word| !self.is_rare_name(word) || translation.contains(&skeleton(word)))
    }

    /// The sentence with a stand-in for each run of rare names, and those runs; `None` if there are none or too many.
    fn hide_names<'s>(&self, sentence: &'s str) -> Option<(String, Vec<&'s str>)> {
        let (mut spans, mut at) = (Vec::<std::ops::Range<usize>>::new(), 0);
        for run in runs(sentence, char::is_alphabetic) {
            match spans.last_mut() {
                _ if !run.starts_with(char::is_alphabetic) || !self.is_rare_name(run) => {}
                Some(last) if last.end + 1 == at => last.end = at + run.len(),
                _ => spans.push(at..at + run.len()),
            }
            at += run.len();
        }
        if spans.is_empty() || spans.len() > STAND_INS.len() || STAND_INS.iter().any(|name| sentence.contains(name)) {
            return None;
        }
        let mut text = sentence.to_owned();
        spans.iter().zip(STAND_INS).rev().for_each(|(span, stand_in)| text.replace_range(span.clone(), stand_in));
        Some((text, spans.into_iter().map(|span| &sentence[span]).collect()))
    }
}
