//! `imgtrans languages`.

use std::io::Write;

use imgtrans::{Availability, Language, Support};

use crate::{Finished, setup};

pub fn list() -> Finished {
    let (store, mut output) = (setup::store(), std::io::stdout().lock());
    let word = |availability| match availability {
        Availability::BuiltIn => "built in",
        Availability::Installed => "installed",
        Availability::OnDemand => "on demand",
        Availability::Unavailable => "no",
    };
    writeln!(
        output,
        "{:<9}{:<21}{:<11}{:<16}{:<16}font",
        "code", "language", "read", "translate from", "translate into"
    )?;
    for language in Language::all() {
        let Support { read, from, into, has_font } = Support::of(language, &store);
        let font = if has_font { "yes" } else { "missing" };
        writeln!(
            output,
            "{language:<9}{:<21}{:<11}{:<16}{:<16}{font}",
            language.name(),
            word(read),
            word(from),
            word(into)
        )?;
    }
    Ok(true)
}
