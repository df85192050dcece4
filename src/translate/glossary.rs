//! The user's own translations, from a CSV or TSV file.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::words::{fold, is_capitals};
use crate::{Error, Language, Result};

/// A table whose header names languages. A text that equals an entry, whatever its case, takes that row's translation.
#[derive(Clone, Debug, Default)]
pub struct Glossary {
    /// Each column's language; `None` for notes and the like.
    columns: Vec<Option<Language>>,
    rows: Vec<Vec<String>>,
    /// From an entry without case and accents to its rows and columns.
    places: HashMap<String, Vec<(usize, usize)>>,
}

static SPACED_QUOTE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"([,;]) +("[^",;])"#).expect("a valid pattern"));

fn tidy(cell: &str) -> String {
    cell.nfc().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn key(text: &str) -> String {
    fold(&tidy(text)).replace('’', "'")
}

/// A header cell: `es`, `Spanish` or `Spanish (es)`.
fn language(cell: &str) -> Option<Language> {
    cell.split('(').next()?.parse().ok()
}

impl Glossary {
    /// Reads UTF-8, or UTF-16 with a byte order mark, with commas, semicolons, tabs or bars between the cells.
    /// Rows above the header are passed over.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if is_malformed || text.contains('\0') {
            return Err(Error::Glossary("it is not UTF-8 text; in a spreadsheet, save it as \"CSV UTF-8\"".into()));
        }
        // People type a space before an opening quote, which CSV would take for text.
        let text = SPACED_QUOTE.replace_all(&text, "$1$2");
        let headed = [b',', b';', b'\t', b'|'].into_iter().filter_map(|delimiter| {
            let reader = csv::ReaderBuilder::new()
                .delimiter(delimiter)
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes());
            let mut records = reader.into_records().flatten();
            let header = records.by_ref().take(100).find(|record| record.iter().filter_map(language).count() >= 2)?;
            Some((header, records))
        });
        let (header, records) = (headed.min_by_key(|(header, _)| header.position().map(csv::Position::byte)))
            .ok_or_else(|| {
                Error::Glossary("it has no header row that names two languages, such as \"en,es\"".into())
            })?;
        let mut glossary = Self { columns: header.iter().map(language).collect(), ..Self::default() };
        for record in records.filter(|record| *record != header) {
            let line = record.position().map_or(0, csv::Position::line);
            let start = record.position().map_or(0, csv::Position::byte) as usize;
            if record.iter().any(|cell| cell.contains(['\n', '\r']) && text.ends_with(cell))
                && text.get(start..).is_some_and(|rest| rest.matches('"').count() % 2 == 1)
            {
                return Err(Error::Glossary(format!("line {line} opens a quote that is never closed")));
            }
            glossary
                .add(record.iter().map(tidy).collect())
                .map_err(|cause| Error::Glossary(format!("line {line} {cause}")))?;
        }
        Ok(glossary)
    }

    fn add(&mut self, mut row: Vec<String>) -> Result<(), String> {
        if row.iter().skip(self.columns.len()).any(|cell| !cell.is_empty()) {
            return Err("has more cells than the header; put quotes around a cell that holds the separator".into());
        }
        row.resize(self.columns.len(), String::new());
        for (column, cell) in row.iter().enumerate() {
            if self.columns[column].is_some() && cell.contains(char::is_alphabetic) {
                self.places.entry(key(cell)).or_default().push((self.rows.len(), column));
            }
        }
        self.rows.push(row);
        Ok(())
    }

    /// Whether a column holds this language.
    pub fn has(&self, language: Language) -> bool {
        self.columns.contains(&Some(language))
    }

    /// The language that the text is listed in, and its translation. Of several entries, the closest in spelling
    /// wins, and then the first.
    pub(crate) fn look_up(&self, text: &str, from: Option<Language>, to: Language) -> Option<(Language, String)> {
        let text = tidy(text);
        let target = self.columns.iter().position(|column| *column == Some(to))?;
        let entries = self.places.get(&key(&text))?.iter().filter_map(|&(row, column)| {
            let language =
                self.columns[column].filter(|language| *language != to && from.is_none_or(|from| from == *language))?;
            Some((language, &self.rows[row][column], &self.rows[row][target]))
                .filter(|(.., translation)| !translation.is_empty())
        });
        let (language, entry, translation) =
            entries.min_by_key(|(_, entry, _)| (**entry != text, entry.to_lowercase() != text.to_lowercase()))?;
        Some((
            language,
            if is_capitals(&text) && !is_capitals(entry) { translation.to_uppercase() } else { translation.clone() },
        ))
    }
}
