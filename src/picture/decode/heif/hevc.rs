//! One HEVC picture of a HEIC file.

use heic_rs::hevc::{self, Frame};
use heic_rs::props::hvcc::HevcConfig;
use heic_rs::{ChromaFormat, Nclx};
use hpvcd::{SampleBuf, VideoDecoder};

use super::sps::Sps;
use super::{code_points, explain};
use crate::picture::PictureError;

const START_CODE: &[u8] = &[0, 0, 1];
const UNSPECIFIED: u8 = 2;

/// Returns the planes and their colour description: the container's `colour`, or else the bitstream's.
pub(super) fn decode(
    configuration: &HevcConfig,
    data: &[u8],
    max_pixels: u32,
    mut colour: Option<Nclx>,
) -> Result<(Frame, Nclx), PictureError> {
    let parameter_sets = configuration.parameter_sets();
    let slices = configuration.split_nals(data).map_err(explain)?;
    for unit in parameter_sets.iter().chain(&slices).filter(|unit| Sps::is_in(unit)) {
        let sps = Sps::parse(unit).filter(|sps| sps.coded_pixels <= u64::from(max_pixels));
        colour = colour.or(sps.ok_or_else(|| PictureError::damaged("a picture is larger than declared"))?.colour);
    }
    let frame = match hevc::probe(&parameter_sets).map_err(explain)?.chroma {
        ChromaFormat::Monochrome | ChromaFormat::Yuv420 => {
            hevc::decode_still(&parameter_sets, &slices).map_err(explain)?
        }
        chroma => decode_full_colour(parameter_sets.iter().chain(&slices).copied(), chroma)?,
    };
    Ok((frame, colour.unwrap_or(code_points(UNSPECIFIED, UNSPECIFIED, UNSPECIFIED, false))))
}

/// Decodes the 4:2:2 and 4:4:4 that system cameras write, in which heic-rs 0.1 loses its place.
///
/// Phones' 4:2:0 stays with heic-rs because it has no unsafe code.
fn decode_full_colour<'a>(units: impl Iterator<Item = &'a [u8]>, chroma: ChromaFormat) -> Result<Frame, PictureError> {
    let stream = units.flat_map(|unit| [START_CODE, unit]).collect::<Vec<_>>().concat();
    let frame = VideoDecoder::with_threads(1).decode_frame_index(&stream, 0).map_err(PictureError::damaged)?;
    let planes = frame.ok_or_else(|| PictureError::damaged("no picture in the bitstream"))?.to_yuv();
    let widen = |plane| match plane {
        SampleBuf::U8(samples) => samples.into_iter().map(u16::from).collect(),
        SampleBuf::U16(samples) => samples,
    };
    Ok(Frame {
        width: planes.width as u32,
        height: planes.height as u32,
        bit_depth: planes.bit_depth,
        chroma,
        y: widen(planes.y),
        cb: widen(planes.cb),
        cr: widen(planes.cr),
        y_stride: planes.width as u32,
        c_stride: planes.chroma_width as u32,
    })
}
