//! Builds ONNX graphs node by node.

use prost::Message;

use super::onnx::{self, Attribute, Element, Node, Opset, Port, Tensor};

/// The name of a tensor in a graph.
pub type Value = String;

const MICROSOFT: &str = "com.microsoft";

#[derive(Default)]
pub struct Graph {
    pub proto: onnx::Graph,
    names: usize,
}

impl From<onnx::Graph> for Graph {
    fn from(proto: onnx::Graph) -> Self {
        Self { proto, names: 0 }
    }
}

impl Graph {
    fn name(&mut self) -> Value {
        self.names += 1;
        format!("imgtrans.{}", self.names)
    }

    pub fn input<T: Element>(&mut self) -> Value {
        let name = self.name();
        self.proto.inputs.push(Port::new::<T>(&name, None));
        name
    }

    pub fn output<T: Element>(&mut self, value: &str) {
        self.proto.outputs.push(Port::new::<T>(value, None));
    }

    /// An output of any number of rows of `width` floats. A loop's body must declare its shapes.
    pub fn output_rows(&mut self, value: &str, width: usize) {
        self.proto.outputs.push(Port::new::<f32>(value, Some(&[None, Some(width)])));
    }

    pub fn constant<T: Element>(&mut self, shape: &[usize], values: &[T]) -> Value {
        self.raw_constant::<T>(shape, bytemuck::cast_slice(values).to_vec())
    }

    pub fn raw_constant<T: Element>(&mut self, shape: &[usize], bytes: Vec<u8>) -> Value {
        let name = self.name();
        self.proto.constants.push(Tensor {
            name: name.clone(),
            shape: shape.iter().map(|&size| size as i64).collect(),
            element: T::CODE,
            raw: bytes.into(),
            ..Tensor::default()
        });
        name
    }

    pub fn scalar<T: Element>(&mut self, value: T) -> Value {
        self.constant(&[], &[value])
    }

    pub fn vector<T: Element>(&mut self, values: &[T]) -> Value {
        self.constant(&[values.len()], values)
    }

    /// Adds a node with `N` outputs. An operator of Microsoft's own set is written `ms:Name`.
    pub fn node<const N: usize>(&mut self, operator: &str, inputs: &[&str], attributes: &[Attribute]) -> [Value; N] {
        let outputs: [Value; N] = std::array::from_fn(|_| self.name());
        let (domain, operator) = operator.strip_prefix("ms:").map_or(("", operator), |operator| (MICROSOFT, operator));
        self.proto.nodes.push(Node {
            inputs: inputs.iter().map(|&name| name.to_owned()).collect(),
            outputs: outputs.to_vec(),
            operator: operator.into(),
            attributes: attributes.to_vec(),
            domain: domain.into(),
        });
        outputs
    }

    pub fn op_with(&mut self, operator: &str, inputs: &[&str], attributes: &[Attribute]) -> Value {
        let [output] = self.node(operator, inputs, attributes);
        output
    }

    pub fn op(&mut self, operator: &str, inputs: &[&str]) -> Value {
        self.op_with(operator, inputs, &[])
    }

    /// A size of 0 keeps that of `x`, and -1 takes the rest.
    pub fn reshape(&mut self, x: &str, shape: &[i64]) -> Value {
        let shape = self.vector(shape);
        self.op("Reshape", &[x, &shape])
    }

    pub fn transpose(&mut self, x: &str, order: &[i64]) -> Value {
        self.op_with("Transpose", &[x], &[Attribute::of_ints("perm", order)])
    }

    pub fn times(&mut self, x: &str, factor: f32) -> Value {
        let factor = self.scalar(factor);
        self.op("Mul", &[x, &factor])
    }

    /// Builds the body of a loop, with names that no other graph of the model has.
    pub fn body(&mut self, build: impl FnOnce(&mut Self)) -> onnx::Graph {
        let mut body = Self { names: self.names, ..Self::default() };
        build(&mut body);
        self.names = body.names;
        onnx::Graph { name: self.name(), ..body.proto }
    }

    /// The bytes of a model of this graph, in the given version of the standard operators.
    pub fn into_model(self, opset: i64) -> Vec<u8> {
        let opsets = [("", opset), (MICROSOFT, 1)].map(|(domain, version)| Opset { domain: domain.into(), version });
        let graph = onnx::Graph { name: "main".into(), ..self.proto };
        onnx::Model { ir_version: 8, graph, opsets: opsets.to_vec(), metadata: Vec::new() }.encode_to_vec()
    }
}
