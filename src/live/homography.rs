//! How a flat surface maps from one frame to another, and how that is estimated from matched points.

use crate::geometry::{Point, Quad, point};

/// Rounds of fitting, each of which trusts the matches by how well the round before explained them.
const ROUNDS: usize = 4;
/// How firmly each unknown is held at "no change", in matches. It keeps steady what a single line of text cannot
/// show. The order is that of the matrix's entries.
const STIFFNESS: [f64; 8] = [0.04, 0.04, 1e-6, 0.04, 0.04, 1e-6, 0.3, 0.3];

/// A 3x3 matrix, by rows.
#[derive(Clone, Copy, Debug)]
pub struct Homography([[f64; 3]; 3]);

/// A point that was seen in two frames.
#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub from: Point,
    pub to: Point,
    /// In 0..=1.
    pub weight: f32,
}

impl Default for Homography {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Homography {
    pub const IDENTITY: Self = Self::scale_then_shift(1.0, point(0.0, 0.0));

    pub const fn scale_then_shift(scale: f32, shift: Point) -> Self {
        Self([[scale as f64, 0.0, shift.x as f64], [0.0, scale as f64, shift.y as f64], [0.0, 0.0, 1.0]])
    }

    #[inline]
    pub fn map(&self, p: Point) -> Point {
        let [x, y, w] = self.0.map(|[a, b, c]| a * f64::from(p.x) + b * f64::from(p.y) + c);
        point((x / w) as f32, (y / w) as f32)
    }

    pub fn map_quad(&self, quad: Quad) -> Quad {
        Quad(quad.0.map(|corner| self.map(corner)))
    }

    /// What one pixel to the right and one pixel down from `p` become.
    pub fn steps(&self, p: Point) -> [Point; 2] {
        [point(1.0, 0.0), point(0.0, 1.0)].map(|step| (self.map(p + step) - self.map(p - step)) * 0.5)
    }

    /// How much lengths around `p` grow; zero where the surface is mirrored.
    pub fn scale(&self, p: Point) -> f32 {
        let [across, down] = self.steps(p);
        across.cross(down).max(0.0).sqrt()
    }

    pub fn then(&self, next: &Self) -> Self {
        let product = next.0.map(|row| [0, 1, 2].map(|column| (0..3).map(|i| row[i] * self.0[i][column]).sum::<f64>()));
        // Any multiple is the same mapping; this one keeps a long chain in range.
        let norm = product.as_flattened().iter().map(|entry| entry.abs()).sum::<f64>();
        Self(product.map(|row| row.map(|entry| entry / norm)))
    }

    /// The adjugate, which is a multiple of the inverse.
    pub fn inverse(&self) -> Self {
        let at = |row: usize, column: usize| self.0[row % 3][column % 3];
        let cofactor = |i: usize, j: usize| at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1);
        Self([0, 1, 2].map(|row| [0, 1, 2].map(|column| cofactor(column, row))))
    }

    /// The small motion that most of the matches agree on, for a surface of about `radius` around `centre`.
    /// Misses of `noise` pixels are never held against a match.
    pub fn fit(matches: &[Match], centre: Point, radius: f32, noise: f32) -> Option<Self> {
        let to_unit = Self::scale_then_shift(1.0 / radius, centre * (-1.0 / radius));
        let unit: Vec<Match> =
            matches.iter().map(|m| Match { from: to_unit.map(m.from), to: to_unit.map(m.to), ..*m }).collect();
        let shift = point(median(&unit, |m| m.to.x - m.from.x)?, median(&unit, |m| m.to.y - m.from.y)?);
        let mut motion = Self::scale_then_shift(1.0, shift);
        for _ in 0..ROUNDS {
            let miss = |m: &Match| (motion.map(m.from) - m.to).length();
            let limit = (4.0 * median(&unit, miss)?).max(2.0 * noise / radius);
            // Tukey's biweight.
            let trust = |m: &Match| (1.0 - (miss(m) / limit).powi(2)).max(0.0).powi(2);
            motion = Self::least_squares(unit.iter().map(|m| Match { weight: m.weight * trust(m), ..*m }))?;
        }
        Some(to_unit.then(&motion).then(&to_unit.inverse()))
    }

    /// The direct linear transform, for the difference from the identity.
    fn least_squares(matches: impl Iterator<Item = Match>) -> Option<Self> {
        let mut system = [[0.0f64; 9]; 8];
        (0..8).for_each(|i| system[i][i] = STIFFNESS[i]);
        for Match { from, to, weight } in matches.filter(|m| m.weight > 0.0) {
            let [x, y, u, v, weight] = [from.x, from.y, to.x, to.y, weight].map(f64::from);
            let across = [x, y, 1.0, 0.0, 0.0, 0.0, -u * x, -u * y, u - x];
            let down = [0.0, 0.0, 0.0, x, y, 1.0, -v * x, -v * y, v - y];
            for (i, row) in system.iter_mut().enumerate() {
                let (a, d) = (weight * across[i], weight * down[i]);
                (0..9).for_each(|j| row[j] += a * across[j] + d * down[j]);
            }
        }
        // Gauss-Jordan; a positive definite system needs no pivoting.
        for i in 0..8 {
            let pivot = system[i].map(|entry| entry / system[i][i]);
            for row in &mut system {
                let factor = row[i];
                (0..9).for_each(|j| row[j] -= factor * pivot[j]);
            }
            system[i] = pivot;
        }
        let h = system.map(|row| row[8]);
        let matrix = [[1.0 + h[0], h[1], h[2]], [h[3], 1.0 + h[4], h[5]], [h[6], h[7], 1.0]];
        h.iter().all(|entry| entry.is_finite()).then_some(Self(matrix))
    }
}

/// The value that halves the matches' weight.
fn median(matches: &[Match], value: impl Fn(&Match) -> f32) -> Option<f32> {
    let mut values: Vec<(f32, f32)> = matches.iter().map(|m| (value(m), m.weight)).collect();
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = values.iter().map(|(_, weight)| weight).sum::<f32>() / 2.0;
    values.into_iter().find_map(|(value, weight)| {
        left -= weight;
        (left <= 0.0).then_some(value)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_ignores_a_third_of_wrong_matches() {
        let mut rng = fastrand::Rng::with_seed(4);
        let truth = Homography([[1.02, 0.015, 6.0], [-0.01, 1.01, -9.0], [1e-5, -2e-5, 1.0]]);
        let mut anywhere = || point(rng.f32() * 400.0, rng.f32() * 300.0);
        let matches: Vec<Match> = (0..90)
            .map(|i| (i, anywhere(), anywhere()))
            .map(|(i, from, stray)| Match { from, to: if i % 3 == 0 { stray } else { truth.map(from) }, weight: 1.0 })
            .collect();
        let fitted = Homography::fit(&matches, point(200.0, 150.0), 250.0, 0.5).unwrap();
        for Match { from, .. } in matches {
            assert!((fitted.map(from) - truth.map(from)).length() < 0.2);
            assert!((fitted.inverse().map(fitted.map(from)) - from).length() < 0.01);
        }
        assert!(Homography::fit(&[], Point::default(), 1.0, 1.0).is_none());
    }
}
