//! The folder that holds the runtime and the models, and how they get there.
//!
//! Everything is unpacked into a staging folder, checked, and then renamed into place under a lock, so the store
//! is whole whenever a process stops.

mod download;
mod networks;
mod packs;
mod runtime;
mod wheel;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use networks::{DEFAULT_RECOGNIZER, DETECTOR, OTHER_RECOGNIZERS, OcrNetwork};
pub(crate) use packs::{PackFiles, Pair};

use crate::error::at;
use crate::{Error, Result};

/// What the store is doing, for a progress display.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Another process holds the store.
    Waiting,
    /// A download has begun or moved on.
    Fetching {
        /// The file or package.
        name: &'a str,
        /// Bytes so far.
        done: u64,
        /// Bytes in all, if known.
        total: Option<u64>,
    },
    /// The download or the wait is over, well or badly.
    Finished,
}

/// Something that is in the store.
#[derive(Clone, Debug)]
pub struct Installed {
    /// What [`Store::remove`] calls it: `runtime`, `cuda`, `detector`, `recognizer-korean`, `en-pt`.
    pub name: String,
    /// Its file or folder.
    pub path: PathBuf,
    /// Its size on disk.
    pub bytes: u64,
}

/// Whether a job can go on without a download.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Required,
    /// Not tried while the hub is known to be unreachable.
    Optional,
}

/// Why a download did not happen, as a clause for [`Error::NotInstalled`].
type Failure = String;

/// Where the runtime and the models live, and where they come from.
#[derive(Clone)]
pub struct Store {
    /// The folder.
    pub home: PathBuf,
    /// Forbids every download.
    pub offline: bool,
    /// A URL that stands in for every hub, as `URL/ocr/…`, `URL/firefox/…` and `URL/runtime/…`.
    pub mirror: Option<String>,
    /// Called during downloads.
    pub progress: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

impl Default for Store {
    /// Follows `IMGTRANS_HOME` (else the platform's cache folder), `IMGTRANS_OFFLINE` and `IMGTRANS_MIRROR`.
    fn default() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let cache = || dirs::cache_dir().map_or(".imgtrans".into(), |cache| cache.join("imgtrans"));
        Self {
            home: variable("IMGTRANS_HOME").map_or_else(cache, PathBuf::from),
            offline: variable("IMGTRANS_OFFLINE").is_some_and(|value| value != "0"),
            mirror: variable("IMGTRANS_MIRROR").map(|url| url.to_string_lossy().into_owned()),
            progress: Arc::new(|_| {}),
        }
    }
}

impl Store {
    /// Everything that is installed.
    pub fn list(&self) -> Vec<Installed> {
        let runtimes = [("runtime", self.runtime_folder()), ("cuda", self.cuda_folder())];
        let networks = [&DETECTOR, &DEFAULT_RECOGNIZER].into_iter().chain(&OTHER_RECOGNIZERS);
        (runtimes.into_iter().chain(networks.map(|network| (network.name, self.network_path(network)))))
            .map(|(name, path)| (name.to_owned(), path))
            .chain(self.installed_pairs().map(|pair| (pair.to_string(), self.pack_folder(pair))))
            .filter(|(_, path)| path.exists())
            .map(|(name, path)| Installed { name, bytes: size(&path), path })
            .collect()
    }

    /// Deletes an entry of [`Store::list`].
    pub fn remove(&self, entry: &Installed) -> Result<()> {
        // Moved out first, so that a half-deleted folder is never taken for an installed one.
        self.with_staging(|staging| fs::rename(&entry.path, staging.join("removed")).map_err(at(&entry.path)))
    }

    /// Unless `target` exists, lets `make` put it together in a staging folder, and moves what it returns into place.
    fn install(&self, target: &Path, make: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<()> {
        if target.exists() {
            return Ok(());
        }
        // Another process may have installed it while this one waited for the lock.
        self.with_staging(|staging| if target.exists() { Ok(()) } else { move_into_place(&make(staging)?, target) })
    }

    /// Holds the store's lock and an empty folder on its file system while `work` runs.
    fn with_staging<T>(&self, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        fs::create_dir_all(&self.home).map_err(at(&self.home))?;
        let (lock_path, staging) = (self.home.join(".imgtrans-lock"), self.home.join(".imgtrans-staging"));
        let lock = File::create(&lock_path).map_err(at(&lock_path))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            (self.progress)(Progress::Waiting);
            lock.lock().map_err(at(&lock_path))?;
        }
        // A process that was killed leaves its staging folder behind.
        let _ = fs::remove_dir_all(&staging);
        let result = fs::create_dir(&staging).map_err(at(&staging)).and_then(|()| work(&staging));
        let _ = fs::remove_dir_all(&staging);
        (self.progress)(Progress::Finished);
        result
    }

    fn may_download(&self) -> Result<(), Failure> {
        if self.offline { Err("downloads are turned off".into()) } else { Ok(()) }
    }
}

fn move_into_place(staged: &Path, target: &Path) -> Result<(), Error> {
    let parent = target.parent().unwrap_or(target);
    fs::create_dir_all(parent).map_err(at(parent))?;
    fs::rename(staged, target).map_err(at(target))
}

fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).sum(),
        Err(_) => fs::metadata(path).map_or(0, |file| file.len()),
    }
}
