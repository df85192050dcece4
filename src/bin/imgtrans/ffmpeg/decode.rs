//! From a file to upright RGB frames, each with its own time.

use std::io::Read;
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use imgtrans::image::RgbImage;

use super::{Frame, Priority, Process, Video, add_input, tool};

/// Raw frames carry no times, so these filters write `frame:N pts:MICROSECONDS ...` and [`MARK`] to standard error.
const PRINT_TIMES: &str =
    r"settb=AVTB,metadata=add:key=imgtrans:value=1,metadata=print:key=imgtrans:direct=1:file='pipe\:2'";
const MARK: &str = "imgtrans=1";
/// A frame's time is written before its pixels, so this passes only if a complaint has garbled the line.
const TIME_DEADLINE: Duration = Duration::from_secs(10);
/// Frames are at least this far apart, because containers refuse two at one time.
const SHORTEST_FRAME: Duration = Duration::from_millis(1);

pub struct Decoder {
    process: Process,
    pixels: ChildStdout,
    times: Receiver<Duration>,
    size: (u32, u32),
    count: u64,
    earliest: Duration,
}

impl Decoder {
    pub fn open(video: &Video, priority: Priority) -> Result<Self> {
        let Video { width, height, .. } = *video;
        let mut command = tool("ffmpeg");
        command.args(["-nostdin", "-xerror"]).stdout(Stdio::piped());
        add_input(&mut command, &video.path);
        let flags = if priority == Priority::Quality { "bicubic+accurate_rnd+full_chroma_int" } else { "bicubic" };
        command.args(["-map", "0:V:0", "-vf", &format!("{PRINT_TIMES},scale={width}:{height}:flags={flags}")]);
        command.args(["-fps_mode", "passthrough", "-enc_time_base", "1:1000000"]);
        command.args(["-pix_fmt", "rgb24", "-f", "rawvideo", "pipe:1"]);
        let (sender, times) = channel();
        let mut process = Process::start(&mut command, move |line| {
            let Some((_, rest)) = line.strip_prefix("frame:").and_then(|line| line.split_once("pts:")) else {
                return line == MARK;
            };
            let micros = rest.split_whitespace().next().and_then(|pts| pts.parse().ok()).unwrap_or_default();
            sender.send(Duration::from_micros(micros)).is_ok()
        })?;
        let pixels = process.child.stdout.take().context("no pipe")?;
        Ok(Self { process, pixels, times, size: (width, height), count: 0, earliest: Duration::ZERO })
    }

    /// `None` after the last frame of a sound file.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        let (index, mut pixels) = (self.count, RgbImage::new(self.size.0, self.size.1));
        let damaged = || format!("the video is damaged or cut short after {index} frames");
        if self.pixels.read_exact(&mut pixels).is_err() {
            self.process.finish().with_context(damaged)?;
            ensure!(index > 0, "the video has no frames");
            return Ok(None);
        }
        let time = self.times.recv_timeout(TIME_DEADLINE).ok().with_context(damaged)?.max(self.earliest);
        (self.count, self.earliest) = (index + 1, time + SHORTEST_FRAME);
        Ok(Some(Frame { index, time, pixels }))
    }
}
