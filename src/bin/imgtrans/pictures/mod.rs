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
mod report;
mod runner;
mod summary;
mod translate;
mod workers;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imgtrans::Workload;
pub use read::read;

use crate::args::Pictures;
use crate::rows::Row;
use crate::{Finished, output, setup, terminal};
use inputs::is_video;
use plan::{Action, Plan, Task};
use report::Reports;
use runner::{Runner, catching_panics};
use summary::Summary;
use translate::{Done, Translating};

pub fn translate(args: &Pictures) -> Finished {
    let to = args.to.context("--to is required")?;
    let job = imgtrans::Job { erase_only: args.erase_only, ..args.translating.job(to) };
    let settings = setup::for_translating(&args.translating, Some(to), Workload::Single)?;
    let Plan { tasks, passed, is_single } = Plan::new(args, to)?;

    let reports = Reports::create(args, to)?;
    if let Some(folder) = args.output.as_ref().filter(|_| !is_single && tasks.iter().any(|task| task.action.is_ok())) {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot write {}", folder.display()))?;
    }

    let is_new_video = |task: &Task| is_video(&task.input) && matches!(task.action, Ok(Action::Write(_)));
    let is_opened = |task: &Task| !is_video(&task.input) && task.action.as_ref().is_ok_and(|action| action.opens(args));
    let (videos, tasks): (Vec<_>, Vec<_>) = tasks.into_iter().partition(is_new_video);
    let runner = Runner::new(settings, Some(job), tasks.iter().filter(|task| is_opened(task)).count(), videos.len());
    let translating = Translating { args, job, runner: &runner, preview_side: reports.preview_side(tasks.len()) };
    let mut results = Results { json: args.json, reports, summary: Summary::default() };

    let work = |Task { input, mirrored, action }| {
        let outcome = action.and_then(|action| catching_panics(|| translating.file(&input, &mirrored, action)));
        (input, outcome)
    };
    let finish = |(input, outcome): (PathBuf, Result<Done>)| {
        results.add(&input, &outcome)?;
        let must_stop = !is_single && outcome.is_err_and(|error| is_disk_full(&error));
        ensure!(!must_stop, "stopped because the disk is full; make room, and --skip-existing finishes the job");
        Ok(())
    };
    runner.run(tasks, |task| is_opened(task).then_some(&task.input), work, finish)?;
    for Task { input, action, .. } in videos {
        let Ok(Action::Write(names)) = action else { continue };
        if let Err(error) = translate_video(&input, &names[0], &translating) {
            results.add(&input, &Err(error))?;
        }
    }
    results.reports.finish()?;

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

fn translate_video(input: &Path, target: &Path, translating: &Translating) -> Result<()> {
    // Again, since the inputs before it may have taken hours.
    output::check(target, translating.args.overwrite)?;
    crate::video::translate(input, target, translating.runner.engine()?, &translating.job, translating.args.json)
}

/// Where each file's outcome goes.
struct Results {
    json: bool,
    reports: Reports,
    summary: Summary,
}

impl Results {
    fn add(&mut self, input: &Path, outcome: &Result<Done>) -> Result<()> {
        match outcome {
            Ok(done) => {
                self.summary.add(done);
                let row = || Row { skipped: done.was_skipped, ..Row::new(input, Some(&done.output), None) };
                if done.pages.is_empty() {
                    self.print(&row())?;
                }
                for page in &done.pages {
                    self.print(&Row { page: page.number, report: Some(&page.report), ..row() })?;
                }
            }
            Err(error) => {
                self.summary.failed += 1;
                terminal::error(format_args!("{}: {error:#}", input.display()));
                self.print(&Row::failed(input, error))?;
            }
        }
        self.reports.add(input, outcome)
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
