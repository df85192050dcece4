//! The pieces that GNMT may write: those of the target language, and those of the source, which may be a name.
//!
//! Scoring all 24,000 would be over half of a decoder step.

use super::search::MASKED;
use crate::Language;

/// Rows of a language's code and a digit for each piece; from `training/shortlist.py`.
const TABLE: &str = include_str!("../../../models/shortlist.tsv");
/// The pieces before this are padding, the unknown piece, the end and the language tokens.
const FIRST_TEXT: usize = 16;

/// A decoder step scores the listed pieces, and then each piece of the source.
pub struct Shortlist {
    pub listed: Vec<usize>,
    /// The softmax's bias, for each piece that can only be had by copying it.
    copy_bias: Vec<f32>,
}

impl Shortlist {
    pub fn new(to: Language, end: u32, bias: &[f32]) -> Self {
        let digits = TABLE.lines().find_map(|row| row.strip_prefix(&format!("{to}\t"))).unwrap_or_default();
        let used = digits.bytes().enumerate().skip(FIRST_TEXT).filter(|&(_, digit)| digit == b'1');
        let listed: Vec<usize> = used.map(|(piece, _)| piece).chain([end as usize]).collect();
        let mut copy_bias = bias.to_vec();
        listed.iter().copied().chain(0..FIRST_TEXT).for_each(|piece| copy_bias[piece] = MASKED);
        Self { listed, copy_bias }
    }

    /// The bias of copying from a position, such that no piece is offered twice.
    pub fn bias_at(&self, source: &[u32], position: usize) -> f32 {
        let piece = source.get(position).filter(|piece| !source[..position].contains(piece));
        piece.map_or(MASKED, |&piece| self.copy_bias[piece as usize])
    }

    pub fn piece(&self, choice: usize, source: &[u32]) -> Option<u32> {
        self.listed.get(choice).map(|&piece| piece as u32).or_else(|| source.get(choice - self.listed.len()).copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_piece_of_a_source_is_offered_exactly_once() {
        let mut rng = fastrand::Rng::with_seed(8);
        for code in crate::words::lexicon::CODES {
            let shortlist = Shortlist::new(code.parse().unwrap(), 2, &[0.0; 24_000]);
            assert!((4000..14_000).contains(&shortlist.listed.len()), "{code}");
            let source: Vec<u32> = (0..60).map(|_| 16 + 599 * rng.u32(..40)).collect();
            let copies = (0..64).filter(|&at| shortlist.bias_at(&source, at) > MASKED);
            let choices = (0..shortlist.listed.len()).chain(copies.map(|at| shortlist.listed.len() + at));
            let offered: Vec<u32> = choices.map(|choice| shortlist.piece(choice, &source).unwrap()).collect();
            assert!(source.iter().all(|piece| offered.iter().filter(|&other| other == piece).count() == 1));
        }
    }
}
