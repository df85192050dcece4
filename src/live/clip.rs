//! A file's frames, which are held back so that a sign can be painted from its first frame on.

use std::collections::VecDeque;
use std::sync::Arc;

use image::RgbImage;

use super::flow::Flow;
use super::pyramid::Pyramid;
use super::reader::Reader;
use super::scene::Scene;
use super::track::{Track, Tracked, show};
use crate::{Engine, Job, Result};

/// As many frames are held back as have this many pixels, at 4.3 bytes each, but between these counts.
const HELD_PIXELS: usize = 84_000_000;
const HELD_FRAMES: std::ops::RangeInclusive<usize> = 16..=120;
/// Going back, a sign is given up after this many frames without it.
const LONGEST_GAP: u32 = 15;

/// A finished frame.
#[derive(Clone, Debug)]
pub struct Translated {
    /// With the overlay painted in.
    pub frame: RgbImage,
    /// Those that are seen in it.
    pub blocks: Vec<Tracked>,
}

/// Translates every frame of a video. The result does not depend on how fast the machine is.
pub struct Clip {
    job: Job,
    reader: Reader,
    scene: Scene,
    held: VecDeque<Held>,
}

struct Held {
    frame: RgbImage,
    pyramid: Arc<Pyramid>,
    /// To the frame before, if that is of the same size.
    back: Option<Flow>,
    /// Only those that are seen.
    tracks: Vec<Track>,
}

impl Clip {
    /// Models are loaded when first needed.
    pub fn new(engine: Arc<Engine>, job: Job) -> Self {
        Self { job, reader: Reader::new(engine), scene: Scene::default(), held: VecDeque::new() }
    }

    /// Takes the next frame, and returns the oldest one once enough are held back.
    pub fn push(&mut self, frame: RgbImage) -> Result<Option<Translated>> {
        let most = (HELD_PIXELS / frame.pixels().len().max(1)).clamp(*HELD_FRAMES.start(), *HELD_FRAMES.end());
        let back = self.scene.advance(&frame).map(|flow| flow.reversed());
        let tracks = self.scene.tracks.iter().filter(|track| track.is_seen()).cloned().collect();
        self.held.push_back(Held { frame, pyramid: self.scene.frame.clone(), back, tracks });
        if self.scene.watch.is_ready() {
            self.read()?;
        }
        Ok(if self.held.len() > most { self.held.pop_front().map(Held::finish) } else { None })
    }

    /// Returns the frames that are still held back.
    pub fn finish(mut self) -> Result<impl Iterator<Item = Translated>> {
        self.read()?;
        Ok(self.held.into_iter().map(Held::finish))
    }

    /// Reads the latest frame, if it shows anything new.
    fn read(&mut self) -> Result<()> {
        let request = self.held.back().and_then(|latest| self.scene.request(&latest.frame, self.job));
        let Some(request) = request else { return Ok(()) };
        let news = self.reader.read(&request)?;
        news.tracks.iter().for_each(|(track, _)| self.trace_back(track.clone()));
        self.scene.learn(news, &[]);
        Ok(())
    }

    /// Follows a new track back through the held frames, until it meets itself or a better one.
    fn trace_back(&mut self, mut track: Track) {
        for held in self.held.iter_mut().rev() {
            track.settle(&held.pyramid);
            if track.is_seen() {
                let is_rival = |other: &Track| other.id == track.id || other.overlaps(track.quads());
                let letters = |track: &Track| track.sign.block.text.len();
                let is_beaten = |other: &Track| {
                    other.share() < track.share() || other.share() == track.share() && letters(other) < letters(&track)
                };
                if !held.tracks.iter().filter(|other| is_rival(other)).all(is_beaten) {
                    return;
                }
                held.tracks.retain(|other| !is_rival(other));
                held.tracks.push(track.clone());
            }
            match &held.back {
                Some(flow) if track.missed <= LONGEST_GAP => track.drift(flow),
                _ => return,
            }
        }
    }
}

impl Held {
    fn finish(mut self) -> Translated {
        self.tracks.sort_by_key(|track| track.id);
        Translated { blocks: show(&self.tracks, &mut self.frame), frame: self.frame }
    }
}
