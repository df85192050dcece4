//! Removes a block's letters: a smooth fill at low resolution, with grain borrowed from the ground nearby.

use image::{RgbImage, RgbaImage};
use rayon::prelude::*;

use super::fill::{fill, smoothed};
use super::look::Look;
use super::overlay::Patch;
use crate::Line;
use crate::geometry::{Frame, Point, Rect, Region, point};
use crate::plane::{Color, Plane, distance, median, middle, mix, neighbours};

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
    let plate =
        smoothed(&plate, &known.zip(&wanted, |a, b| a || b), 1).zip(&plate, |soft, sharp| mix(soft, sharp, 0.3));

    let pixel = |p: Point| picture.get_pixel_checked(p.x as u32, p.y as u32).map(|pixel| pixel.0.map(f32::from));
    let ground_cells = (0..colors.data.len())
        .step_by(5)
        .map(|at| (at % colors.width, at / colors.width))
        .filter(|&at| known[at] && beyond[at] < 3.0 * cell);
    let noise = 1.3
        * median(ground_cells.filter_map(|at| Some(distance(pixel(corner + middle(at) * cell)?, broad[at]))))
            .unwrap_or(0.0);
    let lenders = LENDERS.map(|(x, y)| point((x * look.size / cell).round(), (y * look.size / cell).round()));

    let loans = Plane::from_fn(colors.width, colors.height, |x, y| {
        let is_ground = |offset: &&Point| known.at(middle((x, y)) + **offset) == Some(true);
        let offset = *(beyond[(x, y)] < 1.5 * cell).then(|| lenders.iter().find(is_ground))??;
        let pixels = corner + offset * cell;
        Some(Loan { offset: [pixels.x as i32, pixels.y as i32], broad: broad.at(middle((x, y)) + offset)? })
    });
    let plate = plate.zip(&beyond, |[r, g, b], beyond| [r, g, b, 255.0 * (0.7 - beyond / cell.max(1.2))]);
    let mut pixels = RgbaImage::new(window.width() as u32, window.height() as u32);
    Plate { cells: plate, loans, cell: cell as usize, noise }.draw(picture, &mut pixels);
    Some((Patch { block, x: window.left as u32, y: window.top as u32, pixels }, noise))
}

/// Where a cell's grain comes from: the step from the patch to the lender in the picture, and the lender's mean colour.
#[derive(Clone, Copy)]
struct Loan {
    offset: [i32; 2],
    broad: Color,
}

/// The ground under a block, in cells of `cell` pixels a side.
struct Plate {
    /// Red, green, blue and opacity. The opacity runs on beyond 0..=255, so that enlarging it keeps its edge sharp.
    cells: Plane<[f32; 4]>,
    loans: Plane<Option<Loan>>,
    cell: usize,
    noise: f32,
}

impl Plate {
    fn draw(&self, picture: &RgbImage, patch: &mut RgbaImage) {
        let Self { cells, loans, cell, noise } = self;
        let around = |pixel: usize, length: usize| neighbours((pixel as f32 + 0.5) / *cell as f32, length);
        let columns: Vec<_> = (0..patch.width() as usize).map(|x| (x / cell, around(x, cells.width))).collect();
        let rows = patch.as_chunks_mut::<4>().0.par_chunks_mut(columns.len()).with_min_len(32);
        rows.enumerate().for_each(|(y, row)| {
            let ((top, bottom, down), loans) = (around(y, cells.height), &loans.data[y / cell * loans.width..]);
            let level: Vec<_> = (0..cells.width).map(|x| mix(cells[(x, top)], cells[(x, bottom)], down)).collect();
            for (x, (pixel, &(column, (left, right, across)))) in row.iter_mut().zip(&columns).enumerate() {
                let mut rgba = mix(level[left], level[right], across);
                if rgba[3] <= 0.0 {
                    continue;
                }
                if let Some(Loan { offset, broad }) = loans[column]
                    && let Some(fine) =
                        picture.get_pixel_checked((x as i32 + offset[0]) as u32, (y as i32 + offset[1]) as u32)
                {
                    (0..3).for_each(|c| {
                        rgba[c] += GRAIN_SHARE * (f32::from(fine[c]) - broad[c]).clamp(-2.5 * noise, 2.5 * noise)
                    });
                }
                *pixel = rgba.map(|part| (part + 0.5) as u8);
            }
        });
    }
}
