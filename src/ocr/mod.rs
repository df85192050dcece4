//! Finds and reads the lines of text in a picture.

mod detect;
mod recognize;
mod regions;
mod retries;
mod rewrite;
mod scripts;
mod spelling;

use detect::Detector;
use image::RgbImage;
use once_cell::sync::OnceCell;
use recognize::Recognizer;
pub use regions::Found;
use retries::read_all;
use scripts::Recognizers;
pub(crate) use scripts::recognizer_for;

use crate::geometry::Region;
use crate::runtime::Runtime;
use crate::store::{DEFAULT_RECOGNIZER, DETECTOR, Need};
use crate::words::{lexicon, words};
use crate::{Error, Language, Result, Script, Store};

/// A reading of this confidence is not tried another way.
const SURE: f32 = 0.9;

/// One line as the recogniser read it.
#[derive(Clone, Debug)]
pub struct Reading {
    /// In logical order. Empty for a line that is clearly text but could not be read.
    pub text: String,
    /// The mean chance of its letters, in 0..=1.
    pub confidence: f32,
    /// Where the line is, with a margin around its letters.
    pub region: Region,
    /// For each character from the left, its x in the region's frame.
    pub(crate) places: Vec<f32>,
}

impl Reading {
    /// Orders two readings of one line: sure letters, and more of them, are better, and so are real words.
    fn merit(&self) -> f32 {
        let letters = self.text.chars().filter(|c| c.is_alphanumeric()).count() as f32;
        self.confidence + 0.05 * letters.max(1.0).ln() + 0.1 * self.known_share()
    }

    /// The share of its letters that are in words of the lexicon.
    fn known_share(&self) -> f32 {
        let known = words(&self.text).filter(|word| word.len() > 2 && lexicon::least_cost(word).is_some());
        known.map(str::len).sum::<usize>() as f32 / words(&self.text).map(str::len).sum::<usize>().max(1) as f32
    }

    fn is_words(&self) -> bool {
        self.known_share() > 0.6
    }

    /// Textures often pass for one letter, and seldom for a word. Only Latin script has a lexicon to tell words by.
    fn is_credible(&self) -> bool {
        let letters = self.text.chars().filter(|c| c.is_alphanumeric()).count();
        let is_latin = Script::of_text(&self.text) == Some(Script::Latin);
        let needed = match (letters, is_latin) {
            (0, _) => return false,
            (1, true) => 0.985,
            (1, false) => 0.9,
            (_, true) if !self.is_words() => 0.87,
            _ => 0.78,
        };
        self.confidence >= needed
    }

    fn is_sure(&self) -> bool {
        self.confidence >= SURE
    }
}

/// Each network is loaded when first needed, so that detection need not wait for the recogniser.
pub(crate) struct Reader {
    runtime: Runtime,
    store: Store,
    threads: usize,
    detector: OnceCell<Detector>,
    recognizer: OnceCell<Recognizer>,
    others: Recognizers,
}

impl Reader {
    /// The detector runs on `threads` threads; lines are read side by side, a thread each.
    pub fn new(runtime: &Runtime, store: &Store, threads: usize) -> Self {
        let (detector, recognizer, others) = (OnceCell::new(), OnceCell::new(), Recognizers::new(runtime, store));
        Self { runtime: runtime.clone(), store: store.clone(), threads, detector, recognizer, others }
    }

    /// Fetches and loads both default networks.
    pub fn load(&self) -> Result<()> {
        // Fetched first, so that a failure is met and reported once.
        self.store.network(&DETECTOR, Need::Required)?;
        let (detector, recognizer) = rayon::join(|| self.detector(), || self.recognizer());
        detector.and(recognizer).map(drop)
    }

    fn detector(&self) -> Result<&Detector> {
        self.detector.get_or_try_init(|| Detector::load(&self.runtime, &self.store, self.threads))
    }

    fn recognizer(&self) -> Result<&Recognizer> {
        self.recognizer
            .get_or_try_init(|| Recognizer::load(&self.runtime, &self.store, &DEFAULT_RECOGNIZER, Need::Required))
    }

    pub fn detect(&self, picture: &RgbImage) -> Result<Vec<Found>> {
        self.detector()?.detect(picture)
    }

    /// Why text in this language cannot be read here, if it cannot.
    pub fn lacks(&self, language: Language, to: Language) -> Option<Error> {
        self.others.lacks(language, to)
    }

    pub fn recognize(&self, picture: &RgbImage, found: &[Found], language: Option<Language>) -> Result<Vec<Reading>> {
        let mut readings = read_all(self.recognizer()?, picture, found)?;
        self.others.improve(picture, found, &mut readings, language)?;
        let judged = readings.into_iter().zip(found).filter_map(|(reading, line)| {
            if reading.is_credible() {
                return Some(reading);
            }
            is_clearly_text(line, picture).then(|| Reading { text: String::new(), places: Vec::new(), ..reading })
        });
        Ok(judged.collect())
    }
}

/// Whether the detector is so sure of a line, and it is so large, that failing to read it needs explaining.
fn is_clearly_text(line: &Found, picture: &RgbImage) -> bool {
    let rect = line.region.rect;
    // A regular texture, such as brickwork, can pass for one line that fills the picture.
    let fits = rect.height() < 0.8 * picture.width().min(picture.height()) as f32;
    fits && line.score > 0.7 && rect.height() >= 16.0 && rect.width() >= 1.8 * rect.height()
}
