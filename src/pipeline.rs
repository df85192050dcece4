//! The [`Engine`], which chains the stages.

use std::path::Path;

use std::time::Instant;

use image::RgbImage;
use rayon::prelude::*;
use serde::Serialize;

use crate::block::in_tenths;
use crate::ocr::{self, Reader};
use crate::picture::Picture;
use crate::runtime::Runtime;
use crate::store::{Need, Pair};
use crate::translate::{self, Engines, Request, Translating};
use crate::{
    Block, Device, Error, Found, Glossary, Language, Line, Overlay, Reading, Reason, Result, Store, Translation,
    Translator, ink, layout, render,
};

/// How an [`Engine`] will be called, which decides how it uses the cores and whether a GPU repays its start-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Workload {
    /// A picture or a few, one at a time, each on all cores.
    #[default]
    Single,
    /// Many pictures one after another, each on all cores.
    Stream,
    /// Many pictures side by side, each on one core: call the engine from rayon's threads.
    Batch,
}

/// How to set up an [`Engine`].
#[derive(Clone, Default)]
pub struct Settings {
    /// Where the runtime and the models live.
    pub store: Store,
    /// `None` takes CUDA where it is installed and works, unless the workload is [`Workload::Single`].
    pub device: Option<Device>,
    /// `None` takes the better engine for each sentence, of those that can be had.
    pub translator: Option<Translator>,
    /// Translations that take precedence.
    pub glossary: Glossary,
    /// How the engine will be called.
    pub workload: Workload,
}

/// What to do with a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Job {
    /// The language of the text; `None` detects it for each block.
    pub from: Option<Language>,
    /// The language to paint.
    pub to: Language,
    /// Erases what would be replaced, and paints nothing.
    pub erase_only: bool,
}

impl Job {
    /// Translates whatever is found into `to`.
    pub fn to(to: Language) -> Self {
        Self { from: None, to, erase_only: false }
    }
}

/// What was found in a picture and done to it.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Report {
    pub width: u32,
    pub height: u32,
    pub device: Device,
    /// In reading order.
    pub blocks: Vec<Block>,
    pub ms: Timings,
}

/// Milliseconds of wall time for each stage.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[allow(missing_docs, reason = "the stages are the engine's methods")]
pub struct Timings {
    #[serde(serialize_with = "in_tenths")]
    pub total: f32,
    #[serde(serialize_with = "in_tenths")]
    pub detect: f32,
    #[serde(serialize_with = "in_tenths")]
    pub recognize: f32,
    #[serde(serialize_with = "in_tenths")]
    pub layout: f32,
    #[serde(serialize_with = "in_tenths")]
    pub translate: f32,
    #[serde(serialize_with = "in_tenths")]
    pub render: f32,
}

impl Timings {
    fn time<T>(&mut self, stage: fn(&mut Self) -> &mut f32, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        let elapsed = started.elapsed().as_secs_f32() * 1000.0;
        *stage(self) += elapsed;
        self.total += elapsed;
        result
    }
}

/// Reads, translates and repaints. Models are fetched and loaded when first needed; any thread may call it.
pub struct Engine {
    runtime: Runtime,
    store: Store,
    fallback: Option<Error>,
    reader: Reader,
    translating: Translating,
}

impl Engine {
    /// Loads ONNX Runtime, fetching it if need be, and chooses the device.
    pub fn new(settings: Settings) -> Result<Self> {
        let Settings { store, device, translator, glossary, workload } = settings;
        let (runtime, fallback) = match device {
            None if workload != Workload::Single => match Runtime::start(&store, Device::Cuda) {
                Ok(runtime) => (runtime, None),
                Err(error) => (Runtime::start(&store, Device::Cpu)?, Some(error)),
            },
            device => (Runtime::start(&store, device.unwrap_or(Device::Cpu))?, None),
        };
        let translating = Translating { engines: Engines::new(&runtime, &store), choice: translator, glossary };
        let is_shared = workload == Workload::Batch || runtime.device == Device::Cuda;
        let reader = Reader::new(&runtime, &store, if is_shared { 1 } else { rayon::current_num_threads().min(8) });
        Ok(Self { runtime, store, fallback, reader, translating })
    }

    /// Where the networks run.
    pub fn device(&self) -> Device {
        self.runtime.device
    }

    /// Why CUDA was tried and not taken, if it was.
    pub fn fallback(&self) -> Option<&Error> {
        self.fallback.as_ref()
    }

    /// Loads the reader and, for a job, the built-in translator, and fails now if the job cannot be done at all.
    pub fn prepare(&self, job: Option<&Job>) -> Result<()> {
        let Some(job) = job else { return self.reader.load() };
        render::check_fonts(job.to)?;
        // Text whose own pack is missing is kept with the reason, whether its language is given or detected.
        let from = job.from.filter(|from| from.is_built_in());
        let (reader, translator) = rayon::join(|| self.reader.load(), || self.prepare_text(from, job.to));
        reader.and(translator)
    }

    /// Loads the translator for a pair, as far as it is known, and fails if none can be had.
    pub fn prepare_text(&self, from: Option<Language>, to: Language) -> Result<()> {
        let Translating { engines, choice, glossary } = &self.translating;
        let is_built_in = from.into_iter().chain([to]).all(Language::is_built_in);
        let translator = choice.unwrap_or(if is_built_in { Translator::Gnmt } else { Translator::Firefox });
        match engines.route(translator, from.unwrap_or(Language::ENGLISH), to, Need::Required) {
            // A glossary can do some of the job without a model.
            Err(Error::NotInstalled { .. }) if glossary.has(to) && choice.is_none() => Ok(()),
            result => result.map(drop),
        }
    }

    /// Fetches all that pictures in `from` need to be translated into `to`, and checks the fonts.
    /// It tries everything, and returns what could not be had.
    pub fn fetch(&self, from: Option<Language>, to: Option<Language>) -> Vec<Error> {
        let recognizer = from.map_or(Ok(None), ocr::recognizer_for);
        let recognizer = recognizer
            .and_then(|network| network.map(|network| self.store.network(network, Need::Required)).transpose());
        let mut results = vec![self.reader.load(), recognizer.map(drop), to.map_or(Ok(()), render::check_fonts)];
        if self.translating.choice != Some(Translator::Gnmt) {
            let legs = Pair::legs(from.unwrap_or(Language::ENGLISH), to.unwrap_or(Language::ENGLISH));
            let fetch = |leg: Pair| {
                self.translating.engines.route(Translator::Firefox, leg.from, leg.to, Need::Required).map(drop)
            };
            results.extend(legs.into_iter().map(fetch));
        }
        results.into_iter().filter_map(Result::err).collect()
    }

    /// Adopts the Firefox packs under a folder that pass their self-test, and returns their names.
    pub fn import(&self, folder: &Path) -> Result<Vec<String>> {
        Ok(self.translating.engines.import(folder)?.iter().map(Pair::to_string).collect())
    }

    /// Stage 1: where the lines of text are.
    pub fn detect(&self, picture: &RgbImage) -> Result<Vec<Found>> {
        self.reader.detect(picture)
    }

    /// Stage 2: what they say. `language` chooses the recogniser; lines that are no text are left out.
    pub fn recognize(&self, picture: &RgbImage, found: &[Found], language: Option<Language>) -> Result<Vec<Reading>> {
        self.reader.recognize(picture, found, language)
    }

    /// Stage 3: measures the lines' letters, groups the lines into blocks, and tells the language of each.
    pub fn layout(&self, picture: &RgbImage, readings: Vec<Reading>, language: Option<Language>) -> Vec<Block> {
        let cells = readings.into_par_iter().flat_map_iter(layout::split);
        let mut blocks = layout::blocks(
            cells.map(|cell| Line::new(cell.text.clone(), cell.confidence, ink::measure(picture, &cell))).collect(),
        );
        let languages = translate::detect(&texts(&blocks), language, None);
        blocks.iter_mut().zip(languages).for_each(|(block, language)| block.language = language.ok());
        blocks
    }

    /// Stage 4: gives each block of one picture its `outcome`.
    pub fn translate(&self, blocks: &mut [Block], from: Option<Language>, to: Language) -> Result<()> {
        let texts = texts(blocks);
        let mut languages = translate::detect(&texts, from, Some(to));
        if let Some(error) = from.and_then(|from| self.reader.lacks(from, to)) {
            // What the wrong recogniser made of the text is not to be trusted.
            languages.fill(Err(Reason::NoModel(error.to_string())));
        }
        let translations =
            self.translating.translate(&texts, languages, Request { from, to, is_for_painting: true })?;
        for (block, Translation { language, outcome }) in blocks.iter_mut().zip(translations) {
            (block.language, block.outcome) = (language, Some(outcome));
        }
        Ok(())
    }

    /// Stage 5: gives each block its `style` and `painted`, and returns the patches that replace the translated ones.
    pub fn render(&self, picture: &RgbImage, blocks: &mut [Block], job: &Job) -> Result<Overlay> {
        render::render(picture, blocks, job.to, job.erase_only)
    }

    /// Stages 1 to 3.
    pub fn read(&self, picture: &RgbImage, language: Option<Language>) -> Result<Report> {
        let mut ms = Timings::default();
        let found = ms.time(|ms| &mut ms.detect, || self.detect(picture))?;
        let readings = ms.time(|ms| &mut ms.recognize, || self.recognize(picture, &found, language))?;
        let blocks = ms.time(|ms| &mut ms.layout, || self.layout(picture, readings, language));
        Ok(Report { width: picture.width(), height: picture.height(), device: self.device(), blocks, ms })
    }

    /// All five stages, without changing the picture.
    pub fn overlay(&self, picture: &RgbImage, job: &Job) -> Result<(Report, Overlay)> {
        let mut report = self.read(picture, job.from)?;
        let Report { blocks, ms, .. } = &mut report;
        ms.time(|ms| &mut ms.translate, || self.translate(blocks, job.from, job.to))?;
        let overlay = ms.time(|ms| &mut ms.render, || self.render(picture, blocks, job))?;
        Ok((report, overlay))
    }

    /// The whole job: paints the translation into the picture.
    pub fn translate_picture(&self, picture: &mut Picture, job: &Job) -> Result<Report> {
        let (mut report, overlay) = self.overlay(picture.rgb(), job)?;
        report.ms.time(|ms| &mut ms.render, || overlay.apply(picture));
        Ok(report)
    }

    /// Translates plain texts. None has any bearing on another's language or translation.
    pub fn translate_text(&self, texts: &[&str], from: Option<Language>, to: Language) -> Result<Vec<Translation>> {
        let languages = texts.par_iter().map(|text| match from {
            _ if !text.contains(char::is_alphabetic) => Err(Reason::NoWords),
            Some(from) => Ok(from),
            None => translate::detect(&[text], None, Some(to)).remove(0),
        });
        self.translating.translate(texts, languages.collect(), Request { from, to, is_for_painting: false })
    }
}

fn texts(blocks: &[Block]) -> Vec<&str> {
    blocks.iter().map(|block| block.text.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Precision;

    /// No test machine needs a card: the CPU runs the graphs that CUDA would get.
    #[test]
    fn the_float_graphs_give_the_text_of_the_int8_ones() {
        let int8 = Engine::new(Settings { translator: Some(Translator::Gnmt), ..Settings::default() }).unwrap();
        let mut float = Engine::new(Settings { translator: Some(Translator::Gnmt), ..Settings::default() }).unwrap();
        float.runtime.precision = Precision::Float;
        float.reader = Reader::new(&float.runtime, &float.store, 1);
        float.translating.engines = Engines::new(&float.runtime, &float.store);
        let picture = Picture::open(concat!(env!("CARGO_MANIFEST_DIR"), "/samples/car-park.jpg")).unwrap();
        let [int8, float] = [int8, float].map(|engine| {
            let (report, _) = engine.overlay(picture.rgb(), &Job::to("es".parse().unwrap())).unwrap();
            report.blocks.into_iter().map(|block| (block.text, block.outcome)).collect::<Vec<_>>()
        });
        assert_eq!((int8.len(), &int8[..2], &int8[2].0), (3, &float[..2], &float[2].0));
        assert!(float[2].1.as_ref().and_then(|outcome| outcome.translation()).unwrap().contains("puerta"));
    }
}
