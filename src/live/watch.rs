//! Says when a frame is worth reading: it is sharp, and shows something that the last one read did not.

use std::collections::VecDeque;
use std::sync::Arc;

use super::flow::Flow;
use super::homography::Homography;
use super::pyramid::{Pyramid, span};
use crate::plane::{Plane, middle};

/// Frames are compared at the level with at most this many pixels, and judged for sharpness at the second.
const THUMBNAIL_PIXELS: usize = 24_000;
const SHARPNESS_PIXELS: usize = 320_000;
/// A thumbnail has changed if this many of its pixels differ by this many grey levels: about one small word.
const CHANGED_PIXELS: usize = 8;
const CHANGED_LEVELS: f32 = 20.0;
/// Or if this share of it was outside the picture, or it is this many times nearer or sharper.
const NEW_SHARE: f32 = 0.02;
const CLEARER: f32 = 1.2;
/// A frame is blurred if it has less than this share of the best sharpness of the last frames.
const SHARP_SHARE: f32 = 0.75;
const RECENT_FRAMES: usize = 5;
/// How often a scene that does not change is read again to settle doubts.
const SECOND_LOOKS: u32 = 3;
/// Frames from the end of one reading to the next. The pause doubles while readings find nothing new.
const SHORTEST_PAUSE: u32 = 3;
const LONGEST_PAUSE: u32 = 12;

#[derive(Default)]
pub struct Watch {
    last: Option<LastRead>,
    /// Newest first.
    sharpness: VecDeque<f32>,
    pause: u32,
    rested: u32,
    second_looks: u32,
    /// Something has to be read, whether or not the picture changes.
    is_owed: bool,
}

struct LastRead {
    frame: Arc<Pyramid>,
    sharpness: f32,
    /// From it to the present frame.
    motion: Homography,
}

impl Watch {
    pub fn advance(&mut self, frame: &Pyramid, flow: &Flow) {
        self.sharpness.push_front(sharpness(&frame.levels[frame.level_within(SHARPNESS_PIXELS)]));
        self.sharpness.truncate(RECENT_FRAMES);
        self.rested = self.rested.saturating_add(1);
        if let Some(last) = &mut self.last {
            last.motion = last.motion.then(&flow.overall);
        }
    }

    fn present_sharpness(&self) -> f32 {
        self.sharpness.front().copied().unwrap_or_default()
    }

    /// Whether this is a good moment to read.
    pub fn is_ready(&self) -> bool {
        self.rested >= self.pause && self.sharpness.iter().all(|other| self.present_sharpness() >= SHARP_SHARE * other)
    }

    pub fn is_owed(&self) -> bool {
        self.is_owed || self.last.is_none()
    }

    /// Asks for a reading, because a block has changed or been lost.
    pub fn owe(&mut self) {
        self.is_owed = true;
    }

    /// Takes the frame as read, if there is a reason to read it.
    pub fn take(&mut self, frame: &Arc<Pyramid>) -> bool {
        let sharpness = self.present_sharpness();
        let is_new =
            self.last.as_ref().is_none_or(|last| sharpness > CLEARER * last.sharpness || last.differs_from(frame));
        if is_new {
            self.second_looks = 0;
        } else if !self.is_owed {
            return false;
        }
        self.is_owed = false;
        self.last = Some(LastRead { frame: frame.clone(), sharpness, motion: Homography::IDENTITY });
        true
    }

    /// Notes the end of a reading.
    pub fn rest(&mut self, was_fruitful: bool, is_unsure: bool) {
        let looks_again = is_unsure && self.second_looks < SECOND_LOOKS;
        self.second_looks += u32::from(looks_again);
        self.is_owed |= looks_again;
        self.pause =
            (if was_fruitful || looks_again { 0 } else { 2 * self.pause }).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        self.rested = 0;
    }
}

impl LastRead {
    /// Apart from the camera's own motion and exposure.
    fn differs_from(&self, frame: &Pyramid) -> bool {
        let level = frame.level_within(THUMBNAIL_PIXELS);
        let (then, now, back) = (self.frame.levels[level].map(f32::from), &frame.levels[level], self.motion.inverse());
        let (mut pairs, picture) = (Vec::with_capacity(now.data.len()), frame.bounds());
        for cell in (0..now.height).flat_map(|y| (0..now.width).map(move |x| (x, y))) {
            let p = back.map(middle(cell) * span(level));
            pairs.extend(picture.contains(p).then(|| (then.sample(p * (1.0 / span(level))), f32::from(now[cell]))));
        }
        let (before, after) = pairs.iter().fold((1.0, 1.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
        let changed = pairs.iter().filter(|(then, now)| (then * after / before - now).abs() > CHANGED_LEVELS);
        changed.count() >= CHANGED_PIXELS
            || (pairs.len() as f32) < (1.0 - NEW_SHARE) * now.data.len() as f32
            || !(1.0 / CLEARER..CLEARER).contains(&self.motion.scale(picture.centre()))
            || !(0.7..1.4).contains(&(after / before))
    }
}

/// The mean squared slope, across or down, whichever is less: motion blurs one direction only.
fn sharpness(plane: &Plane<u8>) -> f32 {
    let energy = |step: usize| {
        let rows = plane.data.chunks(plane.width).zip(plane.data[step.min(plane.data.len())..].chunks(plane.width));
        let square = |(a, b): (&u8, &u8)| u32::from(a.abs_diff(*b)).pow(2);
        rows.step_by(4).map(|(a, b)| a.iter().zip(b).map(square).fold(0, u32::wrapping_add) as f32).sum::<f32>()
    };
    energy(1).min(energy(plane.width)) / plane.data.len() as f32
}
