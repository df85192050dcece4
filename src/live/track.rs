//! One block on its way through the frames.

use std::sync::Arc;

use image::RgbImage;
use serde::Serialize;

use super::anchor::{Anchor, Sighting};
use super::flow::Flow;
use super::homography::Homography;
use super::pyramid::Pyramid;
use super::sprite::Sprite;
use crate::Block;
use crate::geometry::{Point, Quad, Rect, Region};

/// A block that is this many times larger or smaller than in its key frame is painted anew.
const RESIZED: f32 = 1.5;
const SHARPENED: f32 = 1.35;
/// A change of light by this factor on a part of a block is a shadow that has come or gone.
const SHADOW: f32 = 1.7;
/// Landmarks that stay lost for this many frames are not just passing through a blur or a shadow.
const LOST_FRAMES: u32 = 4;
/// For so many frames, a block that is not seen is expected back as it was.
const GRACE: u32 = 15;
/// With a smaller share of its landmarks found, a block has bent too far from its key frame to be followed for long.
const WORN_SHARE: f32 = 0.75;

/// A block as it stands in one frame.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tracked {
    /// Stays the same for as long as the block is tracked, and is never given to another text.
    pub id: u64,
    /// Its quads and sizes are those of this frame. [`Line::region`](crate::Line::region) stays that of the frame
    /// that it was read in.
    #[serde(flatten)]
    pub block: Block,
}

/// All that was made of a block in its key frame.
pub struct Sign {
    pub block: Block,
    pub anchor: Anchor,
    pub sprite: Option<Sprite>,
}

#[derive(Clone)]
pub struct Track {
    pub id: u64,
    pub sign: Arc<Sign>,
    /// From its key frame to the present one; a guess while it is not seen.
    pub pose: Homography,
    /// Where it would be had it moved with the whole picture since it was seen: a shadow or a hand can drag `pose` off.
    carried: Homography,
    pub sighting: Option<Sighting>,
    /// For how many frames it has not been seen.
    pub missed: u32,
    /// The least share of its landmarks that a reading was asked for at, and for how many frames it has been less.
    checked_share: f32,
    frames_below: u32,
}

impl Track {
    /// A sign in its key frame.
    pub fn new(id: u64, sign: Sign) -> Self {
        let pose = Homography::IDENTITY;
        Self {
            id,
            sign: sign.into(),
            pose,
            carried: pose,
            sighting: Some(Sighting { pose, share: 1.0, sharpening: 1.0, gains: [1.0; 2] }),
            missed: 0,
            checked_share: 1.0,
            frames_below: 0,
        }
    }

    /// Moves with the picture around it.
    pub fn drift(&mut self, flow: &Flow) {
        let area = Rect::around(self.sign.anchor.area.corners().map(|corner| self.pose.map(corner)));
        self.pose = self.pose.then(&flow.motion(area));
        self.carried = self.carried.then(&flow.overall);
    }

    /// Corrects the pose against the key frame. It takes more to come back than to stay, so that nothing blinks.
    pub fn settle(&mut self, frame: &Pyramid) {
        let needed = if self.is_seen() { 0.0 } else { WORN_SHARE };
        let find = |guess| self.sign.anchor.find(frame, guess).filter(|seen| seen.share >= needed);
        self.sighting = find(&self.pose).or_else(|| (self.missed < GRACE).then(|| find(&self.carried))?);
        match self.sighting {
            Some(Sighting { pose, .. }) => (self.pose, self.carried, self.missed) = (pose, pose, 0),
            None => self.missed += 1,
        }
    }

    /// Hides it, unless it is seen clearly.
    pub fn distrust(&mut self) {
        self.sighting.take_if(|seen| seen.share < WORN_SHARE);
    }

    /// Whether it has just lost more landmarks for good, as when one digit changes. Call it once a frame.
    pub fn has_changed(&mut self) -> bool {
        if self.is_seen() && self.checked_share == 0.0 {
            self.checked_share = 1.0;
        }
        self.frames_below = if self.share() < self.checked_share { self.frames_below + 1 } else { 0 };
        let has_changed = self.frames_below >= LOST_FRAMES;
        if has_changed {
            (self.checked_share, self.frames_below) = (self.share(), 0);
        }
        has_changed || self.missed == GRACE
    }

    pub fn is_seen(&self) -> bool {
        self.sighting.is_some()
    }

    /// Whether it is hidden, but only just.
    pub fn is_expected(&self) -> bool {
        !self.is_seen() && self.missed < GRACE
    }

    /// The share of its landmarks that were found.
    pub fn share(&self) -> f32 {
        self.sighting.map_or(0.0, |seen| seen.share)
    }

    fn scale(&self) -> f32 {
        self.pose.scale(self.sign.anchor.area.centre())
    }

    /// Whether a shadow has fallen on it since its key frame.
    pub fn is_shaded(&self) -> bool {
        self.sighting.is_some_and(|Sighting { gains: [least, most], .. }| least * SHADOW < most.min(1.0))
    }

    /// Whether the present frame would make a better key frame.
    pub fn is_outdated(&self) -> bool {
        let Some(Sighting { share, sharpening, gains: [least, most], .. }) = self.sighting else {
            return !self.is_expected();
        };
        let is_lit = most > SHADOW * least.clamp(1.0, SHADOW);
        let is_resized = !(1.0 / RESIZED..RESIZED).contains(&self.scale());
        !self.is_shaded() && (is_lit || is_resized || sharpening > SHARPENED || share < WORN_SHARE)
    }

    /// Whether reading it again would tell nothing new.
    pub fn is_current(&self) -> bool {
        self.share() == 1.0 && !self.is_outdated()
    }

    pub fn quads(&self) -> impl Iterator<Item = Quad> {
        self.sign.block.lines.iter().map(|line| self.pose.map_quad(line.quad))
    }

    /// Whether a point of the present frame is on one of its lines, or within `margin` line heights of one.
    pub fn covers(&self, p: Point, margin: f32) -> bool {
        let p = self.pose.inverse().map(p);
        self.sign.block.lines.iter().map(|line| line.region()).any(|Region { frame, rect }| {
            Region { frame, rect: rect.grown(margin * rect.height(), margin * rect.height()) }.contains(p)
        })
    }

    /// Whether it stands in the place of lines of the present frame.
    pub fn overlaps(&self, mut lines: impl Iterator<Item = Quad>) -> bool {
        lines.any(|line| self.covers(line.centre(), 0.0) || self.quads().any(|own| line.contains(own.centre())))
    }

    fn tracked(&self) -> Tracked {
        let (mut block, scale) = (self.sign.block.clone(), self.scale());
        block.lines.iter_mut().for_each(|line| line.quad = self.pose.map_quad(line.quad));
        block.style.iter_mut().for_each(|style| style.size_px *= scale);
        if let Some(painted) = &mut block.painted {
            (painted.quad, painted.size_px) = (self.pose.map_quad(painted.quad), painted.size_px * scale);
        }
        Tracked { id: self.id, block }
    }
}

/// Paints the tracks that are seen, and returns their blocks.
pub fn show(tracks: &[Track], frame: &mut RgbImage) -> Vec<Tracked> {
    let seen = || tracks.iter().filter(|track| track.is_seen());
    let lit: Vec<_> = seen()
        .filter_map(|track| Some((track.sign.sprite.as_ref()?, &track.pose)))
        .map(|(sprite, pose)| (sprite, pose, sprite.meter.measure(frame, pose)))
        .collect();
    lit.iter().for_each(|(sprite, pose, light)| sprite.plate.paint(frame, pose, light));
    lit.iter().for_each(|(sprite, pose, light)| sprite.letters.iter().for_each(|it| it.paint(frame, pose, light)));
    seen().map(Track::tracked).collect()
}
