//! Cuts text into pieces that a model can take: sentences, and the clauses or items of long ones.

use crate::{Language, Script};

/// GNMT saw no sentence of over 72 pieces.
const MOST_BYTES: usize = 260;
const COMMAS: [char; 7] = [',', ';', ':', '、', '，', '；', '،'];

/// The pieces make up the whole text. Each comes with whether it starts a sentence.
pub fn split(text: &str, language: Language) -> Vec<(&str, bool)> {
    let is_one =
        !text.trim_end().trim_end_matches(['.', '!', '?']).contains(['.', '!', '?', '。', '！', '？', '।', '؟']);
    let mut starts = vec![0];
    if !is_one {
        // A point with no space after it is inside an address or an abbreviation.
        let boundaries = sentencex::get_sentence_boundaries(language.code(), text);
        starts.extend(
            boundaries
                .iter()
                .map(|boundary| boundary.start_byte)
                .filter(|&start| start > 0 && text.get(..start).is_some_and(|before| !before.ends_with(['.', '?']))),
        );
    }
    starts.push(text.len());
    let sentences = starts.windows(2).filter_map(|ends| text.get(ends[0]..ends[1]));
    sentences
        .flat_map(|sentence| pieces(sentence, language).into_iter().enumerate().map(|(at, piece)| (piece, at == 0)))
        .collect()
}

/// Cuts after each comma that is not inside a number.
pub fn clauses(text: &str) -> Vec<&str> {
    let (mut clauses, mut start) = (Vec::new(), 0);
    for (at, comma) in text.match_indices(COMMAS) {
        let end = at + comma.len();
        if !comma.is_ascii() || text[end..].starts_with(|c: char| c == ' ' || c.is_alphabetic()) {
            clauses.push(&text[start..end]);
            start = end;
        }
    }
    clauses.push(&text[start..]);
    clauses
}

/// Cuts out each word that holds a digit.
pub fn around_numbers(text: &str) -> Vec<&str> {
    let words: Vec<&str> = text.split_inclusive(' ').collect();
    let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let lengths =
        words.chunk_by(|a, b| has_digit(a) == has_digit(b)).map(|run| run.iter().map(|word| word.len()).sum());
    lengths.scan(0, |start, length: usize| Some(&text[std::mem::replace(start, *start + length)..*start])).collect()
}

fn pieces(sentence: &str, language: Language) -> Vec<&str> {
    let clauses = clauses(sentence);
    // Models lose their place in a list of ingredients.
    if clauses.len() >= 6 && sentence.split(' ').count() <= 3 * clauses.len() && language.script().has_spaces() {
        return clauses.into_iter().flat_map(|clause| halves(clause, MOST_BYTES)).collect();
    }
    halves(sentence, if language.script() == Script::Latin { MOST_BYTES } else { 2 * MOST_BYTES })
}

/// Halves a text until each part is within `most` bytes: at a comma near the middle, else at a space.
fn halves(text: &str, most: usize) -> Vec<&str> {
    if text.len() <= most {
        return vec![text];
    }
    let middle = text.floor_char_boundary(text.len() / 2);
    let nearest = |ends: &mut dyn Iterator<Item = usize>| {
        ends.filter(|end| end.abs_diff(middle) < text.len() / 3).min_by_key(|end| end.abs_diff(middle))
    };
    let mut clause_ends = clauses(text).into_iter().scan(0, |end, clause| {
        *end += clause.len();
        Some(*end)
    });
    let cut =
        nearest(&mut clause_ends).or_else(|| nearest(&mut text.match_indices(' ').map(|(at, _)| at))).unwrap_or(middle);
    [halves(&text[..cut], most), halves(&text[cut..], most)].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_are_short_and_make_up_the_text() {
        let mut rng = fastrand::Rng::with_seed(5);
        let bits = ["word", " ", " ", ", ", ". ", "Dr. ", "É", "水", "。", "3.5", "? ", "\"", "longerword"];
        for _ in 0..200 {
            let text: String = (0..rng.usize(0..300)).map(|_| bits[rng.usize(..bits.len())]).collect();
            let pieces = split(&text, Language::ENGLISH);
            assert_eq!(pieces.iter().map(|(piece, _)| *piece).collect::<String>(), text);
            assert!(pieces.iter().all(|(piece, _)| piece.len() <= MOST_BYTES));
        }
        assert_eq!(split("Dr. Lee is in. Please knock.", Language::ENGLISH).len(), 2);
    }
}
