//! Frames that arrive at their own pace, from a camera or from a file that plays like one.

use std::sync::mpsc::{Receiver, RecvTimeoutError, TrySendError, sync_channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};

use crate::ffmpeg::{Decoder, Frame, Priority, Video};

/// So many frames may wait to be shown; later ones are dropped.
const QUEUE: usize = 3;
/// How long the caller is kept waiting before it can attend to keys and signals.
const POLL: Duration = Duration::from_millis(50);

pub struct Source {
    name: String,
    frames: Receiver<Result<Frame>>,
    /// How long it may stay silent.
    patience: Option<Duration>,
    last: Instant,
}

pub enum Arrival {
    Frame(Frame),
    NotYet,
    End,
}

impl Source {
    /// Runs `produce` on a thread. It hands each frame to its argument, and returns once that says `false`.
    pub fn spawn(
        name: String,
        patience: Option<Duration>,
        produce: impl FnOnce(&dyn Fn(Frame) -> bool) -> Result<()> + Send + 'static,
    ) -> Self {
        let (sender, frames) = sync_channel(QUEUE);
        std::thread::spawn(move || {
            let offer = |frame| !matches!(sender.try_send(Ok(frame)), Err(TrySendError::Disconnected(_)));
            if let Err(error) = produce(&offer) {
                // Nobody may be listening any more.
                let _ = sender.send(Err(error));
            }
        });
        Self { name, frames, patience, last: Instant::now() }
    }

    pub fn play(video: Video) -> Self {
        Self::spawn(video.path.display().to_string(), None, move |offer| {
            let (mut decoder, mut first) = (Decoder::open(&video, Priority::Speed)?, None);
            while let Some(frame) = decoder.next_frame()? {
                let (started, offset) = *first.get_or_insert((Instant::now(), frame.time));
                std::thread::sleep((frame.time - offset).saturating_sub(started.elapsed()));
                if !offer(frame) {
                    break;
                }
            }
            Ok(())
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn receive(&mut self) -> Result<Arrival> {
        let arrival = match (self.frames.recv_timeout(POLL), self.patience) {
            (Ok(frame), _) => {
                self.last = Instant::now();
                frame.map(Arrival::Frame)
            }
            (Err(RecvTimeoutError::Disconnected), _) => Ok(Arrival::End),
            (Err(RecvTimeoutError::Timeout), Some(patience)) if self.last.elapsed() > patience => Err(anyhow!(
                "no picture for {} seconds; check the cable, and that no other program is using it",
                patience.as_secs()
            )),
            (Err(RecvTimeoutError::Timeout), _) => Ok(Arrival::NotYet),
        };
        arrival.with_context(|| self.name.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_that_hangs_is_given_up() {
        let (_keep, never) = std::sync::mpsc::channel::<()>();
        let mut source = Source::spawn("camera 0".into(), Some(Duration::ZERO), move |_| Ok(never.recv()?));
        assert!(format!("{:#}", source.receive().err().unwrap()).starts_with("camera 0: no picture"));
    }
}
