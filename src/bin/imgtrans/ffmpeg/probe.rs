//! What a video file says of itself.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Process, add_input, tool};

/// A little over 8K.
const MOST_PIXELS: u64 = 36_000_000;
const ENTRIES: &str = "format=start_time:format_tags=creation_time:stream_side_data=rotation:\
    stream_disposition=attached_pic:stream=index,codec_type,codec_name,width,height,sample_aspect_ratio,time_base,\
    r_frame_rate,avg_frame_rate,nb_frames,color_space,color_primaries,color_transfer";

/// A numerator and a denominator, neither of them zero.
pub type Ratio = (u32, u32);

/// The first video stream of a file, turned upright.
#[derive(Clone)]
pub struct Video {
    pub path: PathBuf,
    pub width: u32,
    pub height: u32,
    /// If the container counts them.
    pub frames: Option<u64>,
    /// The numbers of its sound streams.
    pub(super) sounds: Vec<u64>,
    /// A pixel's width to its height.
    pub(super) aspect: Option<Ratio>,
    /// Frames a second.
    pub(super) rate: Option<Ratio>,
    /// Seconds a tick.
    pub(super) time_base: Option<Ratio>,
    /// Seconds on the file's own clock at which it starts.
    pub(super) start: f64,
    /// The matrix, primaries and transfer curve, in ffmpeg's names.
    pub(super) color: [Option<String>; 3],
    pub(super) created: Option<String>,
}

impl Video {
    pub fn probe(path: &Path) -> Result<Self> {
        // It is opened more than once, which a pipe would not survive.
        ensure!(path.metadata()?.is_file(), "not an ordinary file");
        let mut command = tool("ffprobe");
        command.args(["-show_entries", ENTRIES, "-of", "json"]).stdout(Stdio::piped());
        add_input(&mut command, path);
        let mut process = Process::start(&mut command, |_| false)?;
        let answer = serde_json::from_reader::<_, Value>(process.child.stdout.take().context("no pipe")?);
        process.finish().context("not a video, or a damaged one")?;
        let answer = answer?;

        let format = &answer["format"];
        let streams =
            |kind| answer["streams"].as_array().into_iter().flatten().filter(move |it| it["codec_type"] == kind);
        let stream = streams("video").find(|it| it["disposition"]["attached_pic"] != 1).unwrap_or(&Value::Null);
        // ffmpeg can neither decode nor copy a codec that it has no name for, such as a phone's spatial sound.
        let sounds = streams("audio").filter(|it| it["codec_name"].is_string()).filter_map(|it| it["index"].as_u64());
        let side = |name: &str| stream[name].as_u64().and_then(|side| u32::try_from(side).ok()).filter(|&it| it > 0);
        let (width, height) = side("width").zip(side("height")).context("there is no picture in it")?;
        ensure!(
            u64::from(width) * u64::from(height) <= MOST_PIXELS,
            "{width}x{height} is too large; a video may have {} megapixels at most",
            MOST_PIXELS / 1_000_000
        );
        let ratio = |name: &str| {
            let (above, below) = stream[name].as_str()?.split_once(['/', ':'])?;
            Some((above.parse().ok()?, below.parse().ok()?)).filter(|&(above, below)| above > 0 && below > 0)
        };
        let mut rotations = stream["side_data_list"].as_array().into_iter().flatten().map(|data| &data["rotation"]);
        let is_on_its_side = rotations.any(|degrees| degrees.as_i64().is_some_and(|it| it.rem_euclid(180) == 90));
        let upright = |(across, down): Ratio| if is_on_its_side { (down, across) } else { (across, down) };
        let (width, height) = upright((width, height));
        let named = |name| stream[name].as_str().filter(|it| !["unknown", "reserved"].contains(it)).map(str::to_owned);
        Ok(Self {
            path: path.to_owned(),
            width,
            height,
            frames: stream["nb_frames"].as_str().and_then(|count| count.parse().ok()),
            sounds: sounds.collect(),
            aspect: ratio("sample_aspect_ratio").map(upright),
            rate: ratio("avg_frame_rate").or_else(|| ratio("r_frame_rate")),
            time_base: ratio("time_base"),
            start: format["start_time"].as_str().and_then(|start| start.parse().ok()).unwrap_or_default(),
            color: ["color_space", "color_primaries", "color_transfer"].map(named),
            created: format["tags"]["creation_time"].as_str().map(str::to_owned),
        })
    }
}
