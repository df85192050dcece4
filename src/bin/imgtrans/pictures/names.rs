//! Where each input's output goes.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

use anyhow::Result;
use imgtrans::Language;
use imgtrans::picture::{Format, has_picture_extension};

use super::inputs::{Input, is_video};
use super::paths;
use crate::Usage;
use crate::output::folder_of;

pub enum Destination<'a> {
    Beside(Language),
    File(&'a Path),
    Folder(&'a Path),
}

impl<'a> Destination<'a> {
    /// `only` is the input, if the command names just one file.
    pub fn new(output: Option<&'a Path>, to: Language, only: Option<&Path>) -> Result<Self> {
        let Some(path) = output else { return Ok(Self::Beside(to)) };
        let refuse = |why: &str| Err(Usage(format!("-o {}: {why}", path.display())).into());
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(is_separator);
        match only.filter(|_| !is_folder) {
            None if path.exists() && !path.is_dir() => refuse("several inputs need a folder, and this is a file"),
            None => Ok(Self::Folder(path)),
            Some(input) if is_video(input) && !is_video(path) => {
                refuse("a video's name needs an extension such as .mp4, and a new folder's ends in /")
            }
            Some(input) if !is_video(input) && path.extension().is_some() && Format::from_path(path).is_none() => {
                refuse("end the name in .jpg, .png, .webp, .tiff, .bmp or .gif, or a new folder's in /")
            }
            Some(_) => Ok(Self::File(path)),
        }
    }

    /// The names that each input's output may get. A name's extension, if any, decides the format that is written.
    ///
    /// An input with an extension that cannot be written has two, for JPEG and then for PNG, since only decoding tells
    /// whether it has alpha. With `is_partial`, files beside the inputs may be inputs of other runs.
    pub fn names(&self, inputs: &[Input], is_partial: bool) -> Vec<Vec<PathBuf>> {
        let neighbours = if is_partial { neighbours(inputs) } else { Vec::new() };
        let mut claims: HashMap<OsString, usize> = HashMap::new();
        for name in inputs.iter().chain(&neighbours).flat_map(|input| self.candidates(input, false)) {
            *claims.entry(folded(&name)).or_default() += 1;
        }
        let names = |input| {
            let both = self.candidates(input, false).into_iter().zip(self.candidates(input, true));
            both.map(|(short, long)| if claims.get(&folded(&short)) > Some(&1) { long } else { short }).collect()
        };
        inputs.iter().map(names).collect()
    }

    fn candidates(&self, input: &Input, keep_old_extension: bool) -> Vec<PathBuf> {
        let (path, language) = match *self {
            Self::File(path) => return vec![path.to_owned()],
            Self::Folder(folder) => (folder.join(&input.mirrored), None),
            Self::Beside(language) => (input.path.clone(), Some(language)),
        };
        let (stem, extensions) = match path.extension() {
            Some(own) if keeps_extension(&path) => (path.with_extension(""), vec![own]),
            _ => {
                let is_replaced = has_picture_extension(&path) && !keep_old_extension;
                let extensions = [Format::Jpeg, Format::Png].map(|format| format.extension().as_ref());
                (if is_replaced { path.with_extension("") } else { path.clone() }, extensions.to_vec())
            }
        };
        let stem = stem.with_added_extension(language.map_or("", Language::code));
        extensions.into_iter().map(|extension| stem.with_added_extension(extension)).collect()
    }
}

fn keeps_extension(path: &Path) -> bool {
    Format::from_path(path).is_some() || is_video(path)
}

/// Without case, so that the names are the same, and distinct, on every file system.
fn folded(name: &Path) -> OsString {
    paths::entry(name).into_os_string().to_ascii_lowercase()
}

/// The other pictures in the folders of those inputs that get a new extension.
fn neighbours(inputs: &[Input]) -> Vec<Input> {
    let folders: HashMap<PathBuf, &Input> = (inputs.iter().filter(|input| !keeps_extension(&input.path)))
        .map(|input| (folder_of(&input.path).to_owned(), input))
        .collect();
    let mut seen: HashSet<PathBuf> = inputs.iter().map(|input| paths::entry(&input.path)).collect();
    let mut neighbours = Vec::new();
    for (folder, input) in folders {
        // A folder that cannot be listed is reported through its inputs, if it matters.
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if has_picture_extension(&path) && seen.insert(paths::entry(&path)) {
                neighbours.push(Input {
                    path,
                    mirrored: input.mirrored.with_file_name(entry.file_name()),
                    problem: None,
                });
            }
        }
    }
    neighbours
}
