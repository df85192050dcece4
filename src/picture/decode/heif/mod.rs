//! The container of HEIC and AVIF: tiles, alpha, cropping, turning and metadata.
//!
//! heic-rs parses the boxes and converts colour. Its own `decode` refuses AVIF, mirrors about the wrong axis,
//! ignores the colour range in the bitstream and holds every tile in memory at once, so the steps are chained here.

mod av1;
mod hevc;
mod sps;

use heic_rs::context::Context;
use heic_rs::ftyp::FileType;
use heic_rs::meta::iref::RefKind;
use heic_rs::{Brand, ChromaFormat, Grid, MatrixCoefficients, Mirror, Nclx, PixelLayout, Range, Rotation, Transform};
use image::metadata::Orientation;
use image::{DynamicImage, RgbImage, RgbaImage};
use rayon::prelude::*;

use super::Decoded;
use crate::picture::limits::{MAX_PIXELS, check_size};
use crate::picture::metadata::Metadata;
use crate::picture::{Origin, PictureError, orient, profile};

/// Codecs pad a picture to whole blocks; one that exceeds its declared size by more than this is lying.
const MAX_PADDING: u32 = 128;

/// Whether the file's `ftyp` box names a still-picture brand, which tells it from a video.
pub(super) fn has_signature(bytes: &[u8]) -> bool {
    let [length, kind, brands @ ..] = bytes.as_chunks::<4>().0 else { return false };
    let count = (u32::from_be_bytes(*length) as usize / 4).saturating_sub(2);
    kind == b"ftyp" && brands.iter().take(count).any(|brand| Brand::from_fourcc(brand).is_some())
}

pub(super) fn decode(bytes: &[u8], max_pixels: u64) -> Result<Decoded, PictureError> {
    // Built by hand because `Context::open` refuses the AVIF brand; nothing else reads `ftyp`.
    let ftyp = FileType { major: Brand::Mif1, effective: Brand::Mif1, minor_version: 0, compatible_count: 0 };
    let file = Context { file: bytes, ftyp, meta: heic_rs::meta::parse(bytes).map_err(explain)? };
    let primary = file.meta.primary;
    let properties = file.props(primary).map_err(explain)?;

    let (colour, coding) = decode_item(&file, primary, max_pixels)?;
    let mut image = match file.alpha_item(primary).map_err(explain)? {
        Some(alpha) => {
            let premultiplied = file.meta.refs.iter().any(|r| r.from == primary && r.kind == RefKind::Other(*b"prem"));
            with_alpha(&colour, decode_item(&file, alpha, max_pixels)?.0, premultiplied).into()
        }
        None => DynamicImage::from(colour),
    };
    for &transform in &properties.transforms {
        image = apply(image, transform)?;
    }

    let exif = file.exif_item(primary).and_then(|item| file.item_data(item).ok());
    let block = exif.as_deref().and_then(|item| heic_rs::metadata::exif_tiff(item).ok());
    let mut metadata = block.map(Metadata::parse).unwrap_or_default();
    // The container's transforms are the authority; EXIF only repeats them.
    metadata.take_orientation();

    // iPhones attach the profile to the tiles, not to their grid.
    let tile_profile = || file.props(*file.grid(primary).ok()??.1.first()?).ok()?.icc;
    let profile = match properties.icc.or_else(tile_profile) {
        Some(profile) => Some(profile.to_vec()),
        None => profile::from_code_points(coding.colour.primaries, coding.colour.transfer),
    };
    let origin = Origin {
        grey: coding.chroma == ChromaFormat::Monochrome,
        subsampled: coding.chroma != ChromaFormat::Yuv444,
        ..Origin::default()
    };
    Ok(Decoded { image, profile, metadata, origin })
}

/// How an item's samples were coded.
#[derive(Clone, Copy)]
struct Coding {
    colour: Nclx,
    chroma: ChromaFormat,
}

/// Decodes a coded picture or a grid of them.
fn decode_item(file: &Context, item: u32, max_pixels: u64) -> Result<(RgbImage, Coding), PictureError> {
    let properties = file.props(item).map_err(explain)?;
    let (width, height) = file.coded_size(item, &properties).map_err(explain)?;
    check_size(width, height, max_pixels)?;
    match file.grid(item).map_err(explain)? {
        Some((grid, tiles)) => decode_grid(file, &grid, &tiles, properties.nclx, max_pixels),
        None => decode_tile(file, item, (width, height), (width, height), None),
    }
}

fn decode_grid(
    file: &Context,
    grid: &Grid,
    tiles: &[u32],
    colour: Option<Nclx>,
    max_pixels: u64,
) -> Result<(RgbImage, Coding), PictureError> {
    let (width, height) = (grid.output_width, grid.output_height);
    check_size(width, height, max_pixels)?;
    let size = file.props(tiles[0]).and_then(|first| file.coded_size(tiles[0], &first)).map_err(explain)?;
    check_size(size.0, size.1, max_pixels)?;
    if width.div_ceil(size.0) != grid.columns || height.div_ceil(size.1) != grid.rows {
        return Err(PictureError::damaged("the tiles do not fit the grid"));
    }

    let mut canvas = RgbImage::new(width, height);
    let stride = 3 * width as usize;
    let bands = canvas.par_chunks_mut(stride * size.1 as usize).zip(tiles.par_chunks(grid.columns as usize));
    let fill_band = |(band, tiles): (&mut [u8], &[u32])| {
        let rows = (band.len() / stride) as u32;
        let visible = |column: usize| (size.0.min(width - column as u32 * size.0), rows);
        let decode = |(column, &tile)| decode_tile(file, tile, size, visible(column), colour);
        let tiles: Vec<_> = tiles.par_iter().enumerate().map(decode).collect::<Result<_, _>>()?;
        for (y, row) in band.chunks_exact_mut(stride).enumerate() {
            for (target, (tile, _)) in row.chunks_mut(3 * size.0 as usize).zip(&tiles) {
                target.copy_from_slice(&tile.as_raw()[y * target.len()..][..target.len()]);
            }
        }
        Ok(tiles[0].1)
    };
    let codings = bands.map(fill_band).collect::<Result<Vec<_>, PictureError>>()?;
    Ok((canvas, codings[0]))
}

/// Decodes a coded picture of the `declared` size, and returns its top left `width` x `height`.
///
/// Cropping comes before colour conversion, which would bleed the padding into the last row and column.
fn decode_tile(
    file: &Context,
    item: u32,
    declared: (u32, u32),
    (width, height): (u32, u32),
    grid_colour: Option<Nclx>,
) -> Result<(RgbImage, Coding), PictureError> {
    let properties = file.props(item).map_err(explain)?;
    let data = file.item_data(item).map_err(explain)?;
    let max_pixels = (declared.0 + MAX_PADDING) * (declared.1 + MAX_PADDING);
    let colour = grid_colour.or(properties.nclx);
    let (mut frame, mut colour) = match (file.meta.item(item).map(|info| &info.item_type), &properties.hvcc) {
        (Some(b"av01"), _) => av1::decode(&data, max_pixels, colour)?,
        (Some(b"hvc1"), Some(configuration)) => hevc::decode(configuration, &data, max_pixels, colour)?,
        (Some(b"hvc1") | None, _) => return Err(PictureError::damaged("an item or its configuration is missing")),
        _ => return Err(PictureError::unsupported("a HEIF file coded with neither HEVC nor AV1")),
    };
    if frame.width < width || frame.height < height {
        return Err(PictureError::damaged("a picture is smaller than declared"));
    }
    (frame.width, frame.height) = (width, height);

    // heic-rs would guess BT.709; MIAF, libheif and libavif all say BT.601.
    if colour.matrix == MatrixCoefficients::Unspecified {
        colour.matrix = MatrixCoefficients::Bt601;
    }
    let rgb = heic_rs::color::convert(&frame, None, colour, PixelLayout::Rgb8, MAX_PIXELS, None).map_err(explain)?;
    let image = RgbImage::from_raw(width, height, rgb.data).expect("three samples a pixel");
    Ok((image, Coding { colour, chroma: frame.chroma }))
}

/// Joins an alpha plane, decoded as a grey picture, to the colour.
fn with_alpha(colour: &RgbImage, alpha: RgbImage, premultiplied: bool) -> RgbaImage {
    let (width, height) = colour.dimensions();
    RgbaImage::from_fn(width, height, |x, y| {
        // The plane may have a resolution of its own.
        let alpha = alpha[(x * alpha.width() / width, y * alpha.height() / height)][1];
        let divisor = if premultiplied { u32::from(alpha.max(1)) } else { 255 };
        let [red, green, blue] = colour[(x, y)].0.map(|sample| (u32::from(sample) * 255 / divisor).min(255) as u8);
        [red, green, blue, alpha].into()
    })
}

fn apply(image: DynamicImage, transform: Transform) -> Result<DynamicImage, PictureError> {
    let orientation = match transform {
        Transform::Crop(aperture) => {
            let (left, top, width, height) =
                heic_rs::transform::crop_rect(image.width(), image.height(), aperture).map_err(explain)?;
            return Ok(image.crop_imm(left, top, width, height));
        }
        Transform::Rotate(Rotation::None) => Orientation::NoTransforms,
        Transform::Rotate(Rotation::Ccw90) => Orientation::Rotate270,
        Transform::Rotate(Rotation::Ccw180) => Orientation::Rotate180,
        Transform::Rotate(Rotation::Ccw270) => Orientation::Rotate90,
        // heic-rs 0.1 has these two names the wrong way round.
        Transform::Mirror(Mirror::LeftRight) => Orientation::FlipVertical,
        Transform::Mirror(Mirror::TopBottom) => Orientation::FlipHorizontal,
    };
    Ok(orient::upright(image, orientation))
}

/// A colour description from the code points of ITU-T H.273.
fn code_points(primaries: u8, transfer: u8, matrix: u8, full_range: bool) -> Nclx {
    Nclx {
        primaries: primaries.into(),
        transfer: transfer.into(),
        matrix: MatrixCoefficients::from_code(matrix.into()),
        matrix_code: matrix.into(),
        range: if full_range { Range::Full } else { Range::Limited },
    }
}

fn explain(error: heic_rs::Error) -> PictureError {
    match error {
        heic_rs::Error::Unsupported(what) => PictureError::unsupported(what),
        other => PictureError::damaged(other),
    }
}
