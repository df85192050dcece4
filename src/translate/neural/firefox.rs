//! Firefox Translations models: a transformer encoder, and a decoder with a simple recurrent unit for self-attention.

use std::path::Path;
use std::sync::Arc;

use prost::bytes::Bytes;

use super::layers::{self, Heads, Matrix, Range};
use super::marian::File;
use super::wordpieces::Wordpieces;
use super::{Family, Model, Search, Side};
use crate::error::at;
use crate::runtime::Precision;
use crate::runtime::graph::{Graph, Value};
use crate::runtime::{Network, Runtime};
use crate::store::{PackFiles, Pair};
use crate::words::skeleton;
use crate::{Error, Language, Result};

/// A language's code, and its words for "water" and for "thank you", with `|` between alternatives. Model-written.
const PROBES: &str = include_str!("probes.tsv");

pub fn load(runtime: &Runtime, files: &PackFiles) -> Result<Model> {
    let read = |path: &Path| std::fs::read(path).map(Bytes::from).map_err(at(path));
    let file = File::parse(read(&files.model)?)?;
    let (width, heads) = (file.number("dim-emb", 2048)?, file.number("transformer-heads", 64)?);
    let side = |own_table: &str, pieces: &Path| {
        let table = file.matrix(if file.has("Wemb") { "Wemb" } else { own_table })?;
        let pieces = Wordpieces::parse(read(pieces)?)?;
        if pieces.len() != table.scales.len() || table.columns != width || width < 4 || pieces.id("</s>") != Some(0) {
            return Err(Error::Model("the vocabulary does not belong to the model".into()));
        }
        Ok(Side { pieces: Arc::new(pieces), table })
    };
    let builder =
        Builder { file: &file, precision: runtime.precision, heads: Heads { count: heads, width: width / heads } };
    let states = file.number("dec-depth", 12)?;
    let encoding = || {
        Ok::<_, Error>((
            side("encoder_Wemb", &files.source_pieces)?,
            Network::as_built(runtime, builder.encoder(states)?)?,
        ))
    };
    let decoding = || {
        let target = side("decoder_Wemb", &files.target_pieces)?;
        let step = Network::as_built(runtime, builder.step(states, &target)?)?;
        Ok::<_, Error>((target, step))
    };
    // One after the other: a caller holds a lock while this runs, and rayon could re-enter it.
    let ((source, encoder), (target, step)) = (encoding()?, decoding()?);
    Ok(Model { family: Family::Marian, source, target, encoder, step, states, shortlist: None, end: 0 })
}

/// Passes a pack that translates "water" or "thank you" rightly. One that is misread gives neither.
pub fn self_test(runtime: &Runtime, pair: Pair, files: &PackFiles) -> Result<()> {
    let probes = |language: Language| match PROBES
        .lines()
        .find_map(|line| line.strip_prefix(language.code())?.strip_prefix('\t'))
    {
        Some(words) => words.split('\t').collect(),
        None => vec!["water", "thank you|thanks"],
    };
    let (sources, wanted): (Vec<&str>, Vec<&str>) = (probes(pair.from), probes(pair.to));
    let sources: Vec<&str> = sources.iter().filter_map(|words| words.split('|').next()).collect();
    let translations = load(runtime, files)?.translate(&sources, pair.from, pair.to, Search::WIDE)?;
    let makes_sense = translations.iter().zip(wanted).any(|(candidates, wanted)| {
        let best = candidates.first().map(|best| skeleton(&best.text)).unwrap_or_default();
        best.chars().count() < 30 && wanted.split('|').any(|word| best.contains(&skeleton(word)))
    });
    if makes_sense {
        Ok(())
    } else {
        Err(Error::Model(format!("the {pair} pack failed its self-test: it gives nonsense")))
    }
}

struct Builder<'a> {
    file: &'a File,
    precision: Precision,
    heads: Heads,
}

impl Builder<'_> {
    /// `alpha` names the factor that takes the input to int8.
    fn product(
        &self,
        graph: &mut Graph,
        x: &str,
        weights: &Matrix,
        alpha: &str,
        bias: Option<&[f32]>,
    ) -> Result<Value> {
        let limit = 127.0 / self.file.vector(alpha)?[0];
        // The second product of a feed-forward block follows a ReLU.
        let range = if alpha.contains("_ffn_W2") { Range::Rectified(limit) } else { Range::Within(limit) };
        Ok(layers::linear(graph, self.precision, x, range, weights, bias))
    }

    /// The weights `{block}_W{suffix}` and, if there is one, the bias `{block}_b{suffix}`.
    fn linear(&self, graph: &mut Graph, x: &str, block: &str, suffix: &str) -> Result<Value> {
        let (name, bias) = (format!("{block}_W{suffix}"), format!("{block}_b{suffix}"));
        let bias = (!suffix.is_empty()).then(|| self.file.vector(&bias)).transpose()?;
        self.product(graph, x, &self.file.matrix(&name)?, &format!("{name}_QuantMultA"), bias.as_deref())
    }

    fn add_and_norm(&self, graph: &mut Graph, x: &str, change: &str, name: &str) -> Result<Value> {
        let [scale, bias] = ["scale", "bias"].map(|part| self.file.vector(&format!("{name}_ln_{part}")));
        let sum = graph.op("Add", &[x, change]);
        Ok(layers::layer_norm(graph, &sum, &scale?, &bias?, 1e-6))
    }

    fn memory(&self, graph: &mut Graph, x: &str, block: &str) -> Result<[Value; 2]> {
        let (keys, values) = (self.linear(graph, x, block, "k")?, self.linear(graph, x, block, "v")?);
        Ok(self.heads.memory(graph, &keys, &values))
    }

    fn attention(&self, graph: &mut Graph, x: &str, block: &str, memory: &[Value; 2], mask: &str) -> Result<Value> {
        let queries = self.linear(graph, x, block, "q")?;
        let (context, _) = self.heads.attend(graph, &queries, memory, mask);
        let change = self.linear(graph, &context, block, "o")?;
        self.add_and_norm(graph, x, &change, &format!("{block}_Wo"))
    }

    fn feed_forward(&self, graph: &mut Graph, x: &str, layer: &str) -> Result<Value> {
        let block = format!("{layer}_ffn");
        let wide = self.linear(graph, x, &block, "1")?;

        let change = self.linear(graph, &wide, &block, "2")?;
        self.add_and_norm(graph, x, &change, &format!("{block}_ffn"))
    }

    fn encoder(&self, decoder_layers: usize) -> Result<Vec<u8>> {
        let mut owned = Graph::default();
        let graph = &mut owned;
        let (mut x, mask) = (graph.input::<f32>(), graph.input::<f32>());
        for layer in (1..=self.file.number("enc-depth", 24)?).map(|layer| format!("encoder_l{layer}")) {
            let memory = self.memory(graph, &x, &format!("{layer}_self"))?;
            x = self.attention(graph, &x, &format!("{layer}_self"), &memory, &mask)?;
            x = self.feed_forward(graph, &x, &layer)?;
        }
        for layer in 1..=decoder_layers {
            self.memory(graph, &x, &format!("decoder_l{layer}_context"))?
                .iter()
                .for_each(|memory| graph.output::<f32>(memory));
        }
        Ok(owned.into_model(17))
    }

    fn step(&self, layers: usize, target: &Side) -> Result<Vec<u8>> {
        let mut owned = Graph::default();
        let graph = &mut owned;
        let (mut x, mask) = (graph.input::<f32>(), graph.input::<f32>());
        let memories: Vec<[Value; 2]> = (0..layers).map(|_| [graph.input::<f32>(), graph.input::<f32>()]).collect();
        let mut states = Vec::new();
        for (layer, memory) in (1..).map(|layer| format!("decoder_l{layer}")).zip(&memories) {
            // state = news + keep * (state - news)
            let (block, state) = (format!("{layer}_rnn"), graph.input::<f32>());
            let (news, keep) = (self.linear(graph, &x, &block, "")?, self.linear(graph, &x, &block, "f")?);
            let (keep, older) = (graph.op("Sigmoid", &[&keep]), graph.op("Sub", &[&state, &news]));
            let kept = graph.op("Mul", &[&keep, &older]);
            let state = graph.op("Add", &[&news, &kept]);
            let change = graph.op("Relu", &[&state]);
            states.push(state);
            x = self.add_and_norm(graph, &x, &change, &format!("{block}_ffn"))?;
            x = self.attention(graph, &x, &format!("{layer}_context"), memory, &mask)?;
            x = self.feed_forward(graph, &x, &layer)?;
        }
        let mut bias = self.file.vector("decoder_ff_logit_out_b")?;
        bias.resize(target.pieces.len(), 0.0);
        bias[target.pieces.unknown as usize] = -1e4;
        let alpha = ["none_QuantMultA", "decoder_Wemb_QuantMultA"].into_iter().find(|name| self.file.has(name));
        let logits = self.product(graph, &x, &target.table, alpha.unwrap_or("Wemb_QuantMultA"), Some(&bias))?;
        layers::output_choices(graph, &logits, false);
        states.iter().for_each(|state| graph.output::<f32>(state));
        Ok(owned.into_model(17))
    }
}
