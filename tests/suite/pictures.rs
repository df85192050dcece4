//! Picture files in and out, through the public API. `fixtures/pictures/generate.py` describes the fixtures.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use exif::{In, Tag};
use image::codecs::png::PngEncoder;
use image::{
    ColorType, DynamicImage, GrayImage, ImageBuffer, ImageDecoder, ImageEncoder, Rgb, RgbImage, Rgba, RgbaImage,
};
use imgtrans::picture::{EncodeOptions, Format, Picture, PictureError, has_picture_extension};
use moxcms::ColorProfile;

const QUARTERS: [[u8; 3]; 4] = [[200, 40, 40], [40, 160, 60], [40, 60, 200], [220, 200, 60]];
const WITH_METADATA: [Format; 4] = [Format::Jpeg, Format::Png, Format::WebP, Format::Tiff];
const RED: Rgba<u8> = Rgba([255, 0, 0, 255]);

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/pictures")
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(folder().join(name)).unwrap()
}

fn fixtures() -> Vec<(String, Vec<u8>)> {
    let entries = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = entries.filter(|name| has_picture_extension(name.as_ref())).collect();
    names.sort();
    assert!(names.len() > 30, "fixtures are missing");
    names.into_iter().map(|name| (name.clone(), fixture(&name))).collect()
}

fn decode(bytes: &[u8]) -> Picture {
    Picture::decode(bytes).unwrap()
}

fn encode(picture: &Picture, format: Format) -> Vec<u8> {
    picture.encode(format, &EncodeOptions::default()).unwrap()
}

fn png(image: impl Into<DynamicImage>, profile: Option<ColorProfile>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = PngEncoder::new(&mut file);
    if let Some(profile) = profile {
        encoder.set_icc_profile(profile.encode().unwrap()).unwrap();
    }
    image.into().write_with_encoder(encoder).unwrap();
    file
}

fn load(file: &[u8]) -> DynamicImage {
    image::load_from_memory(file).unwrap()
}

fn profile_of(file: &[u8]) -> Option<Vec<u8>> {
    if let Ok(mut tiff) = tiff::decoder::Decoder::new(Cursor::new(file)) {
        return tiff.get_tag_u8_vec(tiff::tags::Tag::IccProfile).ok();
    }
    let reader = image::ImageReader::new(Cursor::new(file)).with_guessed_format().unwrap();
    reader.into_decoder().unwrap().icc_profile().unwrap()
}

fn exif_field(file: &[u8], tag: Tag) -> Option<String> {
    let exif = exif::Reader::new().read_from_container(&mut Cursor::new(file)).unwrap();
    exif.get_field(tag, In::PRIMARY).map(|field| field.display_value().to_string())
}

fn find(file: &[u8], needle: &[u8]) -> Option<usize> {
    file.windows(needle.len()).position(|window| window == needle)
}

fn assert_shows_scene(picture: &Picture, name: &str) {
    assert_eq!(picture.rgb().dimensions(), (96, 64), "{name}");
    for (index, at) in [(8, 8), (88, 8), (8, 56), (88, 56)].into_iter().enumerate() {
        let expected = if index == 3 && name.contains("alpha") { [255; 3] } else { QUARTERS[index] };
        let found = picture.rgb()[at].0;
        assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 5), "{name}: {found:?} for {expected:?}");
    }
}

/// Smooth colour with grain, as in a photo.
fn photo(width: u32, height: u32) -> RgbImage {
    let mut random = fastrand::Rng::with_seed(1);
    RgbImage::from_fn(width, height, |x, y| {
        let grain = random.u32(0..4);
        Rgb([x * 240 / width, y * 240 / height, 120].map(|level| (level + grain) as u8))
    })
}

fn psnr(a: &RgbImage, b: &RgbImage) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    let error: f64 = a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * a.len() as f64 / error).log10()
}

#[test]
fn every_fixture_decodes_upright_and_survives_every_format() {
    for (name, bytes) in fixtures() {
        let picture = Picture::decode(&bytes).unwrap_or_else(|error| panic!("{name}: {error:?}"));
        assert_shows_scene(&picture, &name);
        for format in Format::ALL {
            let again = decode(&encode(&picture, format));
            assert_eq!(again.format(), format);
            let converted_to_srgb = name == "display-p3.heic" && matches!(format, Format::Bmp | Format::Gif);
            if !converted_to_srgb {
                assert_shows_scene(&again, &format!("{name} as {format}"));
            }
            if matches!(format, Format::Png | Format::WebP | Format::Tiff) {
                assert!(again.rgb() == picture.rgb(), "{name} changed as {format}");
            }
        }
    }
}

#[test]
fn a_picture_is_written_back_in_its_own_format_if_that_is_possible() {
    for (name, bytes) in fixtures() {
        let fallback = if name.contains("alpha") { Format::Png } else { Format::Jpeg };
        assert_eq!(decode(&bytes).format(), Format::from_path(name.as_ref()).unwrap_or(fallback), "{name}");
    }
}

#[test]
fn extensions_match_in_any_case() {
    assert_eq!(Format::from_path("a b/IMG.JPEG".as_ref()), Some(Format::Jpeg));
    assert_eq!(Format::from_path("scan.Tif".as_ref()), Some(Format::Tiff));
    assert_eq!(Format::from_path("a.heic".as_ref()), None);
    assert!(has_picture_extension("a.HEIC".as_ref()));
    assert!(!has_picture_extension("a.jpg.txt".as_ref()) && !has_picture_extension("jpg".as_ref()));
}

#[test]
fn open_goes_by_content_not_by_name() {
    let folder = tempfile::tempdir().unwrap();
    #[cfg(target_os = "linux")]
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xE9 sign.JPG");
    #[cfg(not(target_os = "linux"))]
    let name = "a sign.JPG";
    let path = folder.path().join(name);
    assert!(has_picture_extension(&path));
    assert!(matches!(Picture::open(&path), Err(PictureError::Io(_))));
    std::fs::write(&path, fixture("tiled.heic")).unwrap();
    assert_shows_scene(&Picture::open(&path).unwrap(), "a HEIC named as a JPEG");
}

#[test]
fn capture_time_and_profile_are_kept_and_the_position_only_on_request() {
    for name in ["camera.jpg", "camera.heic", "camera.avif", "camera.webp", "camera.png"] {
        let picture = decode(&fixture(name));
        for format in WITH_METADATA {
            let with_gps = picture.encode(format, &EncodeOptions { keep_gps: true }).unwrap();
            assert_eq!(exif_field(&with_gps, Tag::GPSLatitude).unwrap(), "48 deg 51 min 30 sec", "{name} as {format}");
            assert_eq!(find(&with_gps, b"SECRET"), None, "{name} as {format}");

            // Going through the format twice checks that its metadata is read as well as written.
            let file = encode(&decode(&with_gps), format);
            assert_eq!(exif_field(&file, Tag::DateTimeOriginal).unwrap(), "2021-03-04 05:06:07", "{name} as {format}");
            assert_eq!(exif_field(&file, Tag::GPSLatitude), None, "{name} as {format}");
            assert!(exif_field(&file, Tag::Orientation).is_none_or(|text| text == "row 0 at top and column 0 at left"));
            assert_eq!(profile_of(&file).unwrap(), profile_of(&fixture("camera.jpg")).unwrap(), "{name} as {format}");
        }
    }
}

#[test]
fn all_eight_orientations_are_applied_and_the_thumbnail_is_dropped() {
    let image = photo(70, 45);
    for code in 1..=8 {
        let field = |tag, ifd_num| exif::Field { tag, ifd_num, value: exif::Value::Short(vec![code.into()]) };
        let fields = [field(Tag::Orientation, In::PRIMARY), field(Tag::Orientation, In::THUMBNAIL)];
        let mut writer = exif::experimental::Writer::new();
        fields.iter().for_each(|field| writer.push_field(field));
        writer.set_jpeg(b"THUMBNAIL", In::THUMBNAIL);
        let (mut block, mut file) = (Cursor::new(Vec::new()), Vec::new());
        writer.write(&mut block, false).unwrap();
        let mut encoder = jpeg_encoder::Encoder::new(&mut file, 95);
        encoder.add_exif_metadata(block.get_ref()).unwrap();
        encoder.encode(&image, 70, 45, jpeg_encoder::ColorType::Rgb).unwrap();

        let mut expected = load(&file);
        expected.apply_orientation(image::metadata::Orientation::from_exif(code).unwrap());
        let picture = decode(&file);
        assert!(*picture.rgb() == expected.into_rgb8(), "orientation {code}");
        assert!(find(&file, b"THUMBNAIL").is_some() && find(&encode(&picture, Format::Jpeg), b"THUMBNAIL").is_none());
    }
}

#[test]
fn heic_colour_is_carried_over_from_tiles_and_from_code_points() {
    assert!(profile_of(&encode(&decode(&fixture("tiled.heic")), Format::Jpeg)).is_some());
    let profile = profile_of(&encode(&decode(&fixture("display-p3.heic")), Format::Jpeg)).unwrap();
    let red = ColorProfile::new_from_slice(&profile).unwrap().red_colorant;
    assert!((red.x - ColorProfile::new_display_p3().red_colorant.x).abs() < 1e-3);
}

#[test]
fn a_grey_picture_stays_grey_until_it_is_painted_in_colour() {
    let grey = GrayImage::from_pixel(16, 16, [90].into());
    let mut picture = decode(&png(grey, Some(ColorProfile::new_gray_with_gamma(1.8))));
    for format in [Format::Jpeg, Format::Png, Format::Tiff] {
        let file = encode(&picture, format);
        assert_eq!((load(&file).color(), &profile_of(&file).unwrap()[16..20]), (ColorType::L8, &b"GRAY"[..]));
    }
    picture.paste(0, 0, &RgbaImage::from_pixel(8, 8, RED));
    for format in WITH_METADATA {
        let file = encode(&picture, format);
        assert_eq!((load(&file).color(), &profile_of(&file).unwrap()[16..20]), (ColorType::Rgb8, &b"RGB "[..]));
    }
}

#[test]
fn a_format_without_profiles_gets_srgb() {
    let picture = decode(&png(RgbImage::from_pixel(4, 4, Rgb([200, 100, 50])), Some(ColorProfile::new_display_p3())));
    let [red, green, blue] = decode(&encode(&picture, Format::Bmp)).rgb()[(0, 0)].0;
    assert!(red.abs_diff(215) <= 2 && green.abs_diff(93) <= 2 && blue.abs_diff(31) <= 2, "{red} {green} {blue}");
}

#[test]
fn a_cmyk_profile_is_never_written_with_rgb_pixels() {
    let mut profile = ColorProfile::new_srgb().encode().unwrap();
    profile[16..20].copy_from_slice(b"CMYK");
    let mut file = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut file, 95);
    encoder.add_icc_profile(&profile).unwrap();
    encoder.encode(&[0, 255, 255, 0].repeat(64), 8, 8, jpeg_encoder::ColorType::Cmyk).unwrap();
    assert_eq!(profile_of(&encode(&decode(&file), Format::Jpeg)), None);
}

#[test]
fn jpeg_bands_join_into_one_faithful_picture() {
    for (width, height) in [(1, 1), (17, 48), (33, 49), (301, 530)] {
        let image = photo(width, height);
        for sampling in [jpeg_encoder::SamplingFactor::F_1_1, jpeg_encoder::SamplingFactor::F_2_2] {
            let mut file = Vec::new();
            let mut encoder = jpeg_encoder::Encoder::new(&mut file, 90);
            encoder.set_sampling_factor(sampling);
            encoder.encode(&image, width as u16, height as u16, jpeg_encoder::ColorType::Rgb).unwrap();
            let picture = decode(&file);
            let quality = psnr(picture.rgb(), decode(&encode(&picture, Format::Jpeg)).rgb());
            assert!(quality > 42.0, "{quality} dB at {width} x {height}, {sampling:?}");
        }
    }
}

#[test]
fn paste_blends_and_clips() {
    let mut picture = Picture::from(RgbImage::from_pixel(4, 4, Rgb([0, 0, 100])));
    let patch = RgbaImage::from_fn(9, 9, |x, _| Rgba([255, 0, 0, [0, 128, 255][x as usize % 3]]));
    picture.paste(1, 3, &patch);
    picture.paste(u32::MAX, 0, &patch);
    let row = |y| (0..4).map(|x| picture.rgb()[(x, y)].0).collect::<Vec<_>>();
    assert_eq!(row(3), [[0, 0, 100], [0, 0, 100], [128, 0, 50], [255, 0, 0]]);
    assert_eq!(row(2), [[0, 0, 100]; 4]);
}

#[test]
fn untouched_pixels_stay_exact_at_16_bits() {
    let mut random = fastrand::Rng::with_seed(2);
    let original = ImageBuffer::from_fn(12, 9, |_, _| Rgba([(); 4].map(|()| random.u16(..))));
    let original = DynamicImage::ImageRgba16(original);
    for original in [original.to_rgb16().into(), original.to_luma16().into(), original] {
        let mut picture = decode(&png(original.clone(), None));
        assert!(load(&encode(&picture, Format::Tiff)) == original);
        picture.paste(2, 2, &RgbaImage::from_fn(5, 5, |x, y| if (x, y) == (1, 1) { RED } else { Rgba([9, 9, 9, 0]) }));
        assert_eq!(picture.rgb()[(3, 3)], Rgb([255, 0, 0]));
        let mut expected = original.to_rgba16();
        expected[(3, 3)] = Rgba([u16::MAX, 0, 0, u16::MAX]);
        for format in [Format::Png, Format::Tiff] {
            assert!(load(&encode(&picture, format)).into_rgba16() == expected, "{:?} as {format}", original.color());
        }
    }
}

#[test]
fn on_a_clear_ground_old_letters_vanish_and_new_ones_show() {
    for (ink, ground) in [(20, 255), (250, 0)] {
        let letter = Rgba([ink, ink, ink, 255]);
        let image =
            RgbaImage::from_fn(20, 20, |x, y| if x == 6 && (5..15).contains(&y) { letter } else { Rgba([0; 4]) });
        let mut picture = decode(&png(image, None));
        assert_eq!((picture.rgb()[(0, 0)][0], picture.rgb()[(6, 9)][0]), (ground, ink));

        // What the renderer does: paint the old letter out in the ground's colour, and the new one beside it.
        let edge = ink.midpoint(ground);
        let level = |x| [ground, ground, ground, ground, ground, ground, ink, edge][x as usize];
        picture.paste(4, 3, &RgbaImage::from_fn(8, 14, |x, _| Rgba([level(x), level(x), level(x), 255])));
        let written = load(&encode(&picture, Format::Png)).into_rgba8();
        assert_eq!((written[(6, 9)][3], written[(10, 9)]), (0, letter));
        assert!(written[(11, 9)][0].abs_diff(ink) <= 2 && written[(11, 9)][3].abs_diff(128) <= 2);
        assert_eq!([6, 10, 11].map(|x| picture.rgb()[(x, 9)][0]), [ground, ink, edge]);
    }
}

#[test]
fn an_opaque_part_of_a_transparent_picture_stays_opaque() {
    let mut picture = decode(&fixture("alpha.webp"));
    picture.paste(5, 5, &RgbaImage::from_pixel(10, 10, Rgba([255; 4])));
    assert_eq!(load(&encode(&picture, Format::Png)).into_rgba8()[(9, 9)], Rgba([255; 4]));
}

#[test]
fn a_gif_keeps_its_own_colours_however_many_are_painted() {
    let before = decode(&fixture("animated.gif"));
    let mut picture = before.clone();
    picture.paste(0, 0, &DynamicImage::from(photo(96, 30)).into_rgba8());
    let after = decode(&encode(&picture, Format::Gif));
    assert!(after.rgb().rows().skip(30).flatten().eq(before.rgb().rows().skip(30).flatten()));
    assert!(psnr(after.rgb(), picture.rgb()) > 28.0);
}

#[test]
fn tiff_pages_come_out_in_order_and_go_back_in() {
    let read = |file: &[u8]| Picture::pages(file).unwrap().map(Result::unwrap).collect::<Vec<_>>();
    let pages = read(&fixture("pages.tiff"));
    assert_eq!(pages.iter().map(|page| page.rgb().dimensions()).collect::<Vec<_>>(), [(96, 64), (50, 40), (96, 64)]);
    assert_eq!([(8, 8), (88, 8)].map(|at| pages[2].rgb()[at].0), [[0; 3], [255; 3]]);

    let again = read(&Picture::encode_pages(&pages, &EncodeOptions::default()).unwrap());
    assert!(again.iter().map(Picture::rgb).eq(pages.iter().map(Picture::rgb)));
    assert_eq!(read(&fixture("animated.gif")).len(), 1);
    assert!(Picture::encode_pages(&pages[..0], &EncodeOptions::default()).is_err());
}

#[test]
fn a_tiff_cut_short_gives_its_whole_pages_and_then_an_error() {
    let file = fixture("pages.tiff");
    let pages = Picture::pages(&file[..file.len() - 60]).unwrap();
    assert_eq!(pages.map(|page| page.is_ok()).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn other_files_are_refused_in_plain_words() {
    let message = |bytes: &[u8]| Picture::decode(bytes).unwrap_err().to_string();
    assert_eq!(message(b""), "the file is empty");
    for other in [&b"BMW drivers park on the left"[..], b"%PDF-1.7", b"\0\0\0\x14ftypisom\0\0\0\0mp41"] {
        assert!(message(other).starts_with("not a picture"));
    }
    assert_eq!(message(&fixture("camera.jpg")[..100]), "the picture is cut short or damaged");
    let error = Picture::from(RgbImage::new(20_000, 1)).encode(Format::WebP, &EncodeOptions::default()).unwrap_err();
    assert_eq!(error.to_string(), "cannot write the picture as WebP: a side must be 1 to 16383 pixels");
}

#[test]
fn a_file_cut_short_is_an_error_unless_every_pixel_is_there() {
    // With its own Huffman tables this encoder writes a baseline file of three scans.
    let mut scans = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut scans, 90);
    encoder.set_optimized_huffman_tables(true);
    encoder.encode(&photo(50, 50), 50, 50, jpeg_encoder::ColorType::Rgb).unwrap();
    let grainy = encode(&photo(50, 110).into(), Format::Jpeg);

    for (name, bytes) in fixtures().into_iter().chain([("three scans".into(), scans), ("grainy".into(), grainy)]) {
        let whole = decode(&bytes);
        for length in 0..bytes.len() {
            if let Ok(cut) = Picture::decode(&bytes[..length]) {
                assert!(cut.rgb() == whole.rgb(), "{name} cut to {length} of {} bytes", bytes.len());
            }
        }
    }
}

#[test]
fn a_jpeg_cut_short_is_an_error_even_with_an_end_marker() {
    let file = encode(&photo(200, 200).into(), Format::Jpeg);
    for file in [file, fixture("cmyk.jpg"), fixture("camera.jpg")] {
        let cut = [&file[..file.len() - 100], b"\xFF\xD9"].concat();
        assert!(matches!(Picture::decode(&cut), Err(PictureError::Damaged { .. })));
    }
}

#[test]
fn harmless_jpeg_quirks_open() {
    for name in ["camera.jpg", "progressive.jpg", "restarts.jpg"] {
        let file = fixture(name);
        let inserted = |at: usize, extra: &[u8]| [&file[..at], extra, &file[at..]].concat();
        let mut quirks = vec![
            ("trailing zeros", inserted(file.len(), &[0; 500])),
            ("a motion photo's video", inserted(file.len(), b"\0\0\0\x18ftypmp42\xFF\xD8\xFF\xDA\0\x02")),
            ("padding between headers", inserted(find(&file, b"\xFF\xDB").unwrap(), &[0; 9])),
            ("padding before the end marker", inserted(file.len() - 2, &[0; 40])),
            ("fill bytes before the end marker", inserted(file.len() - 2, &[0xFF; 5])),
            ("broken EXIF", inserted(2, b"\xFF\xE1\0\x10Exif\0\0II*\0\xFF\xFF\0\0")),
        ];
        if name != "progressive.jpg" {
            quirks.push(("no end marker", file[..file.len() - 2].to_vec()));
            // Samsung phones write zeros for the range of coefficients, which a baseline scan does not use.
            let mut zeroed = file.clone();
            zeroed[find(&file, b"\xFF\xDA").unwrap() + 12] = 0;
            quirks.push(("an empty range of coefficients", zeroed));
        }
        if let Some(restart) = find(&file, b"\xFF\xD1").filter(|_| name == "restarts.jpg") {
            quirks.push(("padding before a restart marker", inserted(restart, &[0; 3])));
        }
        for (quirk, bytes) in quirks {
            let picture = Picture::decode(&bytes).unwrap_or_else(|error| panic!("{name} with {quirk}: {error:?}"));
            assert_shows_scene(&picture, &format!("{name} with {quirk}"));
        }
    }
}

#[test]
fn a_size_past_the_limit_is_refused_from_the_header() {
    let patched = |name: &str, marker: &[u8], offset: usize, size: &[u8]| {
        let mut file = fixture(name);
        let at = find(&file, marker).unwrap() + offset;
        file[at..at + size.len()].copy_from_slice(size);
        file
    };
    let side = 30_000_u32;
    let mut tiff = patched("jpeg.tiff", b"\0\x01\x03\0\x01\0\0\0", 8, &side.to_le_bytes());
    for tag in [b"\x01\x01\x03\0\x01\0\0\0", b"\x16\x01\x03\0\x01\0\0\0"] {
        let at = find(&tiff, tag).unwrap() + 8;
        tiff[at..at + 4].copy_from_slice(&side.to_le_bytes());
    }
    let files = [
        patched("progressive.jpg", b"\xFF\xC2", 5, &side.to_be_bytes()[2..].repeat(2)),
        patched("camera.png", b"IHDR", 4, &side.to_be_bytes().repeat(2)),
        patched("alpha.gif", b"GIF", 6, &side.to_le_bytes()[..2].repeat(2)),
        patched("palette.bmp", b"BM", 18, &side.to_le_bytes().repeat(2)),
        patched("animated.webp", b"VP8X", 12, &(side - 1).to_le_bytes()[..3].repeat(2)),
        patched("10-bit.heic", b"ispe", 8, &side.to_be_bytes().repeat(2)),
        patched("10-bit.avif", b"ispe", 8, &side.to_be_bytes().repeat(2)),
        tiff,
    ];
    for (index, file) in files.iter().enumerate() {
        assert_eq!(
            Picture::decode(file).unwrap_err().to_string(),
            "the picture is too large: 30000 x 30000 pixels, and the limit is 250 megapixels and 65535 a side",
            "file {index}"
        );
    }
}

/// `IMGTRANS_MUTATIONS` sets the number of mutations of each fixture.
#[test]
fn mutated_files_give_a_picture_or_one_line_of_error() {
    let count = std::env::var("IMGTRANS_MUTATIONS").map_or(60, |count| count.parse().unwrap());
    let (mut opened, mut refused) = (0, 0);
    for (name, original) in fixtures() {
        for seed in 0..count {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut bytes = original.clone();
            for _ in 0..random.usize(1..=4) {
                let at = random.usize(..bytes.len());
                let run = at..bytes.len().min(at + random.usize(1..=4));
                match random.u8(..8) {
                    0 => bytes[run].fill(0),
                    1 => bytes[run].fill(0xFF),
                    2 => drop(bytes.drain(run)),
                    3 => bytes.insert(at, random.u8(..)),
                    4 | 5 => bytes[at] ^= 1 << random.u8(..8),
                    _ => bytes[at] = random.u8(..),
                }
            }
            let start = Instant::now();
            let pages = Picture::pages(&bytes).map_or_else(|error| vec![Err(error)], Iterator::collect);
            for page in pages {
                let format = Format::ALL[random.usize(..Format::ALL.len())];
                let written = page.and_then(|mut picture| {
                    picture.paste(3, 3, &RgbaImage::from_pixel(9, 9, RED));
                    picture.encode(format, &EncodeOptions { keep_gps: true })
                });
                match written {
                    Ok(_) => opened += 1,
                    Err(error) => {
                        assert_eq!(error.to_string().lines().count(), 1, "{name}, seed {seed}");
                        refused += 1;
                    }
                }
            }
            assert!(start.elapsed() < Duration::from_secs(30), "{name}, seed {seed} took {:?}", start.elapsed());
        }
    }
    assert!(opened > count && refused > count, "{opened} opened and {refused} refused");
}
