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
    let mut builder = tempfile::Builder::new();
    let draft = builder.prefix(DRAFT_PREFIX).suffix(&extension).make_in(folder, |path| File::create_new(path))?;
    // The lock says that the draft is in use. On Windows it would keep other programs from writing it.
    if cfg!(unix) {
        // A file system without locks refuses the sweeper's too.
        let _ = draft.as_file().lock();
    }
    Ok(draft)
}

/// Once for each folder, and as far as permissions allow.
fn remove_abandoned_drafts(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if SWEPT.lock().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned()) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if is_abandoned_draft(&entry).unwrap_or(false) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn is_abandoned_draft(entry: &DirEntry) -> io::Result<bool> {
    if !entry.file_name().as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes()) {
        return Ok(false);
    }
    let metadata = entry.metadata()?;
    // An empty draft may be about to be locked.
    let was_locked = cfg!(unix) && metadata.len() > 0;
    let is_old = metadata.modified()?.elapsed().is_ok_and(|age| age > Duration::from_hours(24));
    Ok(metadata.is_file() && (was_locked || is_old) && File::open(entry.path())?.try_lock().is_ok())
}
