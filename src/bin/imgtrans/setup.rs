//! From the flags to an engine.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use imgtrans::{Engine, Glossary, Language, Settings, Store, Translator, Workload};

use crate::args::{Reading, Translating};
use crate::{Usage, terminal};

const MOST_GLOSSARY_BYTES: u64 = 64 << 20;

pub fn store() -> Store {
    Store { progress: Arc::new(terminal::show_download), ..Store::default() }
}

pub fn for_reading(args: &Reading, workload: Workload) -> Settings {
    Settings { store: store(), device: args.device(), workload, ..Settings::default() }
}

/// `to` is checked against the translator and the glossary, where it is known.
pub fn for_translating(args: &Translating, to: Option<Language>, workload: Workload) -> Result<Settings> {
    let translator = args.translator.get();
    let lacking = args.reading.from().into_iter().chain(to).find(|language| !language.is_built_in());
    if let Some(language) = lacking.filter(|_| translator == Some(Translator::Gnmt)) {
        return Err(
            Usage(format!("the built-in translator has no {}; leave out --translator gnmt", language.name())).into()
        );
    }
    let glossary = args
        .glossary
        .as_deref()
        .map(|path| glossary(path, to).map_err(|error| Usage(format!("{}: {error:#}", path.display()))));
    Ok(Settings {
        translator,
        glossary: glossary.transpose()?.unwrap_or_default(),
        ..for_reading(&args.reading, workload)
    })
}

fn glossary(path: &Path, to: Option<Language>) -> Result<Glossary> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(
        &mut std::io::Read::take(std::fs::File::open(path)?, MOST_GLOSSARY_BYTES + 1),
        &mut bytes,
    )?;
    anyhow::ensure!(bytes.len() as u64 <= MOST_GLOSSARY_BYTES, "a glossary may have 64 MiB at most");
    let glossary = Glossary::parse(&bytes)?;
    match to.filter(|to| !glossary.has(*to)) {
        Some(to) => None.with_context(|| format!("the glossary has no column for {} ({to})", to.name())),
        None => Ok(glossary),
    }
}

/// Says what `--device auto` chose, where there was a choice.
pub fn start(settings: Settings) -> Result<Engine> {
    let has_choice = settings.device.is_none() && settings.workload != Workload::Single;
    let engine = Engine::new(settings)?;
    if has_choice {
        let why = engine.fallback().map(|error| format!(" ({error})")).unwrap_or_default();
        terminal::note(format_args!("device: {}{why}", engine.device()));
    }
    Ok(engine)
}
