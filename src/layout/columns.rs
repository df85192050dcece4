//! Stacks rows into columns by their look, and cuts the columns into blocks by their words.

use super::rows::Row;
use crate::Script;
use crate::geometry::Rect;
use crate::words::{is_capitals, is_closer, is_connector, is_negation, lexicon, starts_upper, words};

/// The rows of each block, from top to bottom.
pub fn blocks(rows: &[Row]) -> Vec<Vec<usize>> {
    let nearest = |i: usize, sign: f32| {
        let stacked = (0..rows.len()).filter_map(|j| Some((j, sign * pitch(&rows[i], &rows[j])?)));
        stacked.filter(|&(_, pitch)| pitch > 0.45 * rows[i].ink.size).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(j, _)| j)
    };
    let below: Vec<Option<usize>> = (0..rows.len())
        .map(|i| nearest(i, 1.0).filter(|&j| nearest(j, -1.0) == Some(i) && look_alike(&rows[i], &rows[j])))
        .collect();
    let mut is_taken = vec![false; rows.len()];
    let heads = (0..rows.len()).filter(|i| !below.contains(&Some(*i)));
    // Rows around a circle can form a ring, which has no head.
    let columns = heads.chain(0..rows.len()).map(|head| {
        let column = std::iter::successors(Some(head), |&i| below[i]);
        column.take_while(|&i| !std::mem::replace(&mut is_taken[i], true)).collect::<Vec<_>>()
    });
    columns.flat_map(|column| cut(rows, &column)).collect()
}

/// How far the baseline of `b` lies below that of `a`, if one stands over the other.
fn pitch(a: &Row, b: &Row) -> Option<f32> {
    let reach = a.region.rect.width() + b.region.rect.width() + 4.0 * a.ink.size;
    let is_near = (a.region.frame.origin - b.region.frame.origin).length() < reach;
    let (theirs, baseline) = is_near.then(|| a.sees(b))??;
    let shared = a.region.rect.intersection(theirs).width();
    (shared > 0.3 * a.region.rect.width().min(theirs.width())).then_some(baseline)
}

fn first_word(row: &Row) -> &str {
    words(&row.text).next().unwrap_or_default()
}

/// Whether the words alone show that the phrase goes on from `a` to `b`.
fn runs_on(a: &Row, b: &Row) -> bool {
    let last = a.text.rsplit(' ').next().unwrap_or_default();
    let is_open = is_connector(last) && last.len() > 1 && !last.eq_ignore_ascii_case("am")
        || last.ends_with([',', '&', '-', '/']);
    is_open
        || b.text.starts_with(['&'])
        || b.text.starts_with(char::is_lowercase) && is_connector(first_word(b)) && !is_capitals(&a.text)
}

fn look_alike(a: &Row, b: &Row) -> bool {
    let (Some(pitch), Some((theirs, _))) = (pitch(a, b), a.sees(b)) else { return false };
    let (em, own) = (a.ink.size.max(b.ink.size), a.region.rect);
    let offsets = [theirs.left - own.left, theirs.centre().x - own.centre().x, theirs.right - own.right];
    let is_aligned = offsets.iter().any(|offset| offset.abs() < 1.2 * em + 0.03 * own.width())
        || (-4.0 * em..0.0).contains(&offsets[0]);
    let goes_on = runs_on(a, b);
    let is_prose = [a, b].iter().all(|row| words(&row.text).count() >= 5);
    let sizes = if goes_on {
        2.0
    } else if is_prose {
        1.4
    } else {
        1.24 + 1.5 / em
    };
    let weight = (a.ink.stem / b.ink.stem).max(b.ink.stem / a.ink.stem);
    let scripts = [a, b].map(|row| {
        Script::of_text(&row.text).map(|script| if script == Script::Japanese { Script::Han } else { script })
    });
    let are_read =
        [a, b].iter().all(|row| !row.text.is_empty()) && (scripts[0] == scripts[1] || scripts.contains(&None));
    are_read
        && (is_aligned || goes_on)
        && pitch < em * if is_prose || goes_on { 2.0 } else { 1.75 }
        && a.size_ratio(b) < sizes
        && weight < if goes_on { 1.8 } else { 1.36 + 4.0 / em }
        && a.shares_colors(b)
}

/// Whether a number stands to the side of a row, as in a menu, a receipt or a table of distances.
fn has_figure(row: &Row, rows: &[Row]) -> bool {
    let is_figure = |other: &&Row| {
        other.text.contains(|c: char| c.is_ascii_digit()) && words(&other.text).all(|word| word.len() <= 3)
    };
    let is_beside = |(theirs, baseline): (Rect, f32)| {
        let gap = -row.region.rect.intersection(theirs).width();
        baseline.abs() < 0.45 * row.ink.size && (0.0..30.0 * row.ink.size).contains(&gap)
    };
    let ends_in_price = row.text.rsplit_once(' ').is_some_and(|(_, last)| super::rows::is_price(last));
    ends_in_price || rows.iter().filter(is_figure).filter_map(|other| row.sees(other)).any(is_beside)
}

fn cut(rows: &[Row], column: &[usize]) -> Vec<Vec<usize>> {
    let row = |at: usize| &rows[column[at]];
    let pitches: Vec<f32> = (1..column.len()).map(|at| pitch(row(at - 1), row(at)).unwrap_or(0.0)).collect();
    let widest = column.iter().map(|&i| rows[i].region.rect.width()).fold(0.0, f32::max);
    // In a list nearly every row starts with a capital: those of the column, or of that size anywhere.
    let are_items = |peers: Vec<&Row>, least: usize| {
        peers.len() >= least && peers.iter().filter(|row| !starts_upper(first_word(row))).count() * 5 <= peers.len()
    };
    let peers = || rows.iter().filter(|other| other.has_words() && other.size_ratio(row(0)) < 1.15).collect();
    let is_list = are_items(column.iter().map(|&i| &rows[i]).collect(), 4) || column.len() > 1 && are_items(peers(), 8);
    let breaks_before = |at: usize| {
        let (a, b) = (row(at - 1), row(at));
        let beside = [at.checked_sub(2), Some(at)].into_iter().flatten().filter_map(|at| pitches.get(at));
        let is_spaced = beside.copied().reduce(f32::min).is_some_and(|least| pitches[at - 1] > 1.3 * least + 1.0);
        let is_priced = has_figure(a, rows) && has_figure(b, rows);
        if is_priced || !a.has_words() && !runs_on(a, b) || super::rows::is_price(&b.text) {
            return true;
        }
        if runs_on(a, b) {
            return is_spaced && !b.text.starts_with(char::is_lowercase) && !a.text.ends_with(char::is_alphabetic);
        }
        // Whether the next word would have fitted on this row.
        let next_word = b.region.rect.width() * (b.text.split(' ').next().unwrap_or_default().len() + 1) as f32
            / b.text.len() as f32;
        let has_room = a.region.rect.width() + next_word < 0.97 * widest;
        let is_indented = a.sees(b).is_some_and(|(theirs, _)| {
            theirs.left > a.region.rect.left + 0.7 * a.ink.size && theirs.width() > 0.8 * widest
        });
        is_spaced || starts_anew(a, b, Column { is_list, has_room, is_indented })
    };
    let mut blocks: Vec<Vec<usize>> = Vec::new();
    for (at, &index) in column.iter().enumerate() {
        match blocks.last_mut() {
            Some(block) if !breaks_before(at) => block.push(index),
            _ => blocks.push(vec![index]),
        }
    }
    blocks
}

struct Column {
    /// Nearly all its rows start with a capital.
    is_list: bool,
    has_room: bool,
    is_indented: bool,
}

/// Whether `b` begins something new, where no word ties it to `a`.
fn starts_anew(a: &Row, b: &Row, column: Column) -> bool {
    let count = words(&a.text).count();
    let is_full = count >= 4 && !column.has_room;
    if Script::of_text(&a.text).is_some_and(|script| !script.has_spaces()) {
        return a.text.chars().count() < 9 || column.has_room && a.text.ends_with(['。', '！', '？']);
    }
    if a.text.ends_with(['.', '!', '?', ':']) && !b.text.starts_with(char::is_lowercase) {
        return (count >= 2 || b.text.ends_with('.') && words(&b.text).count() == 1)
            && (!is_full || column.is_indented);
    }
    let ends_in_figure =
        |row: &Row| row.text.rsplit(' ').next().is_some_and(|last| last.contains(|c: char| c.is_ascii_digit()));
    let are_entries = a.text.contains(':') && b.text.contains(':') && count < 8
        || ends_in_figure(b) && b.has_words() && count < 4 && !is_capitals(&b.text);
    if starts_upper(&b.text) && are_entries
        || words(&a.text).next_back().is_some_and(is_closer) && !b.text.starts_with(char::is_lowercase)
    {
        return true;
    }
    if is_capitals(&a.text) != is_capitals(&b.text) && b.has_words() {
        return !(is_full && is_capitals(&b.text) || !is_capitals(&a.text) && b.text.len() <= 4);
    }
    if !b.has_words() {
        return count < 2 || column.is_list;
    }
    if is_capitals(&a.text) {
        // "NO PARKING" and "VEHICLES WILL BE TOWED" say the opposite when they are joined.
        let denies = |row: &Row| is_negation(first_word(row), crate::Language::ENGLISH, false) == Some(true);
        return !is_full
            && (denies(a) && count >= 2 && !is_connector(first_word(b)) || denies(b) && words(&b.text).count() >= 2);
    }
    if b.text.starts_with(char::is_lowercase) || is_full && !column.is_list {
        return false;
    }
    // A capital: only a name or a title set in Title Case goes on.
    let is_title = |row: &Row| words(&row.text).all(|word| starts_upper(word) || is_connector(word));
    let is_place = |row: &Row| {
        words(&row.text).all(|word| {
            lexicon::entry(word, crate::Language::ENGLISH).is_some_and(|entry| starts_upper(entry.spelling))
        })
    };
    column.is_list
        || is_place(a) && !is_connector(first_word(b)) && lexicon::least_cost(first_word(b)).is_none_or(|_| is_place(b))
        || !is_title(a)
        || !is_title(b)
        || count > 1 && words(&b.text).count() > 1
        || a.text.ends_with(|c: char| c.is_ascii_digit())
}
