//! Finds lines of text with the DB network: one cheap look at the whole picture, and a closer one where text is small.

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use image::RgbImage;

use super::regions::{Found, regions};
use super::rewrite::Rewriter;
use crate::geometry::{Rect, point};
use crate::plane::{Plane, median};
use crate::runtime::{Array, Network, Runtime};
use crate::store::{DETECTOR, Need, Store};
use crate::{Error, Result};

/// More pixels than this find no more on signs.
const FIRST_LOOK_PIXELS: f32 = 0.25e6;
/// A small picture is enlarged no more than this.
const FIRST_LOOK_ZOOM: f32 = 1.2;
/// Enough for a page of small print.
const CLOSER_LOOK_PIXELS: f32 = 2e6;
/// Enlarging further shows nothing new.
const CLOSER_LOOK_ZOOM: f32 = 1.3;
/// A line under this height in the network's pixels calls for a closer look.
const SMALL: f32 = 15.0;
/// The height that the closer look gives small lines.
const COMFORTABLE: f32 = 24.0;
/// Around small lines there may be smaller ones that the last look missed; in its pixels.
const MARGIN: f32 = 16.0;
/// A fainter line only hints at where to look closer.
const LEAST_SCORE: f32 = 0.45;

/// The network halves its input five times.
const STRIDE: f32 = 32.0;
const LONGEST_SIDE: f32 = 8192.0;

pub struct Detector {
    network: Network,
}

impl Detector {
    pub fn load(runtime: &Runtime, store: &Store, threads: usize) -> Result<Self> {
        let mut graph = Rewriter::open(&store.network(&DETECTOR, Need::Required)?)?;
        graph.speed_up(runtime.precision);
        graph.work_on_bytes(runtime.precision);
        Ok(Self { network: Network::new(runtime, graph.into_model(), threads)? })
    }

    pub fn detect(&self, picture: &RgbImage) -> Result<Vec<Found>> {
        let whole = Rect::of_size(picture.width(), picture.height());
        if whole.width().min(whole.height()) < 4.0 {
            return Ok(Vec::new());
        }
        let mut scale = (FIRST_LOOK_PIXELS / whole.area()).sqrt().min(FIRST_LOOK_ZOOM);
        let mut found = self.look(picture, whole, scale)?;
        let most = (CLOSER_LOOK_PIXELS / whole.area()).sqrt();
        for _ in 0..3 {
            let is_small = |line: &Found| line.region.rect.height() * scale < SMALL;
            let small: Vec<&Found> = found.iter().filter(|line| is_small(line)).collect();
            let closer = match median(small.iter().map(|line| line.region.rect.height())) {
                Some(height) => COMFORTABLE / height,
                // A large picture may hold only text that is too small to show at all.
                None if found.is_empty() && whole.area() * scale * scale < 0.5e6 => scale * 2.0,
                None => break,
            };
            let margin = MARGIN / scale;
            let around = small.iter().map(|line| line.region.bounds().grown(2.0 * margin, margin));
            let window = around.reduce(|a, b| a.union(b)).map_or(whole, |window| window.intersection(whole).snapped());
            let closer = closer.min(CLOSER_LOOK_ZOOM).min(most * (whole.area() / window.area()).sqrt());
            if closer < scale * 1.25 {
                break;
            }
            let seen = self.look(picture, window, closer)?;
            found = merge(found, seen, window, whole, 2.0 * SMALL / scale);
            scale = closer;
        }
        found.retain(|line| line.score >= LEAST_SCORE);
        Ok(found)
    }

    /// The lines in `window`, seen at about `scale` times its size.
    fn look(&self, picture: &RgbImage, window: Rect, scale: f32) -> Result<Vec<Found>> {
        let side = |length: f32| (((length * scale).min(LONGEST_SIDE) / STRIDE).round().max(1.0) * STRIDE) as usize;
        let (width, height) = (side(window.width()), side(window.height()));
        let pixels = resize(picture, window, width, height).map_err(|error| Error::Inference(error.to_string()))?;
        let pixels: Vec<[u8; 4]> = pixels.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, 0]).collect();
        let map = self.network.run(&[&Array::new(&[1, height, width, 4], pixels.into_flattened())])?.floats.pop();
        let map = map.filter(|map| map.data.len() == width * height);
        let map = map.ok_or_else(|| Error::Model("the text detector returns no map".into()))?;
        let cell = point(window.width() / width as f32, window.height() / height as f32);
        let place = |p: crate::Point| point(window.left + p.x * cell.x, window.top + p.y * cell.y);
        Ok(regions(&Plane { width, height, data: map.data }, cell.y, place))
    }
}

fn resize(
    picture: &RgbImage,
    window: Rect,
    width: usize,
    height: usize,
) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let source = ImageRef::new(picture.width(), picture.height(), picture.as_raw(), PixelType::U8x3)?;
    let mut target = Image::new(width as u32, height as u32, PixelType::U8x3);
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom)).crop(
        window.left.into(),
        window.top.into(),
        window.width().into(),
        window.height().into(),
    );
    Resizer::new().resize(&source, &mut target, &options)?;
    Ok(target.into_vec())
}

/// The closer look wins inside its window, except on lines that the window cuts and on those `large` or higher.
fn merge(mut first: Vec<Found>, closer: Vec<Found>, window: Rect, whole: Rect, large: f32) -> Vec<Found> {
    first.retain(|line| {
        let bounds = line.region.bounds().intersection(whole);
        let is_cut = bounds.intersection(window).area() < 0.98 * bounds.area();
        // Small lines that ran together look like one large line.
        let parts = closer.iter().filter(|part| line.region.contains(part.region.centre()));
        let is_merged = parts.filter(|part| part.region.rect.height() < 0.6 * line.region.rect.height()).count() >= 2;
        is_cut || line.region.rect.height() >= large && !is_merged
    });
    let kept = first.len();
    for line in closer {
        if !first[..kept].iter().any(|other| other.region.contains(line.region.centre())) {
            first.push(line);
        }
    }
    first
}
