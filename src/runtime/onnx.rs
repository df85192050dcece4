//! The part of ONNX's protobuf schema that the networks here use.

use prost::Message;
use prost::bytes::Bytes;

#[derive(Clone, PartialEq, Message)]
pub struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(message, required, tag = 7)]
    pub graph: Graph,
    #[prost(message, repeated, tag = 8)]
    pub opsets: Vec<Opset>,
    #[prost(message, repeated, tag = 14)]
    pub metadata: Vec<Entry>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Opset {
    #[prost(string, required, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Entry {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub value: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub nodes: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub constants: Vec<Tensor>,
    #[prost(message, repeated, tag = 11)]
    pub inputs: Vec<Port>,
    #[prost(message, repeated, tag = 12)]
    pub outputs: Vec<Port>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Node {
    #[prost(string, repeated, tag = 1)]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = 2)]
    pub outputs: Vec<String>,
    #[prost(string, tag = 4)]
    pub operator: String,
    #[prost(message, repeated, tag = 5)]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = 7)]
    pub domain: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(float, optional, tag = 2)]
    pub float: Option<f32>,
    #[prost(int64, optional, tag = 3)]
    pub int: Option<i64>,
    #[prost(bytes, optional, tag = 4)]
    pub text: Option<Vec<u8>>,
    #[prost(message, optional, tag = 5)]
    pub tensor: Option<Tensor>,
    #[prost(message, optional, tag = 6)]
    pub graph: Option<Graph>,
    #[prost(float, repeated, tag = 7)]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = 8)]
    pub ints: Vec<i64>,
    #[prost(int32, tag = 20)]
    pub kind: i32,
}

impl Attribute {
    pub fn of_float(name: &str, value: f32) -> Self {
        Self { name: name.into(), float: Some(value), kind: 1, ..Self::default() }
    }

    pub fn of_int(name: &str, value: i64) -> Self {
        Self { name: name.into(), int: Some(value), kind: 2, ..Self::default() }
    }

    pub fn of_graph(name: &str, value: Graph) -> Self {
        Self { name: name.into(), graph: Some(value), kind: 5, ..Self::default() }
    }

    pub fn of_ints(name: &str, values: &[i64]) -> Self {
        Self { name: name.into(), ints: values.to_vec(), kind: 7, ..Self::default() }
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    pub shape: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub element: i32,
    #[prost(float, repeated, tag = 4)]
    pub floats: Vec<f32>,
    #[prost(int32, repeated, tag = 5)]
    pub small_ints: Vec<i32>,
    #[prost(int64, repeated, tag = 7)]
    pub ints: Vec<i64>,
    #[prost(string, tag = 8)]
    pub name: String,
    #[prost(bytes = "bytes", tag = 9)]
    pub raw: Bytes,
    #[prost(double, repeated, tag = 10)]
    pub doubles: Vec<f64>,
}

/// A number type, with its code in ONNX.
pub trait Element: bytemuck::Pod {
    const CODE: i32;
}

impl Element for f32 {
    const CODE: i32 = 1;
}

impl Element for u8 {
    const CODE: i32 = 2;
}

impl Element for i8 {
    const CODE: i32 = 3;
}

impl Element for i32 {
    const CODE: i32 = 6;
}

impl Element for i64 {
    const CODE: i32 = 7;
}

/// An input or output of a graph.
#[derive(Clone, PartialEq, Message)]
pub struct Port {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(message, optional, tag = 2)]
    pub kind: Option<PortKind>,
}

#[derive(Clone, PartialEq, Message)]
pub struct PortKind {
    #[prost(message, required, tag = 1)]
    pub tensor: TensorKind,
}

#[derive(Clone, PartialEq, Message)]
pub struct TensorKind {
    #[prost(int32, tag = 1)]
    pub element: i32,
    #[prost(message, optional, tag = 2)]
    pub shape: Option<Shape>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Shape {
    #[prost(message, repeated, tag = 1)]
    pub axes: Vec<Axis>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Axis {
    /// `None` where it varies.
    #[prost(int64, optional, tag = 1)]
    pub size: Option<i64>,
}

impl Port {
    /// Without `sizes`, even the number of axes is left to the runtime.
    pub fn new<T: Element>(name: &str, sizes: Option<&[Option<usize>]>) -> Self {
        let axes =
            |sizes: &[Option<usize>]| sizes.iter().map(|size| Axis { size: size.map(|size| size as i64) }).collect();
        let shape = sizes.map(|sizes| Shape { axes: axes(sizes) });
        Self { name: name.into(), kind: Some(PortKind { tensor: TensorKind { element: T::CODE, shape } }) }
    }
}
