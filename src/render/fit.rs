//! Chooses the lines, size and place of a translation: grow into free ground, condense a little, shrink, hyphenate last.

use super::look::{Align, CAPITALS, Look};
use super::room::Room;
use super::typeset::Shaped;
use crate::geometry::Rect;

/// Below this share of the original's size, text looks like another sign's.
pub const SAME_SIZE: f32 = 0.81;
const SMALLEST: f32 = 0.4;
const MOST_CONDENSED: f32 = 0.76;
/// No face stays legible when it is narrower than this.
const NARROWEST: f32 = 0.62;

/// One way to set the text, and what it costs before fitting.
pub struct Variant {
    pub shaped: Shaped,
    pub cost: f32,
    pub fewest_lines: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub variant: usize,
    /// The width to wrap at, in ems.
    pub measure: f32,
    /// The em, in the frame.
    pub size: f32,
    pub stretch: f32,
    /// From baseline to baseline, in the frame.
    pub pitch: f32,
    /// From the first capitals to the last baseline.
    pub rect: Rect,
    cost: f32,
}

/// The best fit with an em of at most `largest`; `None` if even the smallest does not fit.
pub fn fit(look: &Look, room: &Room, variants: &[Variant], largest: f32, least_pitch: f32) -> Option<Fit> {
    let own = look.region.rect;
    let mut best: Option<Fit> = None;
    for (index, variant) in variants.iter().enumerate() {
        let most = variant
            .shaped
            .most_lines()
            .min(2 * look.rows + 2)
            .min(if look.region.frame.bend.abs() * own.width() < 0.4 { usize::MAX } else { look.rows });
        for lines in variant.fewest_lines.max(look.rows / 3).min(most).max(variant.fewest_lines)..=most {
            let Some(measure) = variant.shaped.narrowest(lines) else { continue };
            let sizes = (0..)
                .map(|step| largest - 0.0237 * look.size * step as f32)
                .take_while(|&size| size >= SMALLEST * look.size);
            for size in sizes {
                let scale = size / look.size;
                let shrinking = 2.6 * (1.0 - scale).max(0.0) + if scale < SAME_SIZE - 0.005 { 0.3 } else { 0.0 };
                let base = variant.cost + shrinking + 0.16 * lines.abs_diff(look.rows) as f32 / look.rows as f32;
                if best.is_some_and(|best| best.cost <= base) {
                    break;
                }
                // Lines keep their baselines where they can, and more lines than there were are set closer.
                let filling = (own.height() / size - CAPITALS) / (lines - 1).max(1) as f32;
                let pitch =
                    size * filling.min(if lines == look.rows { 1.2 } else { 1.0 } * look.pitch).max(least_pitch);
                let height = CAPITALS * size + pitch * (lines - 1) as f32;
                let natural = measure * size * look.stretch;
                for (anchor, share) in anchors(look, lines).into_iter().enumerate() {
                    let top = own.top + (own.height() - height) * share;
                    let Some((left, right)) = room.between(top, top + height) else { continue };
                    let (start, available) = span(look, left, right, natural);
                    let condensed = (available / natural).min(1.0);
                    let width = natural * condensed;
                    let growth =
                        0.12 * (width / own.width() - 1.0).max(0.0) + 0.12 * (height / own.height() - 1.0).max(0.0);
                    // A paragraph keeps its column's width rather than its number of lines.
                    let narrowing = if look.rows > 2 { 0.3 * (1.0 - width / own.width()).max(0.0) } else { 0.0 };
                    let cost = base + narrowing + 1.3 * (1.0 - condensed) + growth + 0.04 * anchor as f32;
                    if condensed >= MOST_CONDENSED.max(NARROWEST / look.stretch)
                        && best.is_none_or(|best| cost < best.cost)
                    {
                        let rect = Rect { left: start, right: start + width, top, bottom: top + height };
                        best = Some(Fit {
                            variant: index,
                            measure,
                            size,
                            stretch: look.stretch * condensed,
                            pitch,
                            rect,
                            cost,
                        });
                    }
                }
            }
        }
    }
    best
}

/// Where the new box may sit in the old one's height, from the top (0) to the bottom (1), the best first.
fn anchors(look: &Look, lines: usize) -> [f32; 3] {
    match look.align {
        Some(Align::Left | Align::Right) if look.rows > 1 => [0.0, 0.5, 1.0],
        Some(Align::Left | Align::Right) if lines == 1 => [1.0, 0.5, 0.0],
        _ => [0.5, 0.0, 1.0],
    }
}

/// Where text of `width` starts between the limits, and how wide it can be.
fn span(look: &Look, left: f32, right: f32, width: f32) -> (f32, f32) {
    let own = look.region.rect;
    // An aligned edge stays; a centre may move a little.
    let balanced = (own.centre().x - left).min(right - own.centre().x) + 0.6 * look.size;
    let (left, right) = match look.align {
        Some(Align::Left) => (left.max(own.left), right),
        Some(Align::Right) => (left, right.min(own.right)),
        Some(Align::Centre) => (left.max(own.centre().x - balanced), right.min(own.centre().x + balanced)),
        None => (left, right),
    };
    let width = width.min(right - left);
    let start = match look.align {
        Some(Align::Left) => left,
        Some(Align::Right) => right - width,
        _ => (own.centre().x - width / 2.0).min(right - width).max(left),
    };
    (start, right - left)
}
