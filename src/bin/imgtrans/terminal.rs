//! Messages and progress bars on standard error.

use std::fmt::Display;
use std::io::Write;
use std::sync::{LazyLock, Mutex, PoisonError};

use imgtrans::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

/// Every bar goes through this, so that messages do not tear them.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Text from pictures and file names must not be able to steer the terminal.
pub fn printable(text: impl Display) -> String {
    let is_unsafe =
        |c: char| c.is_control() || ('\u{202a}'..='\u{202e}').contains(&c) || ('\u{2066}'..='\u{2069}').contains(&c);
    text.to_string()
        .chars()
        .map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

pub fn note(message: impl Display) {
    // With standard error closed there is nobody to tell.
    let _ = BARS.suspend(|| writeln!(std::io::stderr(), "{}", printable(message)));
}

pub fn error(message: impl Display) {
    note(format_args!("imgtrans: {message}"));
}

pub fn show_download(progress: Progress<'_>) {
    static CURRENT: Mutex<Option<ProgressBar>> = Mutex::new(None);
    let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    let is_same = |bar: &ProgressBar| matches!(progress, Progress::Fetching { name, .. } if name == bar.message());
    if let Some(bar) = current.take_if(|bar| !is_same(bar)) {
        bar.finish_and_clear();
    }
    match progress {
        Progress::Waiting => note("waiting for another imgtrans to finish its download"),
        Progress::Fetching { name, done, total } => {
            let bar = current.get_or_insert_with(|| {
                note(format_args!("fetching {name}"));
                let style =
                    ProgressStyle::with_template("{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left");
                BARS.add(
                    ProgressBar::no_length()
                        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                        .with_message(name.to_owned()),
                )
            });
            bar.set_length(total.unwrap_or(done));
            bar.set_position(done);
        }
        _ => {}
    }
}
