//! Cuts a line that the detector ran across a gap: table cells, a dish and its price, an arrow and its label.

use std::sync::LazyLock;

use regex::Regex;

use crate::geometry::{Rect, Region};
use crate::plane::median;
use crate::{Reading, Script};

/// What is not part of the words beside it: bullets and arrows at the ends, leader dots, and a closing price.
static APART: LazyLock<Regex> = LazyLock::new(|| {
    let signs = r"[←-⇿■-◿➔-➿⬀-⬍•·●★☆]";
    // A dollar sign is often read as an S.
    let price = r"(?:[€$£¥] ?[0-9]+(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9-]+)? ?[€$£¥]|S[0-9]+\.[0-9]+|[0-9]+[.,][0-9]{2})";
    let rules = r"(?:[.·…_] ?){4,}| [-–—.·]{2,} |\|";
    let pattern = format!(r"^{signs}+|{signs}+$|{rules}|[^0-9+(:-] ({price})$|[一-龥)] ?([0-9]{{2,4}})$");
    Regex::new(&pattern).expect("a valid pattern")
});

pub fn split(reading: Reading) -> Vec<Reading> {
    let letters: Vec<(usize, char)> = reading.text.char_indices().collect();
    let is_right_to_left = Script::of_text(&reading.text).is_some_and(Script::is_right_to_left);
    let solid: Vec<usize> = (0..letters.len()).filter(|&i| letters[i].1 != ' ').collect();
    if solid.len() < 2 || is_right_to_left || letters.len() != reading.places.len() {
        return vec![reading];
    }
    let apart = APART.captures_iter(&reading.text).filter_map(|found| match found.get(1).or(found.get(2)) {
        // After a preposition, a price is part of the sentence.
        Some(price) => {
            let before = crate::words::words(&reading.text[..price.start()]).next_back();
            (!before.is_some_and(crate::words::is_connector)).then(|| price.range())
        }
        None => Some(found.get_match().range()),
    });
    let edges: Vec<usize> = apart.flat_map(|range| [range.start, range.end]).collect();
    let step = |a: usize, b: usize| reading.places[b] - reading.places[a];
    let pitch = median(solid.windows(2).map(|pair| step(pair[0], pair[1]))).unwrap_or(0.0);
    let wide = (1.5 * reading.region.rect.height()).max(3.3 * pitch);
    let is_joined = |&a: &usize, &b: &usize| {
        step(a, b) < wide && !edges.iter().any(|edge| (letters[a].0 + 1..=letters[b].0).contains(edge))
    };
    let Region { frame, rect } = reading.region;
    let cells = solid.chunk_by(is_joined).map(|cell| {
        let (first, last) = (cell[0], cell[cell.len() - 1]);
        // A cell ends halfway to the next letter, or a letter's width after its own.
        let margin = |gap: f32| (gap / 2.0).min(0.7 * rect.height());
        let before = solid.iter().rfind(|&&i| i < first).map(|&i| reading.places[first] - margin(step(i, first)));
        let after = solid.iter().find(|&&i| i > last).map(|&i| reading.places[last] + margin(step(last, i)));
        let rect = Rect { left: before.unwrap_or(rect.left), right: after.unwrap_or(rect.right), ..rect };
        Reading {
            text: letters[first..=last].iter().map(|(_, letter)| letter).collect(),
            confidence: reading.confidence,
            region: Region { frame, rect },
            places: reading.places[first..=last].to_vec(),
        }
    });
    // Leaders and dashes are no text, and too faint to be told from the letters beside them.
    cells.filter(|cell| cell.region.rect.width() > 0.0 && !cell.text.chars().all(|c| " .·…_-–—".contains(c))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Frame, point};

    /// Letters stand 10 pixels apart in a line 20 high.
    fn cells(text: &str) -> Vec<String> {
        let places: Vec<f32> = (0..text.chars().count()).map(|i| 10.0 * i as f32 + 5.0).collect();
        let rect = Rect { left: 0.0, top: 0.0, right: 10.0 * places.len() as f32, bottom: 20.0 };
        let region = Region { frame: Frame::straight(point(0.0, 0.0), point(1.0, 0.0)), rect };
        split(Reading { text: text.into(), confidence: 1.0, region, places })
            .into_iter()
            .map(|cell| cell.text)
            .collect()
    }

    #[test]
    fn prices_arrows_dots_and_far_words_stand_alone() {
        assert_eq!(cells("Soup ..... 4,50"), ["Soup", "4,50"]);
        assert_eq!(cells("Fish pie £12.50"), ["Fish pie", "£12.50"]);
        assert_eq!(cells("→ Way out"), ["→", "Way out"]);
        assert_eq!(cells("Men      Women"), ["Men", "Women"]);
        assert_eq!(cells("Rooms from $50"), ["Rooms from $50"]);
        assert_eq!(cells("Wait here..."), ["Wait here..."]);
    }
}
