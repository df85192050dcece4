//! From frames to a file, with the sound of the video that they came from.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::probe::Ratio;
use super::{Frame, Priority, Process, Video, add_input, file_url, matroska, tool};
use crate::output::Output;
use crate::terminal;

/// Extensions, and ffmpeg's names for their containers.
const CONTAINERS: [(&str, &str); 9] = [
    ("mp4", "mp4"),
    ("m4v", "mp4"),
    ("mov", "mov"),
    ("3gp", "3gp"),
    ("mkv", "matroska"),
    ("webm", "webm"),
    ("avi", "avi"),
    ("mpg", "vob"),
    ("mpeg", "vob"),
];
const CANNOT_WRITE: &str = "cannot write the video";
const CAMERA_RATE: Ratio = (30, 1);
/// So many frames may wait for the encoder before they hold up the caller.
const QUEUE: usize = 6;

fn container(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?;
    CONTAINERS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|(_, container)| *container)
}

/// Whether the name is that of a video that can be both read and written.
pub fn is_video(path: &Path) -> bool {
    container(path).is_some()
}

/// Dropping it leaves no file.
pub struct Encoder {
    process: Process,
    frames: SyncSender<Frame>,
    feeder: JoinHandle<io::Result<()>>,
    output: Output,
    priority: Priority,
}

impl Encoder {
    /// `source` is the file that the frames come from, if they do.
    pub fn start(output: Output, source: Option<&Video>, priority: Priority) -> Result<Self> {
        let container = container(output.path()).context("a video's name needs an extension such as .mp4")?;
        let rate = source.and_then(|video| video.rate).unwrap_or(CAMERA_RATE);
        let mut command = tool("ffmpeg");
        // The draft exists, and is ours. Without -copyts, a picture that starts after its sound would be moved.
        command.args(["-y", "-copyts", "-f", "matroska", "-i", "pipe:0"]).stdin(Stdio::piped());
        let sound = source.filter(|video| !video.sounds.is_empty());
        if let Some(video) = sound {
            add_input(command.args(["-itsoffset", &format!("{:.6}", -video.start)]), &video.path);
        }
        add_picture(&mut command, source, container, rate, priority);
        sound.iter().for_each(|video| add_sound(&mut command, video, container, priority));
        // Metadata, chapters and data tracks can all hold the place where the video was taken.
        command.args(["-map_metadata", "-1", "-map_chapters", "-1"]);
        if let Some(created) = source.and_then(|video| video.created.as_ref()) {
            command.args(["-metadata", &format!("creation_time={created}")]);
        }
        if matches!(container, "mp4" | "mov" | "3gp") {
            command.args(["-movflags", "+faststart"]);
        }
        command.args(["-f", container]).arg(file_url(output.path()));

        let mut process = Process::start(&mut command, |_| false)?;
        let mut pipe = process.child.stdin.take().context("no pipe")?;
        let (frames, queue) = sync_channel::<Frame>(QUEUE);
        let feeder = std::thread::spawn(move || {
            for (count, Frame { time, pixels, .. }) in queue.into_iter().enumerate() {
                if count == 0 {
                    let interval = Duration::from_secs(rate.1.into()) / rate.0;
                    pipe.write_all(&matroska::header(pixels.width(), pixels.height(), interval))?;
                }
                pipe.write_all(&matroska::frame_head(time, pixels.len()))?;
                pipe.write_all(&pixels)?;
            }
            Ok(())
        });
        Ok(Self { process, frames, feeder, output, priority })
    }

    /// Every frame must have the size of the first.
    pub fn write(&mut self, frame: Frame) -> Result<()> {
        let stopped = |_| self.process.finish().err().unwrap_or_else(|| anyhow!("ffmpeg stopped early"));
        self.frames.send(frame).map_err(stopped).context(CANNOT_WRITE)
    }

    /// Completes the file and gives it its name.
    pub fn finish(self) -> Result<()> {
        let Self { mut process, frames, feeder, output, priority } = self;
        drop(frames);
        let fed = feeder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        match process.wait().context(CANNOT_WRITE)? {
            // A recording cannot be made again, so a flaw such as a gap in its sound does not cost it.
            Some(complaint) if priority == Priority::Speed => terminal::note(complaint),
            Some(complaint) => return Err(complaint.context(CANNOT_WRITE)),
            None => {}
        }
        // Not as an I/O error, or a broken pipe would pass for a closed standard output.
        fed.map_err(|error| anyhow!("{CANNOT_WRITE}: {error}"))?;
        output.finish()
    }
}

fn add_sound(command: &mut Command, video: &Video, target: &str, priority: Priority) {
    command.args(video.sounds.iter().flat_map(|stream| ["-map".to_owned(), format!("1:{stream}")]));
    let is_copied = priority == Priority::Quality && container(&video.path) == Some(target);
    let codec = match target {
        _ if is_copied => "copy",
        "webm" => "libopus",
        "avi" | "vob" => "ac3",
        _ => "aac",
    };
    command.args(["-c:a", codec]);
    if priority == Priority::Speed {
        // The sound ends with the picture, whichever is the longer.
        command.args(["-af", "apad", "-shortest"]);
    }
}

fn add_picture(command: &mut Command, source: Option<&Video>, container: &str, rate: Ratio, priority: Priority) {
    let codec = match (container, priority) {
        ("webm", Priority::Quality) => "libvpx-vp9 -crf 26 -b:v 0 -cpu-used 4 -row-mt 1",
        ("webm", Priority::Speed) => "libvpx-vp9 -crf 30 -b:v 0 -cpu-used 8 -row-mt 1 -deadline realtime",
        (_, Priority::Quality) => "libx264 -crf 18 -preset veryfast",
        (_, Priority::Speed) => "libx264 -crf 23 -preset ultrafast",
    };
    command.args(["-map", "0:v", "-c:v"]).args(codec.split(' '));
    // AVI has a slot for every tick.
    let (seconds, ticks) = match source.and_then(|video| video.time_base) {
        _ if container == "avi" => (rate.1, rate.0),
        time_base => time_base.unwrap_or((1, 90_000)),
    };
    let mode = if container == "avi" { "vfr" } else { "passthrough" };
    command.args(["-fps_mode", mode, "-enc_time_base:v", &format!("{seconds}:{ticks}")]);

    let color = source.map_or([Some("bt709"); 3], |video| video.color.each_ref().map(Option::as_deref));
    // The way back from RGB is the way that the decoder came, which is BT.601 for a file that names no matrix.
    let (matrix, tag) = match color[0] {
        Some("bt709") => ("bt709", "bt709"),
        Some("bt2020nc") => ("bt2020", "bt2020nc"),
        Some(_) => ("bt601", "smpte170m"),
        None => ("bt601", "unknown"),
    };
    let [primaries, transfer] = [color[1], color[2]].map(|name| name.unwrap_or("unknown"));
    // Halved colour needs even sides.
    let is_even = source.is_none_or(|video| video.width.is_multiple_of(2) && video.height.is_multiple_of(2));
    let (across, down) = source.and_then(|video| video.aspect).unwrap_or((1, 1));
    let filters = [
        format!("scale=out_color_matrix={matrix}:out_range=tv"),
        format!("format={}", if is_even { "yuv420p" } else { "yuv444p" }),
        format!("setsar={across}/{down}:max=65535"),
        format!("setparams=range=tv:colorspace={tag}:color_primaries={primaries}:color_trc={transfer}"),
    ];
    command.args(["-vf", &filters.join(",")]);
}
