//! From the detector's map to the regions of lines. DB marks a shrunken kernel of each line, which is grown back.

use crate::geometry::{Frame, Point, Rect, Region, point};
use crate::plane::{Plane, middle, quantile};

/// The map's value from which a cell belongs to a kernel.
const THRESHOLD: f32 = 0.2;
/// An arc is taken if it is this much thinner than the straight box.
const ARC_GAIN: f32 = 0.75;
/// DB's ratio: a kernel grows by this times its area over its perimeter.
const UNCLIP: f32 = 1.35;
/// Ends grow more, since a clipped first letter costs a word.
const END_GROWTH: f32 = 1.5;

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
    let threshold = THRESHOLD;
    let kernel = |cells: Vec<(usize, usize)>| {
        let points: Vec<Point> = cells.iter().map(|&at| place(middle(at))).collect();
        let straight = smallest_box(&cells, &points, cell);
        let is_better = |arc: &Region| {
            arc.rect.height() < ARC_GAIN * straight.rect.height() && arc.rect.width() > 3.5 * arc.rect.height()
        };
        let mut region = arc(&points, cell).filter(is_better).unwrap_or(straight);
        let (width, height) = (region.rect.width(), region.rect.height());
        let growth = UNCLIP * width * height / (2.0 * (width + height));
        region.rect = region.rect.grown(growth * END_GROWTH, growth);
        (Found { region, score: cells.iter().map(|&at| map[at]).sum::<f32>() / cells.len() as f32 }, cells)
    };
    let mut kernels: Vec<(Found, Vec<_>)> = Vec::new();
    for cells in map.components(|chance| chance > threshold).into_iter().filter(|cells| cells.len() >= 4) {
        let mut new = kernel(cells);
        // The kernel of large or curved text breaks up, and each piece would read the letters at the break.
        while let Some((at, whole)) =
            kernels.iter().enumerate().filter(|(_, old)| overlap_in_line(&old.0, &new.0)).find_map(|(at, old)| {
                let whole = kernel([&old.1[..], &new.1].concat());
                let tallest = old.0.region.rect.height().max(new.0.region.rect.height());
                (whole.0.region.rect.height() < 1.5 * tallest).then_some((at, whole))
            })
        {
            kernels.swap_remove(at);
            new = whole;
        }
        kernels.push(new);
    }
    kernels.into_iter().map(|(found, _)| found).collect()
}

/// Whether an end of one line reaches into the other.
fn overlap_in_line(a: &Found, b: &Found) -> bool {
    let reaches = |a: &Region, b: &Region| {
        let (inset, y) = (0.2 * a.rect.height(), a.rect.centre().y);
        let core = Region { rect: b.rect.grown(0.0, -0.15 * b.rect.height()), ..*b };
        [a.rect.left + inset, a.rect.right - inset].into_iter().any(|x| core.contains(a.frame.to_picture(point(x, y))))
    };
    let (a, b, are_text) = (&a.region, &b.region, a.score.min(b.score) > 0.4);
    are_text && (0.55..1.8).contains(&(a.rect.height() / b.rect.height())) && (reaches(a, b) || reaches(b, a))
}

/// Arches and smiles that would fill a box: the detector often marks curved text as the box around it.
pub fn arcs_within(region: &Region) -> Vec<Region> {
    let flat = Frame::straight(region.frame.origin, region.frame.along);
    let rect = region.seen_from(&flat);
    let rect = if region.frame.bend == 0.0 {
        rect
    } else {
        rect.grown(-0.3 * region.rect.height(), -0.1 * region.rect.height())
    };
    let shapes = [(1.0, 0.36), (1.0, 0.6), (-1.0, 0.36), (-1.0, 0.6)].into_iter().map(|(way, share): (f32, f32)| {
        let band = share * rect.height();
        let (chord, rise) = ((rect.width() - 0.8 * band) / 2.0, 0.9 * (rect.height() - band));
        let radius = (chord * chord + rise * rise) / (2.0 * rise);
        let origin = flat.to_picture(rect.centre() - point(0.0, way * (rect.height() - band) / 2.0));
        let half = point(radius * chord.atan2(radius - rise) + 0.4 * band, band / 2.0);
        Region { frame: Frame { origin, bend: way / radius, ..flat }, rect: Rect::around([half * -1.0, half]) }
    });
    shapes.filter(|arc| arc.frame.bend.abs() * arc.rect.height() < 1.0).collect()
}

/// The region that holds the points in the given frame, with its origin moved to their middle if it is straight.
fn fitted(frame: Frame, points: &[Point], cell: f32) -> Region {
    let rect = Rect::around(points.iter().map(|&p| frame.from_picture(p))).grown(cell * 0.25, cell * 0.25);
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
