//! Reads one line with a CNN and CTC.

use std::path::Path;

use image::RgbImage;

use super::Reading;
use super::rewrite;
use crate::geometry::Region;
use crate::plane::Plane;
use crate::runtime::{Array, Network, Runtime};
use crate::{Error, Result, Script, tune};

const HEIGHT: usize = 48;
/// Input columns for each step of the output.
const STEP: usize = 8;
/// About 200 letters; a longer line is squeezed.
const WIDEST: usize = 4000;

pub struct Recognizer {
    network: Network,
    /// The text of each class. Class 0 is CTC's blank, and the last is the space.
    alphabet: Vec<String>,
}

impl Recognizer {
    pub fn load(runtime: &Runtime, path: &Path) -> Result<Self> {
        let (model, letters) = rewrite::recognizer(path, runtime.device)?;
        let alphabet = [""].into_iter().chain(letters.lines()).chain([" "]).map(String::from).collect();
        Ok(Self { network: Network::new(runtime, model, 1)?, alphabet })
    }

    pub fn read(&self, picture: &RgbImage, region: Region) -> Result<Reading> {
        let natural = region.rect.width() / region.rect.height() * HEIGHT as f32 * tune("STRETCH", 1.0);
        let width = ((natural / STEP as f32).round() as usize * STEP).clamp(2 * STEP, WIDEST);
        let strip = Plane::straighten(picture, &region, width, HEIGHT);
        // [1, 3, HEIGHT, width]: blue, green and red in -1..=1.
        let mut data = Vec::with_capacity(3 * strip.data.len());
        for channel in [2, 1, 0] {
            data.extend(strip.data.iter().map(|color| color[channel] / 127.5 - 1.0));
        }
        let outputs = self.network.run(&[&Array::new(&[1, 3, HEIGHT, width], data)])?;
        let (Some(chances), Some(classes)) = (outputs.floats.first(), outputs.ints.first()) else {
            return Err(Error::Model("the text recogniser returns no classes".into()));
        };
        Ok(self.collapse(&classes.data, &chances.data, region))
    }

    /// CTC: repeats of a class are one letter unless a blank parts them.
    fn collapse(&self, classes: &[i64], chances: &[f32], region: Region) -> Reading {
        let step = region.rect.width() / classes.len() as f32;
        let (mut letters, mut sureness, mut start) = (Vec::<(char, f32)>::new(), Vec::new(), 0);
        for run in classes.chunk_by(|a, b| a == b) {
            let x = region.rect.left + (start as f32 + run.len() as f32 / 2.0) * step;
            for letter in self.alphabet.get(run[0] as usize).into_iter().flat_map(|text| text.chars()) {
                if !letter.is_whitespace() {
                    letters.push((letter, x));
                    sureness.push(chances.iter().skip(start).take(run.len()).fold(0.0, |a: f32, &b| a.max(b)));
                } else if letters.last().is_some_and(|(last, _)| *last != ' ') {
                    letters.push((' ', x));
                }
            }
            start += run.len();
        }
        letters.pop_if(|(last, _)| *last == ' ');
        let (text, places) = letters.into_iter().unzip();
        let confidence = sureness.iter().sum::<f32>() / sureness.len().max(1) as f32;
        Reading { text: logical_order(text), confidence, region, places }
    }
}

/// The network reads from left to right whatever the script. Bidirectional reordering is its own inverse on a line.
fn logical_order(visual: String) -> String {
    if !visual.chars().any(|c| !c.is_ascii() && Script::of(c).is_some_and(Script::is_right_to_left)) {
        return visual;
    }
    let is_right_to_left = Script::of_text(&visual).is_some_and(Script::is_right_to_left);
    let level = if is_right_to_left { unicode_bidi::Level::rtl() } else { unicode_bidi::Level::ltr() };
    unicode_bidi::ParagraphBidiInfo::new(&visual, Some(level)).reorder_line(0..visual.len()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arabic_comes_out_in_logical_order_with_numbers_and_latin_whole() {
        let backwards = |text: &str| text.chars().rev().collect::<String>();
        let visual = format!("{} 125 {}", backwards("متر"), backwards("المخرج"));
        assert_eq!(logical_order(visual), "المخرج 125 متر");
        assert_eq!(logical_order(format!("Wifi {}", backwards("شبكة مجانية"))), "شبكة مجانية Wifi");
        assert_eq!(logical_order("Exit 125".into()), "Exit 125");
    }
}
