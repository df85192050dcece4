//! From the arguments to the files that they stand for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use imgtrans::Language;
use imgtrans::picture::has_picture_extension;
use walkdir::{DirEntry, WalkDir};

use super::paths;
use crate::Usage;
pub use crate::video::is_video;

const MOST_LIST_BYTES: u64 = 256 << 20;

pub struct Input {
    pub path: PathBuf,
    /// Its place under an `-o` folder.
    pub mirrored: PathBuf,
    /// Why it cannot be done, where that is known without opening it.
    pub problem: Option<anyhow::Error>,
}

/// What a walk leaves alone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Passed {
    Output,
    Hidden,
    Video,
    Folder,
    Other,
}

#[derive(Default)]
pub struct Inputs {
    /// In the order given, and by name within a folder. No file comes twice.
    pub files: Vec<Input>,
    pub passed: BTreeMap<Passed, usize>,
    seen: HashSet<PathBuf>,
}

/// How a walk knows outputs.
#[derive(Default)]
pub struct Outputs {
    pub language: Option<Language>,
    /// Resolved.
    pub folders: Vec<PathBuf>,
}

impl Inputs {
    pub fn named(arguments: &[PathBuf], outputs: &Outputs) -> Self {
        let mut inputs = Self::default();
        for (argument, name) in arguments.iter().zip(distinct_names(arguments)) {
            if argument.is_dir() {
                inputs.walk(argument, if arguments.len() == 1 { Path::new("") } else { &name }, outputs);
            } else {
                inputs.add(argument.clone(), name, None);
            }
        }
        inputs
    }

    /// The paths of `--files-from`. Folders are not walked, since `find` lists their files as well.
    pub fn listed(list: &Path) -> Result<Self> {
        let mut inputs = Self::default();
        for path in read_list(list).map_err(|error| Usage(format!("{}: {error}", list.display())))? {
            if path.is_dir() {
                inputs.pass(Passed::Folder);
            } else {
                inputs.add(path.clone(), paths::contained(&path), None);
            }
        }
        Ok(inputs)
    }

    fn add(&mut self, path: PathBuf, mirrored: PathBuf, problem: Option<anyhow::Error>) {
        if self.seen.insert(paths::entry(&path)) {
            self.files.push(Input { path, mirrored, problem });
        }
    }

    fn pass(&mut self, kind: Passed) {
        *self.passed.entry(kind).or_default() += 1;
    }

    fn walk(&mut self, root: &Path, mirrored_root: &Path, outputs: &Outputs) {
        let mirrored = |path: &Path| mirrored_root.join(path.strip_prefix(root).unwrap_or(path));
        let mut pictures = Vec::new();
        let mut entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) => match reason_to_pass(&entry, outputs) {
                    Some(kind) => {
                        self.pass(kind);
                        if entry.file_type().is_dir() {
                            entries.skip_current_dir();
                        }
                    }
                    None if entry.file_type().is_dir() => {}
                    None => pictures.push(entry.into_path()),
                },
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    let problem = anyhow!("cannot read the folder: {}", io::Error::from(error).kind());
                    self.add(path.clone(), mirrored(&path), Some(problem));
                }
            }
        }
        let originals: HashSet<PathBuf> =
            pictures.iter().flat_map(|path| [path.clone(), path.with_extension("")]).collect();
        for path in pictures {
            if is_named_as_output(&path, &originals, outputs.language) {
                self.pass(Passed::Output);
            } else {
                self.add(path.clone(), mirrored(&path), None);
            }
        }
    }
}

fn reason_to_pass(entry: &DirEntry, outputs: &Outputs) -> Option<Passed> {
    let path = entry.path();
    if entry.file_name().as_encoded_bytes().starts_with(b".") {
        Some(Passed::Hidden)
    } else if entry.file_type().is_dir() {
        outputs.folders.contains(&paths::resolved(path)).then_some(Passed::Output)
    } else if is_video(path) {
        Some(Passed::Video)
    } else {
        // A pipe would block, and a link to a folder may loop. A broken link is reported when it is opened.
        let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        (is_special || !has_picture_extension(path)).then_some(Passed::Other)
    }
}

/// `a.es.jpg` is an output when translating into Spanish, and for any language when it stands beside an `a`.
fn is_named_as_output(path: &Path, originals: &HashSet<PathBuf>, to: Option<Language>) -> bool {
    let stem = path.with_extension("");
    let language = Language::all().find(|language| stem.extension() == Some(OsStr::new(language.code())));
    language.is_some() && (language == to || originals.contains(&stem.with_extension("")))
}

/// Each argument's last name, with as many folders before it as tell it from others of that name.
fn distinct_names(arguments: &[PathBuf]) -> Vec<PathBuf> {
    let entries: Vec<PathBuf> = arguments.iter().map(|argument| paths::entry(argument)).collect();
    let mut common: HashMap<Option<&OsStr>, &Path> = HashMap::new();
    for entry in &entries {
        let folder = common.entry(entry.file_name()).or_insert(entry.parent().unwrap_or(entry));
        *folder = folder.ancestors().find(|folder| entry.starts_with(folder)).unwrap_or(Path::new(""));
    }
    let name = |entry: &PathBuf| paths::contained(entry.strip_prefix(common[&entry.file_name()]).unwrap_or(entry));
    entries.iter().map(name).collect()
}

fn read_list(list: &Path) -> Result<Vec<PathBuf>> {
    let source: Box<dyn Read> = if list == "-" { Box::new(io::stdin()) } else { Box::new(File::open(list)?) };
    let mut bytes = Vec::new();
    source.take(MOST_LIST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_LIST_BYTES, "a list may have 256 MiB at most");
    ensure!(!matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]), "the list is in UTF-16; save it as UTF-8");
    let separator = if bytes.contains(&0) { 0 } else { b'\n' };
    let names = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).split(|&byte| byte == separator);
    Ok(names
        .map(|name| name.strip_suffix(b"\r").filter(|_| separator == b'\n').unwrap_or(name))
        .filter(|name| !name.is_empty())
        .map(paths::from_bytes)
        .collect())
}
