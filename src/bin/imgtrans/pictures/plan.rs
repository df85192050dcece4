//! What will happen to each input, decided before any picture is opened or model loaded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use imgtrans::Language;
use imgtrans::picture::PictureError;

use super::inputs::{Input, Inputs, Outputs, Passed};
use super::names::Destination;
use super::paths;
use crate::args::Pictures;
use crate::output;

pub struct Task {
    pub input: PathBuf,
    /// Its name among the `--debug` pictures.
    pub mirrored: PathBuf,
    pub action: Result<Action>,
}

pub enum Action {
    /// To one of these names; see [`Destination::names`].
    Write(Vec<PathBuf>),
    /// This output exists.
    Skip(PathBuf),
}

impl Action {
    /// A report needs the text of skipped pictures too, and nothing stores it, so they are translated again.
    pub fn opens(&self, args: &Pictures) -> bool {
        matches!(self, Self::Write(_)) || !args.report.is_empty()
    }
}

pub struct Plan {
    pub tasks: Vec<Task>,
    pub passed: BTreeMap<Passed, usize>,
    /// The command names one file, and no folder or list.
    pub is_single: bool,
}

impl Plan {
    pub fn new(args: &Pictures, to: Language) -> Result<Self> {
        let only = match &args.inputs[..] {
            [only] if !only.is_dir() => Some(only.as_path()),
            _ => None,
        };
        // A missing input may have been meant as a folder, so `-o` cannot be judged by it.
        let output = args.output.as_deref().filter(|_| only.is_none_or(Path::exists));
        let destination = Destination::new(output, to, only)?;
        let Inputs { files, mut passed, .. } = match &args.files_from {
            Some(list) => Inputs::listed(list)?,
            None => {
                let folders = args.output.iter().chain(&args.debug).map(|folder| paths::resolved(folder)).collect();
                Inputs::named(&args.inputs, &Outputs { language: Some(to), folders })
            }
        };
        let names = destination.names(&files, args.files_from.is_some());
        let mut guard = Guard {
            inputs: files.iter().flat_map(|input| [paths::entry(&input.path), paths::resolved(&input.path)]).collect(),
            taken: HashMap::new(),
            args,
        };
        // A shell's `*.jpg` names the outputs of an earlier run too.
        let beside: HashSet<PathBuf> =
            names.iter().flatten().filter(|_| args.output.is_none()).map(|name| paths::entry(name)).collect();
        let mut tasks = Vec::new();
        for (Input { path, mirrored, problem }, names) in files.into_iter().zip(names) {
            if beside.contains(&paths::entry(&path)) {
                *passed.entry(Passed::Output).or_default() += 1;
            } else {
                let action = problem.map_or_else(|| guard.decide(&path, names), Err);
                tasks.push(Task { input: path, mirrored, action });
            }
        }
        Ok(Self { tasks, passed, is_single: only.is_some() })
    }
}

/// Keeps outputs off the inputs, off each other and off files that exist.
struct Guard<'a> {
    inputs: HashSet<PathBuf>,
    /// From each output so far to its input.
    taken: HashMap<PathBuf, PathBuf>,
    args: &'a Pictures,
}

impl Guard<'_> {
    fn decide(&mut self, input: &Path, names: Vec<PathBuf>) -> Result<Action> {
        input.metadata().map_err(PictureError::from)?;
        let is_resumed_beside = self.args.skip_existing && self.args.output.is_none();
        for name in &names {
            if let Some(other) = self.taken.insert(paths::entry(name), input.to_owned()) {
                bail!("its output {} is that of {} too", name.display(), other.display());
            }
            ensure!(
                is_resumed_beside || !self.inputs.contains(&paths::resolved(name)),
                "its output {} is an input, and inputs are never replaced",
                name.display()
            );
        }
        if let Some(existing) = names.iter().find(|name| self.args.skip_existing && name.is_file()) {
            return Ok(Action::Skip(existing.clone()));
        }
        names.iter().try_for_each(|name| output::check(name, self.args.overwrite))?;
        Ok(Action::Write(names))
    }
}
