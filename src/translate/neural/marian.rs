//! Reads Marian's binary model format, as Mozilla publishes it: int8 matrices with the ranges of their inputs.

use std::collections::HashMap;

use prost::bytes::{Buf, Bytes};

use super::layers::Matrix;
use crate::{Error, Result};

const FLOATS: u64 = 0x404;
/// The values, and then one float that they were multiplied by.
const INT8: u64 = 0x4101;

/// The only architecture that the graphs implement.
const REQUIRED: [(&str, &str); 8] = [
    ("type", "transformer"),
    ("dec-cell", "ssru"),
    ("transformer-decoder-autoreg", "rnn"),
    ("transformer-postprocess", "dan"),
    ("transformer-postprocess-emb", "d"),
    ("transformer-ffn-activation", "relu"),
    ("transformer-ffn-depth", "2"),
    ("transformer-preprocess", ""),
];
const MUST_BE_OFF: [&str; 11] = [
    "transformer-no-projection",
    "transformer-tied-layers",
    "transformer-train-position-embeddings",
    "layer-normalization",
    "right-left",
    "transformer-postprocess-top",
    "output-omit-bias",
    "transformer-no-bias",
    "transformer-no-affine",
    "transformer-rnn-projection",
    "transformer-decoder-dim-ffn",
];

struct Item {
    kind: u64,
    shape: Vec<usize>,
    data: Bytes,
}

pub struct File {
    items: HashMap<String, Item>,
    settings: HashMap<String, String>,
}

fn damaged(what: &str) -> Error {
    Error::Model(format!("the model file is damaged or cut short, at {what}"))
}

impl File {
    pub fn parse(bytes: Bytes) -> Result<Self> {
        let items = items(bytes).ok_or_else(|| damaged("its index"))?;
        let config =
            String::from_utf8_lossy(&items.get("special:model.yml").ok_or_else(|| damaged("its settings"))?.data)
                .into_owned();
        let pairs = config.trim_end_matches('\0').lines().filter_map(|line| line.split_once(':'));
        let settings: HashMap<_, _> =
            pairs.map(|(key, value)| (key.to_owned(), value.trim().trim_matches(['"', '\'']).to_owned())).collect();
        let differs = REQUIRED
            .iter()
            .find(|(key, value)| settings.get(*key).is_none_or(|found| found != value))
            .map(|(key, _)| key);
        let is_on =
            |key: &&&str| settings.get(**key).is_some_and(|value| !["", "false", "0", "[]"].contains(&value.as_str()));
        match differs.or(MUST_BE_OFF.iter().find(is_on)) {
            Some(key) => Err(Error::Model(format!("its setting {key} is not that of a Firefox Translations model"))),
            None => Ok(Self { items, settings }),
        }
    }

    /// A setting that must be a number from 1 to `most`.
    pub fn number(&self, key: &str, most: usize) -> Result<usize> {
        let number = self.settings.get(key).and_then(|value| value.parse().ok());
        number.filter(|number| (1..=most).contains(number)).ok_or_else(|| damaged(key))
    }

    pub fn has(&self, name: &str) -> bool {
        self.items.contains_key(name)
    }

    pub fn vector(&self, name: &str) -> Result<Vec<f32>> {
        let values = self.items.get(name).and_then(|item| match item.kind {
            FLOATS => Some(bytemuck::pod_collect_to_vec(item.data.get(..count(&item.shape)?.checked_mul(4)?)?)),
            _ => self.matrix(name).ok().map(|matrix| matrix.row(0).collect()),
        });
        values.filter(|values: &Vec<f32>| !values.is_empty()).ok_or_else(|| damaged(name))
    }

    /// The bytes have a row for each output. Only embeddings declare their shape that way round.
    pub fn matrix(&self, name: &str) -> Result<Matrix> {
        let matrix = self.items.get(name).filter(|item| item.kind == INT8).and_then(|item| {
            let ([first, second], count) = (<[usize; 2]>::try_from(&item.shape[..]).ok()?, count(&item.shape)?);
            let (rows, columns) = if name.contains("Wemb") { (first, second) } else { (second, first) };
            let multiplier = item.data.get(count..)?.try_get_f32_le().ok()?;
            (count > 0).then(|| Matrix {
                bytes: item.data.slice(..count),
                scales: vec![1.0 / multiplier; rows],
                columns,
            })
        });
        matrix.ok_or_else(|| damaged(name))
    }
}

fn count(shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(1usize, |product, &size| product.checked_mul(size))
}

/// The version and item count; then every item's header, name and shape in turn; a gap; and every item's data.
fn items(mut bytes: Bytes) -> Option<HashMap<String, Item>> {
    let take = |bytes: &mut Bytes, length: u64| (length <= bytes.len() as u64).then(|| bytes.split_to(length as usize));
    let number = |bytes: &mut Bytes| bytes.try_get_u64_le().ok();
    number(&mut bytes).filter(|&version| version == 1)?;
    let header = |bytes: &mut Bytes| Some([number(bytes)?, number(bytes)?, number(bytes)?, number(bytes)?]);
    let headers: Vec<[u64; 4]> = (0..number(&mut bytes)?).map(|_| header(&mut bytes)).collect::<Option<_>>()?;
    let names: Vec<Bytes> = headers.iter().map(|&[length, ..]| take(&mut bytes, length)).collect::<Option<_>>()?;
    let shape = |&[_, _, rank, _]: &[u64; 4]| {
        (0..rank).map(|_| bytes.try_get_u32_le().ok().map(|size| size as usize)).collect()
    };
    let shapes: Vec<Vec<usize>> = headers.iter().map(shape).collect::<Option<_>>()?;
    let gap = number(&mut bytes)?;
    take(&mut bytes, gap)?;
    let item = |(([_, kind, _, length], name), shape): (([u64; 4], Bytes), _)| {
        let name = String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned();
        Some((name, Item { kind, shape, data: take(&mut bytes, length)? }))
    };
    headers.into_iter().zip(names).zip(shapes).map(item).collect()
}
