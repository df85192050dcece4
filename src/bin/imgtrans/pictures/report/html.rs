//! The HTML report: one file, with its pictures inside.

use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use imgtrans::image::codecs::jpeg::JpegEncoder;
use imgtrans::image::{RgbImage, imageops};
use imgtrans::{Block, Language, Outcome};

use crate::pictures::translate::{Done, Page};
use crate::terminal::printable;

/// How [`HEAD`] starts.
pub const SIGNATURE: &str = "<!doctype html><!-- imgtrans report -->";
pub const HEAD: &str = include_str!("head.html");
pub const FOOT: &str = "</main>\n</body>\n</html>\n";

const PREVIEW_QUALITY: u8 = 72;

/// Small JPEG files, without metadata.
pub struct Previews {
    pub before: Vec<u8>,
    /// `None` if nothing changed.
    pub after: Option<Vec<u8>>,
}

pub fn preview(picture: &RgbImage, longest_side: u32) -> Result<Vec<u8>> {
    let longest = picture.width().max(picture.height());
    let [width, height] = [picture.width(), picture.height()].map(|side| (side * longest_side).div_ceil(longest));
    let small = if longest > longest_side { &imageops::thumbnail(picture, width, height) } else { picture };
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, PREVIEW_QUALITY).encode_image(small)?;
    Ok(jpeg)
}

pub fn articles(input: &Path, outcome: &Result<Done>, to: Language) -> String {
    let name = escaped(input.display());
    match outcome {
        Ok(done) => done.pages.iter().map(|page| article(&name, &done.output, page, to)).collect(),
        Err(error) => {
            let error = escaped(format_args!("{error:#}"));
            format!("<article class=\"failed\"><section><h2>{name}</h2><p>Failed: {error}</p></section></article>\n")
        }
    }
}

fn article(name: &str, output: &Path, page: &Page, to: Language) -> String {
    let number = page.number.map(|number| format!(", page {number}")).unwrap_or_default();
    let figure = page.previews.as_ref().map(|previews| figure(previews, page)).unwrap_or_default();
    let text = match &page.report.blocks[..] {
        [] => "<p>No text found.</p>".to_owned(),
        blocks => format!("<table>{}</table>", blocks.iter().map(|block| row(block, to)).collect::<String>()),
    };
    let output = escaped(output.display());
    format!(
        "<article>{figure}<section><h2>{name}{number}</h2><p class=\"output\">{output}</p>{text}</section></article>\n"
    )
}

fn figure(Previews { before, after }: &Previews, page: &Page) -> String {
    let (width, height) = (page.report.width, page.report.height);
    let image = |name, jpeg| {
        let data = BASE64_STANDARD.encode(jpeg);
        format!(
            r#"<img alt="{name}" width="{width}" height="{height}" loading="lazy" src="data:image/jpeg;base64,{data}">"#
        )
    };
    let slider = r#"<input type="range" value="0" aria-label="Share of the original shown">"#;
    let after = after.as_ref().map(|after| image("Translated", after) + slider).unwrap_or_default();
    format!(r#"<figure style="--aspect:{width}/{height}">{}{after}</figure>"#, image("Original", before))
}

fn row(block: &Block, to: Language) -> String {
    let result = match &block.outcome {
        Some(Outcome::Translated { translation, .. }) => {
            format!(r#"<td lang="{to}" dir="auto">{}"#, escaped(translation))
        }
        Some(Outcome::Kept { reason }) => format!(r#"<td class="kept">{}"#, escaped(reason)),
        None => "<td>".to_owned(),
    };
    let language = block.language.map_or("", Language::code);
    format!(r#"<tr><td lang="{language}" dir="auto">{}</td>{result}</td></tr>"#, escaped(&block.text))
}

/// For the content of an element, not for an attribute.
fn escaped(text: impl Display) -> String {
    html_escape::encode_text(&printable(text)).into_owned()
}
