//! Rows: lines that stand side by side and read as one, and how two rows lie to each other.

use crate::geometry::{Frame, Rect, Region};
use crate::ink::Ink;
use crate::plane::distance;
use crate::{Line, Script};

pub struct Row {
    /// From left to right. Never empty.
    pub lines: Vec<Line>,
    pub text: String,
    /// In the frame of the longest line.
    pub region: Region,
    pub ink: std::sync::Arc<Ink>,
}

impl Row {
    fn new(line: Line) -> Self {
        Self { text: line.text.clone(), region: line.ink.region, ink: line.ink.clone(), lines: vec![line] }
    }

    pub fn has_words(&self) -> bool {
        self.text.chars().any(char::is_alphabetic)
    }

    /// Where `other` lies in this row's frame, and the y of its baseline; `None` if it runs another way.
    pub fn sees(&self, other: &Self) -> Option<(Rect, f32)> {
        let frame = Frame { taper: 0.0, ..self.region.frame };
        let (own, theirs) = (self.region.rect, other.region.seen_from(&frame));
        // The baselines are compared where the rows come nearest, since they may converge.
        let x = (own.left.max(theirs.left) + own.right.min(theirs.right)) / 2.0;
        let there = other.region.frame.from_picture(frame.to_picture(crate::geometry::point(x, 0.0)));
        (frame.along.dot(other.region.frame.along) > 0.965).then_some((theirs, -there.y))
    }

    /// The larger em over the smaller.
    pub fn size_ratio(&self, other: &Self) -> f32 {
        (self.ink.size / other.ink.size).max(other.ink.size / self.ink.size)
    }

    /// Whether ink and ground are the same, but for the light.
    pub fn shares_colors(&self, other: &Self) -> bool {
        let (a, b) = (&self.ink, &other.ink);
        let contrast = distance(a.color, a.ground).max(distance(b.color, b.ground));
        // Blur and shade move ink towards its ground, but keep its hue.
        let (faint, strong) = if distance(a.color, a.ground) < contrast { (a, b) } else { (b, a) };
        let share = distance(faint.color, faint.ground) / contrast.max(1.0);
        let expected = [0, 1, 2].map(|c| faint.ground[c] + (strong.color[c] - strong.ground[c]) * share);
        share > 0.6
            && distance(faint.color, expected) < 8.0 + 0.12 * contrast
            && distance(a.ground, b.ground) < 15.0 + 0.33 * contrast
    }

    fn continues_into(&self, other: &Self) -> bool {
        let Some((theirs, baseline)) = self.sees(other) else { return false };
        let (em, gap) = (self.ink.size.max(other.ink.size), theirs.left - self.region.rect.right);
        let are_words = [self, other].iter().all(|row| row.has_words() || row.text == "&");
        let is_spaced = Script::of_text(&self.text).is_none_or(Script::has_spaces);
        // Justified lines have wide spaces.
        let is_justified =
            self.text.len() > 24 && !other.text.contains(' ') && self.text.ends_with(char::is_alphabetic);
        let widest = if are_words && is_spaced {
            f32::from(u8::from(is_justified)) * 0.6 + 0.85 + 2.0 * self.ink.gap.min(0.3)
        } else {
            0.45
        };
        let is_near = (-0.5 * em..widest * em).contains(&gap) && baseline.abs() < 0.25 * em;
        let are_read =
            [self, other].iter().all(|row| row.text.chars().any(char::is_alphanumeric) && !is_price(&row.text));
        // Without spaces to go by, a figure after a phrase is its price.
        is_near
            && are_read
            && (is_spaced && Script::of_text(&other.text).is_none_or(Script::has_spaces) || are_words)
            && self.size_ratio(other) < 1.3
            && self.shares_colors(other)
    }

    fn absorb(&mut self, other: Self) {
        let is_right_to_left = Script::of_text(&self.text).is_some_and(Script::is_right_to_left);
        self.text =
            if is_right_to_left { super::join(&other.text, &self.text) } else { super::join(&self.text, &other.text) };
        let (main, minor) =
            if other.region.rect.width() > self.region.rect.width() { (&other, &*self) } else { (&*self, &other) };
        let region = Region { rect: main.region.rect.union(minor.region.seen_from(&main.region.frame)), ..main.region };
        (self.region, self.ink) = (region, main.ink.clone());
        self.lines.extend(other.lines);
    }
}

pub fn is_price(text: &str) -> bool {
    let has_decimals =
        text.as_bytes().windows(3).any(|w| w[0].is_ascii_digit() && b".,".contains(&w[1]) && w[2].is_ascii_digit());
    (has_decimals || text.contains(['€', '$', '£', '¥'])) && text.chars().filter(|c| c.is_alphabetic()).count() <= 3
}

pub fn rows(lines: Vec<Line>) -> Vec<Row> {
    let mut waiting: Vec<Row> = lines.into_iter().map(Row::new).collect();
    let start = |row: &Row| row.region.quad().0[0].dot(row.region.frame.along);
    waiting.sort_by(|a, b| start(a).total_cmp(&start(b)));
    let mut rows: Vec<Row> = Vec::new();
    for row in waiting {
        match rows.iter_mut().rfind(|earlier| earlier.continues_into(&row)) {
            Some(earlier) => earlier.absorb(row),
            None => rows.push(row),
        }
    }
    rows
}
