//! Points, rectangles, and the frames that text lies in. Pixel (0, 0) covers 0..1 in both directions.

use std::ops::{Add, Mul, Sub};

use serde::{Serialize, Serializer};

/// A position or a step, with `y` pointing down.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "coordinates")]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

/// Shorthand for a [`Point`].
pub const fn point(x: f32, y: f32) -> Point {
    Point { x, y }
}

impl Point {
    /// The unit step at `angle` radians clockwise from the x axis.
    pub fn toward(angle: f32) -> Self {
        let (y, x) = angle.sin_cos();
        Self { x, y }
    }

    /// The distance from the origin.
    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    /// The scalar product.
    pub fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y
    }

    /// Positive when `other` lies clockwise of `self`.
    pub fn cross(self, other: Self) -> f32 {
        self.x * other.y - self.y * other.x
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f32> for Point {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        point(self.x * factor, self.y * factor)
    }
}

impl Serialize for Point {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [tenths(self.x), tenths(self.y)].serialize(serializer)
    }
}

/// Rounds for printing.
pub(crate) fn tenths(value: f32) -> f64 {
    (f64::from(value) * 10.0).round() / 10.0
}

/// Four corners, clockwise from the text's top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Quad(pub [Point; 4]);

impl Quad {
    /// The mean of the corners.
    pub fn centre(&self) -> Point {
        self.0.into_iter().fold(Point::default(), Add::add) * 0.25
    }

    /// Whether `p` lies inside. The quad must be convex.
    pub fn contains(&self, p: Point) -> bool {
        (0..4).all(|i| (self.0[(i + 1) % 4] - self.0[i]).cross(p - self.0[i]) >= 0.0)
    }
}

/// An axis-aligned rectangle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "coordinates")]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

#[allow(missing_docs, reason = "the names say it all")]
impl Rect {
    /// The smallest rectangle that holds all the points; of negative size if there are none.
    pub fn around(points: impl IntoIterator<Item = Point>) -> Self {
        let nothing = Self { left: f32::MAX, top: f32::MAX, right: f32::MIN, bottom: f32::MIN };
        points.into_iter().fold(nothing, |all, p| all.union(Self { left: p.x, top: p.y, right: p.x, bottom: p.y }))
    }

    pub fn of_size(width: u32, height: u32) -> Self {
        Self { left: 0.0, top: 0.0, right: width as f32, bottom: height as f32 }
    }

    pub fn width(&self) -> f32 {
        self.right - self.left
    }

    pub fn height(&self) -> f32 {
        self.bottom - self.top
    }

    /// Zero for a rectangle of negative size, such as the intersection of two that do not meet.
    pub fn area(&self) -> f32 {
        self.width().max(0.0) * self.height().max(0.0)
    }

    pub fn centre(&self) -> Point {
        point(self.left + self.right, self.top + self.bottom) * 0.5
    }

    pub fn contains(&self, p: Point) -> bool {
        (self.left..=self.right).contains(&p.x) && (self.top..=self.bottom).contains(&p.y)
    }

    /// Clockwise from the top left.
    pub fn corners(&self) -> [Point; 4] {
        let Self { left, top, right, bottom } = *self;
        [point(left, top), point(right, top), point(right, bottom), point(left, bottom)]
    }

    /// Adds `x` at the left and right, and `y` above and below.
    pub fn grown(&self, x: f32, y: f32) -> Self {
        Self { left: self.left - x, top: self.top - y, right: self.right + x, bottom: self.bottom + y }
    }

    pub fn union(&self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn intersection(&self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    /// The smallest rectangle of whole pixels that holds this one.
    pub fn snapped(&self) -> Self {
        Self { left: self.left.floor(), top: self.top.floor(), right: self.right.ceil(), bottom: self.bottom.ceil() }
    }
}

/// How flat, level text lies in the picture. In the frame, x runs along the text and y down it, both in the
/// picture's pixels near the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// Where the frame's (0, 0) is in the picture.
    pub origin: Point,
    /// The unit step along the text at the origin.
    pub along: Point,
    /// Curvature in 1/px: positive for an arch, negative for a smile.
    pub bend: f32,
    /// Perspective in 1/px: letters at x are `1 + taper * x` times smaller.
    pub taper: f32,
    /// How far upright strokes lean to the right for each pixel of height.
    pub shear: f32,
}

impl Frame {
    /// A frame without curvature, perspective or shear.
    pub fn straight(origin: Point, along: Point) -> Self {
        Self { origin, along, bend: 0.0, taper: 0.0, shear: 0.0 }
    }

    /// From the frame to the picture.
    #[inline]
    pub fn to_picture(&self, p: Point) -> Point {
        let mut p = p * (1.0 / (1.0 + self.taper * p.x).max(0.2));
        p.x -= self.shear * p.y;
        if self.bend != 0.0 {
            let (radius, (sin, cos)) = (1.0 / self.bend, (p.x * self.bend).sin_cos());
            p = point((radius - p.y) * sin, radius * (1.0 - cos) + p.y * cos);
        }
        self.origin + self.along * p.x + point(-self.along.y, self.along.x) * p.y
    }

    /// From the picture to the frame.
    #[inline]
    pub fn from_picture(&self, p: Point) -> Point {
        let mut p = point(self.along.dot(p - self.origin), self.along.cross(p - self.origin));
        if self.bend != 0.0 {
            let radial = point(p.x * self.bend, 1.0 - p.y * self.bend);
            p = point(radial.x.atan2(radial.y), 1.0 - radial.length()) * (1.0 / self.bend);
        }
        p.x += self.shear * p.y;
        p * (1.0 / (1.0 - self.taper * p.x).max(0.2))
    }
}

/// A rectangle in a frame: the patch of picture that a line or a block of text covers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the types say it all")]
pub struct Region {
    pub frame: Frame,
    pub rect: Rect,
}

impl Region {
    /// Points in the picture along the upper and lower edges, enough to follow a curve.
    pub fn outline(&self) -> impl Iterator<Item = Point> + use<> {
        let Self { frame, rect } = *self;
        let steps = if frame.bend == 0.0 { 1 } else { 12 };
        (0..=steps).flat_map(move |i| {
            let x = rect.left + rect.width() * i as f32 / steps as f32;
            [rect.top, rect.bottom].map(|y| frame.to_picture(point(x, y)))
        })
    }

    /// The corners in the picture; for a curved region, those of the box around it.
    pub fn quad(&self) -> Quad {
        let frame = Frame { bend: 0.0, ..self.frame };
        let rect = if self.frame.bend == 0.0 { self.rect } else { self.seen_from(&frame) };
        Quad(rect.corners().map(|corner| frame.to_picture(corner)))
    }

    /// The box around the region in another frame.
    pub fn seen_from(&self, frame: &Frame) -> Rect {
        Rect::around(self.outline().map(|p| frame.from_picture(p)))
    }

    /// The box around the region in the picture.
    pub fn bounds(&self) -> Rect {
        Rect::around(self.outline())
    }

    /// The middle of the region, in the picture.
    pub fn centre(&self) -> Point {
        self.frame.to_picture(self.rect.centre())
    }

    /// Whether a point of the picture lies inside.
    pub fn contains(&self, p: Point) -> bool {
        self.rect.contains(self.frame.from_picture(p))
    }

    /// The same pixels, read from the other end.
    pub fn upside_down(&self) -> Self {
        let (Rect { left, top, right, bottom }, frame) = (self.rect, self.frame);
        Self {
            frame: Frame { along: frame.along * -1.0, bend: -frame.bend, taper: -frame.taper, ..frame },
            rect: Rect { left: -right, top: -bottom, right: -left, bottom: -top },
        }
    }

    /// The same pixels of a straight region, read a quarter turn clockwise.
    pub fn turned(&self) -> Self {
        let (Rect { left, top, right, bottom }, Frame { origin, along, .. }) = (self.rect, self.frame);
        Self {
            frame: Frame::straight(origin, point(-along.y, along.x)),
            rect: Rect { left: top, top: -right, right: bottom, bottom: -left },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_region(rng: &mut fastrand::Rng) -> Region {
        let mut within = |limit: f32| (rng.f32() * 2.0 - 1.0) * limit;
        let frame = Frame {
            origin: point(within(500.0), within(500.0)),
            along: Point::toward(within(3.2)),
            bend: [0.0, 0.004, -0.001][(within(1.4) + 1.5) as usize],
            taper: within(0.002),
            shear: within(0.4),
        };
        Region { frame, rect: Rect { left: -120.0, top: -30.0, right: 100.0, bottom: 10.0 } }
    }

    #[test]
    fn a_point_comes_back_from_the_picture() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let Region { frame, rect } = random_region(&mut rng);
            for corner in rect.corners() {
                assert!((frame.from_picture(frame.to_picture(corner)) - corner).length() < 0.05, "{frame:?}");
            }
        }
    }

    #[test]
    fn turning_keeps_the_pixels_and_moves_the_first_corner() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let region = random_region(&mut rng);
            assert!(region.quad().contains(region.centre()));
            assert!((region.upside_down().quad().0[0] - region.quad().0[2]).length() < 0.05);
            let straight = Region { frame: Frame::straight(region.frame.origin, region.frame.along), ..region };
            assert!((straight.turned().quad().0[0] - straight.quad().0[1]).length() < 0.05);
        }
    }
}
