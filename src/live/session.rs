//! A camera's frames, with the reader on a thread of its own.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread::JoinHandle;

use image::RgbImage;

use super::flow::Flow;
use super::reader::{News, Reader, Request};
use super::scene::Scene;
use super::track::{Tracked, show};
use crate::{Engine, Error, Job, Result};

/// A reading that takes more frames than this, as when a model has to be fetched, is too old to use.
const MOST_FRAMES_BEHIND: usize = 900;

/// Translates a camera's frames as they come, without ever waiting for the networks.
///
/// Dropping it waits for the reading in progress, so that no network is running when the process exits.
pub struct Session {
    job: Job,
    scene: Scene,
    /// `None` tells the reader to stop.
    requests: Sender<Option<Request>>,
    answers: Receiver<Result<News>>,
    reader: Option<JoinHandle<()>>,
    is_busy: bool,
    /// The motion since the frame that is being read; `None` if that reading is of no use.
    flows: Option<Vec<Flow>>,
}

impl Session {
    /// Models are loaded in the background when first needed; [`Engine::prepare`] does so beforehand.
    pub fn new(engine: Arc<Engine>, job: Job) -> Self {
        let ((requests, inbox), (outbox, answers)) = (channel(), channel());
        let reader = Some(std::thread::spawn(move || {
            let mut reader = Reader::new(engine);
            while let Ok(Some(request)) = inbox.recv()
                && outbox.send(reader.read(&request)).is_ok()
            {}
        }));
        Self { job, scene: Scene::default(), requests, answers, reader, is_busy: false, flows: None }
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
        self.is_busy || self.scene.watch.is_owed()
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
        if !self.is_busy
            && self.scene.watch.is_ready()
            && let Some(request) = self.scene.request(frame, self.job)
        {
            self.is_busy = self.requests.send(Some(request)).is_ok();
            self.flows = Some(Vec::new());
        }
        Ok(show(&self.scene.tracks, frame))
    }

    /// Takes in the reading, if it has finished.
    fn collect(&mut self) -> Result<()> {
        let news = match self.answers.try_recv() {
            Ok(news) => news,
            Err(TryRecvError::Empty) => return Ok(()),
            Err(TryRecvError::Disconnected) => return Err(Error::Inference("the reader has crashed".into())),
        };
        self.is_busy = false;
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
        if self.requests.send(None).is_ok() {
            drop(self.reader.take().map(JoinHandle::join));
        }
    }
}
