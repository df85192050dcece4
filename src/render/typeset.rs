//! Shapes a text once, and wraps it at any width. All lengths are in ems.

use std::borrow::Cow;

use parley::{
    FontContext, FontFamily, FontFamilyName, FontStyle, FontWeight, Layout, LayoutContext, PositionedLayoutItem,
    StyleProperty,
};
use skrifa::MetadataProvider;
use skrifa::instance::{LocationRef, NormalizedCoord, Size};
use skrifa::outline::{DrawSettings, pen::PathElement};

use super::fonts::{self, Face};
use crate::Language;

/// The size that text is shaped at, which keeps rounding far below a pixel.
const EM: f32 = 256.0;

#[derive(Default)]
pub struct Typesetter {
    layouts: LayoutContext<()>,
    /// Without and with the system's fonts.
    fonts: [Option<FontContext>; 2],
}

pub struct Shaped {
    layout: Layout<()>,
    /// For each unbreakable piece: its width, and that of the space after it.
    pieces: Vec<(f32, f32)>,
}

/// One line's outlines, from x = 0 and with y up from its baseline.
pub struct SetLine {
    pub width: f32,
    pub outline: Vec<PathElement>,
}

impl Typesetter {
    /// `None` if no font has all the characters. `spacing` is added after each letter.
    pub fn shape(&mut self, text: &str, language: Language, face: Face, spacing: f32) -> Option<Shaped> {
        let with_system = face.advance(text).is_none();
        let fonts = self.fonts[usize::from(with_system)].get_or_insert_with(|| fonts::context(with_system));
        let mut builder = self.layouts.ranged_builder(fonts, text, 1.0, false);
        let families = [Cow::Borrowed(face.family())]
            .into_iter()
            .chain(fonts::companions(language, face).into_iter().map(Cow::Owned));
        builder.push_default(FontFamily::List(families.map(FontFamilyName::Named).collect()));
        builder.push_default(StyleProperty::FontSize(EM));
        builder.push_default(StyleProperty::FontWeight(if face.bold { FontWeight::BOLD } else { FontWeight::NORMAL }));
        builder.push_default(StyleProperty::FontStyle(if face.serif && face.narrow {
            FontStyle::Italic
        } else {
            FontStyle::Normal
        }));
        builder.push_default(StyleProperty::LetterSpacing(spacing * EM));
        builder.push_default(StyleProperty::Locale(parley::Language::parse(language.code()).ok()));
        builder.set_base_direction(if language.script().is_right_to_left() {
            parley::BaseDirection::Rtl
        } else {
            parley::BaseDirection::Ltr
        });
        let mut layout = builder.build(text);
        layout.break_all_lines(Some(0.0));
        let mut pieces = Vec::new();
        for line in layout.lines() {
            if line.runs().any(|run| run.clusters().any(|cluster| cluster.glyphs().any(|glyph| glyph.id == 0))) {
                return None;
            }
            let (advance, space) = (line.metrics().advance / EM, line.metrics().hanging_advance / EM);
            pieces.push((advance - space, space));
        }
        Some(Shaped { layout, pieces }).filter(|shaped| !shaped.pieces.is_empty())
    }
}

impl Shaped {
    pub fn most_lines(&self) -> usize {
        self.pieces.len()
    }

    /// The number of lines at a width, and the widest of them.
    fn wrap(&self, width: f32) -> (usize, f32) {
        let (mut lines, mut widest, mut filled) = (1, 0f32, 0.0);
        for &(piece, space) in &self.pieces {
            if filled > 0.0 && filled + piece > width {
                (lines, filled) = (lines + 1, 0.0);
            }
            widest = widest.max(filled + piece);
            filled += piece + space;
        }
        (lines, widest)
    }

    /// The least width at which the text takes exactly `lines` lines, which also balances them.
    pub fn narrowest(&self, lines: usize) -> Option<f32> {
        let (mut low, mut high) = (0.0, self.wrap(f32::MAX).1 + 0.01);
        for _ in 0..18 {
            let middle = (low + high) / 2.0;
            *(if self.wrap(middle).0 <= lines { &mut high } else { &mut low }) = middle;
        }
        Some(self.wrap(high)).filter(|(count, _)| *count == lines).map(|(_, widest)| widest)
    }

    pub fn set(&mut self, width: f32) -> Vec<SetLine> {
        self.layout.break_all_lines(Some((width + 0.01) * EM));
        let is_right_to_left = self.layout.is_rtl();
        let lines = self.layout.lines().map(|line| {
            let metrics = line.metrics();
            // The space at the end of a right-to-left line hangs at its left.
            let (mut x, mut outline) = (if is_right_to_left { -metrics.hanging_advance } else { 0.0 }, Vec::new());
            for item in line.items() {
                let PositionedLayoutItem::GlyphRun(glyphs) = item else { continue };
                let run = glyphs.run();
                let Ok(font) = skrifa::FontRef::from_index(run.font().data.as_ref(), run.font().index) else {
                    continue;
                };
                let place: Vec<NormalizedCoord> =
                    run.normalized_coords().iter().map(|coord| NormalizedCoord::from_bits(coord.to_bits())).collect();
                for glyph in glyphs.glyphs() {
                    let mut pen = Pen { outline: &mut outline, x: x + glyph.x, y: -glyph.y };
                    if let Some(shape) = font.outline_glyphs().get(glyph.id.into()) {
                        // A glyph that cannot be drawn leaves a gap.
                        let _ = shape.draw(DrawSettings::unhinted(Size::new(EM), LocationRef::new(&place)), &mut pen);
                    }
                    x += glyph.advance;
                }
            }
            SetLine { width: (metrics.advance - metrics.hanging_advance) / EM, outline }
        });
        lines.collect()
    }
}

/// Moves a glyph's outline to its place in the line, in ems.
struct Pen<'a> {
    outline: &'a mut Vec<PathElement>,
    x: f32,
    y: f32,
}

impl Pen<'_> {
    fn at(&self, x: f32, y: f32) -> (f32, f32) {
        ((self.x + x) / EM, (self.y + y) / EM)
    }
}

impl skrifa::outline::OutlinePen for Pen<'_> {
    fn move_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.at(x, y);
        self.outline.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let (x, y) = self.at(x, y);
        self.outline.line_to(x, y);
    }

    fn quad_to(&mut self, cx: f32, cy: f32, x: f32, y: f32) {
        let ((cx, cy), (x, y)) = (self.at(cx, cy), self.at(x, y));
        self.outline.quad_to(cx, cy, x, y);
    }

    fn curve_to(&mut self, ax: f32, ay: f32, bx: f32, by: f32, x: f32, y: f32) {
        let ((ax, ay), (bx, by), (x, y)) = (self.at(ax, ay), self.at(bx, by), self.at(x, y));
        self.outline.curve_to(ax, ay, bx, by, x, y);
    }

    fn close(&mut self) {
        self.outline.close();
    }
}

/// The text with a hyphen and a break near the middle of its longest word, if the language allows one.
pub fn hyphenated(text: &str, language: Language) -> Option<String> {
    let patterns = hypher::Lang::from_iso(language.code().as_bytes().try_into().ok()?)?;
    let word = crate::words::words(text)
        .max_by_key(|word| word.chars().count())
        .filter(|word| (10..40).contains(&word.len()))?;
    let ends = hypher::hyphenate(word, patterns).scan(0, |end, syllable| {
        *end += syllable.len();
        Some(*end)
    });
    let cut = ends.filter(|&end| end > 3 && end + 3 < word.len()).min_by_key(|end| end.abs_diff(word.len() / 2))?;
    Some(text.replacen(word, &format!("{}-{}", &word[..cut], &word[cut..]), 1))
}
