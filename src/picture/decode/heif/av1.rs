//! One AV1 picture of an AVIF file.

use heic_rs::hevc::Frame;
use heic_rs::{ChromaFormat, Nclx};
use re_rav1d::pixel::YUVRange;
use re_rav1d::{Decoder, Picture, PixelLayout, PlanarImageComponent, Settings};

use super::code_points;
use crate::picture::PictureError;

/// Returns the planes and their colour description: the container's `colour`, or else the bitstream's.
pub(super) fn decode(data: &[u8], max_pixels: u32, colour: Option<Nclx>) -> Result<(Frame, Nclx), PictureError> {
    // The decoder aborts the process when it is handed nothing.
    if data.is_empty() {
        return Err(PictureError::damaged("an empty AV1 item"));
    }
    let picture = decode_picture(data, max_pixels).map_err(PictureError::damaged)?;
    let chroma = match picture.pixel_layout() {
        PixelLayout::I400 => ChromaFormat::Monochrome,
        PixelLayout::I420 => ChromaFormat::Yuv420,
        PixelLayout::I422 => ChromaFormat::Yuv422,
        PixelLayout::I444 => ChromaFormat::Yuv444,
    };
    let (width, height) = (picture.width(), picture.height());
    let chroma_size = chroma.chroma_size(width, height);
    let frame = Frame {
        width,
        height,
        bit_depth: picture.bit_depth() as u8,
        chroma,
        y: plane(&picture, PlanarImageComponent::Y, (width, height)),
        cb: plane(&picture, PlanarImageComponent::U, chroma_size),
        cr: plane(&picture, PlanarImageComponent::V, chroma_size),
        y_stride: width,
        c_stride: chroma_size.0,
    };
    // Asked only when needed, because these accessors panic on a reserved code point.
    let stream_colour = || {
        let full_range = matches!(picture.color_range(), YUVRange::Full);
        let (primaries, transfer) = (picture.color_primaries() as u8, picture.transfer_characteristic() as u8);
        code_points(primaries, transfer, picture.matrix_coefficients() as u8, full_range)
    };
    Ok((frame, colour.unwrap_or_else(stream_colour)))
}

fn decode_picture(data: &[u8], max_pixels: u32) -> Result<Picture, re_rav1d::Error> {
    let mut settings = Settings::new();
    // Tiles and files already run side by side on rayon's pool.
    settings.set_n_threads(1);
    settings.set_max_frame_delay(1);
    // Of a progressive picture's layers, only the finished one.
    settings.set_all_layers(false);
    settings.set_frame_size_limit(max_pixels);
    let mut decoder = Decoder::with_settings(&settings)?;
    match decoder.send_data(data.to_vec(), None, None, None) {
        Err(error) if !error.is_again() => Err(error),
        _ => decoder.get_picture(),
    }
}

/// A plane's samples without padding between rows.
fn plane(picture: &Picture, component: PlanarImageComponent, (width, height): (u32, u32)) -> Vec<u16> {
    let (width, height) = (width as usize, height as usize);
    let mut samples = Vec::with_capacity(width * height);
    if width == 0 {
        return samples;
    }
    for row in picture.plane(component).chunks(picture.stride(component) as usize).take(height) {
        if picture.bit_depth() == 8 {
            samples.extend(row[..width].iter().map(|&sample| u16::from(sample)));
        } else {
            samples.extend(row.as_chunks().0[..width].iter().map(|&sample| u16::from_ne_bytes(sample)));
        }
    }
    samples
}
