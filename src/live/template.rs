//! Finds a small square of one frame again in another, whatever the light: Lucas-Kanade on normalised windows.

use crate::geometry::{Point, point};
use crate::plane::Plane;

/// The steps of a window that is neither turned nor scaled.
pub const UPRIGHT: [Point; 2] = [point(1.0, 0.0), point(0.0, 1.0)];
const MOST_STEPS: usize = 6;
/// In pixels of the window.
const SETTLED: f32 = 0.12;
/// A search that is no more alike than this after two steps is given up.
const HOPELESS: f32 = 0.4;
/// A window whose grey levels deviate less than this shows only noise.
const LEAST_CONTRAST: f32 = 1.5;
/// How well the weaker direction must be pinned down, relative to the stronger. A straight edge has 0.
const LEAST_ROUNDNESS: f32 = 0.06;

/// `N` by `N` grey levels with mean 0, no overall slope, and norm 1.
type Window<const N: usize> = [[f32; N]; N];

pub struct Template<const N: usize> {
    window: Window<N>,
    /// Across and down.
    slopes: [Window<N>; 2],
    /// The rows of the inverse of the slopes' 2x2 moment matrix.
    inverse: [Point; 2],
    contrast: f32,
}

/// Where a template fits best.
pub struct Fit<const N: usize> {
    pub centre: Point,
    /// The correlation, in -1..=1.
    pub likeness: f32,
    /// Its contrast over the template's.
    pub gain: f32,
    window: Window<N>,
}

impl<const N: usize> Template<N> {
    /// `None` where the plane has nothing to hold on to.
    pub fn cut(plane: &Plane<u8>, centre: Point) -> Option<Self> {
        let (window, contrast) = sample(plane, centre, UPRIGHT)?;
        let slopes = slopes(&window).map(levelled);
        let [xx, xy, yy] = [(0, 0), (0, 1), (1, 1)].map(|(a, b)| dot(&slopes[a], &slopes[b]));
        let determinant = xx * yy - xy * xy;
        let inverse = [point(yy, -xy), point(-xy, xx)].map(|row| row * (1.0 / determinant));
        (determinant > LEAST_ROUNDNESS * (xx + yy).powi(2)).then_some(Self { window, slopes, inverse, contrast })
    }

    /// Searches from `centre`, within about a quarter of the window. `steps` are what one of the template's pixels
    /// across and down is in `plane`.
    pub fn find(&self, plane: &Plane<u8>, mut centre: Point, steps: [Point; 2]) -> Option<Fit<N>> {
        let own = self.slopes.each_ref().map(|slope| dot(slope, &self.window));
        for remaining in (0..MOST_STEPS).rev() {
            let (window, contrast) = sample(plane, centre, steps)?;
            let likeness = dot(&window, &self.window);
            let [x, y] = [0, 1].map(|axis| likeness * own[axis] - dot(&self.slopes[axis], &window));
            let [across, down] = self.inverse.map(|row| row.dot(point(x, y)));
            centre = centre + steps[0] * across + steps[1] * down;
            let is_hopeless = remaining + 2 < MOST_STEPS && likeness < HOPELESS;
            if point(across, down).length() < SETTLED || remaining == 0 || is_hopeless {
                return Some(Fit { centre, likeness, gain: contrast / self.contrast, window });
            }
        }
        None
    }

    /// Over 1 if the place that was found is sharper than the template.
    pub fn sharpening(&self, fit: &Fit<N>) -> f32 {
        let energy = |[across, down]: &[Window<N>; 2]| dot(across, across) + dot(down, down);
        energy(&slopes(&fit.window)) / energy(&slopes(&self.window))
    }
}

fn dot<const N: usize>(a: &Window<N>, b: &Window<N>) -> f32 {
    let mut columns = [0.0; N];
    for (a, b) in a.iter().zip(b) {
        (0..N).for_each(|x| columns[x] += a[x] * b[x]);
    }
    columns.iter().sum()
}

/// Takes away the plane that fits best, which is most of what the edge of a shadow adds.
fn levelled<const N: usize>(mut window: Window<N>) -> Window<N> {
    let ramp: [f32; N] = std::array::from_fn(|i| i as f32 - (N - 1) as f32 / 2.0);
    let spread = (N * N * (N * N - 1)) as f32 / 12.0;
    let mean = dot(&window, &[[1.0; N]; N]) / (N * N) as f32;
    let [across, down] = [[ramp; N], ramp.map(|y| [y; N])].map(|ramp| dot(&window, &ramp) / spread);
    for (row, y) in window.iter_mut().zip(ramp) {
        (0..N).for_each(|x| row[x] -= mean + down * y + across * ramp[x]);
    }
    window
}

/// Central differences, with zero at the rim.
fn slopes<const N: usize>(window: &Window<N>) -> [Window<N>; 2] {
    let [mut across, mut down] = [[[0.0; N]; N]; 2];
    for y in 1..N - 1 {
        for x in 1..N - 1 {
            across[y][x] = (window[y][x + 1] - window[y][x - 1]) * 0.5;
            down[y][x] = (window[y + 1][x] - window[y - 1][x]) * 0.5;
        }
    }
    [across, down]
}

/// The window, and its norm in grey levels. Bilinear; the plane's edges go on for ever.
fn sample<const N: usize>(plane: &Plane<u8>, centre: Point, steps: [Point; 2]) -> Option<(Window<N>, f32)> {
    if plane.width <= N || plane.height <= N {
        return None;
    }
    let first = centre - (steps[0] + steps[1]) * ((N - 1) as f32 / 2.0) - point(0.5, 0.5);
    let last = point(plane.width as f32 - 1.01, plane.height as f32 - 1.01);
    let rows = |x: usize, y: usize, length: usize| [y, y + 1].map(|y| &plane.data[y * plane.width + x..][..length]);
    let blend = |[upper, lower]: [&[u8]; 2], x: usize, share: Point| {
        let along = |row: &[u8]| f32::from(row[x]) + (f32::from(row[x + 1]) - f32::from(row[x])) * share.x;
        along(upper) + (along(lower) - along(upper)) * share.y
    };
    let split = |p: Point| {
        let (x, y) = (p.x as i32, p.y as i32);
        (x as usize, y as usize, p - point(x as f32, y as f32))
    };
    let is_inside = |at: f32, last: f32| at >= 0.0 && at + (N - 1) as f32 <= last;
    let mut window = [[0.0; N]; N];
    if steps == UPRIGHT && is_inside(first.x, last.x) && is_inside(first.y, last.y) {
        // Every pixel has the same weights.
        let (left, top, share) = split(first);
        for (y, row) in window.iter_mut().enumerate() {
            let rows = rows(left, top + y, N + 1);
            (0..N).for_each(|x| row[x] = blend(rows, x, share));
        }
    } else {
        for (y, row) in window.iter_mut().enumerate() {
            let mut p = first + steps[1] * y as f32;
            for cell in row {
                let (x, y, share) = split(point(p.x.clamp(0.0, last.x), p.y.clamp(0.0, last.y)));
                *cell = blend(rows(x.min(plane.width - 2), y.min(plane.height - 2), 2), 0, share);
                p = p + steps[0];
            }
        }
    }
    window = levelled(window);
    let norm = dot(&window, &window).sqrt();
    window.as_flattened_mut().iter_mut().for_each(|cell| *cell *= 1.0 / norm);
    (norm > LEAST_CONTRAST * N as f32).then_some((window, norm))
}
