//! What is in front of the camera now: the latest frame, and where each block stands in it.

use std::sync::Arc;

use image::RgbImage;

use super::flow::Flow;
use super::pyramid::Pyramid;
use super::reader::{News, Request};
use super::track::Track;
use super::watch::Watch;
use crate::Job;

/// For how many frames a block that is not seen is still looked for.
const PATIENCE: u32 = 60;
const MOST_TRACKS: usize = 300;

pub struct Scene {
    pub frame: Arc<Pyramid>,
    /// In the order in which they were first read.
    pub tracks: Vec<Track>,
    pub watch: Watch,
}

impl Default for Scene {
    fn default() -> Self {
        Self { frame: Pyramid::new(&RgbImage::default()).into(), tracks: Vec::new(), watch: Watch::default() }
    }
}

impl Scene {
    /// Moves on to the next frame. `None` means that its size is new, and that everything has been forgotten.
    pub fn advance(&mut self, frame: &RgbImage) -> Option<Flow> {
        let before = std::mem::replace(&mut self.frame, Pyramid::new(frame).into());
        if before.bounds() != self.frame.bounds() {
            (self.tracks, self.watch) = Default::default();
            self.watch.advance(&self.frame, &Flow::default());
            return None;
        }
        let flow = Flow::between(&before, &self.frame);
        self.watch.advance(&self.frame, &flow);
        let seen = |tracks: &[Track]| tracks.iter().filter(|track| track.is_seen()).count();
        let seen_before = seen(&self.tracks);
        for track in &mut self.tracks {
            track.drift(&flow);
            track.settle(&self.frame);
        }
        if 2 * seen(&self.tracks) < seen_before {
            // Probably a cut, after which a weak likeness is chance.
            self.tracks.iter_mut().for_each(Track::distrust);
        }
        for track in &mut self.tracks {
            if track.has_changed() {
                self.watch.owe();
            }
        }
        self.tracks.retain(|track| track.missed <= PATIENCE);
        Some(flow)
    }

    /// What the reader needs, if the latest frame, which is `frame`, shows anything new.
    pub fn request(&mut self, frame: &RgbImage, job: Job) -> Option<Request> {
        let request =
            || Request { job, frame: frame.clone(), pyramid: self.frame.clone(), tracks: self.tracks.clone() };
        self.watch.take(&self.frame).then(request)
    }

    /// Takes in a reading, whose key frame was followed by `flows`.
    pub fn learn(&mut self, news: News, flows: &[Flow]) {
        self.watch.rest(!news.tracks.is_empty(), news.is_unsure);
        for (mut track, replaced) in news.tracks {
            flows.iter().for_each(|flow| track.drift(flow));
            track.settle(&self.frame);
            // What is on the screen does not give way to something that cannot be found.
            if !track.is_seen() && self.tracks.iter().any(|old| old.is_seen() && replaced.contains(&old.id)) {
                continue;
            }
            self.tracks.retain(|old| !replaced.contains(&old.id));
            self.tracks.push(track);
        }
        if self.tracks.len() > MOST_TRACKS {
            self.tracks.retain(Track::is_seen);
            self.tracks.truncate(MOST_TRACKS);
        }
        self.tracks.sort_by_key(|track| track.id);
    }
}
