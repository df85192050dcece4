//! A picture's samples: the 8-bit view that the other stages see, and the exact ones where those hold more.

use image::{DynamicImage, GenericImageView, ImageBuffer, Pixel, Rgb, RgbImage, Rgba, RgbaImage};

/// Content whose outline is lighter than this (of 255) would be lost on white.
const LIGHT_CONTENT: f64 = 170.0;

#[derive(Clone)]
pub(super) struct Pixels {
    pub rgb: RgbImage,
    /// `None` when `rgb` says everything.
    pub exact: Option<Exact>,
    /// The grey level, 0 to 1, that `rgb` shows behind transparent pixels.
    pub ground: f32,
}

/// Samples with more depth than the view, or with straight alpha.
#[derive(Clone)]
pub(super) enum Exact {
    Rgba8(RgbaImage),
    Rgb16(ImageBuffer<Rgb<u16>, Vec<u16>>),
    Rgba16(ImageBuffer<Rgba<u16>, Vec<u16>>),
}

impl Pixels {
    /// Takes over decoded samples. An alpha channel that is opaque everywhere is dropped.
    pub fn new(image: DynamicImage) -> Self {
        let (width, height) = image.dimensions();
        let deep = image.color().bytes_per_pixel() > image.color().channel_count();
        let exact = match (deep, is_transparent(&image)) {
            (false, false) => return Self { rgb: image.into_rgb8(), exact: None, ground: 1.0 },
            (false, true) => Exact::Rgba8(image.into_rgba8()),
            (true, false) => Exact::Rgb16(image.into_rgb16()),
            (true, true) => Exact::Rgba16(image.into_rgba16()),
        };
        let ground = if exact.has_alpha() { contrasting_ground(&exact, width, height) } else { 1.0 };
        let rgb = RgbImage::from_fn(width, height, |x, y| to_rgb8(flatten(exact.get(x, y), ground)));
        Self { rgb, exact: Some(exact), ground }
    }

    pub fn has_alpha(&self) -> bool {
        self.exact.as_ref().is_some_and(Exact::has_alpha)
    }

    /// Straight RGBA, 0 to 1.
    pub fn get(&self, x: u32, y: u32) -> [f32; 4] {
        self.exact.as_ref().map_or_else(|| from_rgba8(self.rgb[(x, y)].to_rgba()), |exact| exact.get(x, y))
    }

    /// Sets a pixel to straight RGBA, 0 to 1, in both the exact samples and the view.
    pub fn set(&mut self, x: u32, y: u32, mut rgba: [f32; 4]) {
        if let Some(exact) = &mut self.exact {
            exact.set(x, y, rgba);
            // The view follows the rounded samples, so that it equals the view of the file once written.
            rgba = exact.get(x, y);
        }
        self.rgb[(x, y)] = to_rgb8(flatten(rgba, self.ground));
    }
}

impl Exact {
    fn has_alpha(&self) -> bool {
        !matches!(self, Self::Rgb16(_))
    }

    fn get(&self, x: u32, y: u32) -> [f32; 4] {
        let deep = |pixel: Rgba<u16>| pixel.0.map(|sample| f32::from(sample) / 65535.0);
        match self {
            Self::Rgba8(image) => from_rgba8(image[(x, y)]),
            Self::Rgb16(image) => deep(image[(x, y)].to_rgba()),
            Self::Rgba16(image) => deep(image[(x, y)]),
        }
    }

    fn set(&mut self, x: u32, y: u32, rgba: [f32; 4]) {
        let deep = Rgba(rgba.map(|sample| (sample * 65535.0 + 0.5) as u16));
        match self {
            Self::Rgba8(image) => image[(x, y)] = Rgba(rgba.map(to_u8)),
            Self::Rgb16(image) => image[(x, y)] = deep.to_rgb(),
            Self::Rgba16(image) => image[(x, y)] = deep,
        }
    }
}

pub(super) fn from_rgba8(pixel: Rgba<u8>) -> [f32; 4] {
    pixel.0.map(|sample| f32::from(sample) / 255.0)
}

/// The colour that straight `rgba` shows on a grey `ground`.
pub(super) fn flatten([red, green, blue, alpha]: [f32; 4], ground: f32) -> [f32; 3] {
    [red, green, blue].map(|sample| sample * alpha + ground * (1.0 - alpha))
}

fn to_u8(sample: f32) -> u8 {
    (sample * 255.0 + 0.5) as u8
}

fn to_rgb8(colour: [f32; 3]) -> Rgb<u8> {
    Rgb(colour.map(to_u8))
}

fn is_transparent(image: &DynamicImage) -> bool {
    match image {
        DynamicImage::ImageLumaA8(image) => image.pixels().any(|pixel| pixel[1] < u8::MAX),
        DynamicImage::ImageRgba8(image) => image.pixels().any(|pixel| pixel[3] < u8::MAX),
        DynamicImage::ImageLumaA16(image) => image.pixels().any(|pixel| pixel[1] < u16::MAX),
        DynamicImage::ImageRgba16(image) => image.pixels().any(|pixel| pixel[3] < u16::MAX),
        other => other.color().has_alpha(),
    }
}

/// White, or black where the content is light at its outline, which is where it meets the ground.
fn contrasting_ground(image: &Exact, width: u32, height: u32) -> f32 {
    let (mut light, mut weight) = (0.0, 0.0);
    for y in 0..height {
        let mut previous = image.get(0, y);
        for x in 1..width {
            let current = image.get(x, y);
            let [red, green, blue, _] = if current[3] > previous[3] { current } else { previous };
            let step = f64::from((current[3] - previous[3]).abs());
            light += step * f64::from(0.299 * red + 0.587 * green + 0.114 * blue);
            weight += step;
            previous = current;
        }
    }
    if light * 255.0 > LIGHT_CONTENT * weight { 0.0 } else { 1.0 }
}
