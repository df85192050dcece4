//! Runs the detector's first and last layers, which have the most pixels, on bytes. The recogniser reads worse so.
//!
//! Each channel has a step of its own, which goes into the weights on either side of it and so costs nothing.

use super::Rewriter;
use crate::runtime::Precision;
use crate::runtime::graph::Value;
use crate::runtime::int8::Matrix;
use crate::runtime::onnx::{Attribute, Element, Node, Port};

/// Rows of a tensor's name and the largest size of each of its channels; from `training/detector_ranges.py`.
const RANGES: &str = include_str!("../../../models/detector-ranges.tsv");

/// The three nodes that normalise pixels, and then the stem of PP-OCRv6.
#[rustfmt::skip]
const STEM: [&str; 15] = [
    "Cast", "Transpose", "Conv",
    "Conv", "Relu", "Conv", "Relu", "Conv", "Relu", "MaxPool", "Concat", "Conv", "Relu", "Conv", "Relu",
];

/// ImageNet's statistics, which the network's blue, green and red inputs were normalised with in that order.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];

/// The factor and the offset that normalise a byte.
fn levels(channel: usize) -> (f32, f32) {
    (1.0 / 255.0 / DEVIATION[channel], -MEAN[channel] / DEVIATION[channel])
}

/// A convolution. Its weights are [outputs, inputs, rows, columns].
struct Layer {
    weights: Vec<f32>,
    bias: Vec<f32>,
    shape: [usize; 4],
    attributes: Vec<Attribute>,
}

/// Bytes [1, height, width, channels], which stand for `(byte - zero) * step`.
struct Coded {
    name: Value,
    steps: Vec<f32>,
    zero: u8,
}

impl Layer {
    fn pointwise(outputs: usize, inputs: usize, weight: impl Fn(usize, usize) -> f32, bias: Vec<f32>) -> Self {
        let weights = (0..outputs * inputs).map(|at| weight(at / inputs, at % inputs)).collect();
        Self { weights, bias, shape: [outputs, inputs, 1, 1], attributes: Vec::new() }
    }

    fn taps(&self) -> usize {
        self.shape[2] * self.shape[3]
    }

    /// The weights that apply to the bytes of `x`.
    fn matrix(&self, x: &Coded) -> Matrix {
        let steps = x.steps.iter().flat_map(|&step| std::iter::repeat_n(step, self.taps())).cycle();
        let weights: Vec<f32> = self.weights.iter().zip(steps).map(|(weight, step)| weight * step).collect();
        Matrix::quantize(&weights, self.shape[1] * self.taps())
    }
}

/// The step of each channel of a tensor, if so many steps are to span its range.
fn steps(tensor: &str, count: f32) -> Option<Vec<f32>> {
    let row = RANGES.lines().find_map(|row| row.strip_prefix(&format!("{tensor}\t")))?;
    row.split(' ').map(|largest| Some(largest.parse::<f32>().ok()? / count)).collect()
}

/// The first layer as it applies to the pixels themselves. Its padding becomes the mean green in every channel.
fn over_pixels(layer: &Layer, pixels: &str) -> Option<(Layer, Coded)> {
    let ([outputs, 3, rows, columns], taps) = (layer.shape, layer.taps()) else { return None };
    let zero = (255.0 * MEAN[1]) as u8;
    let (mut weights, mut biases) = (Vec::new(), Vec::new());
    for (kernel, mut bias) in layer.weights.chunks(3 * taps).zip(layer.bias.iter().copied()) {
        for (channel, part) in kernel.chunks(taps).enumerate().rev() {
            let (factor, offset) = levels(channel);
            weights.extend(part.iter().map(|weight| weight * factor));
            bias += part.iter().sum::<f32>() * (f32::from(zero) * factor + offset);
        }
        weights.extend(std::iter::repeat_n(0.0, taps));
        biases.push(bias);
    }
    let shape = [outputs, 4, rows, columns];
    let layer = Layer { weights, bias: biases, shape, attributes: layer.attributes.clone() };
    Some((layer, Coded { name: pixels.to_owned(), steps: vec![1.0; 4], zero }))
}

impl Rewriter {
    /// Makes the detector take bytes [1, height, width, 4]: red, green, blue, and one to spare.
    pub fn work_on_bytes(&mut self, precision: Precision) {
        self.normalize_in_graph();
        if precision == Precision::Int8 {
            self.quantize_stem();
            let head = ["Conv", "Relu", "ConvTranspose", "Add", "Relu", "ConvTranspose", "Add", "Sigmoid"];
            self.replace(head, Self::quantize_head);
        }
    }

    fn normalize_in_graph(&mut self) {
        let graph = &mut self.graph;
        let (old, input) = (std::mem::take(&mut graph.proto.nodes), graph.proto.inputs.remove(0).name);
        graph.proto.inputs.push(Port::new::<u8>("pixels", Some(&[Some(1), None, None, Some(4)])));
        graph.proto.outputs[0] = Port::new::<f32>(&graph.proto.outputs[0].name, None);
        let x = graph.op_with("Cast", &["pixels"], &[Attribute::of_int("to", f32::CODE.into())]);
        let x = graph.transpose(&x, &[0, 3, 1, 2]);
        let (mut kernel, mut bias) = ([[0f32; 4]; 3], [0f32; 3]);
        (0..3).for_each(|channel| (kernel[channel][2 - channel], bias[channel]) = levels(channel));
        let inputs = vec![x, graph.constant(&[3, 4, 1, 1], kernel.as_flattened()), graph.vector(&bias)];
        let normalize = Node { operator: "Conv".into(), inputs, outputs: vec![input], ..Node::default() };
        graph.proto.nodes.extend([normalize].into_iter().chain(old));
    }

    fn quantize_stem(&mut self) -> Option<()> {
        let nodes: [Node; 15] = self.graph.proto.nodes.first_chunk()?.clone();
        let [cast, _, _, first, _, narrow, _, wide, _, pool, _, halve, _, last, relu] = &nodes;
        nodes.iter().zip(STEM).all(|(node, operator)| node.operator == operator).then_some(())?;
        let steps = |at: usize| steps(nodes[at].outputs.first()?, 255.0);
        let steps = [steps(4)?, steps(6)?, steps(8)?, steps(12)?];
        let (first, pixels) = over_pixels(&self.layer(first)?, cast.inputs.first()?)?;
        let [narrow, wide, halve, last] =
            [self.layer(narrow)?, self.layer(wide)?, self.layer(halve)?, self.layer(last)?];

        let rest = std::mem::take(&mut self.graph.proto.nodes).split_off(STEM.len());
        let x = self.rectified(&pixels, &first, &steps[0]);
        let y = self.rectified(&x, &narrow, &steps[1]);
        let y = self.rectified(&y, &wide, &steps[2]);
        let pooled = self.graph.op_with("ms:NhwcMaxPool", &[&x.name], &pool.attributes);
        let name = self.graph.op_with("Concat", &[&pooled, &y.name], &[Attribute::of_int("axis", 3)]);
        let x = self.rectified(&Coded { name, steps: [x.steps, y.steps].concat(), zero: 0 }, &halve, &steps[3]);
        let x = self.unrounded(&x, &last);
        let x = self.graph.transpose(&x, &[0, 3, 1, 2]);
        self.graph.proto.nodes.push(Node { inputs: vec![x], ..relu.clone() });
        self.graph.proto.nodes.extend(rest);
        Some(())
    }

    /// The two transposed convolutions each turn a cell into 2x2, which is a product with more outputs.
    /// The map comes out as [1, height / 4, 4, width / 4, 4].
    fn quantize_head(&mut self, nodes: &[Node; 8]) -> Option<Value> {
        let [mix, mixed, first, first_bias, doubled, second, second_bias, _] = nodes;
        let input_steps = steps(&mix.inputs[0], 127.0)?;
        let [mixed_steps, doubled_steps] = [mixed, doubled].map(|relu| steps(&relu.outputs[0], 255.0));
        let (mixed_steps, doubled_steps, mix) = (mixed_steps?, doubled_steps?.repeat(4), self.layer(mix)?);
        let channels = mix.shape[0];
        let operand = |node: &Node, count| self.floats(node.inputs.get(1)?).filter(|values| values.len() == count);
        // [inputs, outputs, 2, 2]
        let (first, second) = (operand(first, 4 * channels * channels)?, operand(second, 4 * channels)?);
        let weight = |output, input| first[(input * channels + output % channels) * 4 + output / channels];
        let first = Layer::pointwise(4 * channels, channels, weight, operand(first_bias, channels)?.repeat(4));
        let weight = |output: usize, input: usize| {
            let (y, x) = (output / 4, output % 4);
            if input / channels == y / 2 * 2 + x / 2 { second[input % channels * 4 + y % 2 * 2 + x % 2] } else { 0.0 }
        };
        let second = Layer::pointwise(16, 4 * channels, weight, operand(second_bias, 1)?.repeat(16));

        let (scales, zeros) = (self.graph.vector(&input_steps), self.graph.vector(&vec![128u8; input_steps.len()]));
        let x = self.graph.op_with(
            "ms:QuantizeLinear",
            &[&nodes[0].inputs[0], &scales, &zeros],
            &[Attribute::of_int("axis", 1)],
        );
        let x = Coded { name: self.graph.transpose(&x, &[0, 2, 3, 1]), steps: input_steps, zero: 128 };
        let x = self.rectified(&x, &mix, &mixed_steps);
        let x = self.rectified(&x, &first, &doubled_steps);
        let x = self.unrounded(&x, &second);
        let x = self.graph.op("Sigmoid", &[&x]);
        let x = self.graph.reshape(&x, &[0, 0, 0, 4, 4]);
        Some(self.graph.transpose(&x, &[0, 1, 3, 2, 4]))
    }

    fn layer(&self, node: &Node) -> Option<Layer> {
        let [_, kernel, bias] = node.inputs[..].as_array()?;
        let shape: [i64; 4] = *self.constants.get(kernel)?.shape[..].as_array()?;
        let shape = shape.map(|size| size.clamp(1, 4096) as usize);
        let (weights, bias) = (self.floats(kernel)?, self.floats(bias)?);
        let is_whole = weights.len() == shape.iter().product::<usize>() && bias.len() == shape[0];
        is_whole.then(|| Layer { weights, bias, shape, attributes: node.attributes.clone() })
    }

    /// A convolution and a ReLU, which is free because the result's zero is the least byte.
    fn rectified(&mut self, x: &Coded, layer: &Layer, steps: &[f32]) -> Coded {
        let mut matrix = layer.matrix(x);
        let bias: Vec<i32> = layer.bias.iter().zip(&matrix.scales).map(|(bias, scale)| (bias / scale) as i32).collect();
        matrix.scales.iter_mut().zip(steps).for_each(|(scale, step)| *scale /= step);
        let graph = &mut self.graph;
        let [kernel, scales, kernel_zero] = matrix.kernel(graph, &layer.shape);
        let (one, zero, least, bias) =
            (graph.scalar(1f32), graph.scalar(x.zero), graph.scalar(0u8), graph.vector(&bias));
        let name = graph.op_with(
            "ms:QLinearConv",
            &[&x.name, &one, &zero, &kernel, &scales, &kernel_zero, &one, &least, &bias],
            &[&layer.attributes[..], &[Attribute::of_int("channels_last", 1)]].concat(),
        );
        Coded { name, steps: steps.to_vec(), zero: 0 }
    }

    /// A 1x1 convolution whose result is floats, with channels last.
    fn unrounded(&mut self, x: &Coded, layer: &Layer) -> Value {
        let graph = &mut self.graph;
        let [bytes, scales, weights_zero] = layer.matrix(x).operand(graph, Precision::Int8);
        let (one, zero, bias) = (graph.scalar(1f32), graph.scalar(x.zero), graph.vector(&layer.bias));
        graph.op("ms:MatMulIntegerToFloat", &[&x.name, &bytes, &one, &scales, &zero, &weights_zero, &bias])
    }
}
