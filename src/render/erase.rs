//! Removes a block's letters: a smooth fill at low resolution, with grain borrowed from the ground nearby.

use image::{RgbImage, Rgba, RgbaImage};

use super::fill::{fill, smoothed};
use super::look::Look;
use super::overlay::Patch;
use crate::Line;
use crate::geometry::{Frame, Point, Rect, Region, point};
use crate::plane::{Plane, distance, median, middle};

/// Borrowed grain is right in kind but not in place, so less of it is closer to the truth.
const GRAIN_SHARE: f32 = 0.6;
/// Where grain is borrowed from, in ems, in order.
const LENDERS: [(f32, f32); 10] = [
    (0.0, -0.5),
    (0.0, 0.5),
    (0.3, 0.0),
    (-0.3, 0.0),
    (0.2, -0.85),
    (-0.2, 0.85),
    (0.6, 0.25),
    (-0.6, -0.25),
    (0.1, 0.25),
    (-0.1, -0.25),
];

/// The clean plate of `own`, and the deviation of the ground's noise. `all` includes them.
pub fn erase(picture: &RgbImage, look: &Look, block: usize, own: &[Line], all: &[&Line]) -> Option<(Patch, f32)> {
    let footprints = own.iter().map(|line| line.ink.footprint.region.bounds());
    let window =
        footprints.reduce(|a, b| a.union(b))?.snapped().intersection(Rect::of_size(picture.width(), picture.height()));
    if window.area() < 1.0 {
        return None;
    }
    let cell = (look.size / 18.0).floor().max(1.0);
    let (columns, rows) = ((window.width() / cell).ceil(), (window.height() / cell).ceil());
    let corner = point(window.left, window.top);
    let area = Region {
        frame: Frame::straight(corner, point(1.0, 0.0)),
        rect: Rect::around([point(0.0, 0.0), point(columns, rows) * cell]),
    };
    let colors = Plane::straighten(picture, &area, columns as usize, rows as usize);

    // For each cell: pixels beyond the edge of what is erased, and whether it is plain ground.
    let contrast = distance(look.color, look.ground);
    let is_inky = |color| distance(color, look.ground) > 0.4 * contrast && distance(color, look.color) < 0.8 * contrast;
    let (mut beyond, mut known) = (colors.map(|_| 3.0 * cell), colors.map(|color| !is_inky(color)));
    for line in all {
        let is_own = own.iter().any(|own| std::ptr::eq(own, *line));
        let reach = Rect::around(
            line.ink.footprint.region.bounds().intersection(window).corners().map(|p| (p - corner) * (1.0 / cell)),
        );
        if line.ink.footprint.region.bounds().intersection(window).area() == 0.0 {
            continue;
        }
        for y in reach.top as usize..(reach.bottom.ceil() as usize).min(colors.height) {
            for x in reach.left as usize..(reach.right.ceil() as usize).min(colors.width) {
                let Some((outside, is_foreign)) = line.ink.footprint.at(corner + middle((x, y)) * cell) else {
                    continue;
                };
                known[(x, y)] &= outside > 0.5 * cell && !(is_own && is_foreign);
                if is_own {
                    beyond[(x, y)] = beyond[(x, y)].min(outside);
                }
            }
        }
    }
    let wanted = beyond.zip(&known, |beyond, is_known| !is_known && beyond < 2.5 * cell);
    let mut plate = smoothed(&colors, &known, 1);
    let broad = smoothed(&plate, &known, 2);
    fill(&mut plate, &known, &wanted, look.ground);
    let plate = smoothed(&plate, &known.zip(&wanted, |a, b| a || b), 1)
        .zip(&plate, |soft, sharp| crate::plane::mix(soft, sharp, 0.3));

    let pixel = |p: Point| picture.get_pixel_checked(p.x as u32, p.y as u32).map(|pixel| pixel.0.map(f32::from));
    let ground_cells = (0..colors.data.len())
        .step_by(5)
        .map(|at| (at % colors.width, at / colors.width))
        .filter(|&at| known[at] && beyond[at] < 3.0 * cell);
    let noise = 1.3
        * median(ground_cells.filter_map(|at| Some(distance(pixel(corner + middle(at) * cell)?, broad[at]))))
            .unwrap_or(0.0);
    let lenders = LENDERS.map(|(x, y)| point((x * look.size / cell).round(), (y * look.size / cell).round()));

    let mut pixels = RgbaImage::new(window.width() as u32, window.height() as u32);
    for at in
        (0..colors.height).flat_map(|y| (0..colors.width).map(move |x| (x, y))).filter(|&at| beyond[at] < 1.5 * cell)
    {
        let lender = lenders.iter().find(|&&offset| known.at(middle(at) + offset) == Some(true));
        let span =
            |index: usize, length: u32| index as u32 * cell as u32..((index as u32 + 1) * cell as u32).min(length);
        for (x, y) in
            span(at.1, window.height() as u32).flat_map(|y| span(at.0, window.width() as u32).map(move |x| (x, y)))
        {
            let here = middle((x as usize, y as usize));
            let opacity = (0.7 - beyond.sample(here * (1.0 / cell)) / cell.max(1.2)).min(1.0);
            if opacity <= 0.0 {
                continue;
            }
            let lent = lender
                .and_then(|&offset| Some((pixel(corner + here + offset * cell)?, broad.at(middle(at) + offset)?)));
            let grain = lent.map_or([0.0; 3], |(fine, broad)| {
                [0, 1, 2].map(|c| (fine[c] - broad[c]).clamp(-2.5 * noise, 2.5 * noise))
            });
            let smooth = plate.sample(here * (1.0 / cell));
            let [r, g, b] = [0, 1, 2].map(|c| (smooth[c] + GRAIN_SHARE * grain[c] + 0.5) as u8);
            pixels.put_pixel(x, y, Rgba([r, g, b, (opacity * 255.0) as u8]));
        }
    }
    Some((Patch { block, x: window.left as u32, y: window.top as u32, pixels }, noise))
}
