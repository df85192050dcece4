//! The languages that the server offers, and those that a request names.

use imgtrans::{Availability, Job, Language, Settings, Support, Translator};
use serde_json::{Value, json};

use super::Refusal;

/// The body of `GET /v1/languages`.
pub fn list(settings: &Settings, default_from: Option<Language>) -> Value {
    let is_at_hand = |availability| match availability {
        Availability::BuiltIn | Availability::Installed => true,
        Availability::OnDemand => !settings.store.offline,
        Availability::Unavailable => false,
    };
    let rows = Language::all().map(|language| {
        let Support { read, from, into, has_font } = Support::of(language, &settings.store);
        let translates = |availability| match settings.translator {
            Some(Translator::Gnmt) => language.is_built_in(),
            Some(_) => is_at_hand(availability),
            None => is_at_hand(availability) || settings.glossary.has(language),
        };
        json!({
            "code": language,
            "name": language.name(),
            "own_name": language.own_name(),
            "from": is_at_hand(read) && translates(from),
            "to": has_font && translates(into),
        })
    });
    json!({"default_from": default_from, "languages": rows.collect::<Vec<_>>()})
}

pub fn job(to: &str, from: Option<&str>, default_from: Option<Language>) -> Result<Job, Refusal> {
    let from = match from {
        None => default_from,
        Some("auto") => None,
        Some(from) => Some(from.parse()?),
    };
    Ok(Job { from, ..Job::to(to.parse()?) })
}
