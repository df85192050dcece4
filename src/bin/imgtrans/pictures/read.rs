//! `imgtrans read`: the text in pictures, untranslated.

use std::path::Path;

use anyhow::Result;
use imgtrans::picture::{self, PictureError};
use imgtrans::{Language, Report, Workload};

use super::inputs::{Input, Inputs, Outputs};
use super::runner::{Runner, catching_panics};
use super::{summary, translate};
use crate::args::Read;
use crate::rows::{Row, print_line};
use crate::terminal::{self, printable};
use crate::{Finished, setup};

type Pages = Vec<Result<(Option<usize>, Report)>>;

pub fn read(args: &Read) -> Finished {
    let Inputs { mut files, passed, .. } = Inputs::named(&args.inputs, &Outputs::default());
    for input in files.iter_mut().filter(|input| input.problem.is_none()) {
        input.problem = input.path.metadata().err().map(|error| PictureError::from(error).into());
    }
    let pictures = files.iter().filter(|input| input.problem.is_none()).count();
    let runner = Runner::new(setup::for_reading(&args.reading, Workload::Single), None, pictures, 0);
    let is_named = args.inputs.len() > 1 || args.inputs.iter().any(|input| input.is_dir());
    let mut is_complete = true;
    let work = |Input { path, problem, .. }| {
        let pages = problem.map_or_else(|| catching_panics(|| pages(&path, &runner, args.reading.from())), Err);
        (path, pages.unwrap_or_else(|error| vec![Err(error)]))
    };
    runner.run(
        files,
        |input| input.problem.is_none().then_some(&input.path),
        work,
        |(path, pages)| {
            for page in pages {
                match page {
                    Ok((page, report)) if args.json => Row { page, ..Row::new(&path, None, Some(&report)) }.print()?,
                    Ok((_, report)) => print_text(is_named.then_some(&path), &report)?,
                    Err(error) => {
                        is_complete = false;
                        terminal::error(format_args!("{}: {error:#}", path.display()));
                        if args.json {
                            Row::failed(&path, &error).print()?;
                        }
                    }
                }
            }
            Ok(())
        },
    )?;
    summary::say_passed(&passed);
    Ok(is_complete)
}

fn pages(path: &Path, runner: &Runner, language: Option<Language>) -> Result<Pages> {
    let bytes = picture::read_file(path)?;
    let read = |(number, picture): (_, picture::Picture)| Ok((number, runner.engine()?.read(picture.rgb(), language)?));
    Ok(translate::pages(&bytes)?.map(|page| read(page?)).collect())
}

/// A line for each block, after the file's name if there may be several, as grep does.
fn print_text(path: Option<&Path>, report: &Report) -> Result<()> {
    let prefix = path.map(|path| format!("{}: ", path.display())).unwrap_or_default();
    for block in report.blocks.iter().filter(|block| !block.text.is_empty()) {
        print_line(printable(format_args!("{prefix}{}", block.text)))?;
    }
    Ok(())
}
