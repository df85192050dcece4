//! From the detector's map to the regions of lines. DB marks a shrunken kernel of each line, which is grown back.

use crate::geometry::{Frame, Point, Rect, Region, point};
use crate::plane::{Plane, middle, quantile};
use crate::tune;

/// A probable line of text.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    /// Along its longer side, pointing rightwards or downwards.
    pub region: Region,
    /// The mean of the map over its kernel.
    pub score: f32,
}

/// `place` takes a point of the map to the picture, where a cell is `cell` pixels wide.
pub fn regions(map: &Plane<f32>, cell: f32, place: impl Fn(Point) -> Point) -> Vec<Found> {
    let threshold = tune("THR", 0.25);
    let kernels = map.components(|chance| chance > threshold).into_iter().filter(|cells| cells.len() >= 6);
    kernels
        .map(|cells| {
            let score = cells.iter().map(|&at| map[at]).sum::<f32>() / cells.len() as f32;
            let points: Vec<Point> = cells.iter().map(|&at| place(middle(at))).collect();
            let straight = smallest_box(&cells, &points, cell);
            let is_better = |arc: &Region| {
                arc.rect.height() < tune("ARC", 0.75) * straight.rect.height()
                    && arc.rect.width() > 3.5 * arc.rect.height()
            };
            let mut region = arc(&points, cell).filter(is_better).unwrap_or(straight);
            let (width, height) = (region.rect.width(), region.rect.height());
            let growth = tune("UNCLIP", 1.4) * width * height / (2.0 * (width + height));
            region.rect = region.rect.grown(growth * tune("UX", 1.0), growth);
            Found { region, score }
        })
        .collect()
}

/// The region that holds the points in the given frame, with its origin moved to their middle if it is straight.
fn fitted(frame: Frame, points: &[Point], cell: f32) -> Region {
    let rect = Rect::around(points.iter().map(|&p| frame.from_picture(p)))
        .grown(cell * tune("CELL", 0.25), cell * tune("CELL", 0.25));
    let half = point(rect.width(), rect.height()) * 0.5;
    let frame = Frame { origin: frame.to_picture(rect.centre()), ..frame };
    Region { frame, rect: Rect::around([half * -1.0, half]) }
}

fn smallest_box(cells: &[(usize, usize)], points: &[Point], cell: f32) -> Region {
    let corners: Vec<_> = cells.iter().map(|&(x, y)| imageproc::point::Point::new(x as i32, y as i32)).collect();
    let hull: Vec<Point> =
        imageproc::geometry::convex_hull(corners).iter().map(|p| point(p.x as f32, p.y as f32)).collect();
    // The smallest box has a side on the hull. A blob has no real direction, so level wins near ties.
    let sides = hull.iter().zip(hull.iter().cycle().skip(1)).map(|(&a, &b)| b - a).filter(|side| side.length() > 0.0);
    let area =
        |along: Point| Rect::around(hull.iter().map(|&p| point(along.dot(p), along.cross(p)))).grown(0.5, 0.5).area();
    let level = (point(1.0, 0.0), area(point(1.0, 0.0)) * 0.93);
    let turned = sides.map(|side| side * (1.0 / side.length())).map(|along| (along, area(along)));
    let (along, _) = turned.fold(level, |best, other| if other.1 < best.1 { other } else { best });
    let mut region = fitted(Frame::straight(points[0], along), points, cell);
    let is_steep = |region: &Region| region.frame.along.y.abs() > region.frame.along.x.abs();
    // A short line is more likely level than its box is to show which way it runs.
    let needed = if is_steep(&region) { 1.0 / 1.5 } else { 1.5 };
    if region.rect.height() > needed * region.rect.width() {
        region = region.turned();
    }
    forwards(region)
}

fn forwards(region: Region) -> Region {
    let along = region.frame.along;
    let is_backwards = if along.x.abs() < 0.35 { along.y < 0.0 } else { along.x < 0.0 };
    if is_backwards { region.upside_down() } else { region }
}

/// The band of a circle that fits the points best (Kåsa's least squares).
fn arc(points: &[Point], cell: f32) -> Option<Region> {
    let mean = points.iter().fold(Point::default(), |sum, &p| sum + p) * (1.0 / points.len() as f32);
    let [mut xx, mut xy, mut yy, mut xr, mut yr] = [0f64; 5];
    for p in points.iter().map(|&p| p - mean) {
        let (x, y, r) = (f64::from(p.x), f64::from(p.y), f64::from(p.dot(p)) / 2.0);
        [xx, xy, yy, xr, yr] = [xx + x * x, xy + x * y, yy + y * y, xr + x * r, yr + y * r];
    }
    let determinant = xx * yy - xy * xy;
    let first = mean + point(((yy * xr - xy * yr) / determinant) as f32, ((xx * yr - xy * xr) / determinant) as f32);
    // On a thick band that fit pulls the centre in, so it is tried further out too.
    let bands = [1.0, 1.15, 1.35, 1.6, 2.0, 3.0, 5.0].into_iter().filter_map(|stretch| {
        let centre = mean + (first - mean) * stretch;
        let radii = || points.iter().step_by(points.len() / 400 + 1).map(|&p| (p - centre).length());
        Some((centre, quantile(radii(), 0.01)?, quantile(radii(), 0.99)?))
    });
    let (centre, inner, outer) = bands.min_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)))?;
    let (radius, up) = ((inner + outer) / 2.0, (mean - centre) * (1.0 / (mean - centre).length()));
    let frame = Frame { bend: 1.0 / radius, ..Frame::straight(centre + up * radius, point(-up.y, up.x)) };
    let along = Rect::around(points.iter().map(|&p| frame.from_picture(p)));
    let half = (outer - inner + cell) / 2.0;
    (radius.is_finite() && up.x.is_finite() && radius > 3.0 * half)
        .then(|| forwards(Region { frame, rect: Rect { top: -half, bottom: half, ..along } }))
}
