//! One HEVC picture of a HEIC file.

use heic_rs::Nclx;
use heic_rs::hevc::{self, Frame};
use heic_rs::props::hvcc::HevcConfig;
use scuffle_h265::SpsNALUnit;

use super::heif::{code_points, explain};
use crate::picture::PictureError;

const SEQUENCE_PARAMETER_SET: u8 = 33;
const UNSPECIFIED: u8 = 2;

/// Returns the planes, and the colour description that the bitstream gives them.
pub(super) fn decode(configuration: &HevcConfig, data: &[u8], max_pixels: u32) -> Result<(Frame, Nclx), PictureError> {
    let parameter_sets = configuration.parameter_sets();
    let size = hevc::probe(&parameter_sets).map_err(explain)?;
    if u64::from(size.width) * u64::from(size.height) > u64::from(max_pixels) {
        return Err(PictureError::damaged("a picture is larger than declared"));
    }
    let frame =
        hevc::decode_still(&parameter_sets, &configuration.split_nals(data).map_err(explain)?).map_err(explain)?;
    let unspecified = code_points(UNSPECIFIED, UNSPECIFIED, UNSPECIFIED, false);
    Ok((frame, stream_colour(&parameter_sets).unwrap_or(unspecified)))
}

/// iPhones state their colour range only here, in a part of the parameters that heic-rs skips.
fn stream_colour(parameter_sets: &[&[u8]]) -> Option<Nclx> {
    let unit =
        parameter_sets.iter().find(|unit| unit.first().is_some_and(|header| header >> 1 == SEQUENCE_PARAMETER_SET))?;
    let signal = SpsNALUnit::parse(*unit).ok()?.rbsp.vui_parameters?.video_signal_type;
    Some(code_points(
        signal.colour_primaries,
        signal.transfer_characteristics,
        signal.matrix_coeffs,
        signal.video_full_range_flag,
    ))
}
