//! Small closed classes of words.

use super::fold;
use crate::Language;

/// Articles, prepositions, conjunctions and auxiliaries of the built-in languages, folded.
const CONNECTORS: &str = "a an and are at be by for from her his into is its of or our please that the their this to \
    will with without your am auf aus bei bitte das dem den der des die ein eine einem einer fur im mit nach oder ohne \
    und vom von zu zum zur au aux avec dans de du en et la le les ou par pour sans sur un une al con del el las los para \
    por sin una y ao com da do dos e em na nos os sem uma alla dei della di il nel per senza";

/// Whether a phrase cannot end with this word.
pub fn is_connector(word: &str) -> bool {
    let word = fold(word);
    CONNECTORS.split(' ').any(|connector| connector == word)
}

/// Whether a notice usually ends with this word.
pub fn is_closer(word: &str) -> bool {
    let closers = "only excepted prohibited allowed permitted required verboten untersagt frei interdit interdite";
    closers.split(' ').any(|closer| closer.eq_ignore_ascii_case(word))
}

/// Words that deny outright, and then words by which a translation may carry a denial. `*` ends a stem.
#[rustfmt::skip]
const NEGATIONS: [(&str, &str, &str); 6] = [
    ("en", "no not never cannot dont prohibited forbidden",
        "non* none nothing nobody neither nor without free out off closed only un* in* im* dis* ban* prohibit* forbid* keep avoid* little few* lack* fail* refrain* except until hardly barely"),
    ("es", "no nunca jamas prohibid*",
        "ni ningun* nada nadie sin tampoco prohib* fuera libre cerrad* solo in* im* des* evit* absten* agotad* falta* poco* gratu*"),
    ("fr", "ne jamais interdit* defense",
        "pas non aucun* rien personne ni sans nul* interd* hors ferme* seul* in* im* de* evit* priere complet* peu gratuit*"),
    ("de", "nicht kein* nie niemals verboten untersagt",
        "nein nicht* niemand* ohne weder ausser *verbot *frei *los un* nur gesperrt geschlossen vermeid* erst kaum"),
    ("pt", "nao nunca jamais proibid*",
        "nem nenhum* nada ninguem sem proib* fora livre fechad* apenas so in* im* des* evit* vedad* esgotad* falta* pouc* gratuit*"),
    ("it", "non mai vietat* divieto",
        "no ne nessun* niente nulla senza viet* proib* fuori chius* solo in* im* dis* evit* esaurit* manca* poc* gratuit*"),
];

/// Whether a word denies: outright, or `loosely`, as a translation might. `None` for a language without a list.
pub fn is_negation(word: &str, language: Language, loosely: bool) -> Option<bool> {
    let (_, outright, loose) = NEGATIONS.iter().find(|(code, ..)| *code == language.code())?;
    let word = fold(word);
    let matches = |pattern: &str| match (pattern.strip_suffix('*'), pattern.strip_prefix('*')) {
        // A short prefix denies only on a long word: "inaccesible", but not "ir".
        (Some(stem), _) => word.starts_with(stem) && (stem.len() > 3 || word.len() > 7 || word == stem),
        (_, Some(ending)) => word.ends_with(ending),
        _ => word == pattern,
    };
    Some(outright.split(' ').any(matches) || loosely && loose.split(' ').any(matches))
}
