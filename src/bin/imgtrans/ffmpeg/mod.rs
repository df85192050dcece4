//! Video files, through the system's `ffmpeg` and `ffprobe`.

mod decode;
mod encode;
mod matroska;
mod probe;

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
pub use decode::Decoder;
pub use encode::{Encoder, is_video};
use imgtrans::image::RgbImage;
pub use probe::Video;

/// Only formats that hold their own data. A playlist or script, whatever its name, could point at other files or hosts.
const DEMUXERS: &str = "mov,matroska,avi,mpeg,mpegts,flv,asf,ogg,gif,yuv4mpegpipe,mjpeg,h264,hevc";

pub struct Frame {
    /// Counted from 0 in the source.
    pub index: u64,
    /// Since the source's start.
    pub time: Duration,
    pub pixels: RgbImage,
}

/// What counts in decoding and encoding.
#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    /// A file is being converted.
    Quality,
    /// Somebody is watching, and may stop at any time.
    Speed,
}

/// With its protocol spelled out, no name is taken for an option or an address.
fn file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

fn tool(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-hide_banner", "-loglevel", "error"]).env("AV_LOG_FORCE_NOCOLOR", "1").env_remove("FFREPORT");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    // Ctrl-C must reach imgtrans alone, which then lets ffmpeg finish its file.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NEW_PROCESS_GROUP);
    }
    command
}

fn add_input(command: &mut Command, path: &Path) {
    command.args(["-protocol_whitelist", "file", "-format_whitelist", DEMUXERS, "-i"]).arg(file_url(path));
}

/// A running tool, which dropping kills.
struct Process {
    child: Child,
    /// Reads its standard error, and returns the first complaint.
    listener: Option<JoinHandle<Option<String>>>,
}

impl Process {
    /// `take` sees each line of standard error, and says whether it was data rather than a complaint.
    fn start(command: &mut Command, mut take: impl FnMut(&str) -> bool + Send + 'static) -> Result<Self> {
        let program = command.get_program().display().to_string();
        let mut child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => anyhow!(
                "video needs {program}, which is not on the PATH; install ffmpeg with `apt install ffmpeg`, \
                 `brew install ffmpeg` or `winget install ffmpeg`"
            ),
            _ => anyhow!("cannot run {program}: {error}"),
        })?;
        let lines = BufReader::new(child.stderr.take().context("no pipe")?).split(b'\n').map_while(Result::ok);
        let listener = std::thread::spawn(move || {
            let lines = lines.map(|line| String::from_utf8_lossy(&line).into_owned());
            // Not `next`: the pipe has to be drained.
            lines.filter(|line| !take(line) && !line.trim().is_empty()).reduce(|first, _| first)
        });
        Ok(Self { child, listener: Some(listener) })
    }

    /// Waits for its end. Returns the complaint of a run that succeeded all the same.
    fn wait(&mut self) -> Result<Option<anyhow::Error>> {
        let status = self.child.wait()?;
        let complaint = self.listener.take().and_then(|listener| listener.join().ok().flatten());
        match complaint.map(|complaint| anyhow!("ffmpeg: {}", without_origin(&complaint))) {
            complaint if status.success() => Ok(complaint),
            complaint => Err(complaint.unwrap_or_else(|| anyhow!("ffmpeg ended with {status}"))),
        }
    }

    /// Waits for its end. A complaint counts as failure, because ffmpeg exits with 0 on a file that is cut short.
    fn finish(&mut self) -> Result<()> {
        self.wait()?.map_or(Ok(()), Err)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may well have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Takes off a leading `[mov,mp4 @ 0x55d0] ` or `file:clip.mp4: `.
fn without_origin(line: &str) -> &str {
    let rest = match line {
        _ if line.starts_with('[') => line.split_once("] "),
        _ if line.starts_with("file:") => line.rsplit_once(": "),
        _ => None,
    };
    rest.map_or(line, |(_, rest)| rest).trim()
}
