//! The lines of `--json`.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use imgtrans::Report;
use serde::Serialize;

use crate::terminal::BARS;

/// One picture, page or failed input. What is not set is left out.
#[derive(Default, Serialize)]
pub struct Row<'a> {
    pub input: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Cow<'a, str>>,
    /// Of a TIFF, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    /// The output was there already.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    #[serde(flatten)]
    pub report: Option<&'a Report>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl<'a> Row<'a> {
    /// JSON cannot hold a name that is not UTF-8, so its stray bytes become U+FFFD.
    pub fn new(input: &'a Path, output: Option<&'a Path>, report: Option<&'a Report>) -> Self {
        Self { input: input.to_string_lossy(), output: output.map(Path::to_string_lossy), report, ..Self::default() }
    }

    pub fn failed(input: &'a Path, error: &anyhow::Error) -> Self {
        Self { error: Some(format!("{error:#}")), ..Self::new(input, None, None) }
    }

    pub fn print(&self) -> io::Result<()> {
        print_line(serde_json::to_string(self)?)
    }
}

/// In one write, so that the lines of processes that share a file do not mix.
pub fn print_line(mut line: String) -> io::Result<()> {
    line.push('\n');
    BARS.suspend(|| io::stdout().write_all(line.as_bytes()))
}
