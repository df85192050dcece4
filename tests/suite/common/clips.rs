//! Makes and inspects videos with the system's ffmpeg.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::sample;

/// Runs a tool that must be installed, and returns its standard output.
#[track_caller]
pub fn tool(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; apt install ffmpeg xdotool"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub fn ffmpeg() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-nostdin", "-y"]);
    command
}

/// Films at 30 frames a second. In `graph`, `[sign]` is the car park's sign at 640x480, where "Emergency exit" lies
/// within 160..500 across and 225..285 down, and input 1 is a tone. `options` are split at spaces.
pub fn film(path: &Path, graph: &str, options: &str) {
    let graph = format!("[0]scale=640:480,setsar=1,format=rgb24,loop=-1:1,setpts=N/30/TB[sign];{graph},format=yuv420p");
    let mut command = ffmpeg();
    command.args(["-framerate", "30", "-i"]).arg(sample("car-park.jpg")).args(["-f", "lavfi", "-i", "sine"]);
    tool(command.args(["-filter_complex", &graph, "-preset", "ultrafast"]).args(options.split(' ')).arg(path));
}

/// The streams, the format, and the picture's frames.
pub fn probe(path: &Path) -> Value {
    let mut command = Command::new("ffprobe");
    command.args(["-v", "error", "-of", "json", "-show_entries", "stream:format:frame=media_type,pts_time"]).arg(path);
    let mut answer: Value = serde_json::from_slice(&tool(&mut command)).unwrap();
    answer["frames"].as_array_mut().unwrap().retain(|frame| frame["media_type"] == "video");
    answer
}

/// The block of a JSON row that says "Emergency exit".
pub fn exit_sign(row: &Value) -> Option<&Value> {
    row["blocks"].as_array().unwrap().iter().find(|block| block["text"] == "Emergency exit")
}
