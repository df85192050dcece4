//! The two neural model families, behind one pair of graphs and one search loop.
//!
//! With B sentences of padded length S, K hypotheses each, and width d, the graphs are:
//! - encoder: embeddings [B, S, d] and a mask [B, 1, 1, S] in; any number of memories [B, ...] out;
//! - step: embeddings [B, K, d], the mask, the memories, with a shortlist the bias of copying [B, 1, S], and the
//!   states [B, K, d] in; the choices' log chances and ids
//!   [B, K, CHOICES], the new states and, with a coverage penalty, the attention [B, K, S] out.

pub mod firefox;
pub mod gnmt;
mod layers;
mod marian;
mod search;
mod shortlist;
mod wordpieces;

use layers::Matrix;
use rayon::prelude::*;
use shortlist::Shortlist;
use wordpieces::Wordpieces;

use crate::runtime::Network;
use crate::{Language, Result};

/// Source pieces times the beam in one batch.
const BATCH_PIECES: usize = 1600;
/// Longer sentences are split before they get here; this bounds the work on text that has no place to split at.
const LONGEST_SOURCE: usize = 400;

/// A translation and its mean log chance a piece.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub text: String,
    pub sureness: f32,
}

/// How widely to search.
#[derive(Clone, Copy)]
pub struct Search {
    /// From 1, which is greedy, to 4.
    pub beam: usize,
    /// Penalises a piece of a word that was just written, to get out of a loop.
    pub shuns_repeats: bool,
}

impl Search {
    pub const GREEDY: Self = Self { beam: 1, shuns_repeats: false };
    pub const WIDE: Self = Self { beam: 4, shuns_repeats: false };
    pub const RETRY: Self = Self { beam: 4, shuns_repeats: true };
}

/// A vocabulary and its embeddings.
struct Side {
    pieces: std::sync::Arc<Wordpieces>,
    table: Matrix,
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    /// Sentences start with language tokens, and order comes from recurrence.
    Gnmt,
    /// Sentences start with nothing, and sinusoids give positions.
    Marian,
}

pub struct Model {
    family: Family,
    source: Side,
    target: Side,
    encoder: Network,
    step: Network,
    states: usize,
    /// Without one, a step scores every piece.
    shortlist: Option<Shortlist>,
    /// The piece `</s>`, on both sides.
    end: u32,
}

impl Model {
    /// For each sentence, the finished hypotheses of a beam search, best first; none if all ran on without an end.
    pub fn translate(
        &self,
        sentences: &[&str],
        from: Language,
        to: Language,
        how: Search,
    ) -> Result<Vec<Vec<Candidate>>> {
        let tags = [format!("<2{to}>"), format!("<{from}>")];
        let tags: Vec<u32> =
            tags.iter().filter(|_| self.family == Family::Gnmt).filter_map(|tag| self.source.pieces.id(tag)).collect();
        let encode = |sentence: &&str| [&tags, &self.source.pieces.encode(sentence), &[self.end][..]].concat();
        let mut sources: Vec<(Vec<u32>, usize)> = sentences.iter().map(encode).zip(0..).collect();
        sources.retain(|(source, _)| source.len() <= LONGEST_SOURCE);
        sources.sort_by_key(|(source, _)| std::cmp::Reverse(source.len()));

        // A large job is shared out between the cores; a small one is cheaper in one batch.
        let total = how.beam * sources.iter().map(|(source, _)| source.len()).sum::<usize>();
        let budget = (total / rayon::current_num_threads()).clamp(BATCH_PIECES / 2, BATCH_PIECES);
        let (mut batches, mut rest) = (Vec::new(), sources.as_slice());
        while let Some((longest, _)) = rest.first() {
            batches.extend(rest.split_off(..(budget / how.beam / longest.len()).clamp(1, rest.len())));
        }
        let searched = batches.par_iter().with_max_len(1).map(|batch| {
            let sources: Vec<&[u32]> = batch.iter().map(|(source, _)| source.as_slice()).collect();
            search::search(self, &sources, tags.len(), how)
        });
        let mut results = vec![Vec::new(); sentences.len()];
        for (hypotheses, (_, index)) in searched.collect::<Result<Vec<_>>>()?.into_iter().flatten().zip(&sources) {
            let candidate = |done: search::Finished| Candidate {
                text: self.target.pieces.decode(&done.pieces),
                sureness: done.sureness,
            };
            results[*index] = hypotheses.into_iter().map(candidate).collect();
        }
        Ok(results)
    }

    /// Whether the source vocabulary can spell a character.
    pub fn knows(&self, symbol: char) -> bool {
        !self.source.pieces.encode(symbol.encode_utf8(&mut [0; 4])).contains(&self.source.pieces.unknown)
    }

    /// Appends the network's input for `piece` at `position`.
    fn embed(&self, side: &Side, piece: Option<u32>, position: usize, into: &mut Vec<f32>) {
        let (width, start) = (side.table.columns, into.len());
        into.extend(
            piece.into_iter().flat_map(|piece| side.table.row(piece as usize)).map(|x| x * (width as f32).sqrt()),
        );
        into.resize(start + width, 0.0);
        if self.family == Family::Marian {
            let (sines, cosines) = into[start..].split_at_mut(width / 2);
            let (ratio, mut angle) = (10000f64.powf(-1.0 / (width / 2 - 1) as f64), position as f64);
            for (sine, cosine) in sines.iter_mut().zip(cosines) {
                let (sin, cos) = (angle as f32).sin_cos();
                (*sine, *cosine, angle) = (*sine + sin, *cosine + cos, angle * ratio);
            }
        }
    }
}
