//! Translating and reading files of pictures.
//!
//! ```text
//! arguments -> inputs -> names -> plan -> runner -> translate -> rows, report, summary
//! ```

mod inputs;
mod names;
mod paths;
mod plan;
mod read;
mod runner;
mod summary;
mod translate;
mod workers;

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, bail};
use imgtrans::Workload;
pub use read::read;

use crate::args::Pictures;
use crate::rows::Row;
use crate::{Finished, setup, terminal};
use plan::{Action, Plan, Task};
use runner::{Runner, catching_panics};
use summary::Summary;
use translate::{Done, Translating};

pub fn translate(args: &Pictures) -> Finished {
    let to = args.to.context("--to is required")?;
    let job = imgtrans::Job { erase_only: args.erase_only, ..args.translating.job(to) };
    let settings = setup::for_translating(&args.translating, Some(to), Workload::Single)?;
    let Plan { tasks, passed, is_single } = Plan::new(args, to)?;

    let is_new = |task: &Task| matches!(task.action, Ok(Action::Write(_)));
    let (videos, tasks): (Vec<_>, Vec<_>) =
        tasks.into_iter().partition(|task| inputs::is_video(&task.input) && is_new(task));
    let runner = Runner::new(settings, Some(job), tasks.iter().filter(|task| is_new(task)).count(), videos.len());
    let translating = Translating { args, job, runner: &runner };
    let mut results = Results { json: args.json, summary: Summary::default() };

    let work = |Task { input, mirrored, action }| {
        let done = action.and_then(|action| catching_panics(|| translating.file(&input, &mirrored, action)));
        (input, done)
    };
    let finished = runner.run(
        tasks,
        |task| is_new(task).then_some(&task.input),
        work,
        |(input, done)| match done {
            Ok(done) => results.add(&input, &done),
            Err(error) if !is_single && is_disk_full(&error) => {
                results.fail(&input, &error)?;
                bail!("stopped because the disk is full; make room, and --skip-existing finishes the job")
            }
            Err(error) => results.fail(&input, &error),
        },
    );
    finished?;
    for Task { input, action, .. } in videos {
        if let Ok(Action::Write(names)) = action
            && let Err(error) = translate_video(&input, &names[0], &translating)
        {
            results.fail(&input, &error)?;
        }
    }

    let summary = results.summary;
    if !args.json {
        summary.say_why_kept();
    }
    summary::say_passed(&passed);
    if !is_single {
        summary.say_of_many(runner.device());
    } else if !args.json {
        summary.say_of_one(runner.device());
    }
    Ok(summary.failed == 0)
}

/// `output` is free, or may be replaced.
fn translate_video(_input: &Path, _output: &Path, _translating: &Translating) -> Result<()> {
    bail!("this build of imgtrans cannot translate videos")
}

/// Where each file's outcome goes.
struct Results {
    json: bool,
    summary: Summary,
}

impl Results {
    fn add(&mut self, input: &Path, done: &Done) -> Result<()> {
        self.summary.add(done);
        let row = || Row { skipped: done.was_skipped, ..Row::new(input, Some(&done.output), None) };
        if done.pages.is_empty() {
            self.print(&row())?;
        }
        done.pages
            .iter()
            .try_for_each(|page| self.print(&Row { page: page.number, report: Some(&page.report), ..row() }))
    }

    fn fail(&mut self, input: &Path, error: &anyhow::Error) -> Result<()> {
        self.summary.failed += 1;
        terminal::error(format_args!("{}: {error:#}", input.display()));
        self.print(&Row::failed(input, error))
    }

    fn print(&self, row: &Row) -> Result<()> {
        match self.json.then(|| row.print()) {
            // The pictures are wanted even when nobody reads the rows any more.
            Some(Err(error)) if error.kind() != ErrorKind::BrokenPipe => {
                Err(error).context("cannot write standard output")
            }
            _ => Ok(()),
        }
    }
}

fn is_disk_full(error: &anyhow::Error) -> bool {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    matches!(kind, Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
}
