//! How points all over the picture moved from one frame to the next.

use super::homography::{Homography, Match};
use super::pyramid::{Pyramid, span};
use super::template::{Template, UPRIGHT};
use crate::geometry::{Point, Rect};

/// Points are followed down to the level with at most this many pixels.
const FINEST_PIXELS: usize = 320_000;
/// The picture is tiled with about this many squares, and one point is taken from each.
const SQUARES: f32 = 300.0;
const LEAST_LIKENESS: f32 = 0.8;
/// At a coarse level a window may hold several things that move apart.
const LEAST_COARSE_LIKENESS: f32 = 0.6;
/// Matches with less weight than this are too far from an area to speak for it.
const LEAST_WEIGHT: f32 = 0.01;

#[derive(Clone, Default)]
pub struct Flow {
    /// How most of the picture moved.
    pub overall: Homography,
    matches: Vec<Match>,
    /// The side of a square, and the size of a pixel that was looked at, in the frame's pixels.
    spacing: f32,
    grain: f32,
}

impl Flow {
    /// The frames must be of one size.
    pub fn between(before: &Pyramid, after: &Pyramid) -> Self {
        let finest = before.level_within(FINEST_PIXELS);
        let side = ((before.levels[finest].data.len() as f32 / SQUARES).sqrt() as usize).max(8);
        let follow = |from: Point| {
            let cut = |level: usize| Template::<8>::cut(&before.levels[level], from * (1.0 / span(level)));
            let find = |template: Template<8>, level: usize, guess: Point, least: f32| {
                let fit = template.find(&after.levels[level], guess * (1.0 / span(level)), UPRIGHT)?;
                (fit.likeness >= least).then(|| fit.centre * span(level))
            };
            let template = cut(finest)?;
            let guess = (finest + 1..=before.top()).rev().fold(from, |guess, level| {
                cut(level).and_then(|coarse| find(coarse, level, guess, LEAST_COARSE_LIKENESS)).unwrap_or(guess)
            });
            Some(Match { from, to: find(template, finest, guess, LEAST_LIKENESS)?, weight: 1.0 })
        };
        let matches = before.corners(finest, before.bounds(), side).into_iter().filter_map(follow).collect();
        let flow = Self { matches, spacing: side as f32 * span(finest), grain: span(finest), ..Self::default() };
        Self { overall: flow.motion(before.bounds()), ..flow }
    }

    pub fn reversed(&self) -> Self {
        let matches = self.matches.iter().map(|m| Match { from: m.to, to: m.from, ..*m }).collect();
        Self { overall: self.overall.inverse(), matches, ..*self }
    }

    /// How the surface in an area of the earlier frame moved. Without evidence, it stood still.
    pub fn motion(&self, area: Rect) -> Homography {
        let weighed = self.matches.iter().map(|m| {
            let outside = |at: f32, low: f32, high: f32| (low - at).max(at - high).max(0.0) / self.spacing;
            let (x, y) = (outside(m.from.x, area.left, area.right), outside(m.from.y, area.top, area.bottom));
            Match { weight: (1.0 + x * x + y * y).powi(-2), ..*m }
        });
        let mut near: Vec<Match> = weighed.filter(|m| m.weight >= LEAST_WEIGHT).collect();
        if near.len() < 3 {
            // Outside the picture, or on blank ground, the rest of the picture is the best guide.
            near.clone_from(&self.matches);
        }
        let radius = (area.width().hypot(area.height()) / 2.0).max(2.0 * self.spacing);
        Homography::fit(&near, area.centre(), radius, self.grain / 2.0).unwrap_or(Homography::IDENTITY)
    }
}
