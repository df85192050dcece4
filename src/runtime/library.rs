//! Loads the ONNX Runtime library, once a process.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use ort::environment::Environment;

use crate::{Error, Result};

const TELEMETRY_SWITCH: &str = "ORT_DISABLE_TELEMETRY";

/// What the CUDA provider loads by name, each after the libraries that it needs.
const CUDA_LIBRARIES: [&str; 8] = [
    "libcudart.so.13",
    "libnvJitLink.so.13",
    "libnvrtc.so.13",
    "libcublasLt.so.13",
    "libcublas.so.13",
    "libcurand.so.10",
    "libcufft.so.12",
    "libcudnn.so.9",
];

/// Turns off ONNX Runtime's telemetry, which only the environment variable `ORT_DISABLE_TELEMETRY=1` does in full.
///
/// [`Engine::new`](crate::Engine::new) calls this. Changing the environment can race with C code that reads it on
/// another thread, so a program with threads should call it first thing in `main`; later calls change nothing.
#[allow(unsafe_code, reason = "the library has no other full opt-out")]
pub fn disable_telemetry() {
    if std::env::var_os(TELEMETRY_SWITCH).is_none_or(|value| value != "1") {
        // SAFETY: Rust's own access to the environment is locked, and the documentation above covers foreign readers.
        unsafe { std::env::set_var(TELEMETRY_SWITCH, "1") };
    }
}

/// A process can hold one ONNX Runtime: once one is loaded, `path` is not looked at.
pub fn load(path: &Path) -> Result<Environment> {
    static LOADED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(environment) = &*loaded {
        return Ok(environment.clone());
    }
    disable_telemetry();
    let failed = |cause: String| Error::Runtime { path: path.to_owned(), cause };
    // ort would look for a relative path beside the executable first.
    let found = if path.exists() { std::path::absolute(path).map_err(crate::error::at(path))? } else { path.into() };
    let builder = ort::init_from(found).map_err(|error| {
        failed(match error {
            ort::LoadDynamicError::BadVersion { version_str, .. } => {
                format!("it is version {version_str}, and 1.{} or later is needed", ort::MINOR_VERSION)
            }
            ort::LoadDynamicError::Dlopen { error, .. } => {
                std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
            }
            other => other.to_string(),
        })
    })?;
    // Failures come back as errors; the log would repeat them on the terminal.
    let builder = builder.with_telemetry(false).with_logger(Arc::new(|_, _, _, _, _| {}));
    Ok(loaded.insert(builder.build().map_err(|error| failed(error.to_string()))?).clone())
}

/// Loads NVIDIA's libraries from `folder`, so that the provider finds them without a search path.
pub fn preload_cuda(folder: &Path) -> Result<()> {
    CUDA_LIBRARIES.iter().try_for_each(|name| {
        ort::util::preload_dylib(folder.join(name)).map_err(|error| Error::Cuda(format!("{name}: {error}")))
    })
}

/// Whether NVIDIA's driver is installed.
pub fn has_cuda_driver() -> bool {
    ort::util::preload_dylib(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }).is_ok()
}
