//! A nokhwa back end for Video4Linux over `linuxvideo`, because nokhwa's own needs libclang to build.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, ErrorKind};

use anyhow::{Result, anyhow};
use linuxvideo::format::{FrameIntervals, FrameSizes, PixFormat, PixelFormat};
use linuxvideo::stream::ReadStream;
use linuxvideo::{BufType, BufTypes, Device, Fract};
use nokhwa::camera_traits::CaptureBackendTrait;
use nokhwa::utils::{
    ApiBackend, CameraControl, CameraFormat, CameraIndex, CameraInfo, ControlValueSetter, FrameFormat,
    KnownCameraControl, Resolution,
};
use nokhwa::{Buffer, Camera, NokhwaError};

use super::format::{KINDS, USUAL_SIZES};
use super::{Listing, convert};

const ENODEV: i32 = 19;
const NO_CONTROLS: NokhwaError = NokhwaError::UnsupportedOperationError(ApiBackend::Video4Linux);

type Answer<T> = Result<T, NokhwaError>;

fn device(index: u32) -> io::Result<Device> {
    Device::open(format!("/dev/video{index}"))
}

/// A camera's number is that of its `/dev/videoN`. Most have a second node, for metadata, which is left out.
pub fn list() -> Result<Listing> {
    let number = |entry: std::fs::DirEntry| entry.file_name().to_str()?.strip_prefix("video")?.parse().ok();
    let mut numbers: Vec<u32> = std::fs::read_dir("/dev")?.flatten().filter_map(number).collect();
    numbers.sort_unstable();
    let name = |index| {
        let device = device(index)?;
        let captures = device.supported_buf_types().contains(BufTypes::VIDEO_CAPTURE);
        Ok(captures.then_some(device.capabilities()?.card().to_owned()))
    };
    let entry = |index| Some((index, name(index).map_err(|error| anyhow!(explain(&error))).transpose()?));
    Ok(numbers.into_iter().filter_map(entry).collect())
}

pub fn connect(number: u32) -> Result<Camera> {
    let capabilities = device(number).and_then(|it| it.capabilities()).map_err(|error| anyhow!(explain(&error)))?;
    let index = CameraIndex::Index(number);
    let info = CameraInfo::new(capabilities.card(), "", "", index.clone());
    let backend = Backend { number, info, format: CameraFormat::default(), stream: None };
    Ok(Camera::with_custom(index, ApiBackend::Video4Linux, Box::new(backend)))
}

fn explain(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::PermissionDenied => {
            "no permission to use it; join the video group (`sudo usermod -aG video $USER`) and log in again".into()
        }
        ErrorKind::ResourceBusy => "it is busy; close the other program that is using it".into(),
        kind if kind == ErrorKind::NotFound || error.raw_os_error() == Some(ENODEV) => "it has been unplugged".into(),
        _ => error.to_string(),
    }
}

fn failure(error: io::Error) -> NokhwaError {
    NokhwaError::GeneralError(explain(&error))
}

fn fourcc(kind: FrameFormat) -> PixelFormat {
    match kind {
        FrameFormat::MJPEG => PixelFormat::MJPG,
        FrameFormat::NV12 => PixelFormat::from_fourcc(*b"NV12"),
        _ => PixelFormat::YUYV,
    }
}

fn rate(interval: &Fract) -> u32 {
    interval.denominator().saturating_add(interval.numerator() / 2) / interval.numerator().max(1)
}

struct Backend {
    number: u32,
    info: CameraInfo,
    /// What is wanted, and once the stream is open, what the driver made of that.
    format: CameraFormat,
    /// With the bytes from one row to the next.
    stream: Option<(ReadStream, usize)>,
}

impl Backend {
    fn start(&mut self) -> io::Result<()> {
        let wanted = PixFormat::new(self.format.width(), self.format.height(), fourcc(self.format.format()));
        let capture = device(self.number)?.video_capture(wanted)?;
        let given = capture.format();
        let kind = KINDS.into_iter().find(|kind| fourcc(*kind) == given.pixel_format());
        let kind = kind.ok_or_else(|| io::Error::other("it offers none of MJPEG, YUYV and NV12"))?;
        // Not every driver lets the rate be set.
        let interval = capture.set_frame_interval(Fract::new(1, self.format.frame_rate().max(1)));
        let rate = interval.map_or(self.format.frame_rate(), |interval| rate(&interval));
        self.format = CameraFormat::new_from(given.width(), given.height(), kind, rate);
        let stride = given.bytes_per_line() as usize;
        self.stream = Some((capture.into_stream()?, stride));
        Ok(())
    }
}

impl CaptureBackendTrait for Backend {
    fn compatible_fourcc(&mut self) -> Answer<Vec<FrameFormat>> {
        let device = device(self.number).map_err(failure)?;
        let offered: Vec<_> = device.formats(BufType::VIDEO_CAPTURE).map_while(Result::ok).collect();
        Ok(KINDS.into_iter().filter(|kind| offered.iter().any(|it| it.pixel_format() == fourcc(*kind))).collect())
    }

    fn compatible_list_by_resolution(&mut self, kind: FrameFormat) -> Answer<HashMap<Resolution, Vec<u32>>> {
        let device = device(self.number).map_err(failure)?;
        // A driver that takes a range, or does not say, adjusts what it is asked for.
        let sizes = match device.frame_sizes(fourcc(kind)) {
            Ok(FrameSizes::Discrete(sizes)) => sizes.iter().map(|size| (size.width(), size.height())).collect(),
            _ => USUAL_SIZES.to_vec(),
        };
        let rates = |width, height| match device.frame_intervals(fourcc(kind), width, height) {
            Ok(FrameIntervals::Discrete(intervals)) => intervals.iter().map(|it| rate(it.fract())).collect(),
            _ => vec![30],
        };
        Ok(sizes.into_iter().map(|(width, height)| (Resolution::new(width, height), rates(width, height))).collect())
    }

    fn open_stream(&mut self) -> Answer<()> {
        self.stop_stream()?;
        self.start().map_err(failure)
    }

    fn is_stream_open(&self) -> bool {
        self.stream.is_some()
    }

    fn stop_stream(&mut self) -> Answer<()> {
        self.stream = None;
        Ok(())
    }

    fn frame(&mut self) -> Answer<Buffer> {
        let (size, kind) = (self.format.resolution(), self.format.format());
        let (stream, stride) = self.stream.as_mut().ok_or(NokhwaError::UnitializedError)?;
        // Without what follows the last row, the length tells the stride.
        let length = convert::rows(kind, size.height() as usize).map_or(usize::MAX, |rows| rows * *stride);
        loop {
            let buffer = stream.dequeue(|view| {
                Ok(Buffer::new(size, if view.is_error() { &[] } else { &view[..length.min(view.len())] }, kind))
            });
            if !buffer.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
                return buffer.map_err(failure);
            }
        }
    }

    fn frame_raw(&mut self) -> Answer<Cow<'_, [u8]>> {
        Ok(self.frame()?.buffer().to_vec().into())
    }

    fn backend(&self) -> ApiBackend {
        ApiBackend::Video4Linux
    }

    fn camera_info(&self) -> &CameraInfo {
        &self.info
    }

    fn refresh_camera_format(&mut self) -> Answer<()> {
        Ok(())
    }

    fn camera_format(&self) -> CameraFormat {
        self.format
    }

    fn set_camera_format(&mut self, format: CameraFormat) -> Answer<()> {
        self.format = format;
        if self.is_stream_open() { self.open_stream() } else { Ok(()) }
    }

    fn resolution(&self) -> Resolution {
        self.format.resolution()
    }

    fn set_resolution(&mut self, size: Resolution) -> Answer<()> {
        self.set_camera_format(CameraFormat::new(size, self.frame_format(), self.frame_rate()))
    }

    fn frame_rate(&self) -> u32 {
        self.format.frame_rate()
    }

    fn set_frame_rate(&mut self, rate: u32) -> Answer<()> {
        self.set_camera_format(CameraFormat::new(self.resolution(), self.frame_format(), rate))
    }

    fn frame_format(&self) -> FrameFormat {
        self.format.format()
    }

    fn set_frame_format(&mut self, kind: FrameFormat) -> Answer<()> {
        self.set_camera_format(CameraFormat::new(self.resolution(), kind, self.frame_rate()))
    }

    fn camera_control(&self, _: KnownCameraControl) -> Answer<CameraControl> {
        Err(NO_CONTROLS)
    }

    fn camera_controls(&self) -> Answer<Vec<CameraControl>> {
        Err(NO_CONTROLS)
    }

    fn set_camera_control(&mut self, _: KnownCameraControl, _: ControlValueSetter) -> Answer<()> {
        Err(NO_CONTROLS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_drivers_errors_are_explained() {
        for (code, words) in [(13, "video group"), (16, "busy"), (ENODEV, "unplugged"), (2, "unplugged")] {
            assert!(explain(&io::Error::from_raw_os_error(code)).contains(words));
        }
    }
}
