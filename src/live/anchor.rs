//! Pins a block to its own letters as the key frame showed them, so that errors do not add up from frame to frame.

use super::homography::{Homography, Match};
use super::pyramid::{Pyramid, span};
use super::template::Template;
use crate::Block;
use crate::geometry::{Point, Rect, Region};
use crate::plane::{median, quantile};

const SIDE: usize = 12;
/// The fine landmarks come from the level where a line is one to two times this high, in pixels.
const LINE_HEIGHT: f32 = 13.0;
/// About how many fine landmarks a block has at most.
const MOST_LANDMARKS: f32 = 40.0;
const LEAST_LIKENESS: f32 = 0.7;
/// How far a landmark may lie from where the others put it, in its own pixels: paper bends.
const MOST_MISS: f32 = 1.5;
/// With a smaller share of its landmarks found, a block is covered or gone.
const SEEN_SHARE: f32 = 0.5;
/// With this share found at the first try, there is no need for a wider search.
const SURE_SHARE: f32 = 0.85;
const BLURRED: f32 = 0.7;
/// With a smaller share of its landmarks inside the picture, a block has left it.
const INSIDE_SHARE: f32 = 0.15;

/// How well a frame shows a block.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// From the key frame to this one.
    pub pose: Homography,
    /// Of its landmarks inside the picture, how many were found.
    pub share: f32,
    /// Over 1 if they are sharper than in the key frame.
    pub sharpening: f32,
    /// Their contrast over the key frame's, where the light has fallen most and where it has risen most.
    pub gains: [f32; 2],
}

pub struct Anchor {
    /// Around the letters, in the key frame.
    pub area: Rect,
    fine: Landmarks,
    /// One level up: they are found from further away, and through motion blur.
    coarse: Landmarks,
}

struct Landmarks {
    level: usize,
    /// With their centres in the key frame.
    templates: Vec<(Point, Template<SIDE>)>,
}

impl Anchor {
    pub fn new(key: &Pyramid, block: &Block) -> Self {
        let lines: Vec<Region> = block.lines.iter().map(|line| line.region()).collect();
        let area = Rect::around(lines.iter().flat_map(Region::outline));
        let height = median(lines.iter().map(|line| line.rect.height())).unwrap_or(LINE_HEIGHT);
        let level = ((height / LINE_HEIGHT).log2() as usize).min(key.top());
        let inked: f32 = lines.iter().map(|line| line.rect.area()).sum();
        let landmarks = |level: usize, most: f32| {
            let side = (((inked / most).sqrt() / span(level)) as usize).max(SIDE / 2);
            let margin = 2.0 * span(level);
            let corners = key.corners(level, area.grown(margin, margin), side).into_iter();
            let is_on_text = |&p: &Point| {
                lines.iter().any(|line| Region { rect: line.rect.grown(margin, margin), ..*line }.contains(p))
            };
            let cut = |p: Point| Some((p, Template::cut(&key.levels[level], p * (1.0 / span(level)))?));
            Landmarks { level, templates: corners.filter(is_on_text).filter_map(cut).collect() }
        };
        let coarse = landmarks((level + 1).min(key.top()), MOST_LANDMARKS / 2.0);
        Self { area, fine: landmarks(level, MOST_LANDMARKS), coarse }
    }

    /// Looks for the block near where `guess` puts it.
    pub fn find(&self, frame: &Pyramid, guess: &Homography) -> Option<Sighting> {
        let direct = self.fine.find(frame, self.area, guess);
        if direct.is_some_and(|sighting| sighting.share >= SURE_SHARE) {
            return direct;
        }
        let rough = self.coarse.find(frame, self.area, guess);
        let refined = rough.or(direct).and_then(|rough| self.fine.find(frame, self.area, &rough.pose));
        let best = direct.into_iter().chain(refined).max_by(|a, b| a.share.total_cmp(&b.share));
        // Coarse windows of different words look alike, so they decide only where the fine ones show blur.
        let is_blurred = refined.is_some_and(|fine| fine.sharpening < BLURRED);
        let blurred = rough.filter(|rough| is_blurred && rough.share >= SURE_SHARE);
        best.filter(|sighting| sighting.share >= SEEN_SHARE).or(blurred)
    }
}

impl Landmarks {
    fn find(&self, frame: &Pyramid, area: Rect, guess: &Homography) -> Option<Sighting> {
        let pixel = span(self.level) * guess.scale(area.centre());
        let level = (pixel.log2().round() as usize).min(frame.top());
        let margin = pixel * SIDE as f32 / 3.0;
        let picture = frame.bounds().grown(-margin, -margin);
        let (mut gains, mut matches, mut sharpenings) = (Vec::new(), Vec::new(), Vec::new());
        for (centre, template) in &self.templates {
            let from = guess.map(*centre);
            if !picture.contains(from) {
                continue;
            }
            let steps = guess.steps(*centre).map(|step| step * (span(self.level) / span(level)));
            let fit = template.find(&frame.levels[level], from * (1.0 / span(level)), steps);
            gains.push(fit.as_ref().map_or(0.0, |fit| fit.gain));
            sharpenings.extend(fit.as_ref().map(|fit| template.sharpening(fit)));
            if let Some(fit) = fit.filter(|fit| fit.likeness >= LEAST_LIKENESS) {
                matches.push(Match { from, to: fit.centre * span(level), weight: fit.likeness.powi(4) });
            }
        }
        let inside = gains.len() as f32;
        if matches.len() < 2 || inside < INSIDE_SHARE * self.templates.len() as f32 {
            return None;
        }
        let radius = area.width().hypot(area.height()) / 2.0 * pixel / span(self.level);
        let correction = Homography::fit(&matches, guess.map(area.centre()), radius, pixel / 2.0)?;
        let agreeing = matches.iter().filter(|m| (correction.map(m.from) - m.to).length() <= MOST_MISS * pixel);
        let pose = guess.then(&correction);
        // A surface that folds over or shrinks to nothing is a wrong answer.
        let is_plausible = area.corners().iter().all(|&corner| (0.15..8.0).contains(&pose.scale(corner)));
        let share = agreeing.count() as f32 / inside;
        let gains = [quantile(gains.iter().copied(), 0.15)?, quantile(gains, 0.85)?];
        is_plausible.then_some(Sighting { pose, share, sharpening: median(sharpenings)?, gains })
    }
}
