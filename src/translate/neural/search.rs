//! Batched beam search with the length normalisation and coverage penalty of Wu et al. 2016, section 7.

use super::layers::CHOICES;
use super::{Family, Model, Search};
use crate::runtime::Array;
use crate::{Error, Result};

const LENGTH_ALPHA: f32 = 0.8;
const COVERAGE_BETA: f32 = 0.02;
/// Sums over whole SIMD registers do not change with the zeros after them, so a sentence is the same in any batch.
const PAD_TO: usize = 8;
const REPEAT_WINDOW: usize = 10;
const REPEAT_PENALTY: f32 = 4.0;
pub const MASKED: f32 = -10000.0;

pub struct Finished {
    pub pieces: Vec<u32>,
    pub sureness: f32,
    score: f32,
}

#[derive(Clone)]
struct Hypothesis {
    pieces: Vec<u32>,
    log_chance: f32,
    /// The attention that each source piece has had.
    coverage: Vec<f32>,
}

struct Sentence {
    index: usize,
    /// The source pieces that are text.
    text: std::ops::Range<usize>,
    beam: Vec<Hypothesis>,
    is_done: bool,
}

fn length_penalty(length: usize) -> f32 {
    ((5 + length) as f32 / 6.0).powf(LENGTH_ALPHA)
}

/// Each source starts with `tags` language tokens, of which the first also starts the decoder.
pub fn search(model: &Model, sources: &[&[u32]], tags: usize, how: Search) -> Result<Vec<Vec<Finished>>> {
    let mut memories = encode(model, sources)?;
    let (width, padded) = (model.target.table.columns, memories[0].shape[3]);
    let start = Hypothesis { pieces: Vec::new(), log_chance: 0.0, coverage: vec![0.0; padded] };
    let sentence = |(index, source): (usize, &&[u32])| Sentence {
        index,
        text: tags..source.len() - 1,
        beam: vec![start.clone()],
        is_done: false,
    };
    let mut sentences: Vec<Sentence> = sources.iter().enumerate().map(sentence).collect();
    let mut states = vec![Array::new(&[sources.len(), 1, width], vec![0.0; sources.len() * width]); model.states];
    let mut finished: Vec<Vec<Finished>> = sources.iter().map(|_| Vec::new()).collect();

    for step in 1.. {
        let live = sentences[0].beam.len();
        let mut inputs = Array::new(&[sentences.len(), live, width], Vec::new());
        for sentence in &sentences {
            for hypothesis in &sentence.beam {
                let last = hypothesis.pieces.last().or(sources[sentence.index][..tags].first());
                model.embed(&model.target, last.copied(), step - 1, &mut inputs.data);
            }
        }
        let mut outputs = model.step.run(&[&inputs].into_iter().chain(&memories).chain(&states).collect::<Vec<_>>())?;
        let attention = if model.family == Family::Gnmt { outputs.floats.pop() } else { None };
        let (Some((chances, new_states)), Some(ids)) = (outputs.floats.split_first(), outputs.ints.first()) else {
            return Err(Error::Inference("the decoder returned nothing".into()));
        };

        let mut parents = Vec::new();
        for (row, sentence) in sentences.iter_mut().enumerate() {
            if let Some(attention) = &attention {
                let coverage = sentence.beam.iter_mut().flat_map(|hypothesis| &mut hypothesis.coverage);
                coverage.zip(attention.row(row)).for_each(|(sum, weight)| *sum += weight);
            }
            let choices =
                Choices { chances: chances.row(row), ids: ids.row(row), source: sources[sentence.index], model, how };
            let chosen = sentence.advance(&choices, step, &mut finished[sentence.index]);
            parents.push(chosen.into_iter().map(|parent| row * live + parent).collect::<Vec<_>>());
        }

        let going: Vec<usize> = (0..sentences.len()).filter(|&row| !sentences[row].is_done).collect();
        if going.is_empty() {
            break;
        }
        // Copying the memories costs about as much as a step, so finished sentences are dropped several at a time.
        if going.len() * 8 <= sentences.len() * 7 {
            memories = memories.iter().map(|memory| memory.select(&going)).collect();
            parents = going.iter().map(|&row| parents[row].clone()).collect();
            sentences.retain(|sentence| !sentence.is_done);
        }
        let rows = |state: &Array<f32>| {
            parents.iter().flatten().map(|row| &state.data[row * width..][..width]).collect::<Vec<_>>().concat()
        };
        states = new_states.iter().map(|state| Array::new(&[sentences.len(), how.beam, width], rows(state))).collect();
    }
    finished.iter_mut().for_each(|hypotheses| hypotheses.sort_by(|a, b| b.score.total_cmp(&a.score)));
    Ok(finished)
}

/// The mask, the encoder's memories and any bias of copying, all padded to a multiple of [`PAD_TO`].
fn encode(model: &Model, sources: &[&[u32]]) -> Result<Vec<Array<f32>>> {
    let length = sources.iter().map(|source| source.len()).max().unwrap_or(0).next_multiple_of(PAD_TO);
    let mut embedded = Array::new(&[sources.len(), length, model.source.table.columns], Vec::new());
    let mut mask = Array::new(&[sources.len(), 1, 1, length], Vec::new());
    for source in sources {
        for position in 0..length {
            model.embed(&model.source, source.get(position).copied(), position, &mut embedded.data);
            mask.data.push(if position < source.len() { 0.0 } else { MASKED });
        }
    }
    let memories = model.encoder.run(&[&embedded, &mask])?.floats;
    let copy_bias = model.shortlist.as_ref().map(|shortlist| {
        let bias = sources.iter().flat_map(|source| (0..length).map(|position| shortlist.bias_at(source, position)));
        Array::new(&[sources.len(), 1, length], bias.collect())
    });
    Ok([mask].into_iter().chain(memories).chain(copy_bias).collect())
}

/// One sentence's share of a step's output: [`CHOICES`] for each hypothesis.
struct Choices<'a> {
    chances: &'a [f32],
    ids: &'a [i64],
    source: &'a [u32],
    model: &'a Model,
    how: Search,
}

impl Choices<'_> {
    fn piece(&self, at: usize) -> u32 {
        let Some(shortlist) = &self.model.shortlist else { return self.ids[at] as u32 };
        shortlist.piece(self.ids[at] as usize, self.source).unwrap_or(self.model.end)
    }
}

impl Sentence {
    /// Replaces the beam by its best continuations, and returns which hypothesis each of them continues.
    fn advance(&mut self, choices: &Choices<'_>, step: usize, finished: &mut Vec<Finished>) -> Vec<usize> {
        let (model, width) = (choices.model, choices.how.beam);
        let extended = |at: usize| {
            let (Hypothesis { pieces, log_chance, .. }, piece) = (&self.beam[at / CHOICES], choices.piece(at));
            let is_repeat = || {
                pieces.iter().rev().take(REPEAT_WINDOW).any(|&old| old == piece)
                    && model.target.pieces.decode(&[piece]).len() >= 4
            };
            let penalty = if choices.how.shuns_repeats && is_repeat() { REPEAT_PENALTY } else { 0.0 };
            (log_chance + choices.chances[at] - penalty, at / CHOICES, piece)
        };
        let mut ranked: Vec<(f32, usize, u32)> = (0..choices.ids.len()).map(extended).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        // A hypothesis may end only where the end ranks within the beam.
        for &(log_chance, parent, _) in
            ranked.iter().take(width).filter(|choice| choice.2 == model.end && step > 1 && !self.is_done)
        {
            let Hypothesis { pieces, coverage, .. } = &self.beam[parent];
            let covered = coverage[self.text.clone()]
                .iter()
                .filter(|_| model.family == Family::Gnmt)
                .map(|sum| sum.clamp(1e-3, 1.0).ln());
            let score = log_chance / length_penalty(step) + COVERAGE_BETA * covered.sum::<f32>();
            finished.push(Finished { pieces: pieces.clone(), sureness: log_chance / step as f32, score });
        }
        let (beam, parents) = (ranked.into_iter().filter(|choice| choice.2 != model.end).take(width))
            .map(|(log_chance, parent, piece)| {
                let pieces = [&self.beam[parent].pieces[..], &[piece]].concat();
                (Hypothesis { pieces, log_chance, coverage: self.beam[parent].coverage.clone() }, parent)
            })
            .unzip();
        self.beam = beam;
        // The best live hypothesis gets three free pieces to catch up in; a greedy search takes its first end.
        let hope = if width == 1 { f32::MIN } else { self.beam[0].log_chance / length_penalty(step + 3) };
        // What runs on for longer is a loop. Scripts differ in pieces a word, but GNMT's languages do not.
        let source = self.text.end + 1;
        let longest = (2 * source + 8).min(if model.family == Family::Gnmt { 3 * source / 2 + 12 } else { usize::MAX });
        self.is_done |= finished.iter().any(|done| done.score > hope) || step >= longest;
        parents
    }
}
