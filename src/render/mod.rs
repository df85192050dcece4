//! From translated blocks to an overlay: measure each block's look, fit its translation, erase and paint.

mod erase;
mod fill;
mod fit;
mod fonts;
mod look;
mod overlay;
mod paint;
mod room;
mod siblings;
mod typeset;

use std::cell::RefCell;

use fit::{SAME_SIZE, Variant};
use image::RgbImage;
use look::{Align, Look};
pub use overlay::{Overlay, Patch};
use paint::Lettering;
use rayon::prelude::*;
use room::Room;
use typeset::Typesetter;

use crate::geometry::{Rect, Region};
use crate::plane::quantile;
use crate::{Block, Error, Language, Line, Outcome, Painted, Reason, Result};

/// Smaller letters than this, in pixels an em, cannot be read.
const SMALLEST_EM: f32 = 6.0;

thread_local! {
    static TYPESETTER: RefCell<Typesetter> = RefCell::default();
}

/// Fails if no font can write the language.
pub(crate) fn check_fonts(language: Language) -> Result<()> {
    let shaped =
        TYPESETTER.with_borrow_mut(|setter| setter.shape(language.own_name(), language, fonts::Face::default(), 0.0));
    shaped.map(drop).ok_or(Error::MissingFont { language: language.name(), font: fonts::to_install(language) })
}

/// A translation on its way to a place.
struct Draft {
    block: usize,
    variants: Vec<Variant>,
    room: Room,
    least_pitch: f32,
    /// The largest em that its siblings allow.
    largest: f32,
}

/// Fills in each block's `style` and `painted`. A translation that cannot be set legibly turns its block to kept.
pub(crate) fn render(picture: &RgbImage, blocks: &mut [Block], to: Language, erase_only: bool) -> Result<Overlay> {
    check_fonts(to)?;
    let mut looks: Vec<Look> = blocks.iter().map(Look::of).collect();
    siblings::share_faces(&mut looks);
    let aligned: Vec<_> = looks.iter().map(|look| look.align.or_else(|| siblings::alignment(look, &looks))).collect();
    looks.iter_mut().zip(aligned).for_each(|(look, align)| look.align = align);
    let mut drafts: Vec<Draft> = (0..blocks.len())
        .into_par_iter()
        .filter_map(|block| draft(picture, blocks, block, &looks[block], to))
        .collect();
    agree(&mut drafts, &mut looks);
    let letterings = place(drafts, &looks, to);

    for (index, (block, look)) in blocks.iter_mut().zip(&looks).enumerate() {
        let lettering = letterings.iter().find(|(block, _)| *block == index).map(|(_, lettering)| lettering);
        block.style = Some(look.style());
        block.painted =
            lettering.filter(|_| !erase_only).map(|new| Painted { size_px: new.size, quad: new.region.quad() });
        if block.translation().is_some() && lettering.is_none() {
            block.outcome = Some(Outcome::Kept { reason: Reason::NoRoom });
        }
    }
    let all: Vec<&Line> = blocks.iter().flat_map(|block| &block.lines).collect();
    let kept: Vec<Region> = blocks
        .iter()
        .filter(|block| block.translation().is_none())
        .flat_map(|block| &block.lines)
        .map(Line::region)
        .collect();
    let whole = Rect::of_size(picture.width(), picture.height());
    let patches = letterings.par_iter().with_max_len(1).filter_map(|&(block, ref lettering)| {
        let (mut plate, noise) = erase::erase(picture, &looks[block], block, &blocks[block].lines, &all)?;
        let mut letters = (!erase_only).then(|| lettering.paint(&looks[block], block, noise, whole)).flatten();
        for patch in [&mut plate].into_iter().chain(&mut letters) {
            kept.iter().for_each(|region| patch.spare(&Region { rect: region.rect.grown(0.75, 0.75), ..*region }));
        }
        Some((plate, letters))
    });
    let (plates, letters): (Vec<Patch>, Vec<Option<Patch>>) = patches.unzip();
    Ok(Overlay { plates, letters: letters.into_iter().flatten().collect() })
}

fn draft(picture: &RgbImage, blocks: &[Block], block: usize, look: &Look, to: Language) -> Option<Draft> {
    let text = blocks[block].translation()?;
    let spacing = if to.script().is_right_to_left() { 0.0 } else { look.spacing };
    let mut ways = vec![(text.to_owned(), spacing, 0.0, 1)];
    ways.extend((spacing > 0.0).then(|| (text.to_owned(), spacing / 4.0, 0.15, 1)));
    let hyphenated = typeset::hyphenated(text, to).filter(|_| !text.contains(' '));
    ways.extend(hyphenated.map(|text| (text, 0.0, 0.8, 2)));
    let variants = TYPESETTER.with_borrow_mut(|setter| {
        let shape = |(text, spacing, cost, fewest_lines): (String, f32, f32, usize)| {
            Some(Variant { shaped: setter.shape(&text, to, look.face, spacing)?, cost, fewest_lines })
        };
        ways.into_iter().filter_map(shape).collect()
    });
    let frame = look.region.frame;
    let letters: Vec<Rect> = blocks[block].lines.iter().map(|line| line.ink.region.seen_from(&frame)).collect();
    let mut room = Room::survey(picture, look, &letters);
    let reach = look.region.bounds().grown(15.0 * look.size, 15.0 * look.size);
    let others = blocks.iter().enumerate().filter(|(index, _)| *index != block).flat_map(|(_, other)| &other.lines);
    others
        .filter(|line| line.ink.region.bounds().intersection(reach).area() > 0.0)
        .for_each(|line| room.exclude(line.ink.region.seen_from(&frame)));
    let least_pitch = match to.script() {
        crate::Script::Latin | crate::Script::Cyrillic | crate::Script::Greek
            if text.is_ascii() && crate::words::is_capitals(text) =>
        {
            0.92
        }
        crate::Script::Latin | crate::Script::Cyrillic | crate::Script::Greek => 1.02,
        script if script.is_square() => 1.12,
        _ => 1.3,
    };
    Some(Draft { block, variants, room, least_pitch, largest: look.size })
}

/// Gives blocks that were set alike one size.
fn agree(drafts: &mut [Draft], looks: &mut [Look]) {
    for draft in drafts.iter() {
        let look = &mut looks[draft.block];
        let own = look.region.rect;
        // A lone line that has room on one side only starts at the other.
        if let (None, Some((left, right))) = (look.align, draft.room.between(own.top, own.bottom)) {
            look.align =
                (right - own.right > 4.0 * look.size && own.left - left < 1.2 * look.size).then_some(Align::Left);
        }
    }
    let alone: Vec<Option<f32>> = (drafts.par_iter())
        .map(|draft| {
            fit::fit(&looks[draft.block], &draft.room, &draft.variants, draft.largest, draft.least_pitch)
                .map(|fit| fit.size)
        })
        .collect();
    for group in siblings::groups(&drafts.iter().map(|draft| &looks[draft.block]).collect::<Vec<_>>()) {
        let sizes = || group.iter().filter_map(|&member| alone[member]);
        let originals = || group.iter().map(|&member| looks[drafts[member].block].size);
        let (Some(least), Some(most), Some(usual)) =
            (quantile(sizes(), 0.0), quantile(originals(), 1.0), quantile(sizes(), 0.5))
        else {
            continue;
        };
        // One very long translation shrinks alone rather than take the others with it.
        let size = least.max((SAME_SIZE * most).min(usual));
        group.into_iter().for_each(|member| drafts[member].largest = size.min(1.05 * looks[drafts[member].block].size));
    }
}

/// Fits each translation in turn, clear of those before it.
fn place(drafts: Vec<Draft>, looks: &[Look], to: Language) -> Vec<(usize, Lettering)> {
    let mut placed: Vec<(usize, Lettering)> = Vec::new();
    for Draft { block, mut variants, mut room, least_pitch, largest } in drafts {
        let look = &looks[block];
        placed.iter().for_each(|(_, other)| room.exclude(other.region.seen_from(&look.region.frame)));
        let Some(fit) = fit::fit(look, &room, &variants, largest, least_pitch).filter(|fit| fit.size >= SMALLEST_EM)
        else {
            continue;
        };
        let lines = variants[fit.variant].shaped.set(fit.measure);
        placed.extend(
            Lettering::new(look, &fit, &lines, to.script().is_right_to_left()).map(|lettering| (block, lettering)),
        );
    }
    placed
}
