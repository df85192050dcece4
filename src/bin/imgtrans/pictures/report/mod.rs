//! `--report`: a page to browse or a table for a spreadsheet, written as the pictures finish.

mod html;
mod table;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
pub use html::{Previews, preview};
use imgtrans::Language;

use super::paths;
use super::translate::Done;
use crate::Usage;
use crate::args::Pictures;
use crate::output::Output;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Html,
    Csv,
}

pub struct Reports {
    files: Vec<(Kind, Output)>,
    to: Language,
}

impl Reports {
    pub fn create(args: &Pictures, to: Language) -> Result<Self> {
        let kinds = args.report.iter().map(|path| kind(path, args)).collect::<Result<Vec<_>, _>>()?;
        let mut files = Vec::new();
        for (path, kind) in args.report.iter().zip(kinds) {
            let (signature, head) = match kind {
                Kind::Html => (html::SIGNATURE, html::HEAD),
                Kind::Csv => (table::HEAD, table::HEAD),
            };
            // Resuming takes the same command again, and --overwrite would redo the pictures.
            let is_earlier_report = args.skip_existing && starts_with(path, signature);
            let mut file = Output::create(path, args.overwrite || is_earlier_report)?;
            file.append(head.as_bytes())?;
            files.push((kind, file));
        }
        Ok(Self { files, to })
    }

    /// The longest side of the pictures in a page about so many inputs, if there is a page.
    pub fn preview_side(&self, inputs: usize) -> Option<u32> {
        self.files.iter().any(|(kind, _)| *kind == Kind::Html).then_some(if inputs <= 200 { 1024 } else { 640 })
    }

    pub fn add(&mut self, input: &Path, outcome: &Result<Done>) -> Result<()> {
        self.files.iter_mut().try_for_each(|(kind, file)| match kind {
            Kind::Html => file.append(html::articles(input, outcome, self.to).as_bytes()),
            Kind::Csv => file.append(&table::rows(input, outcome)?),
        })
    }

    pub fn finish(self) -> Result<()> {
        self.files.into_iter().try_for_each(|(kind, mut file)| {
            if kind == Kind::Html {
                file.append(html::FOOT.as_bytes())?;
            }
            file.finish()
        })
    }
}

fn kind(path: &Path, args: &Pictures) -> Result<Kind, Usage> {
    let refuse = |why| Err(Usage(format!("--report {}: {why}", path.display())));
    let named = args.inputs.iter().chain(&args.files_from).chain(&args.translating.glossary).chain(&args.report);
    let resolved = paths::resolved(path);
    if named.filter(|other| paths::resolved(other) == resolved).count() > 1 {
        return refuse("the command names this file twice");
    }
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("html" | "htm") => Ok(Kind::Html),
        Some("csv") => Ok(Kind::Csv),
        _ => refuse("the name must end in .html or .csv"),
    }
}

fn starts_with(path: &Path, signature: &str) -> bool {
    let mut start = vec![0; signature.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == signature.as_bytes()
}
