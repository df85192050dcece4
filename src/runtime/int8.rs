//! Matrices of int8 weights, and how they enter a graph.

use prost::bytes::Bytes;

use super::Precision;
use super::graph::{Graph, Value};

/// An int8 matrix with a row for each output. A weight is its byte times its row's scale.
#[derive(Clone)]
pub struct Matrix {
    pub bytes: Bytes,
    pub scales: Vec<f32>,
    pub columns: usize,
}

/// Without VNNI, x86 adds pairs of unsigned-by-signed products in 16 bits, which can overflow; unsigned weights cannot.
fn signed_weights_are_exact() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512vnni") || is_x86_feature_detected!("avxvnni");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

impl Matrix {
    /// Scales each row of `columns` weights so that its largest is ±127.
    pub fn quantize(weights: &[f32], columns: usize) -> Self {
        // Adding this leaves a small number, rounded, in the low bits of the float.
        const ROUNDER: f32 = 12_582_912.0;
        let (mut bytes, mut scales) = (Vec::with_capacity(weights.len()), Vec::new());
        for row in weights.chunks_exact(columns) {
            let largest = f32::from_bits(row.iter().map(|weight| weight.abs().to_bits()).max().unwrap_or(0)).max(1e-12);
            bytes.extend(row.iter().map(|weight| (weight * (127.0 / largest) + ROUNDER).to_bits() as u8));
            scales.push(largest / 127.0);
        }
        Self { bytes: bytes.into(), scales, columns }
    }

    /// The given rows, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let bytes: Vec<&[u8]> = rows.iter().map(|row| &self.bytes[row * self.columns..][..self.columns]).collect();
        Self { bytes: bytes.concat().into(), scales: rows.iter().map(|&row| self.scales[row]).collect(), ..*self }
    }

    pub fn row(&self, index: usize) -> impl Iterator<Item = f32> {
        let scale = self.scales[index];
        self.bytes[index * self.columns..][..self.columns].iter().map(move |&byte| f32::from(byte as i8) * scale)
    }

    /// Adds the right operand of a product: its bytes [columns, rows], their scales, and their zero points or no name.
    pub fn operand(&self, graph: &mut Graph, precision: Precision) -> [Value; 3] {
        let is_signed = precision == Precision::Float || signed_weights_are_exact();
        let bytes =
            weights(graph, &[self.columns, self.scales.len()], transposed(&self.bytes, self.columns), is_signed);
        [bytes, graph.vector(&self.scales), if is_signed { Value::new() } else { graph.scalar(128u8) }]
    }

    /// Adds the kernel of a convolution: its bytes in the given shape, their scales, and their zero point.
    pub fn kernel(&self, graph: &mut Graph, shape: &[usize]) -> [Value; 3] {
        let is_signed = signed_weights_are_exact();
        let zero = if is_signed { graph.scalar(0i8) } else { graph.scalar(128u8) };
        [weights(graph, shape, self.bytes.to_vec(), is_signed), graph.vector(&self.scales), zero]
    }
}

fn weights(graph: &mut Graph, shape: &[usize], mut bytes: Vec<u8>, is_signed: bool) -> Value {
    if is_signed {
        return graph.raw_constant::<i8>(shape, bytes);
    }
    bytes.iter_mut().for_each(|byte| *byte ^= 0x80);
    graph.raw_constant::<u8>(shape, bytes)
}

/// The transpose of rows of `columns` values.
pub fn transposed<T: Copy + Default>(values: &[T], columns: usize) -> Vec<T> {
    let mut result = vec![T::default(); values.len() / columns * columns];
    transpose::transpose(&values[..result.len()], &mut result, columns, values.len() / columns);
    result
}
