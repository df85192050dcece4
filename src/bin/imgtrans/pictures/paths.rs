//! Telling when two paths mean the same place.

use std::path::{Component, Path, PathBuf};

use crate::output::folder_of;

/// Absolute, and without links or `..` as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.file_name() {
        Some(name) => resolved(folder_of(path)).join(name),
        None if path.ends_with("..") => folder_of(&resolved(folder_of(path))).to_owned(),
        None => path.to_owned(),
    })
}

/// The same, but a link stands for itself and not for what it points to.
pub fn entry(path: &Path) -> PathBuf {
    path.file_name().map_or_else(|| resolved(path), |name| resolved(folder_of(path)).join(name))
}

/// A relative path that cannot leave the folder that it is joined to.
pub fn contained(path: &Path) -> PathBuf {
    let climbs = path.components().any(|part| part == Component::ParentDir);
    let path = if climbs { &entry(path) } else { path };
    path.components().filter(|part| matches!(part, Component::Normal(_))).collect()
}

#[cfg(unix)]
pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
