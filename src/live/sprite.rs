//! A block's patches, made ready to be laid on frames in which it has moved.

use image::RgbImage;

use super::homography::Homography;
use super::light::{Light, Meter, relit};
use crate::geometry::{Point, Rect, point};
use crate::plane::{Color, Plane, distance, median_color, middle, mix};
use crate::{Overlay, Patch};

/// How far the plate reaches beyond what a still picture needs, in ems, so that blur and small slips show no old
/// ink. It fades out over as much again.
const SKIRT: f32 = 0.05;
/// Colours further than this from the plate's own belong to something else, such as a border or a neighbour.
const GROUND_SPREAD: f32 = 40.0;
/// Along a run of this many pixels, position is taken as linear and light as even.
const RUN: usize = 6;

pub struct Sprite {
    pub plate: Layer,
    pub letters: Option<Layer>,
    pub meter: Meter,
}

/// Red, green and blue multiplied by alpha, then alpha. The outermost pixels are clear.
pub struct Layer {
    /// In the key frame.
    area: Rect,
    pixels: Plane<[u8; 4]>,
}

fn area_of(patch: &Patch) -> Rect {
    let corner = point(patch.x as f32, patch.y as f32);
    Rect::around([corner, corner + point(patch.pixels.width() as f32, patch.pixels.height() as f32)])
}

/// The colour and the alpha, in 0..=1, at a point of the key frame.
fn pixel_of(patch: &Patch, p: Point) -> (Color, f32) {
    let (x, y) = (p.x - patch.x as f32, p.y - patch.y as f32);
    let pixel = patch.pixels.get_pixel_checked(x as u32, y as u32).filter(|_| x >= 0.0 && y >= 0.0);
    let [r, g, b, alpha] = pixel.map_or([0.0; 4], |pixel| pixel.0.map(f32::from));
    ([r, g, b], alpha / 255.0)
}

fn over<T: Copy>(area: Rect, cell: impl Fn(Point) -> T) -> Plane<T> {
    let corner = point(area.left, area.top);
    Plane::from_fn(area.width() as usize, area.height() as usize, |x, y| cell(corner + middle((x, y))))
}

impl Sprite {
    /// `None` for a block that the overlay leaves alone.
    pub fn new(key: &RgbImage, overlay: &Overlay, block: usize, em: f32) -> Option<Self> {
        let plate = overlay.plates.iter().find(|patch| patch.block == block)?;
        let letters = overlay.letters.iter().find(|patch| patch.block == block);
        let skirt = (SKIRT * em).max(1.0);
        let reach = 2.0 * skirt + 2.0;
        let own = area_of(plate).grown(reach, reach).snapped();
        let whole = letters.map_or(own, |letters| own.union(area_of(letters)));

        let solid = plate.pixels.pixels().filter(|pixel| pixel[3] > 127);
        let ground = median_color(&solid.map(|pixel| [0, 1, 2].map(|c| f32::from(pixel[c]))).collect::<Vec<_>>());
        let distances = over(whole, |p| pixel_of(plate, p).1 > 0.5).distances();
        let from_ink = |p: Point| distances.at(p - point(whole.left, whole.top)).unwrap_or(f32::MAX);
        let ground_at = |p: Point| {
            let pixel = key.get_pixel_checked(p.x as u32, p.y as u32).filter(|_| p.x >= 0.0 && p.y >= 0.0)?;
            Some(pixel.0.map(f32::from)).filter(|&color| ground.is_some_and(|it| distance(color, it) < GROUND_SPREAD))
        };
        let skirted = |p: Point| {
            let (color, alpha) = pixel_of(plate, p);
            let cover = (2.0 - from_ink(p) / skirt).clamp(0.0, 1.0);
            ground_at(p).map_or((color, alpha), |below| (mix(below, color, alpha), cover.max(alpha)))
        };
        Some(Self {
            plate: Layer::new(own, skirted),
            letters: letters.map(|patch| Layer::new(area_of(patch).grown(1.0, 1.0), |p| pixel_of(patch, p))),
            meter: Meter::new(key, whole, em, |p| from_ink(p) > skirt),
        })
    }
}

/// A layer's pixel over the frame's. Four equal lanes, so that it compiles to vector instructions.
#[inline]
fn laid(new: [f32; 4], [r, g, b]: Color, old: [u8; 3]) -> [u8; 3] {
    // Added to a float, this leaves its rounded value in the lowest bits.
    const ROUNDER: f32 = 8_388_608.0;
    let (alpha, gain, old) = (new[3] * (1.0 / 255.0), [r, g, b, 1.0], [old[0], old[1], old[2], 0].map(f32::from));
    let mixed: [f32; 4] = std::array::from_fn(|c| old[c] * (1.0 - alpha) + relit(new[c], alpha, gain[c]));
    let [r, g, b, _] = mixed.map(|value| (value.clamp(0.0, 255.0) + ROUNDER).to_bits() as u8);
    [r, g, b]
}

impl Layer {
    fn new(area: Rect, pixel: impl Fn(Point) -> (Color, f32)) -> Self {
        let premultiplied = |([r, g, b], alpha): (Color, f32)| [r, g, b, 255.0].map(|c| (c * alpha + 0.5) as u8);
        Self { area, pixels: over(area, |p| premultiplied(pixel(p))) }
    }

    /// `pose` leads from the key frame to `frame`.
    pub fn paint(&self, frame: &mut RgbImage, pose: &Homography, light: &Light) {
        let target = Rect::around(self.area.corners().map(|corner| pose.map(corner)));
        let target = target.snapped().intersection(Rect::of_size(frame.width(), frame.height()));
        if target.area() == 0.0 {
            return;
        }
        let (back, width) = (pose.inverse(), frame.width() as usize);
        let (left, right) = (target.left as usize, target.right as usize);
        let first_middle = point(self.area.left + 0.5, self.area.top + 0.5);
        let pixels = frame.as_chunks_mut::<3>().0;
        for y in target.top as usize..target.bottom as usize {
            let source = |x: usize| back.map(middle((x, y)));
            let mut start = source(left);
            for (run, x) in pixels[y * width..][left..right].chunks_mut(RUN).zip((left..).step_by(RUN)) {
                let end = source(x + RUN);
                let (mut p, step, mut gain) = (start - first_middle, (end - start) * (1.0 / RUN as f32), None);
                for pixel in run {
                    if let Some(new) = self.sample(p) {
                        *pixel = laid(new, *gain.get_or_insert_with(|| light.gain((start + end) * 0.5)), *pixel);
                    }
                    p = p + step;
                }
                start = end;
            }
        }
    }

    /// Bilinear, with whole numbers at the pixels' middles; `None` where the layer is clear.
    #[inline]
    fn sample(&self, p: Point) -> Option<[f32; 4]> {
        let Plane { width, height, ref data } = self.pixels;
        let (x, y) = (p.x as i32, p.y as i32);
        if p.x < 0.0 || p.y < 0.0 || x as usize >= width - 1 || y as usize >= height - 1 {
            return None;
        }
        let at = y as usize * width + x as usize;
        let around = [data[at], data[at + 1], data[at + width], data[at + width + 1]];
        if around == [[0; 4]; 4] {
            return None;
        }
        let blend = |a: [f32; 4], b: [f32; 4], share: f32| std::array::from_fn(|c| a[c] + (b[c] - a[c]) * share);
        let [a, b, c, d] = around.map(|pixel| pixel.map(f32::from));
        let (across, down) = (p.x - x as f32, p.y - y as f32);
        Some(blend(blend(a, b, across), blend(c, d, across), down))
    }
}
