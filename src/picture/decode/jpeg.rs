//! JPEG, through zune-jpeg directly: the `image` crate copies the file, and paints a cut-off one grey.

use image::RgbImage;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, SampleRatios};

use super::Decoded;
use crate::picture::limits::check_size;
use crate::picture::metadata::Metadata;
use crate::picture::{Format, Origin, PictureError, profile, verbatim};

/// Even a blank picture spends a bit on each block of 8 x 8 pixels.
const MAX_PIXELS_PER_BYTE: usize = 8 * 8 * 8;

const END_OF_IMAGE: &[u8] = &[0xFF, 0xD9];

pub(super) fn decode(bytes: &[u8], max_pixels: u64) -> Result<Decoded, PictureError> {
    // Headers are read leniently, since cameras pad them; the pixel data strictly, so that none is made up.
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers().map_err(explain)?;
    let info = decoder.info().ok_or_else(|| PictureError::damaged("no frame header"))?;
    let (width, height) = (u32::from(info.width), u32::from(info.height));
    check_size(width, height, max_pixels)?;
    let pixel_count = width as usize * height as usize;
    if pixel_count / MAX_PIXELS_PER_BYTE > bytes.len() {
        return Err(PictureError::damaged("too short for its size"));
    }

    let has_one_scan = decoder.buffers_all_coefficients() == Some(false);
    let has_inks = matches!(decoder.input_colorspace(), Some(ColorSpace::CMYK | ColorSpace::YCCK));
    let output = if has_inks { ColorSpace::CMYK } else { ColorSpace::RGB };
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(output));
    let mut samples = vec![0; pixel_count * output.num_components()];
    match decoder.decode_into(&mut samples) {
        // Some webcams leave out the end marker. With one added, data that is really missing is still an error;
        // not so in a file of several scans, which may end after any of them.
        Err(DecodeErrors::ExhaustedData) if has_one_scan && !bytes.ends_with(END_OF_IMAGE) => {
            drop(samples);
            return decode(&[bytes, END_OF_IMAGE].concat(), max_pixels);
        }
        outcome => outcome.map_err(explain)?,
    }

    let mut profile = decoder.icc_profile();
    if has_inks {
        // Photoshop stores inks inverted, and every other writer follows it.
        samples.iter_mut().for_each(|ink| *ink = !*ink);
        samples = profile::cmyk_to_srgb(&samples, profile.take().as_deref());
    }
    Ok(Decoded {
        image: RgbImage::from_raw(width, height, samples).expect("three samples a pixel").into(),
        profile,
        metadata: decoder.exif().map(|block| Metadata::parse(block)).unwrap_or_default(),
        origin: Origin {
            format: Some(Format::Jpeg),
            grey: info.components == 1,
            subsampled: info.sample_ratio != SampleRatios::None,
            coded: verbatim::strip(bytes).filter(|_| !has_inks),
            ..Origin::default()
        },
    })
}

fn explain(error: DecodeErrors) -> PictureError {
    match error {
        DecodeErrors::Unsupported(_) => PictureError::unsupported("a JPEG that is neither baseline nor progressive"),
        other => PictureError::damaged(other),
    }
}
