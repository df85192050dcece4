//! A network that any thread can run.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ort::session::builder::GraphOptimizationLevel;
use ort::session::{RunOptions, Session, SessionInputValue};
use ort::value::{DynValue, PrimitiveTensorElementType, TensorElementType, TensorRef};

use super::{Precision, Runtime};
use crate::{Error, Result};

/// The values in a picture of 0.7 MP. Runs on more take hundreds of megabytes, and so take turns.
const LARGE_INPUT: usize = 2_800_000;

/// A dense row-major tensor on the host.
#[derive(Clone, Debug, Default)]
pub struct Array<T> {
    pub shape: Vec<usize>,
    pub data: Vec<T>,
}

impl<T: Copy> Array<T> {
    pub fn new(shape: &[usize], data: Vec<T>) -> Self {
        Self { shape: shape.to_vec(), data }
    }

    /// The slice at `index` of the first axis.
    pub fn row(&self, index: usize) -> &[T] {
        let length = self.data.len() / self.shape[0];
        &self.data[index * length..][..length]
    }

    /// The given slices of the first axis, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let data = rows.iter().map(|&row| self.row(row)).collect::<Vec<_>>().concat();
        Self { shape: [&[rows.len()], &self.shape[1..]].concat(), data }
    }
}

/// A graph's outputs in its own order, sorted by type.
#[derive(Default)]
pub struct Outputs {
    pub floats: Vec<Array<f32>>,
    pub ints: Vec<Array<i64>>,
}

/// A session serves one thread at a time, so a network opens more, up to a limit, once waiting has cost as
/// much as opening one does.
pub struct Network {
    runtime: Runtime,
    model: Vec<u8>,
    threads: usize,
    level: GraphOptimizationLevel,
    opening: Duration,
    pool: Mutex<Pool>,
    returned: Condvar,
    large_turn: Mutex<()>,
}

struct Pool {
    idle: Vec<Session>,
    unopened: usize,
    waited: Duration,
}

impl Network {
    /// Each session computes on `threads` threads. The first is opened here, so a bad model fails early.
    pub fn new(runtime: &Runtime, model: Vec<u8>, threads: usize) -> Result<Self> {
        Self::open(runtime, model, threads, GraphOptimizationLevel::All)
    }

    /// For a graph that is built as it should run, on one thread. Only float weights are left for the runtime to fold.
    pub fn as_built(runtime: &Runtime, model: Vec<u8>) -> Result<Self> {
        let is_final = runtime.precision == Precision::Int8;
        Self::open(
            runtime,
            model,
            1,
            if is_final { GraphOptimizationLevel::Disable } else { GraphOptimizationLevel::All },
        )
    }

    fn open(runtime: &Runtime, model: Vec<u8>, threads: usize, level: GraphOptimizationLevel) -> Result<Self> {
        let started = Instant::now();
        let idle = vec![runtime.session(&model, threads, level)?];
        let pool = Pool { idle, unopened: runtime.most_sessions(threads) - 1, waited: Duration::ZERO };
        Ok(Self {
            runtime: runtime.clone(),
            model,
            threads,
            level,
            opening: started.elapsed(),
            pool: Mutex::new(pool),
            returned: Condvar::new(),
            large_turn: Mutex::new(()),
        })
    }

    /// Runs a graph whose inputs are all of one type.
    pub fn run<T: PrimitiveTensorElementType + Clone + std::fmt::Debug + 'static>(
        &self,
        inputs: &[&Array<T>],
    ) -> Result<Outputs> {
        let size = inputs.first().map_or(0, |first| first.data.len());
        let inputs = inputs
            .iter()
            .map(|array| Ok(TensorRef::from_array_view((array.shape.clone(), array.data.as_slice()))?.into()))
            .collect::<Result<Vec<SessionInputValue<'_>>>>()?;
        let mut options = RunOptions::new()?;
        // A session keeps the memory of its largest run unless it is told to give it back.
        let turn = (size > LARGE_INPUT).then(|| self.large_turn.lock().unwrap_or_else(PoisonError::into_inner));
        if turn.is_some() {
            options.set("memory.enable_memory_arena_shrinkage", "cpu:0")?;
        }
        let mut session = self.take()?;
        let outputs = session.run_with_options(inputs.as_slice(), &options).map_err(Error::from).and_then(|values| {
            let mut outputs = Outputs::default();
            for value in values.values() {
                match value.dtype().tensor_type() {
                    Some(TensorElementType::Int64) => outputs.ints.push(copy(&value)?),
                    _ => outputs.floats.push(copy(&value)?),
                }
            }
            Ok(outputs)
        });
        self.pool.lock().unwrap_or_else(PoisonError::into_inner).idle.push(session);
        self.returned.notify_one();
        outputs
    }

    fn take(&self) -> Result<Session> {
        let mut pool = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            if let Some(session) = pool.idle.pop() {
                return Ok(session);
            }
            let patience = self.opening.saturating_sub(pool.waited);
            if pool.unopened > 0 && patience.is_zero() {
                pool.unopened -= 1;
                drop(pool);
                return self.runtime.session(&self.model, self.threads, self.level);
            }
            let started = Instant::now();
            let longest = if pool.unopened > 0 { patience } else { Duration::MAX };
            pool = self.returned.wait_timeout(pool, longest).unwrap_or_else(PoisonError::into_inner).0;
            pool.waited += started.elapsed();
        }
    }
}

fn copy<T: PrimitiveTensorElementType + Copy>(value: &DynValue) -> Result<Array<T>> {
    let (shape, data) = value.try_extract_tensor::<T>()?;
    Ok(Array { shape: shape.iter().map(|&size| size as usize).collect(), data: data.to_vec() })
}
