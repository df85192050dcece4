//! The free ground around a block: the same sign, with nothing on it.

use image::RgbImage;

use super::look::Look;
use crate::geometry::{Rect, Region, point};
use crate::plane::{Color, Plane, distance, median, mix};

/// The space that new text keeps from an edge or from other text, in ems.
const SIDE_MARGIN: f32 = 0.3;
const LINE_MARGIN: f32 = 0.3;

/// For each level slice of the block's frame, how far the ground runs left and right from the block's middle.
#[derive(Clone)]
pub struct Room {
    top: f32,
    slice: f32,
    spans: Vec<(f32, f32)>,
    own: Rect,
    size: f32,
}

impl Room {
    /// `letters` holds the box around the ink of each of the block's lines.
    pub fn survey(picture: &RgbImage, look: &Look, letters: &[Rect]) -> Self {
        let (Region { frame, rect: own }, size) = (look.region, look.size);
        // Beyond the ends of an arc, its curve is only a guess.
        let sideways = if frame.bend.abs() * own.width() > 0.4 {
            size
        } else {
            (0.6 * own.width()).max(5.0 * size).min(14.0 * size)
        };
        let mut area = own.grown(sideways, (1.6 * size + 0.15 * own.height()).min(3.0 * size));
        // An arc must not close on itself, nor a tapering plane reach its vanishing point.
        let reach = (2.2 / frame.bend.abs()).min(0.45 / frame.taper.abs());
        (area.left, area.right) = (area.left.max(-reach).min(own.left), area.right.min(reach).max(own.right));
        let cell = (size / 7.0).max(1.0).max((area.area() / 40_000.0).sqrt());
        let (columns, rows) = ((area.width() / cell).ceil() as usize, (area.height() / cell).ceil() as usize);
        let colors = Plane::straighten(picture, &Region { frame, rect: area }, columns, rows);
        let (step, slice) = (area.width() / colors.width as f32, area.height() / colors.height as f32);
        let place =
            |x: usize, y: usize| point(area.left + (x as f32 + 0.5) * step, area.top + (y as f32 + 0.5) * slice);

        let taken = letters.iter().fold(own, |all, line| all.union(*line)).grown(0.12 * size + 0.5, 0.1 * size + 0.5);
        let lines: Vec<Rect> =
            letters.iter().map(|line| line.grown(0.2 * size + 0.5, 0.3 * size + 0.5).intersection(taken)).collect();
        let cells = (0..colors.height).flat_map(|y| (1..colors.width).map(move |x| (x, y)));
        let beside =
            cells.filter(|&(x, y)| !taken.contains(place(x, y)) && taken.grown(size, 0.4 * size).contains(place(x, y)));
        let grain = median(beside.map(|(x, y)| distance(colors[(x, y)], colors[(x - 1, y)]))).unwrap_or(0.0);
        let tolerance = (0.16 * distance(look.color, look.ground)).max(4.5 * grain).clamp(9.0, 45.0);
        let whole = Rect::of_size(picture.width(), picture.height());
        let start = (((own.centre().x - area.left) / step) as usize).min(colors.width - 1);
        let run = |y: usize, columns: &mut dyn Iterator<Item = usize>| {
            // The ground's colour may drift with the light, but not jump.
            let (mut expected, mut reached): (Option<Color>, _) = (None, own.centre().x);
            let level: Vec<&Rect> =
                lines.iter().filter(|line| (line.top..line.bottom).contains(&place(0, y).y)).collect();
            for x in columns {
                let (color, at) = (colors[(x, y)], place(x, y));
                if !whole.contains(frame.to_picture(at)) {
                    break;
                } else if taken.contains(at) {
                    // The corners of a ragged block can lie off a round sign.
                    if !level.is_empty()
                        && !level.iter().any(|line| line.contains(at))
                        && distance(color, look.ground) > 3.0 * tolerance
                    {
                        break;
                    }
                } else {
                    let is_ground =
                        distance(color, look.ground) < if expected.is_some() { 3.0 } else { 1.7 } * tolerance;
                    if !is_ground || distance(color, expected.unwrap_or(color)) > tolerance {
                        break;
                    }
                    expected = Some(mix(expected.unwrap_or(color), color, 0.2));
                }
                reached = at.x;
            }
            reached
        };
        let spans = (0..colors.height).map(|y| (run(y, &mut (0..=start).rev()), run(y, &mut (start..colors.width))));
        Self { top: area.top, slice, spans: spans.collect(), own, size }
    }

    /// Takes away what another text covers, given as a box in the block's frame.
    pub fn exclude(&mut self, other: Rect) {
        let middle = self.own.centre().x;
        // The line margin is there to clear this, so the block's own rows need only clear its core.
        let core = other.grown(0.0, -(0.3 * other.height()).min(0.3 * self.size));
        for (index, (left, right)) in self.spans.iter_mut().enumerate() {
            let y = self.top + (index as f32 + 0.5) * self.slice;
            let is_own = (self.own.top..self.own.bottom).contains(&y);
            let other = if is_own { core } else { other };
            match () {
                () if !(other.top..other.bottom).contains(&y) => {}
                () if other.right < middle => *left = left.max(other.right + 0.2 * self.size),
                () if other.left > middle => *right = right.min(other.left - 0.2 * self.size),
                () if !is_own => (*left, *right) = (middle, middle),
                () => {}
            }
        }
    }

    /// The left and right limits for text between two heights.
    pub fn between(&self, top: f32, bottom: f32) -> Option<(f32, f32)> {
        let (own, slack) = (self.own, 0.03 * self.size);
        let top = if top < own.top - slack { top - LINE_MARGIN * self.size } else { top.max(own.top) };
        let bottom =
            if bottom > own.bottom + slack { bottom + LINE_MARGIN * self.size } else { bottom.min(own.bottom) };
        let [first, last] = [top, bottom].map(|y| (y - self.top) / self.slice);
        let spans = self
            .spans
            .get(first.round() as usize..(last.round() as usize).max(first.round() as usize + 1))
            .filter(|_| first >= 0.0)?;
        let (left, right) =
            spans.iter().fold((f32::MIN, f32::MAX), |(left, right), span| (left.max(span.0), right.min(span.1)));
        // The original's own edges need no margin.
        let margin = SIDE_MARGIN * self.size;
        let (left, right) = ((left + margin).min(own.left.max(left)), (right - margin).max(own.right.min(right)));
        (right > left).then_some((left, right))
    }
}
