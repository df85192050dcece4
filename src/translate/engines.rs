//! The translators that can be had: loading them, and running one on a batch of sentences.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;

use super::check;
use super::neural::{Candidate, Model, Search, firefox, gnmt};
use crate::runtime::Runtime;
use crate::store::{Need, Pair};
use crate::{Error, Language, Result, Store};

/// What made a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Translator {
    /// The built-in network, for English, Spanish, French, German, Portuguese and Italian.
    Gnmt,
    /// Mozilla's packs, fetched on first use.
    Firefox,
    /// The user's glossary.
    Glossary,
}

/// One model, and the languages that it is run between.
pub struct Leg {
    model: Arc<Model>,
    pair: Pair,
}

pub struct Engines {
    runtime: Runtime,
    store: Store,
    /// By target language.
    gnmt: Mutex<HashMap<Language, Arc<Model>>>,
    packs: Mutex<HashMap<Pair, Arc<Model>>>,
    /// Why a pack that was only wanted could not be had, so that it is asked for once.
    refused: Mutex<HashMap<Pair, String>>,
}

impl Engines {
    pub fn new(runtime: &Runtime, store: &Store) -> Self {
        Self {
            runtime: runtime.clone(),
            store: store.clone(),
            gnmt: Mutex::default(),
            packs: Mutex::default(),
            refused: Mutex::default(),
        }
    }

    fn gnmt(&self, to: Language) -> Result<Arc<Model>> {
        let mut loaded = self.gnmt.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match loaded.entry(to) {
            Entry::Occupied(model) => model.get().clone(),
            Entry::Vacant(place) => place.insert(Arc::new(gnmt::load(&self.runtime, to)?)).clone(),
        })
    }

    fn pack(&self, pair: Pair, need: Need) -> Result<Arc<Model>> {
        let loaded = || self.packs.lock().unwrap_or_else(PoisonError::into_inner);
        let refused = || self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(model) = loaded().get(&pair) {
            return Ok(model.clone());
        }
        if let Some(cause) = refused().get(&pair).filter(|_| need == Need::Optional && !self.store.has_pack(pair)) {
            return Err(Error::Unsupported(cause.clone()));
        }
        let files = self.store.pack(pair, need, |files| firefox::self_test(&self.runtime, pair, files));
        let files = files.inspect_err(|error| drop(refused().insert(pair, error.to_string())))?;
        let mut loaded = loaded();
        if let Some(model) = loaded.get(&pair) {
            return Ok(model.clone());
        }
        let model = Arc::new(firefox::load(&self.runtime, &files)?);
        loaded.insert(pair, model.clone());
        Ok(model)
    }

    /// The models that lead from one language to the other, fetched if need be.
    pub fn route(&self, translator: Translator, from: Language, to: Language, need: Need) -> Result<Vec<Leg>> {
        if translator == Translator::Firefox {
            return Pair::legs(from, to)
                .into_iter()
                .map(|pair| Ok(Leg { model: self.pack(pair, need)?, pair }))
                .collect();
        }
        if let Some(other) = [from, to].into_iter().find(|language| !language.is_built_in()) {
            return Err(Error::Unsupported(format!("the built-in translator has no {}", other.name())));
        }
        // German goes better through English; the Romance languages go better straight into each other.
        let pivots = from != to && [from.code(), to.code()].contains(&"de");
        let legs = if pivots { Pair::legs(from, to) } else { vec![Pair { from, to }] };
        legs.into_iter().map(|pair| Ok(Leg { model: self.gnmt(pair.to)?, pair })).collect()
    }

    pub fn import(&self, folder: &Path) -> Result<Vec<Pair>> {
        self.store.import(folder, |pair, files| firefox::self_test(&self.runtime, pair, files))
    }
}

/// The candidates of the last leg for each sentence. Between legs goes the best candidate that has no fault.
pub fn run(route: &[Leg], sentences: &[impl AsRef<str>], how: Search) -> Result<Vec<Vec<Candidate>>> {
    let Some((Leg { model, pair }, rest)) = route.split_first() else { return Ok(vec![Vec::new(); sentences.len()]) };
    let spelt: Vec<String> = sentences.iter().map(|sentence| spell(sentence.as_ref(), model)).collect();
    let candidates = model.translate(&spelt.iter().map(String::as_str).collect::<Vec<_>>(), pair.from, pair.to, how)?;
    if rest.is_empty() {
        return Ok(candidates);
    }
    let sound = candidates.iter().zip(sentences).map(|(candidates, source)| {
        candidates.iter().find(|candidate| check::fault(source.as_ref(), &candidate.text, pair.from, pair.to).is_none())
    });
    let pivots: Vec<Option<&Candidate>> = sound.collect();
    let mut onward = run(rest, &pivots.iter().flatten().map(|pivot| &pivot.text).collect::<Vec<_>>(), how)?.into_iter();
    // A guess is no surer for being translated well.
    let mut through = |pivot: &Candidate| {
        let candidates = onward.next().unwrap_or_default().into_iter();
        candidates.map(|last| Candidate { sureness: last.sureness.min(pivot.sureness), ..last }).collect()
    };
    Ok(pivots.into_iter().map(|pivot| pivot.map(&mut through).unwrap_or_default()).collect())
}

/// Writes what the model's vocabulary lacks with what it has: plain quotes and dashes, and letters in the other case.
fn spell(sentence: &str, model: &Model) -> String {
    let spelt = sentence.chars().map(|c| match c {
        _ if c.is_ascii() || model.knows(c) => c,
        '“' | '”' | '„' | '«' | '»' => '"',
        '–' | '—' | '‑' | '−' => '-',
        _ => c.to_lowercase().next().unwrap_or(c),
    });
    spelt.collect()
}
