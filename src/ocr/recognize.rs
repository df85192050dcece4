//! Reads one line with a CNN and CTC.

use image::RgbImage;

use super::Reading;
use super::rewrite::{LIKELY_CLASSES, Rewriter};
use super::spelling::{Letter, settle};
use crate::geometry::Region;
use crate::plane::Plane;
use crate::runtime::{Array, Network, Runtime};
use crate::store::{DEFAULT_RECOGNIZER, Need, OcrNetwork, Store};
use crate::{Error, Result, Script};

const HEIGHT: usize = 48;
/// Input columns for each step of the output.
const STEP: usize = 8;
/// About 200 letters; a longer line is squeezed.
const WIDEST: usize = 4000;

pub struct Recognizer {
    network: Network,
    /// The letter of each class. Class 0 is CTC's blank, and the last is the space.
    alphabet: Vec<Option<char>>,
}

impl Recognizer {
    pub fn load(runtime: &Runtime, store: &Store, source: &OcrNetwork, need: Need) -> Result<Self> {
        let path = store.network(source, need)?;
        let mut graph = Rewriter::open(&path)?;
        let letters =
            graph.alphabet.take().ok_or_else(|| Error::Model(format!("{} holds no alphabet", path.display())))?;
        if *source == DEFAULT_RECOGNIZER {
            graph.speed_up(runtime.precision);
        }
        graph.keep_best_classes();
        let letter = |line: &str| line.chars().next().map(|letter| if letter.is_whitespace() { ' ' } else { letter });
        let alphabet = [""].into_iter().chain(letters.lines()).chain([" "]).map(letter).collect();
        Ok(Self { network: Network::new(runtime, graph.into_model(), 1)?, alphabet })
    }

    pub fn read(&self, picture: &RgbImage, region: Region) -> Result<Reading> {
        let natural = region.rect.width() / region.rect.height() * HEIGHT as f32;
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
        let choice = |(&class, &chance): (&i64, &f32)| (self.alphabet.get(class as usize).copied().flatten(), chance);
        let choices: Vec<_> = classes.data.iter().zip(&chances.data).map(choice).collect();
        let steps = choices.as_chunks::<LIKELY_CLASSES>().0.iter().map(|&[best, rival, ..]| [best, rival]);
        Ok(collapse(&steps.collect::<Vec<_>>(), region))
    }
}

/// CTC: repeats of a letter are one unless a blank parts them. Each step has its two best letters and their chances.
fn collapse(steps: &[[(Option<char>, f32); 2]], region: Region) -> Reading {
    let (mut letters, mut start) = (Vec::<Letter>::new(), 0);
    for run in steps.chunk_by(|a, b| a[0].0 == b[0].0) {
        let x = region.rect.left + (start as f32 + run.len() as f32 / 2.0) * region.rect.width() / steps.len() as f32;
        start += run.len();
        let likeliest = |rank: usize| run.iter().max_by(|a, b| a[rank].1.total_cmp(&b[rank].1)).unwrap_or(&run[0]);
        match (*likeliest(0), letters.last_mut()) {
            ([(Some(' '), _), _], None | Some(Letter { letter: ' ', .. })) | ([(None, _), _], None) => {}
            ([(Some(letter), chance), rival], _) => letters.push(Letter { letter, x, chance, rival, skipped: None }),
            ([(None, _), _], Some(last)) => {
                // The letter itself lingers as the runner-up of the blanks after it.
                let passed = run.iter().filter_map(|[_, (letter, chance)]| Some(((*letter)?, *chance)));
                last.skipped = passed.filter(|(letter, _)| *letter != last.letter).max_by(|a, b| a.1.total_cmp(&b.1));
            }
        }
    }
    letters.pop_if(|last| last.letter == ' ');
    let solid = || letters.iter().filter(|letter| letter.letter != ' ');
    let confidence =
        solid().map(|letter| letter.chance).fold(0.0, |sum, chance| sum + chance) / solid().count().max(1) as f32;
    let (text, places) = settle(&letters).into_iter().map(|letter| (letter.letter, letter.x)).unzip();
    Reading { text: logical_order(text), confidence, region, places }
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
