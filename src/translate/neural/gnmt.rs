//! The built-in GNMT: eight encoder and eight decoder LSTMs for six languages. `training/model.py` defines it.

use std::sync::Arc;

use prost::bytes::Bytes;
use safetensors::SafeTensors;

use super::layers::{self, Heads, Matrix, Range};
use super::shortlist::Shortlist;
use super::wordpieces::Wordpieces;
use super::{Family, Model, Side};
use crate::runtime::graph::{Graph, Value};
use crate::runtime::onnx::Attribute;
use crate::runtime::{Network, Precision, Runtime};
use crate::{Error, Language, Result};

static WEIGHTS: &[u8] = include_bytes!("../../../models/gnmt.safetensors");
pub(super) static WORDPIECES: &[u8] = include_bytes!("../../../models/wordpieces.spm");

const END: u32 = 2;
const ENCODER_LAYERS: usize = 6;
const DECODER_LAYERS: usize = 8;
const ATTEND_AFTER: [usize; 3] = [0, 3, 6];
const HEAD_WIDTH: usize = 64;
/// An LSTM's output lies within ±1; this lets it outweigh the embedding that it is added to.
const GAIN: f32 = 3.0;

/// The model for one target language.
pub fn load(runtime: &Runtime, to: Language) -> Result<Model> {
    let tensors = SafeTensors::deserialize(WEIGHTS).map_err(|error| Error::Model(error.to_string()))?;
    let table = matrix(&tensors, "embedding.weight")?;
    let bias = vector(&tensors, "output_bias")?;
    let shortlist = Shortlist::new(to, END, &bias);
    let builder = || Builder { tensors: &tensors, precision: runtime.precision, width: table.columns };
    // Not on rayon, whose threads may all be waiting for this model.
    let (pieces, encoder, step) = std::thread::scope(|scope| {
        let step = scope.spawn(|| Network::as_built(runtime, builder().step(&table, &bias, &shortlist.listed)?));
        let encoder = builder().encoder().and_then(|graph| Network::as_built(runtime, graph));
        let pieces = Wordpieces::parse(Bytes::from_static(WORDPIECES));
        (pieces, encoder, step.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let pieces = Arc::new(pieces?);
    let side = || Side { pieces: pieces.clone(), table: table.clone() };
    Ok(Model {
        family: Family::Gnmt,
        source: side(),
        target: side(),
        encoder: encoder?,
        step: step?,
        states: 2 * DECODER_LAYERS,
        shortlist: Some(shortlist),
        end: END,
    })
}

fn bytes(tensors: &SafeTensors<'static>, name: &str) -> Result<&'static [u8]> {
    Ok(tensors.tensor(name).map_err(|error| Error::Model(error.to_string()))?.data())
}

fn vector(tensors: &SafeTensors<'static>, name: &str) -> Result<Vec<f32>> {
    Ok(bytemuck::pod_collect_to_vec(bytes(tensors, name)?))
}

fn matrix(tensors: &SafeTensors<'static>, name: &str) -> Result<Matrix> {
    let (bytes, scales) = (Bytes::from_static(bytes(tensors, name)?), vector(tensors, &format!("{name}.scale"))?);
    Ok(Matrix { columns: bytes.len() / scales.len(), bytes, scales })
}

struct Builder<'a> {
    tensors: &'a SafeTensors<'static>,
    precision: Precision,
    width: usize,
}

/// An LSTM's weights. PyTorch orders the gates input, forget, cell, output.
struct Lstm {
    input: Matrix,
    hidden: Matrix,
    bias: Vec<f32>,
}

impl Builder<'_> {
    fn heads(&self) -> Heads {
        Heads { count: self.width / HEAD_WIDTH, width: HEAD_WIDTH }
    }

    fn norm(&self, graph: &mut Graph, x: &str, name: &str) -> Result<Value> {
        let [scale, bias] = ["weight", "bias"].map(|part| vector(self.tensors, &format!("{name}.{part}")));
        Ok(layers::layer_norm(graph, x, &scale?, &bias?, 1e-5))
    }

    fn linear(&self, graph: &mut Graph, x: &str, name: &str) -> Result<Value> {
        let (weights, bias) =
            (matrix(self.tensors, &format!("{name}.weight"))?, vector(self.tensors, &format!("{name}.bias"))?);
        Ok(layers::linear(graph, self.precision, x, Range::OfEachRow, &weights, Some(&bias)))
    }

    fn lstm(&self, name: &str, way: &str) -> Result<Lstm> {
        let [first, second] = ["ih", "hh"].map(|side| vector(self.tensors, &format!("{name}.bias_{side}_{way}")));
        let [input, hidden] = ["ih", "hh"].map(|side| matrix(self.tensors, &format!("{name}.weight_{side}_{way}")));
        Ok(Lstm { input: input?, hidden: hidden?, bias: first?.iter().zip(second?).map(|(a, b)| a + b).collect() })
    }

    /// The input's share of the gates, which needs no state and so can be had for all steps at once.
    fn drive(&self, graph: &mut Graph, lstm: &Lstm, x: &str) -> Value {
        layers::linear(graph, self.precision, x, Range::OfEachRow, &lstm.input, None)
    }

    /// One step: the new output and cell.
    fn cell(&self, graph: &mut Graph, lstm: &Lstm, drive: &str, [output, cell]: &[Value; 2]) -> [Value; 2] {
        let gates = layers::linear(graph, self.precision, output, Range::Within(1.0), &lstm.hidden, Some(&lstm.bias));
        let gates = graph.op("Add", &[&gates, drive]);
        let [admit, keep, news, show] = graph.node("Split", &[&gates], &[Attribute::of_int("axis", -1)]);
        let [admit, keep, show] = [admit, keep, show].map(|gate| graph.op("Sigmoid", &[&gate]));
        let news = graph.op("Tanh", &[&news]);
        let (kept, admitted) = (graph.op("Mul", &[&keep, cell]), graph.op("Mul", &[&admit, &news]));
        let cell = graph.op("Add", &[&kept, &admitted]);
        let squashed = graph.op("Tanh", &[&cell]);
        [graph.op("Mul", &[&show, &squashed]), cell]
    }

    /// Runs an LSTM over `x` [length, sentences, inputs]. Given `is_text`, it runs backwards, and padding leaves it at zero.
    fn scan(&self, graph: &mut Graph, lstm: &Lstm, x: &str, zeros: &str, is_text: Option<&str>) -> Value {
        let drive = self.drive(graph, lstm, x);
        let body = graph.body(|body| {
            let (state, drive) = ([body.input::<f32>(), body.input::<f32>()], body.input::<f32>());
            let mut state = self.cell(body, lstm, &drive, &state);
            if is_text.is_some() {
                let is_text = body.input::<f32>();
                state = state.map(|part| body.op("Mul", &[&part, &is_text]));
            }
            let output = body.op("Identity", &[&state[0]]);
            [&state[0], &state[1], &output].into_iter().for_each(|value| body.output_rows(value, self.width));
        });
        let inputs: Vec<&str> = [zeros, zeros, &drive].into_iter().chain(is_text).collect();
        let directions = vec![i64::from(is_text.is_some()); inputs.len() - 2];
        let attributes = [
            Attribute::of_graph("body", body),
            Attribute::of_int("num_scan_inputs", directions.len() as i64),
            Attribute::of_ints("scan_input_directions", &directions),
            Attribute::of_ints("scan_output_directions", &directions[..1]),
        ];
        let [_, _, outputs] = graph.node("Scan", &inputs, &attributes);
        outputs
    }

    fn encoder(&self) -> Result<Vec<u8>> {
        let mut owned = Graph::default();
        let graph = &mut owned;
        let (embedded, mask) = (graph.input::<f32>(), graph.input::<f32>());
        let mut x = graph.transpose(&embedded, &[1, 0, 2]);
        let is_text = graph.op("Exp", &[&mask]);
        let is_text = graph.op("Round", &[&is_text]);
        let is_text = graph.reshape(&is_text, &[0, -1, 1]);
        let is_text = graph.transpose(&is_text, &[1, 0, 2]);
        let first = graph.scalar(0i64);
        let zeros = graph.op("Gather", &[&x, &first]);
        let zeros = graph.times(&zeros, 0.0);

        let forwards = self.scan(graph, &self.lstm("bidirectional", "l0")?, &x, &zeros, None);
        let backwards = self.scan(graph, &self.lstm("bidirectional", "l0_reverse")?, &x, &zeros, Some(&is_text));
        let mut input = graph.op_with("Concat", &[&forwards, &backwards], &[Attribute::of_int("axis", -1)]);
        for layer in 0..ENCODER_LAYERS {
            let normed = self.norm(graph, &input, &format!("encoder.{layer}.norm"))?;
            let output = self.scan(graph, &self.lstm(&format!("encoder.{layer}.lstm"), "l0")?, &normed, &zeros, None);
            let output = graph.times(&output, GAIN);
            x = graph.op("Add", &[&x, &output]);
            input = x.clone();
        }
        let memory = self.norm(graph, &x, "encoder_norm")?;
        let memory = graph.transpose(&memory, &[1, 0, 2]);
        for read in 0..ATTEND_AFTER.len() {
            let [keys, values] =
                ["key", "value"].map(|part| self.linear(graph, &memory, &format!("attention.{read}.{part}")));
            self.heads().memory(graph, &keys?, &values?).iter().for_each(|memory| graph.output::<f32>(memory));
        }
        // The softmax shares its table with the source, so these are its weights for the source's pieces.
        let copies = graph.transpose(&embedded, &[0, 2, 1]);
        let copies = graph.times(&copies, (self.width as f32).powf(-0.5));
        graph.output::<f32>(&copies);
        Ok(owned.into_model(17))
    }

    fn step(&self, table: &Matrix, bias: &[f32], listed: &[usize]) -> Result<Vec<u8>> {
        let mut owned = Graph::default();
        let graph = &mut owned;
        let (mut x, mask) = (graph.input::<f32>(), graph.input::<f32>());
        let memories = ATTEND_AFTER.map(|_| [graph.input::<f32>(), graph.input::<f32>()]);
        let (copies, copy_bias) = (graph.input::<f32>(), graph.input::<f32>());
        let (mut states, mut reads) = (Vec::new(), Vec::new());
        for layer in 0..DECODER_LAYERS {
            let (lstm, state) =
                (self.lstm(&format!("decoder.{layer}.lstm"), "l0")?, [graph.input::<f32>(), graph.input::<f32>()]);
            let normed = self.norm(graph, &x, &format!("decoder.{layer}.norm"))?;
            let drive = self.drive(graph, &lstm, &normed);
            let state = self.cell(graph, &lstm, &drive, &state);
            let output = graph.times(&state[0], GAIN);
            x = graph.op("Add", &[&x, &output]);
            states.extend(state);
            if let Some(read) = ATTEND_AFTER.iter().position(|&after| after == layer) {
                let normed = self.norm(graph, &x, &format!("attention.{read}.norm"))?;
                let queries = self.linear(graph, &normed, &format!("attention.{read}.query"))?;
                let (context, weights) = self.heads().attend(graph, &queries, &memories[read], &mask);
                let context = self.linear(graph, &context, &format!("attention.{read}.output"))?;
                x = graph.op("Add", &[&x, &context]);
                reads.push(weights);
            }
        }
        let normed = self.norm(graph, &x, "decoder_norm")?;
        let bias: Vec<f32> = listed.iter().map(|&piece| bias[piece]).collect();
        let listed =
            layers::linear(graph, self.precision, &normed, Range::OfEachRow, &table.select(listed), Some(&bias));
        let copied = graph.op("MatMul", &[&normed, &copies]);
        let copied = graph.op("Add", &[&copied, &copy_bias]);
        let logits = graph.op_with("Concat", &[&listed, &copied], &[Attribute::of_int("axis", -1)]);
        layers::output_choices(graph, &logits, true);
        states.iter().for_each(|state| graph.output::<f32>(state));
        let reads = graph.op_with(
            "Concat",
            &reads.iter().map(String::as_str).collect::<Vec<_>>(),
            &[Attribute::of_int("axis", 1)],
        );
        let attention = graph.op_with(
            "ReduceMean",
            &[&reads],
            &[Attribute::of_ints("axes", &[1]), Attribute::of_int("keepdims", 0)],
        );
        graph.output::<f32>(&attention);
        Ok(owned.into_model(17))
    }
}
