//! `imgtrans clip.mp4 --to es`: every frame of a video.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use imgtrans::live::{Clip, Translated};
use imgtrans::{Engine, Job};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub use crate::ffmpeg::is_video;
use crate::ffmpeg::{Decoder, Encoder, Frame, Priority, Video};
use crate::live::{Commentary, Style, interrupt};
use crate::output::Output;
use crate::terminal;

/// `output` is replaced if it exists now: the caller has checked that it may be.
pub fn translate(input: &Path, output: &Path, engine: &Arc<Engine>, job: &Job, json: bool) -> Result<()> {
    let result = convert(input, output, engine, job, json);
    if interrupt::is_raised() {
        // The draft is gone by now, and the other inputs are not wanted either.
        std::process::exit(interrupt::STATUS);
    }
    result
}

fn convert(input: &Path, output: &Path, engine: &Arc<Engine>, job: &Job, json: bool) -> Result<()> {
    let video = Video::probe(input)?;
    interrupt::catch();
    let draft = Output::create(output, output.symlink_metadata().is_ok())?;
    let mut encoder = Encoder::start(draft, Some(&video), Priority::Quality)?;
    let mut decoder = Decoder::open(&video, Priority::Quality)?;
    let style = if json { Style::Json } else { Style::Quiet };
    let mut commentary = Commentary::new(style, input.display().to_string(), Some(output), engine.device());
    let bar = progress_bar(video.frames)?;

    let mut write = |Translated { frame: pixels, blocks }, (index, time)| {
        let frame = Frame { index, time, pixels };
        match commentary.tell(&frame, &blocks) {
            // The video is wanted even when nobody reads the rows any more.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write standard output"),
            _ => encoder.write(frame),
        }
    };
    let (mut clip, mut held) = (Clip::new(engine.clone(), *job), VecDeque::new());
    while let Some(Frame { index, time, pixels }) = decoder.next_frame()? {
        anyhow::ensure!(!interrupt::is_raised(), "interrupted");
        held.push_back((index, time));
        if let Some(translated) = clip.push(pixels)? {
            write(translated, held.pop_front().unwrap_or_default())?;
        }
        bar.inc(1);
    }
    clip.finish()?.zip(held).try_for_each(|(translated, place)| write(translated, place))?;
    encoder.finish()?;
    if !json {
        terminal::note(format_args!("wrote {}: {}", output.display(), commentary.summary()));
    }
    Ok(())
}

fn progress_bar(frames: Option<u64>) -> Result<ProgressBar> {
    let (bar, template) = match frames {
        Some(frames) => (ProgressBar::new(frames), "{wide_bar} {pos} of {len} frames, {eta} left"),
        None => (ProgressBar::no_length(), "{pos} frames"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear);
    Ok(terminal::BARS.add(bar))
}
