//! The result of rendering: patches to lay over the picture.

use image::RgbaImage;

use crate::geometry::{Rect, Region};
use crate::picture::Picture;
use crate::plane::middle;

/// Pixels with straight alpha, and where their top left corner goes.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the type's description covers them")]
pub struct Patch {
    /// The index of the block that it belongs to.
    pub block: usize,
    pub x: u32,
    pub y: u32,
    pub pixels: RgbaImage,
}

impl Patch {
    /// Makes the patch clear inside a region of the picture.
    pub(super) fn spare(&mut self, region: &Region) {
        let own = Rect {
            left: self.x as f32,
            top: self.y as f32,
            right: (self.x + self.pixels.width()) as f32,
            bottom: (self.y + self.pixels.height()) as f32,
        };
        let shared = region.bounds().snapped().intersection(own);
        for y in shared.top as u32..shared.bottom as u32 {
            for x in
                (shared.left as u32..shared.right as u32).filter(|&x| region.contains(middle((x as usize, y as usize))))
            {
                self.pixels[(x - self.x, y - self.y)][3] = 0;
            }
        }
    }
}

/// All that changes in a picture.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// Ground to cover the old letters. These go on first.
    pub plates: Vec<Patch>,
    /// The new letters.
    pub letters: Vec<Patch>,
}

impl Overlay {
    /// Lays the patches on the picture that they were made for.
    pub fn apply(&self, picture: &mut Picture) {
        self.plates.iter().chain(&self.letters).for_each(|patch| picture.paste(patch.x, patch.y, &patch.pixels));
    }
}
