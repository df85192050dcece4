//! The CSV report: a row for each block, and one for each picture without any.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use imgtrans::{Block, Outcome};
use regex::Regex;

use crate::pictures::summary;
use crate::pictures::translate::Done;
use crate::terminal::printable;

/// Without the byte order mark, Excel takes the file for one in the system's code page.
pub const HEAD: &str = "\u{feff}input,output,page,block,language,text,status,translation,translator,reason\r\n";

/// The cells from `language` on.
type Cells = [String; 6];

pub fn rows(input: &Path, outcome: &Result<Done>) -> Result<Vec<u8>> {
    let mut table = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    let output = outcome.as_ref().map(|done| done.output.display().to_string()).unwrap_or_default();
    let mut write = |page: Option<usize>, block: Option<usize>, cells: Cells| {
        let [page, block] = [page, block].map(|number| number.map(|number| number.to_string()).unwrap_or_default());
        let place = [input.display().to_string(), output.clone(), page, block];
        table.write_record(place.iter().chain(&cells).map(|cell| inert(cell)))
    };
    let without_block = |status, reason: &str| ["", "", status, "", "", reason].map(str::to_owned);
    match outcome {
        Err(error) => write(None, None, without_block("failed", &format!("{error:#}")))?,
        Ok(done) => {
            for page in &done.pages {
                if page.report.blocks.is_empty() {
                    write(page.number, None, without_block("no text", ""))?;
                }
                for (block, number) in page.report.blocks.iter().zip(1..) {
                    write(page.number, Some(number), cells(block))?;
                }
            }
        }
    }
    Ok(table.into_inner()?)
}

fn cells(block: &Block) -> Cells {
    let (status, translation, translator, reason) = match &block.outcome {
        Some(Outcome::Translated { translation, translator }) => {
            ("translated", translation.as_str(), summary::name(*translator), String::new())
        }
        Some(Outcome::Kept { reason }) => ("kept", "", "", reason.to_string()),
        None => Default::default(),
    };
    let language = block.language.map_or("", |language| language.code());
    [language, &block.text, status, translation, translator, &reason].map(str::to_owned)
}

/// Puts an apostrophe before what a spreadsheet would take for a formula. In some locales a semicolon starts a cell too.
fn inert(cell: &str) -> String {
    static FORMULA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(^|;)([\s"]*[-=+@－＝＋＠])"#).expect("the pattern is valid"));
    FORMULA.replace_all(&printable(cell), "$1'$2").into_owned()
}
