//! A block's look, gathered from the ink of its lines: the plane that it lies in, its face, and its alignment.

use super::fonts::Face;
use crate::geometry::{Frame, Rect, Region, point};
use crate::ink::Ink;
use crate::plane::{Color, median};
use crate::{Block, Line, Script, Style};

/// The height of capitals, in ems. A block's box runs from the top of its first capitals to its last baseline.
pub const CAPITALS: f32 = 0.715;
/// The slant of Noto's italics.
const ITALIC_SLANT: f32 = 0.21;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

#[derive(Clone, Debug)]
pub struct Look {
    pub region: Region,
    pub rows: usize,
    /// The em, in the frame. Other lengths are in ems.
    pub size: f32,
    pub pitch: f32,
    /// `None` where the block alone does not show it.
    pub align: Option<Align>,
    pub face: Face,
    pub italic: bool,
    /// The slant to add to the face's own.
    pub skew: f32,
    /// The letters' width over the face's.
    pub stretch: f32,
    pub spacing: f32,
    pub stem: f32,
    pub color: Color,
    pub ground: Color,
    pub outline: Option<(Color, f32)>,
    /// In pixels.
    pub blur: f32,
}

impl Look {
    pub fn of(block: &Block) -> Self {
        let lines = &block.lines;
        let typical =
            |measure: &dyn Fn(&Ink) -> f32| weighted_median(lines, |line| Some(measure(&line.ink))).unwrap_or(0.0);
        let (size, stem, slant) =
            (typical(&|ink| ink.size).max(1.0), typical(&|ink| ink.stem), typical(&|ink| ink.region.frame.shear));
        let plane = plane(lines, size);
        // Strokes that are upright in the picture on a tilted baseline are perspective, not italics.
        let perspective =
            Some(-plane.along.y / plane.along.x).filter(|shear| shear.abs() < 0.8 && plane.bend == 0.0).unwrap_or(0.0);
        let scatter =
            |shear| scatter(&rows(lines, &Frame { shear, ..plane }, size), size).into_iter().fold(f32::MAX, f32::min);
        // So are strokes that lean as the block's edge does.
        let is_sheared = scatter(slant) + 0.4 * slant * lines.len() as f32 / 2.0 < scatter(0.0);
        let italic = !is_sheared && slant - perspective.max(0.0) > 0.115 && (perspective >= 0.0 || slant > 0.115);
        let own_slant = if italic { slant.min(ITALIC_SLANT + 0.1) } else { 0.0 };
        let frame =
            Frame { shear: Some(slant - own_slant).filter(|shear| shear.abs() > 0.035).unwrap_or(0.0), ..plane };

        let rows = rows(lines, &frame, size);
        let baselines = rows.windows(2).map(|pair| (pair[1].bottom - pair[0].bottom) / size);
        let pitch = median(baselines).unwrap_or(1.15).clamp(0.9, 2.0);
        let rect = rows.iter().copied().reduce(|a, b| a.union(b)).unwrap_or_default();

        let is_lettered =
            matches!(Script::of_text(&block.text), Some(Script::Latin | Script::Cyrillic | Script::Greek));
        let serif = is_lettered && typical(&|ink| ink.serif) > 0.0;
        let blur = typical(&|ink| ink.blur);
        // Small letters look heavier than they are: no stroke is thinner than a pixel and its blur.
        let stem = (stem.powi(2) - (0.9 / size).powi(2)).max(0.0).sqrt();
        let spacing = Some(typical(&|ink| ink.gap) - 0.12)
            .filter(|spacing| is_lettered && *spacing > 0.06)
            .unwrap_or(0.0)
            .min(0.6);
        let width_in = |face: Face| {
            let ratio = |line: &Line| {
                let gaps = spacing * (line.text.chars().count() as f32 - 1.0);
                Some((line.ink.region.rect.width() / line.ink.size - gaps) / (face.advance(&line.text)? - 0.1).max(0.1))
            };
            weighted_median(lines, ratio).filter(|_| is_lettered).unwrap_or(1.0)
        };
        let bold = stem > 0.117 * width_in(Face::default()).clamp(0.6, 1.0).powf(0.6) + if serif { 0.003 } else { 0.0 };
        let narrow = if serif { italic } else { width_in(Face { bold, ..Face::default() }) < 0.87 };
        let face = Face { serif, bold, narrow };
        let main = lines.iter().max_by_key(|line| line.text.len()).map(|line| &line.ink);
        Self {
            region: Region { frame, rect },
            rows: rows.len(),
            size,
            pitch,
            align: alignment(&rows, size),
            face,
            italic,
            skew: own_slant - if serif && italic { ITALIC_SLANT } else { 0.0 },
            stretch: width_in(face).clamp(0.68, 1.25),
            spacing,
            stem,
            color: typical_color(lines, |ink| ink.color),
            ground: typical_color(lines, |ink| ink.ground),
            outline: main.and_then(|ink| ink.outline),
            blur,
        }
    }

    /// The width of its alphabet, in ems.
    pub fn breadth(&self) -> f32 {
        self.stretch * self.face.advance("aeinorst").unwrap_or(1.0)
    }

    pub fn style(&self) -> Style {
        let color = self.color.map(|part| part.round() as u8);
        Style { size_px: self.size, color, bold: self.face.bold, italic: self.italic, serif: self.face.serif }
    }
}

/// The value that half the block's characters lie below.
fn weighted_median(lines: &[Line], measure: impl Fn(&Line) -> Option<f32>) -> Option<f32> {
    median(
        lines
            .iter()
            .filter_map(|line| Some(std::iter::repeat_n(measure(line)?, line.text.chars().count().max(1))))
            .flatten(),
    )
}

/// The colour of one of the lines, the one in the middle by brightness: a mix of two would be on no line.
fn typical_color(lines: &[Line], color: impl Fn(&Ink) -> Color) -> Color {
    let brightness = |line: &Line| color(&line.ink).iter().sum::<f32>();
    let middle = weighted_median(lines, |line| Some(brightness(line)));
    lines.iter().find(|line| Some(brightness(line)) == middle).map(|line| color(&line.ink)).unwrap_or_default()
}

/// The longest line's frame, turned and tapered to follow all the baselines, which meet where the plane vanishes.
fn plane(lines: &[Line], size: f32) -> Frame {
    let regions = || lines.iter().map(|line| line.ink.region);
    let main = regions().max_by(|a, b| a.rect.width().total_cmp(&b.rect.width()));
    let Some(Region { frame, rect }) = main else { return Frame::straight(point(0.0, 0.0), point(1.0, 0.0)) };
    // A block is curved only if its lines agree on it.
    if frame.bend != 0.0 && regions().filter(|line| line.frame.bend * frame.bend > 0.0).count() * 2 > lines.len() {
        return Frame { shear: 0.0, ..frame };
    }
    // Least squares for slope = turn - taper * y, with the main line's own taper as a weak observation.
    let flat = Frame::straight(frame.origin, frame.along);
    let trust = (1.2 * size).powi(2);
    let [mut w, mut wy, mut wyy, mut ws, mut wsy] = [0.0, 0.0, trust, 0.0, -frame.taper * trust];
    for line in regions() {
        let (weight, y) = ((line.rect.width() / rect.width().max(1.0)).powi(2), flat.from_picture(line.frame.origin).y);
        let slope = frame.along.cross(line.frame.along);
        [w, wy, wyy, ws, wsy] =
            [w + weight, wy + weight * y, wyy + weight * y * y, ws + weight * slope, wsy + weight * slope * y];
    }
    let taper = -(w * wsy - wy * ws) / (w * wyy - wy * wy).max(1e-6);
    let limit = 0.6 / rect.width().max(1.0);
    let taper = if taper.abs() * rect.width() < 0.05 && lines.len() == 1 { 0.0 } else { taper.clamp(-limit, limit) };
    let turned = frame.along + point(-frame.along.y, frame.along.x) * ((ws + taper * wy) / w.max(1e-6));
    Frame { taper, ..Frame::straight(frame.origin, turned * (1.0 / turned.length())) }
}

/// Each row from the top of its capitals to its baseline.
fn rows(lines: &[Line], frame: &Frame, size: f32) -> Vec<Rect> {
    let mut rows: Vec<Rect> = Vec::new();
    for line in lines {
        let Region { frame: own, rect } = line.ink.region;
        let [left, right] =
            [rect.left, rect.right].map(|x| frame.from_picture(own.to_picture(point(x, -0.3 * line.ink.size))).x);
        let bottom = frame.from_picture(own.origin).y;
        let rect = Rect { left, right: right.max(left + 1.0), top: bottom - CAPITALS * line.ink.size, bottom };
        match rows.last_mut() {
            Some(row) if (row.bottom - bottom).abs() < 0.4 * size => *row = row.union(rect),
            _ => rows.push(rect),
        }
    }
    rows
}

/// How much the rows' left edges, centres and right edges stray, in ems.
fn scatter(rows: &[Rect], size: f32) -> [f32; 3] {
    // A paragraph's first row may be indented.
    let rows = if rows.len() > 3 { &rows[1..] } else { rows };
    let edges: [fn(&Rect) -> f32; 3] = [|row| row.left, |row| row.centre().x, |row| row.right];
    edges.map(|edge| rows.windows(2).map(|pair| (edge(&pair[1]) - edge(&pair[0])).abs()).sum::<f32>() / size)
}

fn alignment(rows: &[Rect], size: f32) -> Option<Align> {
    let [left, centre, right] = scatter(rows, size);
    match () {
        () if left.max(right) < 0.4 => (rows.len() > 2).then_some(Align::Left),
        () if left <= centre && left <= right + 0.5 => Some(Align::Left),
        () if right < 0.6 * centre => Some(Align::Right),
        () => Some(Align::Centre),
    }
}
