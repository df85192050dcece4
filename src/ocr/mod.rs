//! Finds and reads the lines of text in a picture.

mod detect;
mod recognize;
mod regions;
mod rewrite;
mod scripts;
mod spelling;

use detect::Detector;
use image::RgbImage;
use rayon::prelude::*;
use recognize::Recognizer;
pub use regions::Found;
use scripts::Recognizers;
pub(crate) use scripts::recognizer_for;

use crate::geometry::{Rect, Region};
use crate::runtime::Runtime;
use crate::store::{DEFAULT_RECOGNIZER, DETECTOR, Need};
use crate::words::{lexicon, words};
use crate::{Error, Language, Result, Store};

/// A reading of this confidence is not tried another way.
const SURE: f32 = 0.9;
/// The confidence that a reading needs: textures often pass for one letter, and seldom for a word.
const LEAST_FOR_ONE_LETTER: f32 = 0.9;
const LEAST_FOR_WORDS: f32 = 0.7;
const LEAST_OTHERWISE: f32 = 0.8;
/// A box of this share of the picture's shorter side may hold an arc.
const LARGE_SHARE: f32 = 0.12;
/// How much better a line must read upside down or bent.
const TURNING_BAR: f32 = 0.1;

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

    fn is_sure(&self) -> bool {
        self.confidence >= SURE
    }
}

pub(crate) struct Reader {
    detector: Detector,
    recognizer: Recognizer,
    others: Recognizers,
}

impl Reader {
    /// The detector runs on `threads` threads; lines are read side by side, a thread each.
    pub fn load(runtime: &Runtime, store: &Store, threads: usize) -> Result<Self> {
        // Fetched first, so that a failure is met and reported once.
        let path = store.network(&DETECTOR, Need::Required)?;
        let (detector, recognizer) = rayon::join(
            || Detector::load(runtime, &path, threads),
            || Recognizer::load(runtime, store, &DEFAULT_RECOGNIZER, Need::Required),
        );
        Ok(Self { detector: detector?, recognizer: recognizer?, others: Recognizers::new(runtime, store) })
    }

    pub fn detect(&self, picture: &RgbImage) -> Result<Vec<Found>> {
        self.detector.detect(picture)
    }

    /// Why text in this language cannot be read here, if it cannot.
    pub fn lacks(&self, language: Language, to: Language) -> Option<Error> {
        self.others.lacks(language, to)
    }

    pub fn recognize(&self, picture: &RgbImage, found: &[Found], language: Option<Language>) -> Result<Vec<Reading>> {
        let mut readings = read_all(&self.recognizer, picture, found)?;
        self.others.improve(picture, found, &mut readings, language)?;
        let judged = readings.into_iter().zip(found).filter_map(|(reading, line)| {
            let letters = reading.text.chars().filter(|c| c.is_alphanumeric()).count();
            let needed = match (letters, reading.known_share() > 0.6) {
                (0 | 1, _) => LEAST_FOR_ONE_LETTER,
                (_, true) => LEAST_FOR_WORDS,
                _ => LEAST_OTHERWISE,
            };
            if reading.confidence >= needed && letters > 0 {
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

/// Reads each line the right way up.
fn read_all(recognizer: &Recognizer, picture: &RgbImage, found: &[Found]) -> Result<Vec<Reading>> {
    let read = |region: Region| recognizer.read(picture, region);
    found
        .par_iter()
        .with_max_len(1)
        .map(|line| {
            let first = read(line.region)?;
            if first.is_sure()
                && first.text.chars().count() as f32 > 0.5 * line.region.rect.width() / line.region.rect.height()
            {
                return Ok(first);
            }
            let is_steep = line.region.frame.along.x.abs() < 0.5;
            let mut others = Vec::new();
            others.push(line.region.upside_down());
            let Rect { top, bottom, left, right } = line.region.rect;
            if bottom - top > LARGE_SHARE * picture.height().min(picture.width()) as f32
                && (1.5..6.0).contains(&((right - left) / (bottom - top)))
            {
                others.extend(regions::arcs_within(&line.region));
            }
            let bar = first.merit() + if is_steep { 0.0 } else { TURNING_BAR };
            let readings = others.into_iter().map(read).collect::<Result<Vec<_>>>()?;
            Ok(readings
                .into_iter()
                .filter(|other| other.merit() > bar)
                .max_by(|a, b| a.merit().total_cmp(&b.merit()))
                .unwrap_or(first))
        })
        .collect()
}
