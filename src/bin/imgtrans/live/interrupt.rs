//! Ctrl-C, as a request to stop tidily.

use std::sync::atomic::{AtomicBool, Ordering};

/// What a shell reports for a program that Ctrl-C ended.
pub const STATUS: i32 = 130;

static IS_RAISED: AtomicBool = AtomicBool::new(false);

/// From now on the first Ctrl-C, hang-up or termination signal raises the flag, and the second ends the process.
pub fn catch() {
    // It fails where a handler is already set, which is then this one.
    let _ = ctrlc::set_handler(|| {
        if IS_RAISED.swap(true, Ordering::Relaxed) {
            std::process::exit(STATUS);
        }
    });
}

pub fn is_raised() -> bool {
    IS_RAISED.load(Ordering::Relaxed)
}
