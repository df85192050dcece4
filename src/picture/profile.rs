//! ICC colour profiles: keeping each one true of the pixels that it is written with.

use moxcms::{CicpProfile, ColorProfile, Layout, MatrixCoefficients, TransformOptions};
use rayon::prelude::*;

/// Pixels converted by one task.
const CHUNK_PIXELS: usize = 1 << 16;

/// The colour space that the profile's header names.
fn space(profile: &[u8]) -> Option<&[u8]> {
    profile.get(16..20)
}

pub(super) fn is_grey(profile: &[u8]) -> bool {
    space(profile) == Some(b"GRAY")
}

pub(super) fn is_rgb(profile: &[u8]) -> bool {
    space(profile) == Some(b"RGB ")
}

/// An RGB profile that shows equal samples as the grey profile shows one, for a grey picture that gained colour.
pub(super) fn grey_as_rgb(profile: &[u8]) -> Option<Vec<u8>> {
    let curve = ColorProfile::new_from_slice(profile).ok()?.gray_trc?;
    let mut rgb = ColorProfile::new_srgb();
    (rgb.red_trc, rgb.green_trc, rgb.blue_trc) = (Some(curve.clone()), Some(curve.clone()), Some(curve));
    (rgb.cicp, rgb.description) = (None, None);
    rgb.encode().ok()
}

/// A profile for the code points (ITU-T H.273) that HEIC and AVIF use instead of one. `None` means sRGB.
pub(super) fn from_code_points(primaries: u16, transfer: u16) -> Option<Vec<u8>> {
    const UNSPECIFIED: u16 = 2;
    const BT709: u16 = 1;
    const SRGB_CURVE: u16 = 13;
    // Browsers show stills tagged with the television curves (BT.709, BT.601, BT.2020) as if they had sRGB's.
    let transfer = if matches!(transfer, BT709 | UNSPECIFIED | 6 | 14 | 15) { SRGB_CURVE } else { transfer };
    // Android's encoders give BT.601's primaries (5, 6) along with its matrix, for pictures that are sRGB.
    let primaries = if matches!(primaries, UNSPECIFIED | 5 | 6) { BT709 } else { primaries };
    let profile = match (primaries, transfer) {
        (BT709, SRGB_CURVE) => return None,
        (12, SRGB_CURVE) => ColorProfile::new_display_p3(),
        (12, 16) => ColorProfile::new_display_p3_pq(),
        (9, 16) => ColorProfile::new_bt2020_pq(),
        (9, 18) => ColorProfile::new_bt2020_hlg(),
        _ => ColorProfile::new_from_cicp(CicpProfile {
            color_primaries: u8::try_from(primaries).ok()?.try_into().ok()?,
            transfer_characteristics: u8::try_from(transfer).ok()?.try_into().ok()?,
            matrix_coefficients: MatrixCoefficients::Identity,
            full_range: true,
        }),
    };
    // Code points that name no colorimetry leave the profile without curves.
    profile.red_trc.as_ref()?;
    profile.encode().ok()
}

/// Converts inks (0 is none) to sRGB through their profile, or as ideal inks when there is no usable one.
pub(super) fn cmyk_to_srgb(inks: &[u8], profile: Option<&[u8]>) -> Vec<u8> {
    let profile = profile.filter(|profile| space(profile) == Some(b"CMYK"));
    // moxcms names four inks by the layout of the same width.
    profile.and_then(|profile| to_srgb(inks, profile, Layout::Rgba, Layout::Rgb)).unwrap_or_else(|| {
        let light = |ink: u8, black: u8| ((u32::from(!ink) * u32::from(!black) + 127) / 255) as u8;
        inks.as_chunks().0.iter().flat_map(|&[c, m, y, black]| [c, m, y].map(|ink| light(ink, black))).collect()
    })
}

/// Converts 8-bit RGB or RGBA samples to sRGB, for a format that cannot carry their profile.
pub(super) fn rgb_to_srgb(samples: &[u8], has_alpha: bool, profile: &[u8]) -> Option<Vec<u8>> {
    let layout = if has_alpha { Layout::Rgba } else { Layout::Rgb };
    to_srgb(samples, profile, layout, layout)
}

fn to_srgb(samples: &[u8], profile: &[u8], from: Layout, to: Layout) -> Option<Vec<u8>> {
    let source = ColorProfile::new_from_slice(profile).ok()?;
    let transform =
        source.create_transform_8bit(from, &ColorProfile::new_srgb(), to, TransformOptions::default()).ok()?;
    let mut converted = vec![0; samples.len() / from.channels() * to.channels()];
    samples
        .par_chunks(CHUNK_PIXELS * from.channels())
        .zip(converted.par_chunks_mut(CHUNK_PIXELS * to.channels()))
        .try_for_each(|(source, target)| transform.transform(source, target))
        .ok()?;
    Some(converted)
}
