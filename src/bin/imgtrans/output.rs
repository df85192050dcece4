//! Output files that appear whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tempfile::NamedTempFile;

/// Starts with a dot, so that walks pass over what a killed run leaves.
const DRAFT_PREFIX: &str = ".imgtrans-draft-";

/// A hidden draft beside the target, which [`Output::finish`] renames and dropping deletes.
pub struct Output {
    draft: NamedTempFile,
    target: PathBuf,
    overwrite: bool,
}

impl Output {
    /// Makes the folder and an empty draft, which has the target's extension.
    pub fn create(target: &Path, overwrite: bool) -> Result<Self> {
        check(target, overwrite)?;
        let draft = draft_for(target).with_context(|| cannot_write(target))?;
        Ok(Self { draft, target: target.to_owned(), overwrite })
    }

    /// For another program to write the draft, in place.
    pub fn path(&self) -> &Path {
        self.draft.path()
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.draft.as_file().write_all(bytes).with_context(|| cannot_write(&self.target))
    }

    pub fn finish(self) -> Result<()> {
        let Self { draft, target, overwrite } = self;
        // Some file systems only now say that they are full, and a power cut must not leave a name without data.
        draft.as_file().sync_data().with_context(|| cannot_write(&target))?;
        match if overwrite { draft.persist(&target) } else { draft.persist_noclobber(&target) } {
            Ok(_) => Ok(()),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Err(already_exists(&target)),
            Err(failure) => Err(failure.error).with_context(|| cannot_write(&target)),
        }
    }
}

pub fn write(target: &Path, bytes: &[u8], overwrite: bool) -> Result<()> {
    let mut output = Output::create(target, overwrite)?;
    output.append(bytes)?;
    output.finish()
}

/// Fails if something stands at `target` that may not be replaced.
pub fn check(target: &Path, overwrite: bool) -> Result<()> {
    // A rename would replace a device such as /dev/null.
    ensure!(target.is_file() || !target.exists(), "{} is not an ordinary file", target.display());
    if !overwrite && target.symlink_metadata().is_ok() { Err(already_exists(target)) } else { Ok(()) }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn already_exists(target: &Path) -> anyhow::Error {
    anyhow!("{} exists; --overwrite replaces it", target.display())
}

fn cannot_write(target: &Path) -> String {
    format!("cannot write {}", target.display())
}

fn draft_for(target: &Path) -> io::Result<NamedTempFile> {
    let folder = folder_of(target);
    if !folder.exists() {
        fs::create_dir_all(folder)?;
    }
    remove_abandoned_drafts(folder);
    let extension = target.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
    // Not `tempfile_in`, whose files only their owner can read.
    tempfile::Builder::new().prefix(DRAFT_PREFIX).suffix(&extension).make_in(folder, create_locked)
}

/// The lock says that the draft is in use. On Windows it would keep other programs from writing it.
fn create_locked(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    // A file system without locks refuses the sweeper's too.
    if cfg!(unix) && file.lock().is_ok() && !path.exists() {
        // Another process swept it before it was locked. This error makes `tempfile` try a new name.
        return Err(ErrorKind::AlreadyExists.into());
    }
    Ok(file)
}

/// Once for each folder, and as far as permissions allow.
fn remove_abandoned_drafts(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if SWEPT.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned()) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes()) {
                let _ = remove_if_abandoned(&entry);
            }
        }
    }
}

fn remove_if_abandoned(draft: &DirEntry) -> io::Result<()> {
    let metadata = draft.metadata()?;
    let is_old = metadata.modified()?.elapsed().is_ok_and(|age| age > Duration::from_hours(24));
    if metadata.is_file() && (cfg!(unix) || is_old) {
        // NFS locks only files that are open for writing.
        let file = File::options().write(true).open(draft.path())?;
        file.try_lock()?;
        fs::remove_file(draft.path())?;
    }
    Ok(())
}
