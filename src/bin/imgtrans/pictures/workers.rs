//! Spreading pictures over the cores, with their results in order and their memory bounded.

use std::path::Path;
use std::sync::mpsc::sync_channel;
use std::sync::{Condvar, Mutex, PoisonError};

use anyhow::Result;
use imgtrans::picture::MAX_PIXELS;

const PIXELS_A_WORKER: u64 = 50_000_000;
const MOST_PIXELS: u64 = 600_000_000;
/// How far each worker may run ahead of the first unfinished picture.
const MOST_WAITING_RESULTS: usize = 64;

/// Runs `work` on each of rayon's threads, and `finish` on this one in the items' order, until that fails.
///
/// Each item comes with the pixels that it will hold. A parallel iterator would not do: a thread that waits inside one
/// picture would start another.
pub fn in_order<T: Send, R: Send>(
    items: impl Iterator<Item = (T, u64)> + Send,
    work: impl Fn(T) -> R + Sync,
    finish: impl FnMut(R) -> Result<()>,
) -> Result<()> {
    let workers = rayon::current_num_threads();
    let budget = Budget::new((workers as u64 * PIXELS_A_WORKER).min(MOST_PIXELS));
    let (order, results) = sync_channel(workers * MOST_WAITING_RESULTS);
    let queue = Mutex::new(items);
    let (queue, budget, work) = (&queue, &budget, &work);
    let next = move || {
        // Held while waiting for the budget, so that small pictures do not starve a large one.
        let mut queue = queue.lock().ok()?;
        let (item, pixels) = queue.next()?;
        let share = budget.take(pixels);
        let (sender, receiver) = sync_channel(1);
        order.send(receiver).ok()?;
        Some((item, share, sender))
    };
    rayon::in_place_scope(|scope| {
        scope.spawn_broadcast(move |_, _| {
            while let Some((item, _share, sender)) = next() {
                // Nobody listens once `finish` has failed.
                let _ = sender.send(work(item));
            }
        });
        results.into_iter().map_while(|result| result.recv().ok()).try_for_each(finish)
    })
}

/// What a file will take in memory, in pixels of 3 bytes. One whose header does not say is taken for the largest.
pub fn weight(path: &Path) -> u64 {
    // A pipe can be read only once.
    let Some(file) = path.metadata().ok().filter(|metadata| metadata.is_file()) else { return 0 };
    let pixels = imagesize::size(path).map_or(MAX_PIXELS, |size| size.width.saturating_mul(size.height) as u64);
    pixels.min(MAX_PIXELS) + file.len() / 3
}

struct Budget {
    whole: u64,
    free: Mutex<u64>,
    returned: Condvar,
}

struct Share<'a>(&'a Budget, u64);

impl Budget {
    fn new(whole: u64) -> Self {
        Self { whole, free: Mutex::new(whole), returned: Condvar::new() }
    }

    /// A picture larger than the whole budget runs alone.
    fn take(&self, pixels: u64) -> Share<'_> {
        let pixels = pixels.min(self.whole);
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self.returned.wait_while(free, |free| *free < pixels).unwrap_or_else(PoisonError::into_inner) -= pixels;
        Share(self, pixels)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += self.1;
        self.0.returned.notify_all();
    }
}
