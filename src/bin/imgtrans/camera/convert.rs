//! From a camera's buffer to RGB. nokhwa's own conversions refuse padded rows, and need a C library for MJPEG.

use anyhow::{Context, Result, bail, ensure};
use imgtrans::image::{self, ImageFormat, RgbImage};
use nokhwa::Buffer;
use nokhwa::utils::{FrameFormat, yuyv444_to_rgb};

/// How many rows of bytes a picture of this height has; `None` if it is compressed.
pub fn rows(kind: FrameFormat, height: usize) -> Option<usize> {
    match kind {
        FrameFormat::MJPEG => None,
        FrameFormat::NV12 => Some(height + height.div_ceil(2)),
        _ => Some(height),
    }
}

pub fn to_rgb(buffer: &Buffer) -> Result<RgbImage> {
    let (bytes, kind, size) = (buffer.buffer(), buffer.source_frame_format(), buffer.resolution());
    let (width, height) = (size.width() as usize, size.height() as usize);
    let Some(rows) = rows(kind, height) else {
        let picture = image::load_from_memory_with_format(bytes, ImageFormat::Jpeg);
        return Ok(picture.context("its MJPEG frames are broken")?.into_rgb8());
    };
    let row_length = match kind {
        FrameFormat::YUYV => 2 * width,
        FrameFormat::NV12 => width,
        _ => bail!("it sends {kind}, which is none of MJPEG, YUYV and NV12"),
    };
    // Rows may be padded; twice the length means that the samples are not what the format says.
    let stride = bytes.len() / rows.max(1);
    ensure!(
        height > 0 && width.is_multiple_of(2) && (row_length..2 * row_length).contains(&stride),
        "it sends {} bytes for {width}x{height} {kind}, which does not add up",
        bytes.len()
    );
    let row = |y: usize| &bytes[y * stride..][..row_length];
    let mut picture = RgbImage::new(size.width(), size.height());
    for (y, line) in picture.chunks_mut(3 * width).enumerate() {
        let mut pairs = line.as_chunks_mut::<3>().0.as_chunks_mut::<2>().0.iter_mut();
        let mut put = |lumas: [u8; 2], u: u8, v: u8| {
            if let Some(pair) = pairs.next() {
                *pair = lumas.map(|luma| yuyv444_to_rgb(luma.into(), u.into(), v.into()));
            }
        };
        if kind == FrameFormat::YUYV {
            row(y).as_chunks().0.iter().for_each(|&[first, u, second, v]| put([first, second], u, v));
        } else {
            let (lumas, chromas) = (row(y).as_chunks().0, row(height + y / 2).as_chunks().0);
            lumas.iter().zip(chromas).for_each(|(&lumas, &[u, v])| put(lumas, u, v));
        }
    }
    Ok(picture)
}

#[cfg(test)]
mod tests {
    use nokhwa::utils::Resolution;

    use super::*;

    /// Y, U and V in BT.601's limited range, and the colour.
    const RED: ([u8; 3], [u8; 3]) = ([81, 90, 240], [255, 0, 0]);
    const BLUE: ([u8; 3], [u8; 3]) = ([41, 240, 110], [0, 0, 255]);

    fn convert(kind: FrameFormat, bytes: &[u8]) -> Result<RgbImage> {
        to_rgb(&Buffer::new(Resolution::new(16, 16), bytes, kind))
    }

    /// Red in the top left quarter, and blue elsewhere.
    fn color(x: usize, y: usize) -> ([u8; 3], [u8; 3]) {
        if x < 8 && y < 8 { RED } else { BLUE }
    }

    #[track_caller]
    fn check(picture: &RgbImage) {
        for (x, y) in [(1, 1), (5, 5), (13, 2), (2, 13), (15, 15)] {
            let (found, wanted) = (picture[(x, y)].0, color(x as usize, y as usize).1);
            assert!((0..3).all(|c| found[c].abs_diff(wanted[c]) < 8), "{found:?} at {x}, {y}");
        }
    }

    #[test]
    fn raw_formats_convert_with_and_without_padding() {
        for padding in [0, 8] {
            let plane = |rows: usize, length: usize, byte: &dyn Fn(usize, usize) -> u8| -> Vec<u8> {
                let row = |y| (0..length).map(move |x| byte(x, y)).chain(vec![0; padding]);
                (0..rows).flat_map(row).collect()
            };
            let yuyv = plane(16, 32, &|x, y| color(x / 2, y).0[[0, 1, 0, 2][x % 4]]);
            check(&convert(FrameFormat::YUYV, &yuyv).unwrap());
            let nv12 = [plane(16, 16, &|x, y| color(x, y).0[0]), plane(8, 16, &|x, y| color(x, 2 * y).0[1 + x % 2])];
            check(&convert(FrameFormat::NV12, &nv12.concat()).unwrap());
        }
    }

    #[test]
    fn mjpeg_converts_without_its_huffman_tables() {
        let picture = RgbImage::from_fn(16, 16, |x, y| color(x as usize, y as usize).1.into());
        let mut jpeg = Vec::new();
        image::codecs::jpeg::JpegEncoder::new_with_quality(&mut jpeg, 95).encode_image(&picture).unwrap();
        check(&convert(FrameFormat::MJPEG, &jpeg).unwrap());
        // Webcams leave the standard tables out.
        while let Some(at) = jpeg.windows(2).position(|marker| marker == [0xff, 0xc4]) {
            jpeg.drain(at..at + 2 + usize::from(u16::from_be_bytes([jpeg[at + 2], jpeg[at + 3]])));
        }
        check(&convert(FrameFormat::MJPEG, &jpeg).unwrap());
    }

    #[test]
    fn a_buffer_of_the_wrong_size_is_refused() {
        for (kind, length) in [(FrameFormat::NV12, 768), (FrameFormat::NV12, 383), (FrameFormat::YUYV, 0)] {
            assert!(convert(kind, &vec![0; length]).unwrap_err().to_string().contains("does not add up"));
        }
        assert!(convert(FrameFormat::MJPEG, b"\xff\xd8\xff").is_err());
    }
}
