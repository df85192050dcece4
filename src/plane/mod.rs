//! Small working images, and the few filters that the stages share.

mod straighten;

use std::ops::{Index, IndexMut};

use crate::geometry::{Point, point};

/// Red, green and blue in 0..=255.
pub type Color = [f32; 3];

pub fn distance(a: Color, b: Color) -> f32 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2)).sqrt() / 3f32.sqrt()
}

/// `a` at 0 and `b` at 1.
pub fn mix<const N: usize>(a: [f32; N], b: [f32; N], share: f32) -> [f32; N] {
    std::array::from_fn(|c| a[c] + (b[c] - a[c]) * share)
}

/// The value below which `share` of the values lie; `None` if there are none.
pub fn quantile(values: impl IntoIterator<Item = f32>, share: f32) -> Option<f32> {
    // `for_each` runs nested iterators as plain loops, which `collect` does not.
    let (all, mut values) = (values.into_iter(), Vec::new());
    all.for_each(|value| values.push(value));
    let at = (values.len().checked_sub(1)? as f32 * share).round() as usize;
    Some(*values.select_nth_unstable_by(at, f32::total_cmp).1)
}

pub fn median(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    quantile(values, 0.5)
}

pub fn median_color(colors: &[Color]) -> Option<Color> {
    let channel = |c: usize| median(colors.iter().map(|color| color[c]));
    Some([channel(0)?, channel(1)?, channel(2)?])
}

/// A grid of anything, indexed by `(x, y)`. It has at least one cell.
#[derive(Clone, Debug)]
pub struct Plane<T> {
    pub width: usize,
    pub height: usize,
    pub data: Vec<T>,
}

impl<T> Index<(usize, usize)> for Plane<T> {
    type Output = T;
    fn index(&self, (x, y): (usize, usize)) -> &T {
        &self.data[y * self.width + x]
    }
}

impl<T> IndexMut<(usize, usize)> for Plane<T> {
    fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut T {
        &mut self.data[y * self.width + x]
    }
}

impl<T: Copy> Plane<T> {
    pub fn from_fn(width: usize, height: usize, mut cell: impl FnMut(usize, usize) -> T) -> Self {
        let (width, height) = (width.max(1), height.max(1));
        let mut data = Vec::with_capacity(width * height);
        for y in 0..height {
            data.extend((0..width).map(|x| cell(x, y)));
        }
        Self { width, height, data }
    }

    pub fn map<U>(&self, convert: impl FnMut(T) -> U) -> Plane<U> {
        Plane { width: self.width, height: self.height, data: self.data.iter().copied().map(convert).collect() }
    }

    pub fn zip<U: Copy, V>(&self, other: &Plane<U>, mut combine: impl FnMut(T, U) -> V) -> Plane<V> {
        let data = self.data.iter().zip(&other.data).map(|(&a, &b)| combine(a, b)).collect();
        Plane { width: self.width, height: self.height, data }
    }

    /// The cell that holds a point.
    pub fn at(&self, p: Point) -> Option<T> {
        let (x, y) = (p.x as usize, p.y as usize);
        (p.x >= 0.0 && p.y >= 0.0 && x < self.width && y < self.height).then(|| self[(x, y)])
    }

    /// Combines each cell with all within `radius` across and down. `pick` must ignore repeats, as `max` does.
    pub fn spread(&self, radius: usize, pick: impl Fn(T, T) -> T) -> Self {
        let (mut plane, mut before) = (self.clone(), self.data.clone());
        // A window of radius r, taken at -r-1 or less, 0 and the opposite, makes a wider one: the passes are few.
        let mut reached = 0;
        while reached < radius {
            let step = (reached + 1).min(radius - reached);
            for (length, shift) in [(self.width, step), (self.data.len(), step * self.width)] {
                before.copy_from_slice(&plane.data);
                for (row, old) in plane.data.chunks_mut(length).zip(before.chunks(length)).filter(|_| shift < length) {
                    row.iter_mut().zip(&old[shift..]).for_each(|(cell, &other)| *cell = pick(*cell, other));
                    row[shift..].iter_mut().zip(old).for_each(|(cell, &other)| *cell = pick(*cell, other));
                }
            }
            reached += step;
        }
        plane
    }

    /// The groups of touching cells that are `wanted`, each as its `(x, y)` places. Corners count as touching.
    pub fn components(&self, wanted: impl Fn(T) -> bool) -> Vec<Vec<(usize, usize)>> {
        let (mut open, mut components) = (self.map(wanted), Vec::new());
        for start in 0..open.data.len() {
            if !std::mem::take(&mut open.data[start]) {
                continue;
            }
            let (mut cells, mut next) = (vec![(start % self.width, start / self.width)], 0);
            while let Some(&(x, y)) = cells.get(next) {
                for y in y.saturating_sub(1)..(y + 2).min(self.height) {
                    for x in x.saturating_sub(1)..(x + 2).min(self.width) {
                        if std::mem::take(&mut open[(x, y)]) {
                            cells.push((x, y));
                        }
                    }
                }
                next += 1;
            }
            components.push(cells);
        }
        components
    }
}

impl Plane<bool> {
    /// Each cell's distance to the nearest true one, to within 8%.
    pub fn distances(&self) -> Plane<f32> {
        const DIAGONAL: f32 = std::f32::consts::SQRT_2;
        // Unlike `f32::min`, this is one instruction.
        let least = |a: f32, b: f32| if a < b { a } else { b };
        let mut plane = self.map(|is_set| if is_set { 0.0f32 } else { 1e6 });
        // Two sweeps from opposite corners; reversing the data turns the second into the first.
        for _ in 0..2 {
            let mut above = vec![1e6f32; self.width + 2];
            for row in plane.data.chunks_mut(self.width) {
                for (cell, ((&before, &up), &after)) in
                    row.iter_mut().zip(above.iter().zip(&above[1..]).zip(&above[2..]))
                {
                    *cell = least(least(*cell, up + 1.0), least(before, after) + DIAGONAL);
                }
                let mut left = 1e6f32;
                for cell in row.iter_mut() {
                    left = least(*cell, left + 1.0);
                    *cell = left;
                }
                above[1..=self.width].copy_from_slice(row);
            }
            plane.data.reverse();
        }
        plane
    }
}

/// The two cells on either side of a coordinate, and the share of the second.
#[inline]
pub fn neighbours(at: f32, length: usize) -> (usize, usize, f32) {
    // Floats convert to and from i32 far sooner than usize.
    let at = (at - 0.5).clamp(0.0, (length - 1) as i32 as f32);
    let first = at as i32;
    (first as usize, (first as usize + 1).min(length - 1), at - first as f32)
}

#[inline]
fn interpolate<T>(p: Point, size: [usize; 2], cell: impl Fn(usize, usize) -> T, mix: impl Fn(T, T, f32) -> T) -> T {
    let ((left, right, across), (top, bottom, down)) = (neighbours(p.x, size[0]), neighbours(p.y, size[1]));
    mix(mix(cell(left, top), cell(right, top), across), mix(cell(left, bottom), cell(right, bottom), across), down)
}

impl Plane<f32> {
    /// Bilinear; the edges go on for ever.
    pub fn sample(&self, p: Point) -> f32 {
        interpolate(p, [self.width, self.height], |x, y| self[(x, y)], |a, b, share| a + (b - a) * share)
    }
}

impl Plane<Color> {
    /// Bilinear; the edges go on for ever.
    pub fn sample(&self, p: Point) -> Color {
        interpolate(p, [self.width, self.height], |x, y| self[(x, y)], mix)
    }
}

/// The middle of a cell.
pub fn middle((x, y): (usize, usize)) -> Point {
    point(x as f32 + 0.5, y as f32 + 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_agree_with_their_definitions() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..60 {
            let (width, height, radius) = (rng.usize(1..24), rng.usize(1..24), rng.usize(0..12));
            let plane = Plane::from_fn(width, height, |_, _| rng.u8(..));
            let cells = || (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
            let (spread, distances) = (plane.spread(radius, u8::max), plane.map(|cell| cell > 240).distances());
            for (x, y) in cells() {
                let window = cells().filter(|other| other.0.abs_diff(x) <= radius && other.1.abs_diff(y) <= radius);
                assert_eq!(Some(spread[(x, y)]), window.map(|other| plane[other]).max());
                let set = cells().filter(|&other| plane[other] > 240);
                if let Some(nearest) = set.map(|other| (middle(other) - middle((x, y))).length()).reduce(f32::min) {
                    assert!((nearest * 0.999..=nearest * 1.09).contains(&distances[(x, y)]));
                }
            }
            let grouped: usize = plane.components(|cell| cell > 150).iter().map(Vec::len).sum();
            assert_eq!(grouped, plane.data.iter().filter(|&&cell| cell > 150).count());
        }
    }
}
