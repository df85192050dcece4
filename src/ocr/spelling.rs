//! Lets the lexicon settle the recogniser's near ties: a lost space, or one wrong letter in what is otherwise a word.

use crate::words::lexicon::least_cost;

/// Of a second choice against the first.
const LEAST_ODDS: f32 = 0.02;
/// Of a respelling: the word's cost in the lexicon plus that of overruling the recogniser.
const MOST_COST: f32 = 16.0;
/// Letters this many usual steps apart may have a space between them.
const APART: f32 = 1.3;
const LEAST_SPACE_CHANCE: f32 = 0.01;

/// A character of a reading.
#[derive(Clone, Copy, Debug)]
pub struct Letter {
    pub letter: char,
    /// In the line's frame.
    pub x: f32,
    pub chance: f32,
    /// The runner-up in its place and that one's chance. `None` is the blank.
    pub rival: (Option<char>, f32),
    /// The likeliest character that was passed over between it and the next, and that one's chance.
    pub skipped: Option<(char, f32)>,
}

pub fn settle(letters: &[Letter]) -> Vec<Letter> {
    let tokens = letters.chunk_by(|a, b| a.letter.is_alphabetic() == b.letter.is_alphabetic());
    tokens
        .flat_map(|token| {
            if is_odd(token) {
                respelt(token).or_else(|| spaced(token)).unwrap_or_else(|| token.to_vec())
            } else {
                token.to_vec()
            }
        })
        .collect()
}

fn text(letters: &[Letter]) -> String {
    letters.iter().map(|letter| letter.letter).collect()
}

fn is_odd(token: &[Letter]) -> bool {
    (4..40).contains(&token.len())
        && token.iter().all(|c| c.letter.is_alphabetic() && c.letter < '\u{250}')
        && least_cost(&text(token)).is_none()
}

/// The word that one of the recogniser's own second choices would make.
fn respelt(token: &[Letter]) -> Option<Vec<Letter>> {
    let edits = token.iter().enumerate().flat_map(|(at, own)| {
        let with = |letter| Letter { letter, ..*own };
        let replaced = (own.rival.0.map(with).into_iter().collect::<Vec<_>>(), own.rival.1 / own.chance);
        let inserted = own.skipped.map(|(letter, chance)| (vec![*own, with(letter)], chance));
        [replaced]
            .into_iter()
            .chain(inserted)
            .map(move |(middle, odds)| ([&token[..at], &middle, &token[at + 1..]].concat(), odds))
    });
    let words = edits.filter(|(word, odds)| *odds > LEAST_ODDS && word.len() >= 4);
    let scored = words.filter_map(|(word, odds)| Some((least_cost(&text(&word))? - odds.ln(), word)));
    scored.filter(|(cost, _)| *cost < MOST_COST).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, word)| word)
}

/// The token as several words, where the recogniser nearly saw the spaces or the letters stand apart.
fn spaced(token: &[Letter]) -> Option<Vec<Letter>> {
    let pitch = (token[token.len() - 1].x - token[0].x) / (token.len() - 1) as f32;
    let space_cost = |after: usize| {
        let (letter, next) = (token[after], token[after + 1]);
        let chance = letter.skipped.filter(|(skipped, _)| *skipped == ' ').map_or(0.0, |(_, chance)| chance);
        let is_apart = next.x - letter.x > APART * pitch;
        (chance > LEAST_SPACE_CHANCE || is_apart).then(|| -chance.max(if is_apart { 0.05 } else { 0.0 }).ln())
    };
    // For each length: the least cost of that many letters as words, and where the last word starts.
    let mut best: Vec<Option<(f32, usize)>> = vec![Some((0.0, 0))];
    for end in 1..=token.len() {
        let space = if end == token.len() { Some(0.0) } else { space_cost(end - 1) };
        let ways = (0..end).filter(|_| space.is_some()).filter_map(|start| {
            let cost = least_cost(&text(&token[start..end]))
                .filter(|&cost| cost < [0.0, 7.5, 10.5, 13.5][(end - start).min(4) - 1])?;
            Some((best[start]?.0 + cost + space?, start))
        });
        best.push(ways.min_by(|a, b| a.0.total_cmp(&b.0)));
    }
    let (mut spaced, mut end) = (token.to_vec(), token.len());
    while let (_, start @ 1..) = best[end]? {
        spaced.insert(start, Letter { letter: ' ', x: (token[start - 1].x + token[start].x) / 2.0, ..token[start] });
        end = start;
    }
    Some(spaced)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settled(word: &str, doubt: impl Fn(&mut [Letter])) -> String {
        let sure = |(at, letter)| Letter { letter, x: at as f32, chance: 1.0, rival: (None, 0.0), skipped: None };
        let mut letters: Vec<Letter> = word.chars().enumerate().map(sure).collect();
        doubt(&mut letters);
        text(&settle(&letters))
    }

    #[test]
    fn only_the_recognisers_own_doubts_are_settled() {
        assert_eq!(settled("YELLOV", |letters| letters[5].rival = (Some('W'), 0.3)), "YELLOW");
        assert_eq!(settled("BREAKGLASS", |letters| letters[4].skipped = Some((' ', 0.2))), "BREAK GLASS");
        assert_eq!(settled("Patform", |letters| letters[0].skipped = Some(('l', 0.3))), "Platform");
        assert_eq!(settled("YELLOV", |_| {}), "YELLOV");
        assert_eq!(settled("BREAKGLASS", |_| {}), "BREAKGLASS");
        assert_eq!(settled("FORM", |letters| letters[1].rival = (Some('A'), 0.4)), "FORM");
    }
}
