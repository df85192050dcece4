//! A camera's frames, with the reader on a thread of its own.

use std::sync::Arc;
use std::thread::JoinHandle;

use image::RgbImage;

use super::flow::Flow;
use super::reader::{News, Reader};
use super::scene::Scene;
use super::track::{Tracked, show};
use crate::{Engine, Error, Job, Result};

/// A reading that takes more frames than this, as when a model has to be fetched, is too old to use.
const MOST_FRAMES_BEHIND: usize = 900;

/// Translates a camera's frames as they come, without ever waiting for the networks.
///
/// Dropping it waits for the reading in progress, so that no network is running when the process exits.
pub struct Session {
    engine: Arc<Engine>,
    job: Job,
    scene: Scene,
    /// The reader is either here or on its thread.
    idle: Option<Reader>,
    busy: Option<JoinHandle<(Reader, Result<News>)>>,
    /// The motion since the frame that is being read; `None` if that reading is of no use.
    flows: Option<Vec<Flow>>,
}

impl Session {
    /// Models are loaded in the background when first needed; [`Engine::prepare`] does so beforehand.
    pub fn new(engine: Arc<Engine>, job: Job) -> Self {
        Self { engine, job, scene: Scene::default(), idle: None, busy: None, flows: None }
    }

    /// What is being done to the frames.
    pub fn job(&self) -> Job {
        self.job
    }

    /// Drops the overlay and reads the scene again, unless the job is the same.
    pub fn set_job(&mut self, job: Job) {
        if job != self.job {
            (self.job, self.scene, self.flows) = (job, Scene::default(), None);
        }
    }

    /// Whether a reading is in progress or due, so that more frames of the same scene may bring more blocks.
    pub fn is_reading(&self) -> bool {
        self.busy.is_some() || self.scene.watch.is_owed()
    }

    /// Paints the overlay into the next frame, and returns the blocks that are seen in it.
    /// A frame of another size starts a new scene.
    ///
    /// An error is that of a reading that failed; the frame is then untouched, and the session can go on.
    pub fn process(&mut self, frame: &mut RgbImage) -> Result<Vec<Tracked>> {
        match (self.scene.advance(frame), &mut self.flows) {
            (Some(flow), Some(flows)) if flows.len() < MOST_FRAMES_BEHIND => flows.push(flow),
            _ => self.flows = None,
        }
        self.collect()?;
        if self.busy.is_none()
            && self.scene.watch.is_ready()
            && let Some(request) = self.scene.request(frame, self.job)
        {
            let mut reader = self.idle.take().unwrap_or_else(|| Reader::new(self.engine.clone()));
            let thread = std::thread::Builder::new().name("reader".into()).spawn(move || {
                let news = reader.read(&request);
                (reader, news)
            });
            self.busy = Some(thread.map_err(|error| Error::Inference(format!("no thread to read on: {error}")))?);
            self.flows = Some(Vec::new());
        }
        Ok(show(&self.scene.tracks, frame))
    }

    /// Takes in the reading, if it has finished.
    fn collect(&mut self) -> Result<()> {
        let Some(thread) = self.busy.take_if(|thread| thread.is_finished()) else { return Ok(()) };
        let (reader, news) = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.idle = Some(reader);
        match (news, self.flows.take()) {
            (Ok(news), Some(flows)) => self.scene.learn(news, &flows),
            (Err(error), Some(_)) => {
                self.scene.watch.rest(false, false);
                return Err(error);
            }
            (_, None) => self.scene.watch.owe(),
        }
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.busy.take().map(JoinHandle::join));
    }
}
