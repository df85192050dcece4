//! What can be done with each language on this machine.

use crate::store::{DEFAULT_RECOGNIZER, Pair};
use crate::{Language, Store, ocr, render};

/// Whether a model is at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    /// Part of the program.
    BuiltIn,
    /// In the store.
    Installed,
    /// Fetched when it is first needed.
    OnDemand,
    /// No such model is published.
    Unavailable,
}

/// What can be done with a language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Support {
    /// Reading it in pictures.
    pub read: Availability,
    /// Translating from it.
    pub from: Availability,
    /// Translating into it.
    pub into: Availability,
    /// Whether a font can paint it.
    pub has_font: bool,
}

impl Support {
    /// Looks at the store and the fonts, and downloads nothing.
    pub fn of(language: Language, store: &Store) -> Self {
        let at_hand = |is_installed| if is_installed { Availability::Installed } else { Availability::OnDemand };
        let translating =
            |from, to, unpublished: &[&str]| match Pair::legs(from, to).into_iter().all(|leg| store.has_pack(leg)) {
                _ if language.is_built_in() => Availability::BuiltIn,
                false if unpublished.contains(&language.code()) => Availability::Unavailable,
                is_installed => at_hand(is_installed),
            };
        let recognizer = ocr::recognizer_for(language).map(|network| network.unwrap_or(&DEFAULT_RECOGNIZER));
        Self {
            read: recognizer.map_or(Availability::Unavailable, |network| at_hand(store.network_path(network).exists())),
            from: translating(language, Language::ENGLISH, &["az", "ta"]),
            into: translating(Language::ENGLISH, language, &["sq"]),
            has_font: render::check_fonts(language).is_ok(),
        }
    }
}
