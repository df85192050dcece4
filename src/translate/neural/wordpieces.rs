//! SentencePiece unigram tables: text to piece ids and back.

use std::collections::HashMap;

use prost::Message;
use prost::bytes::Bytes;

use crate::{Error, Result};

const SPACE: &str = "▁";
const NORMAL: i32 = 1;
const UNKNOWN: i32 = 2;
const USER_DEFINED: i32 = 4;
const BYTE: i32 = 6;

#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = 1)]
    pieces: Vec<Piece>,
    #[prost(message, required, tag = 3)]
    normalizer: Normalizer,
}

#[derive(Message)]
struct Piece {
    #[prost(bytes = "bytes", tag = 1)]
    text: Bytes,
    #[prost(float, tag = 2)]
    score: f32,
    #[prost(int32, required, tag = 3, default = 1)]
    kind: i32,
}

#[derive(Message)]
struct Normalizer {
    /// A byte count, that many bytes of a double-array trie, and a pool of replacements that end in NUL.
    #[prost(bytes = "bytes", tag = 2)]
    table: Bytes,
}

pub struct Wordpieces {
    pieces: Vec<Piece>,
    ids: HashMap<Bytes, u32>,
    longest: usize,
    pub unknown: u32,
    unknown_score: f32,
    trie: Vec<u32>,
    replacements: Bytes,
}

impl Wordpieces {
    pub fn parse(bytes: Bytes) -> Result<Self> {
        let damaged = || Error::Model("the vocabulary is damaged".into());
        let File { pieces, normalizer: Normalizer { table } } = File::decode(bytes).map_err(|_| damaged())?;
        let (trie, replacements) = match table.split_first_chunk() {
            Some((size, rest)) => rest.split_at_checked(u32::from_le_bytes(*size) as usize).ok_or_else(damaged)?,
            None => Default::default(),
        };
        let normal = || pieces.iter().filter(|piece| piece.kind == NORMAL);
        Ok(Self {
            ids: pieces.iter().zip(0..).map(|(piece, id)| (piece.text.clone(), id)).collect(),
            longest: normal().map(|piece| piece.text.len()).max().ok_or_else(damaged)?.min(128),
            unknown: pieces.iter().position(|piece| piece.kind == UNKNOWN).ok_or_else(damaged)? as u32,
            unknown_score: normal().map(|piece| piece.score).fold(0.0, f32::min) - 10.0,
            trie: trie.as_chunks().0.iter().map(|unit| u32::from_le_bytes(*unit)).collect(),
            replacements: table.slice_ref(replacements),
            pieces,
        })
    }

    pub fn len(&self) -> usize {
        self.pieces.len()
    }

    /// The id of any piece, control pieces included.
    pub fn id(&self, piece: &str) -> Option<u32> {
        self.ids.get(piece.as_bytes()).copied()
    }

    pub fn encode(&self, text: &str) -> Vec<u32> {
        let mut ids = Vec::new();
        for word in self.normalize(text).split(' ').filter(|word| !word.is_empty()) {
            self.encode_word(&format!("{SPACE}{word}"), &mut ids);
        }
        ids.dedup_by(|a, b| *a == self.unknown && a == b);
        ids
    }

    /// Viterbi: the split with the highest sum of scores.
    fn encode_word(&self, word: &str, ids: &mut Vec<u32>) {
        // For each end: the best score, and the start and id of the last piece.
        let mut best: Vec<Option<(f32, usize, u32)>> = vec![None; word.len() + 1];
        for (start, letter) in word.char_indices() {
            let so_far = best[start].map_or(0.0, |(score, ..)| score);
            for end in
                (start + 1..=word.len().min(start + self.longest.max(4))).filter(|&end| word.is_char_boundary(end))
            {
                let piece = self.id(&word[start..end]).map(|id| (id, &self.pieces[id as usize]));
                let (id, score) = match piece {
                    Some((id, Piece { kind: NORMAL, score, .. })) => (id, *score),
                    Some((id, Piece { kind: USER_DEFINED, .. })) => (id, 0.0),
                    _ if end == start + letter.len_utf8() => (self.unknown, self.unknown_score),
                    _ => continue,
                };
                if best[end].is_none_or(|(other, ..)| so_far + score > other) {
                    best[end] = Some((so_far + score, start, id));
                }
            }
        }
        let (first, mut end) = (ids.len(), word.len());
        while let Some((_, start, id)) = best[end] {
            if id == self.unknown {
                ids.extend(
                    word[start..end].bytes().rev().map(|byte| self.id(&format!("<0x{byte:02X}>")).unwrap_or(id)),
                );
            } else {
                ids.push(id);
            }
            end = start;
        }
        ids[first..].reverse();
    }

    pub fn decode(&self, ids: &[u32]) -> String {
        let mut bytes = Vec::new();
        for piece in ids.iter().filter_map(|&id| self.pieces.get(id as usize)) {
            let hex = || u8::from_str_radix(str::from_utf8(piece.text.get(3..5)?).ok()?, 16).ok();
            match piece.kind {
                NORMAL | USER_DEFINED => bytes.extend(&piece.text),
                BYTE => bytes.extend(hex()),
                _ => {}
            }
        }
        let text = String::from_utf8_lossy(&bytes).replace(SPACE, " ");
        text.split(|c: char| c == ' ' || c.is_control()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }

    fn normalize(&self, mut text: &str) -> String {
        let mut normal = String::with_capacity(text.len());
        while let Some(letter) = text.chars().next() {
            let (length, replacement) =
                self.longest_rule(text).unwrap_or((letter.len_utf8(), &text[..letter.len_utf8()]));
            normal.push_str(replacement);
            text = &text[length..];
        }
        normal
    }

    /// The length in bytes and the replacement of the longest rule that `text` starts with.
    fn longest_rule(&self, text: &str) -> Option<(usize, &str)> {
        let offset = |unit: u32| ((unit >> 10) << ((unit & 512) >> 6)) as usize;
        let (mut at, mut longest) = (offset(*self.trie.first()?), None);
        for (index, byte) in text.bytes().enumerate().take(64) {
            at ^= usize::from(byte);
            let Some(&unit) = self.trie.get(at).filter(|&&unit| unit & 0x8000_00FF == u32::from(byte)) else { break };
            at ^= offset(unit);
            if unit & 256 != 0 && text.is_char_boundary(index + 1) {
                longest = Some((index + 1, (*self.trie.get(at)? & 0x7FFF_FFFF) as usize));
            }
        }
        let (length, start) = longest?;
        Some((length, str::from_utf8(self.replacements.get(start..)?.split(|&byte| byte == 0).next()?).ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_from_its_pieces() {
        let pieces = Wordpieces::parse(Bytes::from_static(super::super::gnmt::WORDPIECES)).unwrap();
        let (mut rng, letters) = (fastrand::Rng::with_seed(4), "aeinrst ,.09ÉñßЖ水→🙂".chars().collect::<Vec<_>>());
        for _ in 0..300 {
            let text: String = (0..rng.usize(0..40)).map(|_| letters[rng.usize(..letters.len())]).collect();
            assert_eq!(pieces.decode(&pieces.encode(&text)), text.split_whitespace().collect::<Vec<_>>().join(" "));
        }
        assert_eq!(pieces.decode(&pieces.encode("ﬁve m²")), "five m2");
        assert_eq!(pieces.encode("the door").len(), 2);
    }
}
