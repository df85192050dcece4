//! Rewrites the published OCR networks into graphs that give the same text sooner.

use std::path::Path;

use prost::Message;
use prost::bytes::Bytes;

use crate::error::at;
use crate::runtime::graph::Graph;
use crate::runtime::onnx::{Attribute, Element, Model};
use crate::{Device, Error, Result};

/// Weights below this do nothing, but they and their products are denormal, which is slow.
const NEGLIGIBLE: f32 = 1e-12;

fn open(path: &Path) -> Result<Model> {
    let bytes = Bytes::from(std::fs::read(path).map_err(at(path))?);
    let model = Model::decode(bytes).ok().filter(|model| model.graph.outputs.len() == 1);
    let mut model =
        model.ok_or_else(|| Error::Model(format!("{} is damaged; delete it to fetch it again", path.display())))?;
    for tensor in model.graph.constants.iter_mut().filter(|tensor| tensor.element == f32::CODE) {
        let mut values: Vec<f32> = bytemuck::pod_collect_to_vec(&tensor.raw);
        values.iter_mut().filter(|value| value.abs() < NEGLIGIBLE).for_each(|value| *value = 0.0);
        tensor.raw = bytemuck::cast_slice(&values).to_vec().into();
    }
    Ok(model)
}

pub fn detector(path: &Path, _device: Device) -> Result<Vec<u8>> {
    Ok(open(path)?.encode_to_vec())
}

/// The graph returns each step's best chance and its class. The alphabet has a letter a line.
pub fn recognizer(path: &Path, _device: Device) -> Result<(Vec<u8>, String)> {
    let mut model = open(path)?;
    let alphabet = model.metadata.iter().find(|entry| entry.key == "character").map(|entry| entry.value.clone());
    let alphabet = alphabet.ok_or_else(|| Error::Model(format!("{} holds no alphabet", path.display())))?;
    let mut graph = Graph::default();
    graph.proto = model.graph;
    let chances = graph.proto.outputs.remove(0).name;
    let one = graph.vector(&[1i64]);
    let [best, class] = graph.node("TopK", &[&chances, &one], &[Attribute::of_int("axis", 2)]);
    graph.output::<f32>(&best);
    graph.output::<i64>(&class);
    model.graph = graph.proto;
    Ok((model.encode_to_vec(), alphabet))
}
