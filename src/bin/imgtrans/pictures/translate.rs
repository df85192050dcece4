//! One file in, one translated file out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use imgtrans::image::RgbImage;
use imgtrans::picture::{self, EncodeOptions, Format, Picture};
use imgtrans::{Job, Overlay, Report};

use super::inputs::is_video;
use super::plan::Action;
use super::report::{Previews, preview};
use super::runner::Runner;
use crate::args::Pictures;
use crate::{output, views};

pub struct Done {
    pub output: PathBuf,
    pub was_skipped: bool,
    /// Empty for a file that was skipped unopened.
    pub pages: Vec<Page>,
}

pub struct Page {
    /// Of a TIFF, counted from 1.
    pub number: Option<usize>,
    pub report: Report,
    pub previews: Option<Previews>,
}

pub struct Translating<'a> {
    pub args: &'a Pictures,
    pub job: Job,
    pub runner: &'a Runner,
    /// In pixels, if a report shows pictures.
    pub preview_side: Option<u32>,
}

impl Translating<'_> {
    pub fn file(&self, input: &Path, mirrored: &Path, action: Action) -> Result<Done> {
        let opens = action.opens(self.args) && !is_video(input);
        match action {
            Action::Write(names) => self.write(input, mirrored, &names),
            Action::Skip(output) if opens => {
                let bytes = picture::read_file(input)?;
                let translated = pages(&bytes)?.map(|page| Ok(self.page(page?, None)?.1));
                Ok(Done { output, was_skipped: true, pages: translated.collect::<Result<_>>()? })
            }
            Action::Skip(output) => Ok(Done { output, was_skipped: true, pages: Vec::new() }),
        }
    }

    fn write(&self, input: &Path, mirrored: &Path, names: &[PathBuf]) -> Result<Done> {
        let bytes = picture::read_file(input)?;
        let mut pictures = pages(&bytes)?;
        let (number, first) = pictures.next().context("the file has no pages")??;
        let wanted = if first.format() == Format::Jpeg { names.first() } else { names.last() };
        let target = wanted.context("the output has no name")?;
        let format = Format::from_path(target).unwrap_or(first.format());
        let mut file = output::Output::create(target, self.args.overwrite)?;

        let mut pages = Vec::new();
        let mut translate = |numbered| {
            let (picture, page) = self.page(numbered, Some(mirrored))?;
            pages.push(page);
            Ok(picture)
        };
        let options = EncodeOptions { keep_gps: self.args.keep_gps };
        let encoded = if format == Format::Tiff {
            let mut failure = None;
            let translated = std::iter::once(Ok((number, first))).chain(pictures).map(|page| translate(page?));
            let whole = translated.map_while(|page: Result<Picture>| page.map_err(|error| failure = Some(error)).ok());
            let encoded = Picture::encode_pages(whole, &options);
            failure.map_or(Ok(()), Err)?;
            encoded?
        } else {
            ensure!(pictures.next().is_none(), "it has several pages, so its output's name must end in .tiff");
            translate((number, first))?.encode(format, &options)?
        };
        file.append(&encoded)?;
        file.finish()?;
        Ok(Done { output: target.clone(), was_skipped: false, pages })
    }

    /// `debug_name` is its place under the `--debug` folder.
    fn page(
        &self,
        (number, mut picture): (Option<usize>, Picture),
        debug_name: Option<&Path>,
    ) -> Result<(Picture, Page)> {
        let (report, overlay) = self.runner.engine()?.overlay(picture.rgb(), &self.job)?;
        if let Some((folder, name)) = self.args.debug.as_ref().zip(debug_name) {
            let stem = folder.join(name).with_added_extension(number.map_or(String::new(), |n| format!("page-{n}")));
            self.write_stages(&stem, picture.rgb(), &report, &overlay)?;
        }
        let original = self.args.compare.then(|| picture.rgb().clone());
        let small = |picture: &Picture| self.preview_side.map(|side| preview(picture.rgb(), side)).transpose();
        let before = small(&picture)?;
        overlay.apply(&mut picture);
        let is_changed = !(overlay.plates.is_empty() && overlay.letters.is_empty());
        let after = if is_changed { small(&picture)? } else { None };
        let previews = before.map(|before| Previews { before, after });
        if let Some(original) = original {
            picture = views::side_by_side(&original, picture.rgb()).into();
        }
        Ok((picture, Page { number, report, previews }))
    }

    fn write_stages(&self, stem: &Path, original: &RgbImage, report: &Report, overlay: &Overlay) -> Result<()> {
        for (stage, view) in views::stages(original, &report.blocks, overlay) {
            let target = stem.with_added_extension(stage).with_added_extension(Format::Png.extension());
            if !(self.args.skip_existing && target.exists()) {
                let png = Picture::from(view).encode(Format::Png, &EncodeOptions::default())?;
                output::write(&target, &png, self.args.overwrite)?;
            }
        }
        Ok(())
    }
}

/// Decodes each page when it is asked for. Those of a TIFF have a number.
pub fn pages(bytes: &[u8]) -> Result<impl Iterator<Item = Result<(Option<usize>, Picture)>>> {
    Ok(Picture::pages(bytes)?.zip(1..).map(|(page, number)| match page {
        Ok(picture) => Ok(((picture.format() == Format::Tiff).then_some(number), picture)),
        Err(error) if number == 1 => Err(error.into()),
        Err(error) => Err(error).context(format!("page {number}")),
    }))
}
