//! Which of a camera's formats to ask for.

use nokhwa::utils::{CameraFormat, FrameFormat};

/// Those that can be converted. Of equals the first is taken, because it needs no decoding.
pub const KINDS: [FrameFormat; 3] = [FrameFormat::YUYV, FrameFormat::NV12, FrameFormat::MJPEG];
/// Enough to read a sign across a room, and few enough to track on two cores.
const BEST_PIXELS: f32 = 1280.0 * 720.0;
const BEST_RATE: u32 = 30;
/// Below this, motion is jerky and tracking suffers: a smaller picture is the better deal.
const SMOOTH_RATE: u32 = 24;
/// How many formats of each kind are tried.
const TRIES: usize = 2;
pub const USUAL_SIZES: [(u32, u32); 2] = [(1280, 720), (640, 480)];

/// The formats to try, best first.
pub fn candidates(mut listed: Vec<CameraFormat>) -> Vec<CameraFormat> {
    if listed.is_empty() {
        // nokhwa lists nothing for many cameras on macOS.
        let usual = |kind| USUAL_SIZES.map(|(width, height)| CameraFormat::new_from(width, height, kind, BEST_RATE));
        listed = KINDS.into_iter().flat_map(usual).collect();
    }
    let kind = |format: &CameraFormat| KINDS.iter().position(|kind| *kind == format.format());
    listed.sort_by_key(|format| {
        let (rate, pixels) = (format.frame_rate(), format.width() as f32 * format.height() as f32);
        let misfit = ((pixels / BEST_PIXELS).ln().abs() * 100.0) as u32;
        (SMOOTH_RATE.saturating_sub(rate), misfit, rate.abs_diff(BEST_RATE), kind(format))
    });
    let mut taken = [0; KINDS.len()];
    listed.retain(|format| {
        kind(format).is_some_and(|kind| {
            taken[kind] += 1;
            taken[kind] <= TRIES
        })
    });
    listed
}

#[cfg(test)]
mod tests {
    use FrameFormat::{GRAY, MJPEG, NV12, YUYV};

    use super::*;

    type Plain = (u32, u32, FrameFormat, u32);

    fn best(listed: &[Plain]) -> Option<Plain> {
        let listed =
            listed.iter().map(|&(width, height, kind, rate)| CameraFormat::new_from(width, height, kind, rate));
        candidates(listed.collect()).first().map(|it| (it.width(), it.height(), it.format(), it.frame_rate()))
    }

    #[test]
    fn smooth_720p_is_preferred() {
        let usb2 = [(640, 480, YUYV, 30), (1280, 720, YUYV, 10), (1920, 1080, MJPEG, 30), (1280, 720, MJPEG, 30)];
        assert_eq!(best(&usb2), Some(usb2[3]));
        assert_eq!(best(&usb2[..3]), Some(usb2[2]));
        assert_eq!(best(&usb2[..2]), Some(usb2[0]));
        let usb3 = [(3840, 2160, NV12, 30), (1280, 720, MJPEG, 30), (1280, 720, NV12, 60), (1280, 720, NV12, 30)];
        assert_eq!(best(&usb3), Some(usb3[3]));
        assert_eq!(best(&[(640, 360, GRAY, 30)]), None);
        assert_eq!(best(&[]), Some((1280, 720, YUYV, 30)));
    }
}
