//! Moving pictures: text is read in a key frame, and its finished overlay is carried to the other frames.
//!
//! A [`Session`] is for a camera: it reads in the background and never holds a frame up. A [`Clip`] is for a file: it
//! waits for the reader, and also paints each sign on the frames before the one that it was read in.
//!
//! ```
//! use std::sync::Arc;
//!
//! use imgtrans::live::Session;
//! use imgtrans::picture::Picture;
//! use imgtrans::{Engine, Job, Settings};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut session = Session::new(Arc::new(Engine::new(Settings::default())?), Job::to("es".parse()?));
//! let camera = std::iter::repeat(Picture::open("samples/car-park.jpg")?.rgb().clone());
//! for mut frame in camera {
//!     let blocks = session.process(&mut frame)?;
//!     if blocks.iter().any(|tracked| tracked.block.translation() == Some("Salida de emergencia")) {
//!         break;
//!     }
//! #   assert!(session.is_reading());
//! }
//! # Ok(())
//! # }
//! ```

mod anchor;
mod clip;
mod flow;
mod homography;
mod light;
mod pyramid;
mod reader;
mod scene;
mod session;
mod sprite;
mod template;
mod track;
mod verdict;
mod watch;

pub use clip::{Clip, Translated};
pub use session::Session;
pub use track::Tracked;
