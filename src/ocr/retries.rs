//! Reads a doubtful line again in other ways: upside down, along an arc, or longer.

use image::RgbImage;
use rayon::prelude::*;

use super::Reading;
use super::recognize::Recognizer;
use super::regions::{Found, arcs_within};
use crate::Result;
use crate::geometry::Region;
use crate::words::lexicon::least_cost;
use crate::words::words;

/// A box of this share of the picture's shorter side may hold an arc.
const LARGE_SHARE: f32 = 0.12;
/// How much better a line must read upside down or bent.
const TURNING_BAR: f32 = 0.1;
/// What a line that may have lost a letter gains at that end, in heights.
const EXTENSION: f32 = 0.55;
/// Longer lines are prose, where a broken word at either end is usual.
const MOST_WORDS: usize = 7;

/// The best reading of each line.
pub fn read_all(recognizer: &Recognizer, picture: &RgbImage, found: &[Found]) -> Result<Vec<Reading>> {
    let read = |line: &Found| extended(recognizer, picture, turned(recognizer, picture, line.region)?);
    found.par_iter().with_max_len(1).map(read).collect()
}

/// Reads a line the right way up and, if it is curved, along its curve.
fn turned(recognizer: &Recognizer, picture: &RgbImage, region: Region) -> Result<Reading> {
    let (first, length) = (recognizer.read(picture, region)?, region.rect.width() / region.rect.height());
    if first.is_sure() && first.text.chars().count() as f32 > 0.5 * length {
        return Ok(first);
    }
    let is_steep = region.frame.along.x.abs() < 0.5;
    let mut others = vec![region.upside_down()];
    if region.rect.height() > LARGE_SHARE * picture.height().min(picture.width()) as f32 && (1.5..6.0).contains(&length)
    {
        others.extend(arcs_within(&region));
    }
    let bar = first.merit() + if is_steep { 0.0 } else { TURNING_BAR };
    let readings = others.into_iter().map(|other| recognizer.read(picture, other)).collect::<Result<Vec<_>>>()?;
    let better = readings.into_iter().filter(|other| other.merit() > bar);
    Ok(better.max_by(|a, b| a.merit().total_cmp(&b.merit())).unwrap_or(first))
}

/// Looks for a letter beyond either end, where one would make a real word.
fn extended(recognizer: &Recognizer, picture: &RgbImage, first: Reading) -> Result<Reading> {
    let [before, after] = cut_ends(&first.text);
    if !(before || after) {
        return Ok(first);
    }
    let (mut region, step) = (first.region, EXTENSION * first.region.rect.height());
    region.rect.left -= if before { step } else { 0.0 };
    region.rect.right += if after { step } else { 0.0 };
    let second = recognizer.read(picture, region)?;
    let is_better = second.known_share() > first.known_share() + 0.05 && second.confidence > first.confidence - 0.05;
    Ok(if is_better { second } else { first })
}

/// Whether the text starts, and whether it ends, with what is no word but would be with one more letter.
fn cut_ends(text: &str) -> [bool; 2] {
    if words(text).count() > MOST_WORDS {
        return [false; 2];
    }
    let lacks_letter = |word: &str, completed: &dyn Fn(char) -> String| {
        let is_odd = word.is_ascii() && word.len() >= 4 && least_cost(word).is_none();
        is_odd && ('a'..='z').any(|letter| least_cost(&completed(letter)).is_some_and(|cost| cost < 14.0))
    };
    let mut pieces = text.split(|c: char| !c.is_alphabetic());
    let first = pieces.next().unwrap_or_default();
    let last = pieces.next_back().unwrap_or(first);
    [lacks_letter(first, &|letter| format!("{letter}{first}")), lacks_letter(last, &|letter| format!("{last}{letter}"))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_end_is_cut_only_if_one_letter_would_mend_it() {
        assert_eq!([cut_ends("ibrary hours"), cut_ends("Main entranc")], [[true, false], [false, true]]);
        for whole in ["Library hours", "Kwiklund", "Main entranc-", "非常口", ""] {
            assert_eq!(cut_ends(whole), [false; 2], "{whole}");
        }
    }
}
