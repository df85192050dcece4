//! Decides what a new reading changes on the screen. It leans to what is already there, so that text does not flicker.

use super::track::Track;
use crate::Block;
use crate::geometry::Rect;

/// A reading this confident needs no second one. The tracker still has to find its letters in a later frame.
const SURE: f32 = 0.95;
/// Letters nearer than this to the picture's edge, in line heights, may go on beyond it.
const EDGE: f32 = 0.15;
/// How many line heights a track that is not seen may have drifted.
const ASTRAY: f32 = 2.0;
/// In a long text, so many wrong letters make a misreading rather than other words.
const MOST_SLIPS: usize = 2;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Ignore,
    /// Believe it if another frame reads the same.
    Doubt,
    /// The same text as this track, which gets a new key frame.
    Renew(u64),
    /// A new track, in the place of these.
    Show(Vec<u64>),
}

/// What two readings have to share to count as the same.
pub fn gist(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn confidence(block: &Block) -> f32 {
    block.lines.iter().map(|line| line.confidence).fold(1.0, f32::min)
}

/// Whether two gists are the same but for a few letters. Other digits are always news.
fn is_akin(said: &str, known: &str) -> bool {
    let digits = |text: &str| text.chars().filter(|c| c.is_numeric()).collect::<String>();
    digits(said) == digits(known) && strsim::levenshtein(said, known) <= (known.chars().count() / 8).min(MOST_SLIPS)
}

/// `is_repeated` says that an earlier frame read the same.
pub fn judge(block: &Block, is_repeated: bool, tracks: &[Track], picture: Rect) -> Verdict {
    let text = gist(&block.text);
    let is_whole = block.lines.iter().map(|line| line.region()).all(|line| {
        let margin = EDGE * line.rect.height();
        line.outline().all(|p| picture.grown(-margin, -margin).contains(p))
    });
    if text.is_empty() || !is_whole {
        return Verdict::Ignore;
    }
    let here = || tracks.iter().filter(|track| track.overlaps(block.lines.iter().map(|line| line.quad)));
    let rivals: Vec<&Track> = here().filter(|track| track.is_seen()).collect();
    // Where a track is not seen, its place is only a guess.
    let is_about = |track: &&Track| block.lines.iter().any(|line| track.covers(line.quad.centre(), ASTRAY));
    let astray = tracks.iter().filter(|track| !track.is_seen() && rivals.is_empty()).filter(is_about);
    let known = |track: &Track| gist(&track.sign.block.text);
    let is_twin = |track: &&Track| {
        known(track) == text || confidence(block) < confidence(&track.sign.block) && is_akin(&text, &known(track))
    };
    if let Some(twin) = rivals.iter().copied().chain(astray).find(is_twin) {
        return if twin.is_outdated() { Verdict::Renew(twin.id) } else { Verdict::Ignore };
    }
    // What hides a block, such as a shadow or a blur, also makes it misread or fall apart.
    if here().any(|track| track.is_expected() && (known(track).contains(&text) || is_akin(&text, &known(track)))) {
        return Verdict::Ignore;
    }
    let shown: String = rivals.iter().map(|track| known(track)).collect();
    if shown == text && rivals.iter().any(|track| track.is_outdated()) {
        // The same words, now as one block, from a better frame.
        return Verdict::Show(here().map(|track| track.id).collect());
    }
    let is_sure = confidence(block) >= SURE && text.chars().count() > 1;
    let is_fuller = shown.is_empty() || text.len() > shown.len() + 1;
    let is_better = rivals.iter().any(|track| !track.is_current() && !track.is_shaded())
        && (is_sure || rivals.iter().all(|track| confidence(&track.sign.block) < confidence(block)));
    if shown.contains(&text) || !(is_fuller || is_better) {
        Verdict::Ignore
    } else if is_repeated || is_sure && is_fuller {
        Verdict::Show(here().map(|track| track.id).collect())
    } else {
        Verdict::Doubt
    }
}
