//! Rewrites the published OCR networks into graphs that load and run sooner.
//!
//! Each pass looks for a chain of nodes that follow each other in the file, and leaves everything else as it is.

mod bytes;

use std::collections::HashMap;
use std::path::Path;

use prost::Message;
use prost::bytes::Bytes;

use crate::error::at;
use crate::runtime::Precision;
use crate::runtime::graph::{Graph, Value};
use crate::runtime::int8::{Matrix, transposed};
use crate::runtime::onnx::{Attribute, Element, Model, Node, Tensor};

use crate::{Error, Result};

/// Weights below this do nothing, but they and their products are denormal, which is slow. The detector has 255,961.
const NEGLIGIBLE: f32 = 1e-12;

/// Each step's chances are shares of so many classes; the rest have next to none.
pub const LIKELY_CLASSES: usize = 8;

pub struct Rewriter {
    graph: Graph,
    opset: i64,
    /// The file's own constants, of which those still in use go back into the graph at the end.
    constants: HashMap<Value, Tensor>,
    /// The recogniser's letters, one a line.
    pub alphabet: Option<String>,
}

impl Rewriter {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = Bytes::from(std::fs::read(path).map_err(at(path))?);
        let damaged = || Error::Model(format!("{} is damaged; delete it to fetch it again", path.display()));
        let has_ports = |model: &Model| model.graph.inputs.len() == 1 && model.graph.outputs.len() == 1;
        let mut model = Model::decode(bytes).ok().filter(has_ports).ok_or_else(damaged)?;
        let opset = model.opsets.iter().find(|opset| opset.domain.is_empty()).ok_or_else(damaged)?.version;
        let constants = model.graph.constants.drain(..).map(|tensor| (tensor.name.clone(), tensor)).collect();
        let alphabet = model.metadata.into_iter().find(|entry| entry.key == "character").map(|entry| entry.value);
        Ok(Self { graph: Graph::from(model.graph), opset, constants, alphabet })
    }

    /// For PP-OCRv6.
    pub fn speed_up(&mut self, precision: Precision) {
        self.drop_identities();
        self.replace(["Conv", "Add"], Self::fold_bias);
        self.replace(["Div", "Erf", "Add", "Mul", "Mul"], |this, [divide, ..]| {
            let is_gelu = (this.floats(divide.inputs.get(1)?)?.first()? - std::f32::consts::SQRT_2).abs() < 1e-4;
            is_gelu.then(|| this.graph.op("ms:Gelu", &[&divide.inputs[0]]))
        });
        // Unlike a mean, pooling works in the runtime's blocked layout.
        self.replace(["ReduceMean"], |this, [mean]| {
            let is_spatial =
                mean.attributes.iter().all(|attribute| attribute.ints == [2, 3] || attribute.int == Some(1));
            is_spatial.then(|| this.graph.op("GlobalAveragePool", &[&mean.inputs[0]]))
        });
        // x + x * gate, in one pass over x.
        self.replace(["HardSigmoid", "Mul", "Add"], |this, [gate, multiply, add]| {
            let x = multiply.inputs.iter().find(|input| add.inputs.contains(input))?;
            let (gate, one) =
                (this.graph.op_with("HardSigmoid", &[&gate.inputs[0]], &gate.attributes), this.graph.scalar(1f32));
            let factor = this.graph.op("Add", &[&gate, &one]);
            Some(this.graph.op("Mul", &[x, &factor]))
        });
        if precision == Precision::Int8 {
            self.replace(["Conv", "Gelu", "Conv", "Add"], |this, [wide, _, narrow, add]| {
                add.inputs.contains(&wide.inputs[0]).then(|| this.quantize_mixer(wide, narrow, true))?
            });
            self.replace(["Conv", "Gelu", "Conv"], |this, [wide, _, narrow]| this.quantize_mixer(wide, narrow, false));
            self.replace(["MatMul", "Add"], Self::quantize_classifier);
        }
    }

    /// Returns each step's best chances and their classes, in place of all 18,710 chances.
    pub fn keep_best_classes(&mut self) {
        let output = self.graph.proto.outputs.remove(0).name;
        let softmax = self.graph.proto.nodes.pop_if(|last| last.operator == "Softmax" && last.inputs.len() == 1);
        let logits = softmax.map_or_else(|| self.graph.op("Log", &[&output]), |mut softmax| softmax.inputs.remove(0));
        let count = self.graph.vector(&[LIKELY_CLASSES as i64]);
        let [best, class] = self.graph.node("TopK", &[&logits, &count], &[]);
        let best = self.graph.op_with("Softmax", &[&best], &[Attribute::of_int("axis", 2)]);
        self.graph.output::<f32>(&best);
        self.graph.output::<i64>(&class);
    }

    pub fn into_model(mut self) -> Vec<u8> {
        let used = self.graph.proto.nodes.iter().flat_map(|node| &node.inputs);
        for mut tensor in used.filter_map(|name| self.constants.remove(name)).collect::<Vec<_>>() {
            if tensor.element == f32::CODE {
                let mut values: Vec<f32> = bytemuck::pod_collect_to_vec(&tensor.raw);
                values.iter_mut().for_each(|value| *value = if value.abs() < NEGLIGIBLE { 0.0 } else { *value });
                tensor.raw = bytemuck::cast_slice(&values).to_vec().into();
            }
            self.graph.proto.constants.push(tensor);
        }
        self.graph.into_model(self.opset)
    }

    fn drop_identities(&mut self) {
        let (mut originals, output) = (HashMap::<Value, Value>::new(), self.graph.proto.outputs[0].name.clone());
        self.graph.proto.nodes.retain_mut(|node| {
            node.inputs.iter_mut().for_each(|input| *input = originals.get(input).unwrap_or(input).clone());
            let (true, [input], [copy]) = (node.operator == "Identity", &node.inputs[..], &node.outputs[..]) else {
                return true;
            };
            *copy == output || originals.insert(copy.clone(), input.clone()).is_some()
        });
    }

    /// Offers `build` each chain of these operators that nothing else reads from. What it builds takes the chain's place.
    fn replace<const N: usize>(
        &mut self,
        operators: [&str; N],
        build: impl Fn(&mut Self, &[Node; N]) -> Option<Value>,
    ) {
        let old = std::mem::take(&mut self.graph.proto.nodes);
        let mut readers = HashMap::<&Value, usize>::new();
        old.iter().flat_map(|node| &node.inputs).for_each(|input| *readers.entry(input).or_default() += 1);
        let is_chain = |chain: &&[Node; N]| {
            let feeds = |pair: &[Node]| {
                pair[1].inputs.contains(&pair[0].outputs[0]) && readers.get(&pair[0].outputs[0]) == Some(&1)
            };
            let is_kind = |(node, operator): (&Node, &str)| {
                node.operator == operator && node.outputs.len() == 1 && !node.inputs.is_empty()
            };
            chain.iter().zip(operators).all(is_kind) && chain.windows(2).all(feeds)
        };
        let mut rest = old.as_slice();
        while let Some(node) = rest.first() {
            let chain = rest.first_chunk().filter(is_chain).filter(|chain| build(self, chain).is_some());
            match (chain, self.graph.proto.nodes.last_mut()) {
                (Some(chain), Some(last)) => last.outputs.clone_from(&chain[N - 1].outputs),
                _ => self.graph.proto.nodes.push(node.clone()),
            }
            rest = &rest[chain.map_or(1, |_| N)..];
        }
    }

    fn floats(&self, name: &str) -> Option<Vec<f32>> {
        let tensor = self.constants.get(name).filter(|tensor| tensor.element == f32::CODE)?;
        Some(if tensor.raw.is_empty() { tensor.floats.clone() } else { bytemuck::pod_collect_to_vec(&tensor.raw) })
    }

    fn fold_bias(&mut self, [convolution, add]: &[Node; 2]) -> Option<Value> {
        let ([x, kernel], bias) = (&convolution.inputs[..].as_array()?, self.constants.get(add.inputs.get(1)?)?);
        let channels = *self.constants.get(kernel)?.shape.first()?;
        let bias = (bias.shape == [1, channels, 1, 1]).then(|| Tensor {
            name: format!("{kernel}.bias"),
            shape: vec![channels],
            ..bias.clone()
        })?;
        let output = self.graph.op_with("Conv", &[x, kernel, &bias.name], &convolution.attributes);
        self.constants.insert(bias.name.clone(), bias);
        Some(output)
    }

    /// Scales its input by that input's own range. A run holds one picture or one line, so none affects another.
    fn product(&mut self, x: &str, weights: &Matrix, bias: &str) -> Value {
        let [bytes, scales, zero] = weights.operand(&mut self.graph, Precision::Int8);
        self.graph.op("ms:DynamicQuantizeMatMul", &[x, &bytes, &scales, &zero, bias])
    }

    /// Two 1x1 convolutions around a GELU, which hold most of the work, become int8 products with channels last.
    fn quantize_mixer(&mut self, wide: &Node, narrow: &Node, is_residual: bool) -> Option<Value> {
        let weights = |node: &Node| {
            let is_plain = node.attributes.iter().all(|attribute| {
                attribute.ints.iter().chain(&attribute.int).all(|&value| value == i64::from(attribute.name != "pads"))
            });
            let ([_, kernel, bias], true) = (node.inputs[..].as_array()?, is_plain) else { return None };
            let [_, columns, 1, 1] = self.constants.get(kernel)?.shape[..] else { return None };
            let columns = usize::try_from(columns).ok().filter(|&columns| columns > 0)?;
            Some((Matrix::quantize(&self.floats(kernel)?, columns), bias.clone()))
        };
        let (first, second) = (weights(wide)?, weights(narrow)?);
        let input = self.graph.transpose(&wide.inputs[0], &[0, 2, 3, 1]);
        let x = self.product(&input, &first.0, &first.1);
        let x = self.graph.op("ms:Gelu", &[&x]);
        let x = self.product(&x, &second.0, &second.1);
        let x = if is_residual { self.graph.op("Add", &[&input, &x]) } else { x };
        Some(self.graph.transpose(&x, &[0, 3, 1, 2]))
    }

    fn quantize_classifier(&mut self, [product, add]: &[Node; 2]) -> Option<Value> {
        let ([x, weights], bias) = (product.inputs[..].as_array()?, add.inputs.get(1)?);
        let [features @ 1..=4096, classes @ 1000..=1_000_000] = self.constants.get(weights)?.shape[..] else {
            return None;
        };
        let weights = Matrix::quantize(&transposed(&self.floats(weights)?, classes as usize), features as usize);
        Some(self.product(x, &weights, bias))
    }
}
