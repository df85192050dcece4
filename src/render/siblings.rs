//! What blocks tell each other: a single line's alignment, and which blocks were set in one size.

use super::look::{Align, Look};
use crate::geometry::Rect;
use crate::plane::distance;

/// Where `other` lies in the frame of `look`, if it runs the same way and is within a few lines of it.
fn near(look: &Look, other: &Look) -> Option<Rect> {
    let theirs = (look.region.frame.along.dot(other.region.frame.along) > 0.98)
        .then(|| other.region.seen_from(&look.region.frame))?;
    let overlap = look.region.rect.intersection(theirs);
    (overlap.height() > -9.0 * look.size && overlap.width() > -25.0 * look.size).then_some(theirs)
}

/// The edge that the blocks above and below share with this one.
pub fn alignment(look: &Look, all: &[Look]) -> Option<Align> {
    let own = look.region.rect;
    let mut votes = [(Align::Left, 0.0), (Align::Right, 0.0), (Align::Centre, 0.0)];
    for theirs in all.iter().filter_map(|other| near(look, other)) {
        let offsets = [theirs.left - own.left, theirs.right - own.right, 1.5 * (theirs.centre().x - own.centre().x)];
        let gap = -own.intersection(theirs).height().min(0.0) / look.size;
        // A block of the same width agrees with everything.
        if (theirs.width() - own.width()).abs() > 0.7 * look.size {
            for ((_, count), offset) in votes.iter_mut().zip(offsets) {
                *count += (1.0 - offset.abs() / (0.45 * look.size)).max(0.0) / (1.0 + 0.3 * gap);
            }
        }
    }
    votes.into_iter().filter(|(_, count)| *count > 0.15).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(align, _)| align)
}

/// Sets the blocks of a group in the face that most of their text has: a line or two is thin evidence of one.
pub fn share_faces(looks: &mut [Look]) {
    for group in groups(&looks.iter().collect::<Vec<_>>()) {
        let weight = |member: usize| looks[member].region.rect.area();
        let support = |face| {
            group.iter().filter(|&&member| looks[member].face == face).map(|&member| weight(member)).sum::<f32>()
        };
        let rank = |&member: &usize| support(looks[member].face) + 0.01 * weight(member);
        let Some(leader) = group.iter().max_by(|a, b| rank(a).total_cmp(&rank(b))).map(|&member| looks[member].clone())
        else {
            continue;
        };
        for member in group {
            let look = &mut looks[member];
            // Letters of quite another width are another face.
            if (look.breadth() / leader.breadth() - 1.0).abs() < 0.15 {
                (look.face, look.stretch, look.skew, look.stem) =
                    (leader.face, leader.stretch, leader.skew, leader.stem);
            }
        }
    }
}

/// Groups of blocks that look alike and stand near each other, as indices into `looks`.
pub fn groups(looks: &[&Look]) -> Vec<Vec<usize>> {
    let are_alike = |a: &Look, b: &Look| {
        let is_one_size = (a.size - b.size).abs() < 0.07 * a.size + 0.6;
        let is_one_ink = distance(a.color, b.color) < 12.0 + 0.2 * distance(a.color, a.ground)
            && (a.stem / b.stem).ln().abs() < 0.24;
        is_one_size && is_one_ink && a.italic == b.italic
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, look) in looks.iter().enumerate() {
        let belongs = |group: &&mut Vec<usize>| {
            are_alike(looks[group[0]], look) && group.iter().any(|&member| near(looks[member], look).is_some())
        };
        match groups.iter_mut().find(belongs) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}
