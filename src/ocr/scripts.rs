//! The recognisers for scripts that the default one lacks: chosen by the source language, or tried when it reads badly.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use image::RgbImage;

use super::recognize::Recognizer;
use super::regions::Found;
use super::retries::read_all;
use super::{Reading, is_clearly_text};
use crate::runtime::Runtime;
use crate::store::{Need, OTHER_RECOGNIZERS, OcrNetwork};
use crate::{Error, Language, Result, Script, Store};

/// The recogniser that a language needs beside the default one, if any. An error if no recogniser has its script.
pub fn recognizer_for(language: Language) -> Result<Option<&'static OcrNetwork>> {
    // Of the Latin alphabets, the default recogniser lacks only the Vietnamese.
    if matches!(language.script(), Script::Latin | Script::Han | Script::Japanese) && language.code() != "vi" {
        return Ok(None);
    }
    let network = OTHER_RECOGNIZERS.iter().find(|network| network.script == Some(language.script()));
    network
        .map(Some)
        .ok_or_else(|| Error::Unsupported(format!("no recogniser can read {} in pictures", language.name())))
}

pub struct Recognizers {
    runtime: Runtime,
    store: Store,
    loaded: Mutex<HashMap<&'static str, Arc<Recognizer>>>,
}

impl Recognizers {
    pub fn new(runtime: &Runtime, store: &Store) -> Self {
        Self { runtime: runtime.clone(), store: store.clone(), loaded: Mutex::default() }
    }

    fn get(&self, network: &OcrNetwork) -> Result<Arc<Recognizer>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if !loaded.contains_key(network.name) {
            loaded
                .insert(network.name, Arc::new(Recognizer::load(&self.runtime, &self.store, network, Need::Optional)?));
        }
        Ok(loaded[network.name].clone())
    }

    /// Why the recogniser for `from` cannot be had, with the command that gets all that the job needs.
    pub fn lacks(&self, from: Language, to: Language) -> Option<Error> {
        Some(
            match recognizer_for(from).and_then(|network| network.map(|network| self.get(network)).transpose()).err()? {
                Error::NotInstalled { what, cause, .. } => Error::NotInstalled {
                    what,
                    cause,
                    remedy: format!("run `imgtrans models fetch --from {from} --to {to}` when online"),
                },
                other => other,
            },
        )
    }

    /// Reads again with another recogniser, where one can be had, the lines that are in its script.
    pub fn improve(
        &self,
        picture: &RgbImage,
        found: &[Found],
        readings: &mut [Reading],
        language: Option<Language>,
    ) -> Result<()> {
        let chosen = match language {
            Some(language) => recognizer_for(language).ok().flatten(),
            None => self.guess(picture, found, readings)?,
        };
        let Some(network) = chosen else { return Ok(()) };
        let recognizer = match self.get(network) {
            // The lines stay unread, and the translation stage says why.
            Err(Error::NotInstalled { .. }) => return Ok(()),
            other => other?,
        };
        for (old, new) in readings.iter_mut().zip(read_all(&recognizer, picture, found)?) {
            // Look-alike capitals read well in two scripts; a real word in the default reading settles it.
            let is_settled = language.is_none() && old.is_sure() && old.is_words();
            if is_in_script(&new, network) && new.confidence > old.confidence - 0.1 && !is_settled {
                *old = Reading { text: unmix(&new.text), ..new };
            }
        }
        Ok(())
    }

    /// Tries each recogniser on the largest lines that read badly, and takes the first that reads one well.
    fn guess(&self, picture: &RgbImage, found: &[Found], readings: &[Reading]) -> Result<Option<&'static OcrNetwork>> {
        let reads_badly = |reading: &Reading| {
            let is_wordless = Script::of_text(&reading.text) == Some(Script::Latin) && reading.known_share() < 0.3;
            reading.confidence < if is_wordless { 0.93 } else { 0.75 }
        };
        let clear = found.iter().zip(readings).filter(|(line, _)| is_clearly_text(line, picture));
        let (mut bad, good): (Vec<_>, Vec<_>) = clear.partition(|(_, reading)| reads_badly(reading));
        let area = |lines: &[(&Found, &Reading)]| lines.iter().map(|(line, _)| line.region.rect.area()).sum::<f32>();
        if area(&bad) <= 0.2 * area(&good) {
            return Ok(None);
        }
        bad.sort_by(|a, b| b.0.region.rect.area().total_cmp(&a.0.region.rect.area()));
        for network in &OTHER_RECOGNIZERS {
            let Ok(recognizer) = self.get(network) else { continue };
            for (line, old) in bad.iter().take(2) {
                let new = recognizer.read(picture, line.region)?;
                if is_in_script(&new, network) && new.is_sure() && new.confidence > old.confidence + 0.03 {
                    return Ok(Some(network));
                }
            }
        }
        Ok(None)
    }
}

fn is_in_script(reading: &Reading, network: &OcrNetwork) -> bool {
    let is_own = |letter: &char| !letter.is_ascii() && Script::of(*letter) == network.script;
    let letters = || reading.text.chars().filter(|c| c.is_alphabetic());
    letters().filter(is_own).count() * 5 >= letters().count().max(5)
}

/// Recognisers of Cyrillic and Greek put Latin look-alikes inside words, which no translator understands.
fn unmix(text: &str) -> String {
    const LOOK_ALIKES: [(Script, &str, &str); 2] = [
        (Script::Cyrillic, "ABCEHKMOPTXYaceopxy", "АВСЕНКМОРТХУасеорху"),
        (Script::Greek, "ABEZHIKMNOPTYXov", "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧον"),
    ];
    let unmixed = text.split_inclusive(|c: char| !c.is_alphabetic()).flat_map(|word| {
        let table = LOOK_ALIKES.iter().find(|(script, ..)| word.chars().any(|c| Script::of(c) == Some(*script)));
        word.chars().map(move |c| table.and_then(|(_, latin, own)| own.chars().nth(latin.find(c)?)).unwrap_or(c))
    });
    unmixed.collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn look_alikes_take_the_script_of_their_word() {
        assert_eq!(super::unmix("BЫXOД, TAXI и EΞOΔOΣ"), "ВЫХОД, TAXI и ΕΞΟΔΟΣ");
    }
}
