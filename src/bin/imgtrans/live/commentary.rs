//! What is said about the frames, on standard output and standard error.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use imgtrans::live::Tracked;
use imgtrans::{Device, Outcome, Reason};
use serde::Serialize;

use crate::ffmpeg::Frame;
use crate::rows::print_line;
use crate::terminal::{self, printable};

/// So many of the latest ids are remembered, which is more than are ever tracked at once.
const MOST_IDS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// A row for each frame.
    Json,
    /// A line for each translation, when it first appears.
    Lines,
    Quiet,
}

pub struct Commentary {
    style: Style,
    input: String,
    output: Option<String>,
    device: Device,
    told: BTreeSet<u64>,
    lacking: BTreeSet<String>,
    frames: u64,
    painted: u64,
}

#[derive(Serialize)]
struct Row<'a> {
    input: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a str>,
    frame: u64,
    /// Seconds.
    time: f64,
    width: u32,
    height: u32,
    device: Device,
    blocks: &'a [Tracked],
}

impl Commentary {
    pub fn new(style: Style, input: String, output: Option<&Path>, device: Device) -> Self {
        let output = output.map(|path| path.display().to_string());
        Self { style, input, output, device, told: BTreeSet::new(), lacking: BTreeSet::new(), frames: 0, painted: 0 }
    }

    pub fn tell(&mut self, frame: &Frame, blocks: &[Tracked]) -> io::Result<()> {
        self.frames += 1;
        self.painted += u64::from(blocks.iter().any(|tracked| tracked.block.translation().is_some()));
        for Tracked { block, .. } in blocks.iter().filter(|tracked| self.told.insert(tracked.id)) {
            match &block.outcome {
                Some(Outcome::Translated { translation, .. }) if self.style == Style::Lines => {
                    print_line(format!("{}\t{}", printable(&block.text), printable(translation)))?;
                }
                Some(Outcome::Kept { reason: reason @ Reason::NoModel(why) }) if self.lacking.insert(why.clone()) => {
                    terminal::note(format_args!("some text stays as it is: {reason}"));
                }
                _ => {}
            }
        }
        while self.told.len() > MOST_IDS {
            self.told.pop_first();
        }
        if self.style == Style::Json {
            let row = Row {
                input: &self.input,
                output: self.output.as_deref(),
                frame: frame.index,
                time: frame.time.as_micros() as f64 / 1e6,
                width: frame.pixels.width(),
                height: frame.pixels.height(),
                device: self.device,
                blocks,
            };
            print_line(serde_json::to_string(&row)?)?;
        }
        Ok(())
    }

    pub fn summary(&self) -> String {
        format!("{} frames, {} with a translation", self.frames, self.painted)
    }
}
