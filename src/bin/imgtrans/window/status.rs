//! The line under the picture: languages, frame rate, device and keys.

use std::time::{Duration, Instant};

use imgtrans::live::Tracked;
use imgtrans::{Device, Job};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, MetadataProvider};
use tiny_skia::{FillRule, Mask, PathBuilder, Transform};

use super::KEYS;
use crate::terminal;

static FONT: &[u8] = include_bytes!("../../../../fonts/NotoSans-Condensed.ttf");
const NOTICE_TIME: Duration = Duration::from_secs(3);
const GROUND: u8 = 24;

pub struct Status {
    pub device: Device,
    /// `0RGB`, in rows as wide as the picture.
    pub pixels: Vec<u32>,
    text: String,
    notice: Option<(String, Instant)>,
    rate: f32,
    /// Frames since that moment.
    counted: (u32, Instant),
}

/// In pixels, under a picture of this width.
pub fn height(width: usize) -> usize {
    (width / 48).max(18)
}

impl Status {
    pub fn new() -> Self {
        let counted = (0, Instant::now());
        Self { device: Device::Cpu, pixels: Vec::new(), text: String::new(), notice: None, rate: 0.0, counted }
    }

    /// Says it on the terminal, and for a while in the place of the keys.
    pub fn announce(&mut self, notice: String) {
        terminal::note(&notice);
        self.notice = Some((notice, Instant::now()));
    }

    /// Counts a frame, and returns the new text if it has changed.
    pub fn update(&mut self, job: Job, blocks: &[Tracked], modes: &[&str], width: usize) -> Option<&str> {
        self.counted.0 += 1;
        let seconds = self.counted.1.elapsed().as_secs_f32();
        if seconds >= 1.0 || self.text.is_empty() {
            (self.rate, self.counted) = (self.counted.0 as f32 / seconds.max(1.0), (0, Instant::now()));
        }
        let translated = blocks.iter().map(|tracked| &tracked.block).filter(|block| block.translation().is_some());
        let from = job.from.or_else(|| translated.max_by_key(|block| block.text.len())?.language);
        let languages = format!("{} to {}", from.map_or("Any language", |from| from.name()), job.to.name());
        let mut parts = vec![languages, format!("{:.0} fps", self.rate), self.device.to_string()];
        parts.extend(modes.iter().map(|mode| mode.to_string()));
        self.notice.take_if(|(_, since)| since.elapsed() > NOTICE_TIME);
        parts.push(self.notice.as_ref().map_or(KEYS, |(notice, _)| notice).to_owned());
        let text = parts.join("  |  ");
        if text == self.text && self.pixels.len() == width * height(width) {
            return None;
        }
        let coverage = draw(&text, width).map_or_else(|| vec![0; width * height(width)], |mask| mask.data().to_vec());
        self.pixels = coverage.into_iter().map(|ink| u32::from(ink.max(GROUND)) * 0x01_01_01).collect();
        self.text = text;
        Some(&self.text)
    }
}

/// The line is English, so its letters can stand side by side without shaping.
fn draw(text: &str, width: usize) -> Option<Mask> {
    let (font, height) = (FontRef::new(FONT).ok()?, height(width) as f32);
    let size = Size::new(0.64 * height);
    let (outlines, metrics) = (font.outline_glyphs(), font.glyph_metrics(size, LocationRef::default()));
    let mut pen = Pen { path: PathBuilder::new(), x: 0.4 * height };
    for glyph in text.chars().filter_map(|letter| font.charmap().map(letter)) {
        outlines.get(glyph)?.draw(size, &mut pen).ok()?;
        pen.x += metrics.advance_width(glyph)?;
    }
    let mut mask = Mask::new(width as u32, height as u32)?;
    let upright = Transform::from_row(1.0, 0.0, 0.0, -1.0, 0.0, (0.72 * height).round());
    mask.fill_path(&pen.path.finish()?, FillRule::Winding, true, upright);
    Some(mask)
}

struct Pen {
    path: PathBuilder,
    x: f32,
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.x + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.x + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.x + x1, y1, self.x + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(self.x + x1, y1, self.x + x2, y2, self.x + x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
