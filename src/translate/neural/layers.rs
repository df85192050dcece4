//! The layers that both model families are made of: int8 products on the CPU, float ones on CUDA.

use crate::Device;
use crate::runtime::graph::{Graph, Value};
pub use crate::runtime::int8::Matrix;
use crate::runtime::onnx::Attribute;

/// How many of the likeliest pieces a decoder step returns: the widest beam, and one for the end of the sentence.
pub const CHOICES: usize = 5;

/// How the input of an int8 product is scaled. Neither way lets one sentence's values touch another's.
#[derive(Clone, Copy)]
pub enum Range {
    /// Values lie within plus and minus this.
    Within(f32),
    /// Values lie below this, and negative ones count as zero: a ReLU at no cost.
    Rectified(f32),
    /// Each row is scaled by its own largest value.
    OfEachRow,
}

/// `x` times the transpose of `weights`, plus `bias`.
pub fn linear(
    graph: &mut Graph,
    device: Device,
    x: &str,
    range: Range,
    weights: &Matrix,
    bias: Option<&[f32]>,
) -> Value {
    let [bytes, scales, zero] = weights.operand(graph, device);
    let mut bias = bias.map(|bias| graph.vector(bias));
    let product = if device == Device::Cuda {
        // The runtime folds these two into one float matrix.
        let floats = graph.op_with("Cast", &[&bytes], &[Attribute::of_int("to", 1)]);
        let floats = graph.op("Mul", &[&floats, &scales]);
        let x = if let Range::Rectified(_) = range { graph.op("Relu", &[x]) } else { x.to_owned() };
        graph.op("MatMul", &[&x, &floats])
    } else {
        let middle = graph.scalar(if let Range::Rectified(_) = range { 0u8 } else { 128 });
        let multiply = |graph: &mut Graph, x: &str, limit: f32, bias: &str| {
            let step = graph.scalar(limit / 127.0);
            let x = graph.op("QuantizeLinear", &[x, &step, &middle]);
            graph.op("ms:MatMulIntegerToFloat", &[&x, &bytes, &step, &scales, &middle, &zero, bias])
        };
        match range {
            Range::Within(limit) | Range::Rectified(limit) => {
                multiply(graph, x, limit, &bias.take().unwrap_or_default())
            }
            Range::OfEachRow => {
                let sizes = graph.op("Abs", &[x]);
                let largest = graph.op_with("ReduceMax", &[&sizes], &[Attribute::of_ints("axes", &[-1])]);
                let x = graph.op("Div", &[x, &largest]);
                let product = multiply(graph, &x, 1.0, "");
                graph.op("Mul", &[&product, &largest])
            }
        }
    };
    bias.map_or(product.clone(), |bias| graph.op("Add", &[&product, &bias]))
}

pub fn layer_norm(graph: &mut Graph, x: &str, scale: &[f32], bias: &[f32], epsilon: f32) -> Value {
    let (scale, bias) = (graph.vector(scale), graph.vector(bias));
    graph.op_with("LayerNormalization", &[x, &scale, &bias], &[Attribute::of_float("epsilon", epsilon)])
}

/// Multi-head dot-product attention.
#[derive(Clone, Copy)]
pub struct Heads {
    pub count: usize,
    pub width: usize,
}

impl Heads {
    fn split(self, graph: &mut Graph, x: &str, order: [i64; 4]) -> Value {
        let x = graph.reshape(x, &[0, 0, self.count as i64, self.width as i64]);
        graph.transpose(&x, &order)
    }

    /// From [sentences, length, width] each, to keys [.., heads, head width, length] and values [.., length, head width].
    pub fn memory(self, graph: &mut Graph, keys: &str, values: &str) -> [Value; 2] {
        let keys = graph.times(keys, (self.width as f32).powf(-0.5));
        [self.split(graph, &keys, [0, 2, 3, 1]), self.split(graph, values, [0, 2, 1, 3])]
    }

    /// The context, shaped like `queries`, and the weights [sentences, heads, queries, length].
    pub fn attend(self, graph: &mut Graph, queries: &str, [keys, values]: &[Value; 2], mask: &str) -> (Value, Value) {
        let queries = self.split(graph, queries, [0, 2, 1, 3]);
        let scores = graph.op("MatMul", &[&queries, keys]);
        let scores = graph.op("Add", &[&scores, mask]);
        let weights = graph.op("Softmax", &[&scores]);
        let context = graph.op("MatMul", &[&weights, values]);
        let context = graph.transpose(&context, &[0, 2, 1, 3]);
        (graph.reshape(&context, &[0, 0, -1]), weights)
    }
}

/// Makes the best [`CHOICES`] of the logits the graph's next outputs: their log chances and their ids. Chances that
/// are not `exact` are shares of those few, which is cheaper and ranks one hypothesis's choices the same.
pub fn output_choices(graph: &mut Graph, logits: &str, exact: bool) {
    let (scores, count) =
        (if exact { graph.op("LogSoftmax", &[logits]) } else { logits.to_owned() }, graph.vector(&[CHOICES as i64]));
    let [scores, ids] = graph.node("TopK", &[&scores, &count], &[]);
    let chances = if exact { scores } else { graph.op("LogSoftmax", &[&scores]) };
    graph.output::<f32>(&chances);
    graph.output::<i64>(&ids);
}
