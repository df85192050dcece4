//! Turns a key frame into signs, reading only the lines that no track accounts for.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use image::RgbImage;

use super::anchor::Anchor;
use super::pyramid::Pyramid;
use super::sprite::Sprite;
use super::track::{Sign, Track};
use super::verdict::{Verdict, gist, judge};
use crate::geometry::{Point, Region, point};
use crate::{Block, Engine, Found, Job, Language, Outcome, Reading, Result};

/// The cache is emptied at this size; what is on the screen does not depend on it.
const MOST_TRANSLATIONS: usize = 4096;
/// For how many readings a doubted text waits to be read again.
const MEMORY: usize = 3;

/// A frame to read, and what is known to be in it.
pub struct Request {
    pub job: Job,
    pub frame: RgbImage,
    pub pyramid: Arc<Pyramid>,
    pub tracks: Vec<Track>,
}

#[derive(Default)]
pub struct News {
    /// Each as it stands in the key frame, with the ids of the tracks that it replaces.
    pub tracks: Vec<(Track, Vec<u64>)>,
    /// Another reading may settle something, even if the scene stays as it is.
    pub is_unsure: bool,
}

pub struct Reader {
    engine: Arc<Engine>,
    job: Option<Job>,
    translations: HashMap<String, (Option<Language>, Option<Outcome>)>,
    /// The gists of the last readings' doubted texts.
    doubts: VecDeque<Vec<String>>,
    next_id: u64,
}

impl Reader {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, job: None, translations: HashMap::new(), doubts: VecDeque::new(), next_id: 0 }
    }

    pub fn read(&mut self, request: &Request) -> Result<News> {
        let Request { job, frame, pyramid, tracks } = request;
        if self.job != Some(*job) {
            self.engine.prepare(Some(job))?;
            self.translations.clear();
            self.job = Some(*job);
        }
        let mut blocks = self.engine.layout(frame, self.fresh_lines(request)?, job.from);
        let (mut accepted, mut doubts, mut renewed) = (Vec::new(), Vec::new(), HashSet::new());
        for (index, block) in blocks.iter().enumerate() {
            let text = gist(&block.text);
            match judge(block, self.doubts.iter().flatten().any(|doubt| *doubt == text), tracks, pyramid.bounds()) {
                Verdict::Ignore => {}
                Verdict::Doubt => doubts.push(text),
                // The same words stand twice beside a lost track; the second gets its turn in the next reading.
                Verdict::Renew(id) if !renewed.insert(id) => doubts.push(text),
                Verdict::Renew(id) => accepted.push((index, tracks.iter().find(|track| track.id == id), vec![id])),
                Verdict::Show(replaced) => accepted.push((index, None, replaced)),
            }
        }
        // What a replaced block said may now be several blocks, of which only some were accepted.
        let is_unsure = !doubts.is_empty() || accepted.iter().any(|(_, twin, old)| twin.is_none() && !old.is_empty());
        self.doubts.push_front(doubts);
        self.doubts.truncate(MEMORY);
        if accepted.is_empty() {
            return Ok(News { tracks: Vec::new(), is_unsure });
        }

        for (index, twin, _) in &accepted {
            twin.iter().for_each(|twin| blocks[*index].text.clone_from(&twin.sign.block.text));
        }
        self.translate(&mut blocks, &accepted.iter().map(|(index, ..)| *index).collect::<Vec<_>>(), job)?;
        let overlay = self.engine.render(frame, &mut blocks, job)?;
        let tracks = accepted.into_iter().map(|(index, twin, replaced)| {
            let mut block = blocks[index].clone();
            let anchor = Anchor::new(pyramid, &block);
            let sprite = block.style.and_then(|style| Sprite::new(frame, &overlay, index, style.size_px));
            // The quads that are reported for one id do not jump when it is read again.
            if let Some(twin) = twin.filter(|twin| twin.is_seen() && twin.quads().count() == block.lines.len()) {
                block.lines.iter_mut().zip(twin.quads()).for_each(|(line, quad)| line.quad = quad);
            }
            self.next_id += u64::from(twin.is_none());
            (Track::new(twin.map_or(self.next_id, |twin| twin.id), Sign { block, anchor, sprite }), replaced)
        });
        Ok(News { tracks: tracks.collect(), is_unsure })
    }

    /// The lines that are new, changed or clearer, and those that may form one block with them.
    fn fresh_lines(&self, Request { job, frame, tracks, .. }: &Request) -> Result<Vec<Reading>> {
        let current: Vec<&Track> = tracks.iter().filter(|track| track.is_current()).collect();
        let is_known =
            |line: &Found| spine(&line.region).iter().all(|&p| current.iter().any(|track| track.covers(p, 0.4)));
        let (known, fresh): (Vec<Found>, Vec<Found>) = self.engine.detect(frame)?.into_iter().partition(is_known);
        let mut readings = self.engine.recognize(frame, &fresh, job.from)?;
        let points = readings.iter().filter(|line| !line.text.is_empty()).flat_map(|line| spine(&line.region));
        let points: Vec<Point> = points.collect();
        let near: Vec<&Track> =
            current.iter().copied().filter(|track| points.iter().any(|&p| track.covers(p, 1.5))).collect();
        let is_near = |line: &Found| near.iter().any(|track| track.covers(line.region.centre(), 0.4));
        let neighbours: Vec<Found> = known.into_iter().filter(is_near).collect();
        readings.extend(self.engine.recognize(frame, &neighbours, job.from)?);
        Ok(readings)
    }

    /// Gives the wanted blocks their outcome.
    fn translate(&mut self, blocks: &mut [Block], wanted: &[usize], job: &Job) -> Result<()> {
        if self.translations.len() > MOST_TRANSLATIONS {
            self.translations.clear();
        }
        let missing = wanted.iter().map(|&index| &blocks[index]).filter(|it| !self.translations.contains_key(&it.text));
        let mut missing: Vec<Block> = missing.cloned().collect();
        self.engine.translate(&mut missing, job.from, job.to)?;
        self.translations.extend(missing.into_iter().map(|block| (block.text, (block.language, block.outcome))));
        for &index in wanted {
            let block = &mut blocks[index];
            (block.language, block.outcome) = self.translations.get(&block.text).cloned().unwrap_or_default();
        }
        Ok(())
    }
}

/// The middles of a line's first letter, of the line, and of its last letter.
fn spine(line: &Region) -> [Point; 3] {
    let reach = (line.rect.width() - line.rect.height()).max(0.0) / 2.0;
    [-reach, 0.0, reach].map(|x| line.frame.to_picture(line.rect.centre() + point(x, 0.0)))
}
