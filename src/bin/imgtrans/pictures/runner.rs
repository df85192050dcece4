//! Running a job over files, with the engine that suits their number.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use imgtrans::{Device, Engine, Job, Settings, Translator, Workload};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::workers;
use crate::{setup, terminal};

/// Fewer pictures are done on the CPU before CUDA has started.
const FEWEST_FOR_CUDA: usize = 20;

pub struct Runner {
    settings: Settings,
    job: Option<Job>,
    engine: OnceLock<Result<Arc<Engine>>>,
    pictures: usize,
    /// The models load beside the work on a lone picture. Nothing is fetched for one that may be broken, though.
    loads_aside: bool,
}

impl Runner {
    /// For so many pictures and videos. Loads nothing yet.
    pub fn new(settings: Settings, job: Option<Job>, pictures: usize, videos: usize) -> Self {
        let workload = match (pictures, videos) {
            (0 | 1, 0) => Workload::Single,
            (_, 0) => Workload::Batch,
            _ => Workload::Stream,
        };
        let device = settings.device.or((videos == 0 && pictures < FEWEST_FOR_CUDA).then_some(Device::Cpu));
        let loads_aside = (pictures, videos) == (1, 0) && !may_fetch(&settings, job);
        Self {
            settings: Settings { workload, device, ..settings },
            job,
            engine: OnceLock::new(),
            pictures,
            loads_aside,
        }
    }

    /// Fetches and loads the models on the first call.
    pub fn engine(&self) -> Result<&Arc<Engine>> {
        let start = || {
            let engine = setup::start(self.settings.clone())?;
            if !self.loads_aside {
                engine.prepare(self.job.as_ref())?;
            }
            Ok(Arc::new(engine))
        };
        self.engine.get_or_init(start).as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    /// Where the networks ran, if they did.
    pub fn device(&self) -> Option<Device> {
        Some(self.engine.get()?.as_ref().ok()?.device())
    }

    /// Calls `work` for each item, and `finish` in their order. `file` names the picture that an item will decode.
    pub fn run<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        file: impl Fn(&T) -> Option<&Path> + Sync,
        work: impl Fn(T) -> R + Sync,
        finish: impl FnMut(R) -> Result<()>,
    ) -> Result<()> {
        if self.pictures <= 1 {
            return std::thread::scope(|scope| {
                if self.loads_aside {
                    // The stage that needs a model meets the same error, and reports it.
                    scope.spawn(|| self.engine().is_ok_and(|engine| engine.prepare(self.job.as_ref()).is_ok()));
                }
                items.into_iter().map(work).try_for_each(finish)
            });
        }
        // Before the workers start, since loading needs rayon's threads.
        self.engine()?;
        let bar = progress_bar(self.pictures);
        let weighed = items.into_iter().map(|item| {
            let weight = file(&item).map_or(0, workers::weight);
            (item, weight)
        });
        let counted = |item| {
            let steps = file(&item).is_some().into();
            let result = work(item);
            bar.inc(steps);
            result
        };
        workers::in_order(weighed, counted, finish)
    }
}

fn may_fetch(Settings { store, translator, .. }: &Settings, job: Option<Job>) -> bool {
    let needs_pack = job.is_some_and(|job| {
        *translator == Some(Translator::Firefox) || job.from.into_iter().chain([job.to]).any(|l| !l.is_built_in())
    });
    let installed = store.list();
    let has = |name| installed.iter().any(|entry| entry.name == name);
    let has_runtime = has("runtime") || std::env::var_os("ORT_DYLIB_PATH").is_some();
    needs_pack || !(has_runtime && has("detector") && has("recognizer"))
}

impl Drop for Runner {
    /// The process is about to end, which frees the networks faster. CUDA's sessions must close before its driver does.
    fn drop(&mut self) {
        if self.device() == Some(Device::Cpu) {
            std::mem::forget(self.engine.take());
        }
    }
}

/// A bug that one picture brings out must cost that picture, not the batch.
pub fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("imgtrans has a bug that this picture shows")))
}

fn progress_bar(pictures: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos} of {len}, {eta} left");
    let bar = ProgressBar::new(pictures as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = terminal::BARS.add(bar.with_finish(ProgressFinish::AndClear));
    bar.tick();
    bar
}
