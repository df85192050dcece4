//! The languages that imgtrans knows, and their scripts.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use unicode_script::UnicodeScript;

use crate::Error;
use crate::words::{fold, lexicon};

/// A writing system, as far as recognisers and fonts tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "names of scripts")]
pub enum Script {
    Arabic,
    Bengali,
    Cyrillic,
    Devanagari,
    Greek,
    Gujarati,
    Han,
    Hangul,
    Hebrew,
    Japanese,
    Kannada,
    Latin,
    Malayalam,
    Tamil,
    Telugu,
    Thai,
}

impl Script {
    /// The script of a letter. Kana are `Japanese`, and kanji `Han`.
    pub fn of(letter: char) -> Option<Self> {
        use unicode_script::Script as Unicode;
        Some(match letter.script() {
            Unicode::Arabic => Self::Arabic,
            Unicode::Bengali => Self::Bengali,
            Unicode::Cyrillic => Self::Cyrillic,
            Unicode::Devanagari => Self::Devanagari,
            Unicode::Greek => Self::Greek,
            Unicode::Gujarati => Self::Gujarati,
            Unicode::Han => Self::Han,
            Unicode::Hangul => Self::Hangul,
            Unicode::Hebrew => Self::Hebrew,
            Unicode::Kannada => Self::Kannada,
            Unicode::Latin => Self::Latin,
            Unicode::Malayalam => Self::Malayalam,
            Unicode::Tamil => Self::Tamil,
            Unicode::Telugu => Self::Telugu,
            Unicode::Thai => Self::Thai,
            Unicode::Hiragana | Unicode::Katakana => Self::Japanese,
            _ => return None,
        })
    }

    /// The script that most of the text is in. Any kana make Han text `Japanese`.
    pub fn of_text(text: &str) -> Option<Self> {
        let mut counts: Vec<(Self, usize)> = Vec::new();
        let has_kana = text.chars().any(|c| !c.is_ascii() && Self::of(c) == Some(Self::Japanese));
        for script in text.chars().filter(|c| c.is_alphabetic()).filter_map(Self::of) {
            let script = if script == Self::Han && has_kana { Self::Japanese } else { script };
            // A square character says about as much as three letters.
            let weight = if script.is_square() { 3 } else { 1 };
            match counts.iter_mut().find(|(counted, _)| *counted == script) {
                Some((_, count)) => *count += weight,
                None => counts.push((script, weight)),
            }
        }
        counts.into_iter().max_by_key(|&(_, count)| count).map(|(script, _)| script)
    }

    /// Whether each character fills an em square.
    pub fn is_square(self) -> bool {
        matches!(self, Self::Han | Self::Japanese | Self::Hangul)
    }

    /// Whether spaces separate words.
    pub fn has_spaces(self) -> bool {
        !matches!(self, Self::Han | Self::Japanese | Self::Thai)
    }

    /// Whether lines run from right to left.
    pub fn is_right_to_left(self) -> bool {
        matches!(self, Self::Arabic | Self::Hebrew)
    }
}

/// BCP 47 code, ISO 639-3 code, English name, own name, script.
type Row = (&'static str, &'static str, &'static str, &'static str, Script);

const TABLE: &[Row] = &[
    ("ar", "ara", "Arabic", "العربية", Script::Arabic),
    ("az", "aze", "Azerbaijani", "Azərbaycanca", Script::Latin),
    ("bg", "bul", "Bulgarian", "Български", Script::Cyrillic),
    ("bn", "ben", "Bengali", "বাংলা", Script::Bengali),
    ("bs", "bos", "Bosnian", "Bosanski", Script::Latin),
    ("ca", "cat", "Catalan", "Català", Script::Latin),
    ("cs", "ces", "Czech", "Čeština", Script::Latin),
    ("da", "dan", "Danish", "Dansk", Script::Latin),
    ("de", "deu", "German", "Deutsch", Script::Latin),
    ("el", "ell", "Greek", "Ελληνικά", Script::Greek),
    ("en", "eng", "English", "English", Script::Latin),
    ("es", "spa", "Spanish", "Español", Script::Latin),
    ("et", "est", "Estonian", "Eesti", Script::Latin),
    ("fa", "fas", "Persian", "فارسی", Script::Arabic),
    ("fi", "fin", "Finnish", "Suomi", Script::Latin),
    ("fr", "fra", "French", "Français", Script::Latin),
    ("gu", "guj", "Gujarati", "ગુજરાતી", Script::Gujarati),
    ("he", "heb", "Hebrew", "עברית", Script::Hebrew),
    ("hi", "hin", "Hindi", "हिन्दी", Script::Devanagari),
    ("hr", "hrv", "Croatian", "Hrvatski", Script::Latin),
    ("hu", "hun", "Hungarian", "Magyar", Script::Latin),
    ("id", "ind", "Indonesian", "Indonesia", Script::Latin),
    ("is", "isl", "Icelandic", "Íslenska", Script::Latin),
    ("it", "ita", "Italian", "Italiano", Script::Latin),
    ("ja", "jpn", "Japanese", "日本語", Script::Japanese),
    ("kn", "kan", "Kannada", "ಕನ್ನಡ", Script::Kannada),
    ("ko", "kor", "Korean", "한국어", Script::Hangul),
    ("lt", "lit", "Lithuanian", "Lietuvių", Script::Latin),
    ("lv", "lav", "Latvian", "Latviešu", Script::Latin),
    ("ml", "mal", "Malayalam", "മലയാളം", Script::Malayalam),
    ("ms", "msa", "Malay", "Melayu", Script::Latin),
    ("nb", "nob", "Norwegian", "Norsk", Script::Latin),
    ("nl", "nld", "Dutch", "Nederlands", Script::Latin),
    ("pl", "pol", "Polish", "Polski", Script::Latin),
    ("pt", "por", "Portuguese", "Português", Script::Latin),
    ("ro", "ron", "Romanian", "Română", Script::Latin),
    ("ru", "rus", "Russian", "Русский", Script::Cyrillic),
    ("sk", "slk", "Slovak", "Slovenčina", Script::Latin),
    ("sl", "slv", "Slovenian", "Slovenščina", Script::Latin),
    ("sq", "sqi", "Albanian", "Shqip", Script::Latin),
    ("sr", "srp", "Serbian", "Српски", Script::Cyrillic),
    ("sv", "swe", "Swedish", "Svenska", Script::Latin),
    ("ta", "tam", "Tamil", "தமிழ்", Script::Tamil),
    ("te", "tel", "Telugu", "తెలుగు", Script::Telugu),
    ("th", "tha", "Thai", "ไทย", Script::Thai),
    ("tr", "tur", "Turkish", "Türkçe", Script::Latin),
    ("uk", "ukr", "Ukrainian", "Українська", Script::Cyrillic),
    ("vi", "vie", "Vietnamese", "Tiếng Việt", Script::Latin),
    ("zh", "zho", "Chinese", "中文", Script::Han),
    ("zh-Hant", "zho", "Traditional Chinese", "繁體中文", Script::Han),
];

/// Other codes in use: ISO 639-2/B, retired codes, and members of macrolanguages.
const ALIASES: &str = "alb:sq arb:ar chi:zh cmn:zh cze:cs dut:nl farsi:fa fre:fr ger:de gre:el hbs:hr ice:is iw:he \
                       mandarin:zh may:ms no:nb nor:nb per:fa pes:fa rum:ro slo:sk";

/// A language, parsed from a code or a name: `es`, `ES`, `es-MX`, `spa`, `Spanish` or `español`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Language(&'static Row);

impl Language {
    /// The language that Firefox packs pivot through.
    pub const ENGLISH: Self = Self(&TABLE[10]);

    /// Every known language, by code.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(Self)
    }

    /// The language with exactly this code.
    pub(crate) fn from_code(code: &str) -> Option<Self> {
        Self::all().find(|language| language.code() == code)
    }

    /// The BCP 47 code, such as `es` or `zh-Hant`.
    pub fn code(self) -> &'static str {
        self.0.0
    }

    /// The name in English.
    pub fn name(self) -> &'static str {
        self.0.2
    }

    /// The name in the language itself.
    pub fn own_name(self) -> &'static str {
        self.0.3
    }

    /// Whether the built-in translator has it.
    pub fn is_built_in(self) -> bool {
        lexicon::CODES.contains(&self.code())
    }

    /// The script that the language is usually written in.
    pub fn script(self) -> Script {
        self.0.4
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self, Error> {
        let folded = fold(typed.trim());
        let mut tags = folded.split(['-', '_', '.']);
        let first = tags.next().unwrap_or_default();
        let alias = ALIASES.split(' ').find_map(|pair| pair.strip_prefix(first)?.strip_prefix(':'));
        let first = match (alias.unwrap_or(first), tags.next()) {
            ("zh" | "zho", Some("hant" | "tw" | "hk" | "mo")) => "zh-hant",
            (first, _) => first,
        };
        Self::all()
            .find(|Self((code, long_code, name, own_name, _))| {
                code.eq_ignore_ascii_case(first)
                    || *long_code == first
                    || fold(name) == folded
                    || fold(own_name) == folded
            })
            .ok_or_else(|| Error::UnknownLanguage(typed.to_owned()))
    }
}

impl fmt::Display for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.code())
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Language {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.code())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_and_names_parse_as_people_type_them() {
        let code = |typed: &str| typed.parse::<Language>().map(Language::code).ok();
        for typed in ["es", "ES", "es-MX", "es_ES.UTF-8", "spa", "Spanish", " español", "Espanol"] {
            assert_eq!(code(typed), Some("es"), "{typed}");
        }
        assert_eq!(
            [code("zh-TW"), code("zh_hant"), code("zh-Hans-HK")],
            [Some("zh-Hant"), Some("zh-Hant"), Some("zh")]
        );
        assert_eq!([code("no"), code("ger"), code(""), code("klingon")], [Some("nb"), Some("de"), None, None]);
        assert_eq!(Language::ENGLISH.code(), "en");
        for language in Language::all() {
            assert_eq!([code(language.code()), code(language.name())], [Some(language.code()); 2]);
        }
    }
}
