//! Cameras, through nokhwa.

mod convert;
mod format;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod native;

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use imgtrans::image::RgbImage;
#[cfg(target_os = "linux")]
use linux as platform;
#[cfg(not(target_os = "linux"))]
use native as platform;
use nokhwa::utils::{CameraFormat, RequestedFormat, RequestedFormatType};
use nokhwa::{Camera, NokhwaError};

use crate::Finished;
use crate::ffmpeg::Frame;
use crate::live::Source;
use crate::terminal::{self, printable};

/// A camera that sends nothing for this long, at the start or later, is given up.
const DEADLINE: Duration = Duration::from_secs(10);
/// Cameras send a broken frame now and then, and often at the start.
const MOST_BROKEN_FRAMES: usize = 10;
const NO_CAMERA: &str = "no camera found; plug one in, or play a video with --input";

/// The numbers and names of the cameras, or why one cannot be used.
type Listing = Vec<(u32, Result<String>)>;

pub fn print_list() -> Finished {
    let cameras = platform::list()?;
    if cameras.is_empty() {
        terminal::note(NO_CAMERA);
    }
    for (index, name) in cameras {
        writeln!(std::io::stdout(), "{index}\t{}", printable(name.unwrap_or_else(|error| format!("({error})"))))?;
    }
    Ok(true)
}

/// The number of the wanted camera, or of the first that can be used.
pub fn find(wanted: Option<u32>) -> Result<u32> {
    pick(platform::list()?, wanted)
}

fn pick(cameras: Listing, wanted: Option<u32>) -> Result<u32> {
    let fitting = cameras.into_iter().filter(|(index, _)| wanted.is_none_or(|wanted| wanted == *index));
    match (fitting.min_by_key(|(_, name)| name.is_err()), wanted) {
        (Some((index, name)), _) => name.map(|_| index).map_err(|error| error.context(format!("camera {index}"))),
        (None, Some(index)) => bail!("no camera {index} found; `imgtrans live --list-cameras` shows the numbers"),
        (None, None) => bail!(NO_CAMERA),
    }
}

pub fn start(index: u32) -> Source {
    Source::spawn(format!("camera {index}"), Some(DEADLINE), move |offer| {
        let (mut camera, mut pixels) = open(index)?;
        let (format, name) = (camera.camera_format(), camera.info().human_name());
        let (size, rate, kind) = (pixels.dimensions(), format.frame_rate(), format.format());
        terminal::note(format_args!("camera {index}: {name}, {}x{} at {rate} fps, {kind}", size.0, size.1));
        let (started, mut time) = (Instant::now(), Duration::ZERO);
        for index in 0.. {
            anyhow::ensure!(pixels.dimensions() == size, "its picture changed size");
            if !offer(Frame { index, time, pixels }) {
                break;
            }
            pixels = capture(&mut camera)?;
            time = started.elapsed();
        }
        Ok(())
    })
}

/// Tries the formats in turn, until one yields a picture.
fn open(index: u32) -> Result<(Camera, RgbImage)> {
    let mut camera = platform::connect(index)?;
    let mut first_error = None;
    for format in format::candidates(camera.compatible_camera_formats().unwrap_or_default()) {
        match stream(&mut camera, format) {
            Ok(pixels) => return Ok((camera, pixels)),
            Err(error) => first_error = first_error.or(Some(error)),
        }
        camera.stop_stream().map_err(plain)?;
    }
    Err(first_error.unwrap_or_else(|| anyhow!("it offers none of MJPEG, YUYV and NV12")))
}

fn stream(camera: &mut Camera, format: CameraFormat) -> Result<RgbImage> {
    let kinds = [format.format()];
    let request = RequestedFormat::with_formats(RequestedFormatType::Exact(format), &kinds);
    camera.set_camera_requset(request).and_then(|_| camera.open_stream()).map_err(plain)?;
    capture(camera)
}

fn capture(camera: &mut Camera) -> Result<RgbImage> {
    let mut broken = 0;
    loop {
        match convert::to_rgb(&camera.frame().map_err(plain)?) {
            Err(_) if broken < MOST_BROKEN_FRAMES => broken += 1,
            picture => return picture,
        }
    }
}

/// The Linux back end explains itself; the others give only the system's words.
fn plain(error: NokhwaError) -> anyhow::Error {
    match error {
        NokhwaError::GeneralError(message) => anyhow!(message),
        _ => anyhow!("{error}; check that it is plugged in, allowed in the privacy settings, and not in use"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_usable_camera_is_the_default() {
        let cameras = || vec![(0, Err(anyhow!("no permission"))), (2, Ok("a".into())), (4, Ok("b".into()))];
        assert_eq!(pick(cameras(), None).unwrap(), 2);
        assert_eq!(pick(cameras(), Some(4)).unwrap(), 4);
        assert_eq!(format!("{:#}", pick(cameras(), Some(0)).unwrap_err()), "camera 0: no permission");
        assert!(pick(cameras(), Some(1)).unwrap_err().to_string().contains("--list-cameras"));
        assert_eq!(pick(Vec::new(), None).unwrap_err().to_string(), NO_CAMERA);
    }
}
