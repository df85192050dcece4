//! The pictures of `--compare` and `--debug`.

use imageproc::drawing::draw_line_segment_mut;
use imgtrans::image::{Rgb, RgbImage, imageops};
use imgtrans::picture::Picture;
use imgtrans::{Block, Overlay, Point};

const COLORS: [[u8; 3]; 6] = [[255, 0, 64], [0, 200, 0], [0, 96, 255], [255, 160, 0], [200, 0, 255], [0, 200, 200]];

pub fn side_by_side(original: &RgbImage, result: &RgbImage) -> RgbImage {
    let mut both = RgbImage::new(2 * original.width(), original.height());
    imageops::replace(&mut both, original, 0, 0);
    imageops::replace(&mut both, result, original.width().into(), 0);
    both
}

/// A name and a picture for each stage.
pub fn stages(original: &RgbImage, blocks: &[Block], overlay: &Overlay) -> [(&'static str, RgbImage); 4] {
    let with = |overlay: &Overlay| {
        let mut picture = Picture::from(original.clone());
        overlay.apply(&mut picture);
        picture.rgb().clone()
    };
    let (mut lines, mut painted) = (original.clone(), with(overlay));
    for (block, color) in blocks.iter().zip(COLORS.into_iter().cycle()) {
        for line in &block.lines {
            let points: Vec<Point> = line.region().outline().collect();
            let around = points.iter().step_by(2).chain(points.iter().rev().step_by(2));
            outline(&mut lines, &around.copied().collect::<Vec<_>>(), color);
        }
        block.painted.iter().for_each(|new| outline(&mut painted, &new.quad.0, color));
    }
    let erased = Overlay { plates: overlay.plates.clone(), letters: Vec::new() };
    let mut matte = erased.clone();
    matte
        .plates
        .iter_mut()
        .flat_map(|patch| patch.pixels.pixels_mut())
        .for_each(|pixel| pixel.0 = [255, 0, 255, pixel[3] / 4 * 3]);
    [("1-blocks", lines), ("2-matte", with(&matte)), ("3-erased", with(&erased)), ("4-painted", painted)]
}

fn outline(picture: &mut RgbImage, corners: &[Point], color: [u8; 3]) {
    for (a, b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        for shift in (0..=picture.width().max(picture.height()) / 800).map(|step| step as f32) {
            draw_line_segment_mut(picture, (a.x + shift, a.y + shift), (b.x + shift, b.y + shift), Rgb(color));
        }
    }
}
