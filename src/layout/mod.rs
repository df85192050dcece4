//! Groups lines into blocks and puts them in reading order, from their geometry, look and words.

mod cells;
mod columns;
mod order;
mod rows;

pub(crate) use cells::split;

use crate::geometry::{Frame, Point};
use crate::words::{lexicon, words};
use crate::{Block, Line, Script};

pub(crate) fn blocks(lines: Vec<Line>) -> Vec<Block> {
    let rows = rows::rows(lines);
    let longest = rows.iter().max_by(|a, b| a.region.rect.width().total_cmp(&b.region.rect.width()));
    let Some(longest) = longest else { return Vec::new() };
    let page = Frame::straight(Point::default(), longest.region.frame.along);
    let is_right_to_left = Script::of_text(&longest.text).is_some_and(Script::is_right_to_left);
    let placed = columns::blocks(&rows).into_iter().filter_map(|members| {
        let members = || members.iter().map(|&index| &rows[index]);
        let place = members().map(|row| row.region.seen_from(&page)).reduce(|a, b| a.union(b))?;
        let text = members().fold(String::new(), |text, row| join(&text, &row.text));
        let lines = members().flat_map(|row| row.lines.iter().cloned()).collect();
        Some((place, Block { text, language: None, outcome: None, lines, style: None, painted: None }))
    });
    order::reading_order(placed.collect(), is_right_to_left)
}

/// Joins two rows' texts, mending a word that a hyphen split between them.
fn join(before: &str, after: &str) -> String {
    let is_unspaced =
        |c: Option<char>| c.is_none_or(|c| Script::of(c).is_some_and(|s| !s.has_spaces()) || "、。，".contains(c));
    if before.is_empty() || is_unspaced(before.chars().next_back()) && is_unspaced(after.chars().next()) {
        return format!("{before}{after}");
    }
    let stem = before.strip_suffix(['-', '\u{ad}', '‐', '¬']).filter(|stem| stem.ends_with(char::is_alphabetic));
    let Some(stem) = stem.filter(|_| after.starts_with(char::is_alphabetic)) else {
        return format!("{before} {after}");
    };
    let [head, tail] = [words(stem).next_back(), words(after).next()].map(Option::unwrap_or_default);
    let is_word = |word: &str| lexicon::least_cost(word).is_some();
    let changes_case = head.ends_with(char::is_lowercase) && tail.starts_with(char::is_uppercase);
    if matches!(tail, "und" | "oder" | "and" | "or") && !is_word(&format!("{head}{tail}")) {
        format!("{before} {after}")
    } else if changes_case || !is_word(&format!("{head}{tail}")) && is_word(head) && is_word(tail) && tail.len() > 3 {
        format!("{stem}-{after}")
    } else {
        format!("{stem}{after}")
    }
}

#[cfg(test)]
mod tests {
    use super::join;

    #[test]
    fn a_hyphen_goes_only_where_it_split_a_word() {
        assert_eq!(join("Authorised per-", "sonnel only"), "Authorised personnel only");
        assert_eq!(join("EMER-", "GENCY"), "EMERGENCY");
        assert_eq!(join("gluten-", "free bread"), "gluten-free bread");
        assert_eq!(join("Ein-", "und Ausgang"), "Ein- und Ausgang");
        assert_eq!(join("9 -", "17"), "9 - 17");
        assert_eq!(join("ポイ捨て", "禁止"), "ポイ捨て禁止");
    }
}
