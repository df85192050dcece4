//! Offline photo translation: finds the text in a picture, reads it, translates it, and paints the translation where
//! the original stood.
//!
//! ```
//! use imgtrans::picture::{EncodeOptions, Format, Picture};
//! use imgtrans::{Engine, Job, Settings};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let engine = Engine::new(Settings::default())?;
//! let mut picture = Picture::open("samples/car-park.jpg")?;
//! let report = engine.translate_picture(&mut picture, &Job::to("es".parse()?))?;
//! assert!(report.blocks.iter().any(|block| block.translation() == Some("Salida de emergencia")));
//! let jpeg: Vec<u8> = picture.encode(Format::Jpeg, &EncodeOptions::default())?;
//! # Ok(())
//! # }
//! ```
//!
//! Each stage is also a method of [`Engine`]:
//!
//! ```text
//! detect -> recognize -> layout -> translate -> render
//! Found     Reading      Block     + Outcome    Overlay
//! ```
//!
//! The first call fetches ONNX Runtime and the two OCR networks into the [`Store`]. Pictures and text never leave the
//! machine. Turn off the default features to leave out the command line.

mod block;
mod error;
mod geometry;
mod ink;
mod language;
mod layout;
pub mod live;
mod ocr;
pub mod picture;
mod pipeline;
mod plane;
mod render;
mod runtime;
mod store;
mod support;
mod translate;
mod words;

pub use block::{Block, Line, Outcome, Painted, Reason, Style};
pub use error::{Error, Result};
pub use geometry::{Frame, Point, Quad, Rect, Region};
pub use image;
pub use language::{Language, Script};
pub use ocr::{Found, Reading};
pub use pipeline::{Engine, Job, Report, Settings, Timings, Workload};
pub use render::{Overlay, Patch};
pub use runtime::{Device, disable_telemetry};
pub use store::{Installed, Progress, Store};
pub use support::{Availability, Support};
pub use translate::{Glossary, Translation, Translator};
