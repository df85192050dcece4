//! The only code that names `ort`: loading the library, devices, threads and building graphs.

pub(crate) mod graph;
pub(crate) mod int8;
mod library;
mod network;
pub(crate) mod onnx;

use std::fmt;
use std::path::PathBuf;

pub use library::disable_telemetry;
pub(crate) use network::{Array, Network};
use ort::environment::Environment;
use ort::ep::cuda::ConvAlgorithmSearch;
use ort::session::Session;
use ort::session::builder::GraphOptimizationLevel;
use serde::Serialize;

use crate::{Error, Result, Store};

/// Where the networks run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    /// The processor.
    Cpu,
    /// The first NVIDIA card.
    Cuda,
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Self::Cpu { "cpu" } else { "cuda" })
    }
}

/// What graphs multiply in. CUDA has no kernels for the int8 operators, so there the same weights become floats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Int8,
    Float,
}

/// A loaded ONNX Runtime and a device that is known to work.
#[derive(Clone)]
pub(crate) struct Runtime {
    environment: Environment,
    pub device: Device,
    pub precision: Precision,
}

impl Runtime {
    pub fn start(store: &Store, device: Device) -> Result<Self> {
        let own = std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()).map(PathBuf::from);
        if device == Device::Cuda && !library::has_cuda_driver() {
            return Err(Error::Cuda("no NVIDIA driver is installed".into()));
        }
        let path = match (own, device) {
            (Some(path), _) => path,
            (None, Device::Cpu) => store.runtime()?,
            (None, Device::Cuda) => {
                let path = store.installed_cuda().ok_or_else(|| {
                    Error::Cuda("its libraries are not installed; run `imgtrans models fetch --device cuda`".into())
                })?;
                library::preload_cuda(path.parent().unwrap_or(&path))?;
                path
            }
        };
        let precision = if device == Device::Cuda { Precision::Float } else { Precision::Int8 };
        let runtime = Self { environment: library::load(&path)?, device, precision };
        if device == Device::Cuda {
            runtime.convolve().map_err(|error| Error::Cuda(error.to_string()))?;
        }
        Ok(runtime)
    }

    /// Runs one convolution, which fails if the card, its driver or cuDNN is unusable.
    fn convolve(&self) -> Result<()> {
        let mut graph = graph::Graph::default();
        let (x, kernel) = (graph.input::<f32>(), graph.constant(&[1, 1, 3, 3], &[1f32; 9]));
        let y = graph.op("Conv", &[&x, &kernel]);
        graph.output::<f32>(&y);
        Network::new(self, graph.into_model(17), 1)?.run(&[&Array::new(&[1, 1, 4, 4], vec![1f32; 16])]).map(drop)
    }

    /// Enough sessions of `threads` threads to use each core once; on a card, enough to hide the copies.
    fn most_sessions(&self, threads: usize) -> usize {
        match self.device {
            Device::Cpu => (rayon::current_num_threads() / threads).max(1),
            Device::Cuda => 2,
        }
    }

    fn session(&self, model: &[u8], threads: usize, level: GraphOptimizationLevel) -> Result<Session> {
        // Of two cores, a spinning thread would take the one that loads the next model.
        // Shapes change with every call, so a memory plan for one is of no use to the next.
        let mut builder = Session::builder(&self.environment)?
            .with_intra_threads(threads)?
            .with_optimization_level(level)?
            .with_config_entry("session.force_spinning_stop", "1")?
            .with_intra_op_spinning(threads > 2)?
            .with_memory_pattern(false)?;
        if self.device == Device::Cuda {
            let cuda = ort::ep::CUDA::default().with_conv_algorithm_search(ConvAlgorithmSearch::Heuristic);
            builder = builder.with_execution_providers([cuda.build().error_on_failure()])?;
        }
        Ok(builder.commit_from_memory(model)?)
    }
}

impl<R> From<ort::Error<R>> for Error {
    fn from(error: ort::Error<R>) -> Self {
        Self::Inference(error.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }
}
