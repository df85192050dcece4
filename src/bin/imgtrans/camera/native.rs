//! nokhwa's own back ends: AVFoundation on macOS, Media Foundation on Windows.

use std::time::Duration;

use anyhow::{Result, ensure};
use nokhwa::Camera;
use nokhwa::utils::{ApiBackend, CameraIndex, RequestedFormat, RequestedFormatType};

use super::format::KINDS;
use super::{Listing, plain};

/// How long the user has to answer the system's question.
const PERMISSION_DEADLINE: Duration = Duration::from_secs(60);

pub fn list() -> Result<Listing> {
    if !nokhwa::nokhwa_check() {
        let (sender, answer) = std::sync::mpsc::channel();
        nokhwa::nokhwa_initialize(move |is_granted| sender.send(is_granted).unwrap_or_default());
        ensure!(
            answer.recv_timeout(PERMISSION_DEADLINE) == Ok(true),
            "no permission to use the camera; allow your terminal in System Settings, Privacy & Security, Camera"
        );
    }
    let cameras = nokhwa::query(ApiBackend::Auto).map_err(plain)?;
    Ok((0..).zip(cameras).map(|(index, camera)| (index, Ok(camera.human_name()))).collect())
}

pub fn connect(index: u32) -> Result<Camera> {
    Camera::new(CameraIndex::Index(index), RequestedFormat::with_formats(RequestedFormatType::None, &KINDS))
        .map_err(plain)
}
