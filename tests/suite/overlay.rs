//! Reading and repainting the samples, through the binary.

use crate::common;

use std::fs;
use std::path::Path;
use std::process::Command;

use common::mirror::own_home;
use common::{HOME, Run, imgtrans, imgtrans_in, sample};
use imgtrans::image::{self, RgbImage, imageops};
use imgtrans::picture::Picture;
use imgtrans::{Point, Quad};
use serde_json::Value;

/// Fixed translations, so that the pictures do not change with the translator's weights.
const GLOSSARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/glossary.tsv");

fn blocks(command: &mut Command) -> Vec<Value> {
    Run::of(command.arg("--json")).succeeded().rows()[0]["blocks"].as_array().unwrap().clone()
}

fn texts(blocks: &[Value]) -> Vec<&str> {
    blocks
        .iter()
        .map(|block| block["text"].as_str().unwrap())
        .filter(|text| text.chars().any(char::is_alphanumeric))
        .collect()
}

fn pixels(path: &Path) -> RgbImage {
    Picture::open(path).unwrap().rgb().clone()
}

/// The blocks, the result, and what can be read in the result.
fn repaint(input: &Path, flags: &[&str]) -> (Vec<Value>, RgbImage, Vec<Value>) {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.png");
    let done = blocks(imgtrans().arg(input).args(flags).arg("-o").arg(&output));
    (done, pixels(&output), blocks(imgtrans().arg("read").arg(&output)))
}

fn quad(corners: &Value) -> Quad {
    Quad(
        [0, 1, 2, 3]
            .map(|at| Point { x: corners[at][0].as_f64().unwrap() as f32, y: corners[at][1].as_f64().unwrap() as f32 }),
    )
}

#[test]
fn the_samples_are_read_into_their_blocks_in_order() {
    let truth: Value = serde_json::from_slice(&fs::read(sample("texts.json")).unwrap()).unwrap();
    for (name, expected) in truth.as_object().unwrap() {
        let expected: Vec<&str> =
            expected["blocks"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect();
        assert_eq!(texts(&blocks(imgtrans().arg("read").arg(sample(name)))), expected);
    }
}

#[test]
fn turned_signs_are_read_and_repainted_their_own_way_up() {
    let (upright, folder) = (pixels(&sample("car-park.jpg")), tempfile::tempdir().unwrap());
    let turns = [
        (imageops::rotate90(&upright), [0.0, 1.0]),
        (imageops::rotate180(&upright), [-1.0, 0.0]),
        (imageops::rotate270(&upright), [0.0, -1.0]),
    ];
    for (turned, [x, y]) in turns {
        let input = folder.path().join("turned.bmp");
        turned.save(&input).unwrap();
        let (done, _, read) = repaint(&input, &["--to", "es", "--glossary", GLOSSARY]);
        assert_eq!(texts(&read), done.iter().map(|block| block["translation"].as_str().unwrap()).collect::<Vec<_>>());
        for Quad([start, end, ..]) in done.iter().map(|block| quad(&block["painted"]["quad"])) {
            assert!((end - start).dot(Point { x, y }) > 0.98 * (end - start).length());
        }
    }
}

#[test]
fn styles_are_measured() {
    let look = |block: &Value| ["bold", "italic", "serif"].map(|key| block["style"][key].as_bool().unwrap());
    let (sign, ..) = repaint(&sample("car-park.jpg"), &["--to", "es"]);
    assert_eq!(sign.iter().map(look).collect::<Vec<_>>(), [[true, false, false], [true, false, false], [false; 3]]);
    assert!(sign[0]["style"]["color"].as_str().unwrap() > "#d0" && sign[1]["style"]["color"].as_str().unwrap() < "#30");
    let (menu, ..) = repaint(&sample("menu.jpg"), &["--to", "es", "--glossary", GLOSSARY]);
    assert_eq!([look(&menu[0]), look(&menu[1])], [[true; 3], [false, true, true]]);
    let sizes: Vec<f64> = menu[1..].iter().filter_map(|block| block["painted"]["size_px"].as_f64()).collect();
    assert!(sizes.len() == 5 && sizes.iter().all(|size| (size / sizes[0] - 1.0).abs() < 0.02), "{sizes:?}");
}

#[test]
fn text_in_the_target_language_keeps_its_exact_pixels() {
    let (done, after, _) = repaint(&sample("bilingual.png"), &["--to", "es"]);
    assert_eq!([&done[0]["status"], &done[1]["reason"]], ["translated", "already in the target language"]);
    let (before, kept) = (pixels(&sample("bilingual.png")), quad(&done[1]["lines"][0]["quad"]));
    let changed: Vec<Point> = before
        .enumerate_pixels()
        .filter(|(x, y, old)| after[(*x, *y)] != **old)
        .map(|(x, y, _)| Point { x: x as f32, y: y as f32 })
        .collect();
    assert!(changed.len() > 1000 && !changed.iter().any(|&at| kept.contains(at)));
}

#[test]
fn erasing_leaves_only_what_is_kept() {
    let (_, _, read) = repaint(&sample("menu.jpg"), &["--to", "es", "--glossary", GLOSSARY, "--erase-only"]);
    assert_eq!(texts(&read), ["7,50 €", "8,00 €", "14,50 €", "16,00 €", "6,50 €"]);
}

#[test]
fn a_jpeg_with_nothing_to_translate_keeps_its_exact_pixels() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.jpg");
    let done = blocks(imgtrans().arg(sample("car-park.jpg")).args(["--to", "en", "-o"]).arg(&output));
    assert!(done.len() == 3 && done.iter().all(|block| block["status"] == "kept"));
    assert!(pixels(&output) == pixels(&sample("car-park.jpg")));
}

#[test]
fn textures_and_odd_sizes_give_no_text() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(11));
    imageops::crop_imm(&pixels(&sample("car-park.jpg")), 0, 0, 1024, 100)
        .to_image()
        .save(folder.path().join("bricks.png"))
        .unwrap();
    for (width, height) in [(1, 1), (3, 900), (9000, 5), (300, 200)] {
        RgbImage::from_fn(width, height, |_, _| [rng.u8(..); 3].into())
            .save(folder.path().join(format!("{width}.png")))
            .unwrap();
    }
    let rows = Run::of(imgtrans().arg(folder.path()).args(["--to", "es", "--json"])).succeeded().rows();
    assert!(rows.len() == 5 && rows.iter().all(|row| row["blocks"] == serde_json::json!([])), "{rows:?}");
}

#[test]
fn japanese_is_painted_legibly_and_a_missing_font_is_an_error() {
    let (_, _, read) = repaint(&sample("car-park.jpg"), &["--to", "ja", "--glossary", GLOSSARY]);
    assert_eq!(texts(&read)[..2], ["駐車禁止", "非常口"], "this needs a CJK font, such as Debian's fonts-noto-cjk");
    if cfg!(target_os = "linux") {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("fonts.conf"), "<fontconfig/>").unwrap();
        let mut command = imgtrans();
        command.env("FONTCONFIG_FILE", folder.path().join("fonts.conf")).arg(sample("car-park.jpg"));
        Run::of(command.args(["--to", "ja", "--glossary", GLOSSARY, "-o"]).arg(folder.path()))
            .failed(1, "install Noto Sans CJK");
    }
}

#[test]
fn unread_scripts_are_kept_with_the_command_that_would_read_them() {
    let folder = tempfile::tempdir().unwrap();
    let russian = folder.path().join("russian.png");
    blocks(imgtrans().arg(sample("car-park.jpg")).args(["--to", "ru", "--glossary", GLOSSARY, "-o"]).arg(&russian));
    for (flags, command) in [
        (&["--to", "es"][..], "models fetch --from LANG"),
        (&["--to", "es", "--from", "ru"], "models fetch --from ru --to es"),
    ] {
        let (done, after, _) = repaint(&russian, flags);
        assert!(done.iter().any(|block| block["reason"].as_str().unwrap().contains(command)), "{done:?}");
        assert!(after == pixels(&russian));
    }
}

/// The published Cyrillic recogniser is on no package registry. This one is the default with its alphabet changed, so
/// that it reads Latin letters as Cyrillic ones.
#[test]
fn the_source_language_chooses_the_recogniser() {
    let home = own_home();
    let mut network = fs::read(HOME.join("ocr/PP-OCRv6_rec_small.onnx")).unwrap();
    let alphabet = network.windows(9).rposition(|name| name == b"character").unwrap();
    for (latin, cyrillic) in [("W", "Ш"), ("e", "е"), ("t", "т")] {
        // A two-byte letter of the alphabet gives up a byte, so that the file's lengths hold.
        for (old, new) in [(latin, cyrillic), (["À", "Á", "Â"]["Wet".find(latin).unwrap()], "A")] {
            let (old, new) = (format!("\n{old}\n"), format!("\n{new}\n"));
            let at = alphabet + network[alphabet..].windows(old.len()).position(|line| line == old.as_bytes()).unwrap();
            network.splice(at..at + old.len(), new.bytes());
        }
    }
    fs::write(home.path().join("ocr/cyrillic_PP-OCRv5_rec_mobile.onnx"), network).unwrap();
    let read = |flags: &[&str]| blocks(imgtrans_in(home.path()).arg("read").arg(sample("bilingual.png")).args(flags));
    assert!(texts(&read(&["--from", "ru"]))[0].starts_with("Шет"));
    assert_eq!(texts(&read(&[]))[0], "Wet floor");
}

/// `IMGTRANS_ACCEPT=1` writes the snapshots anew: look at them before committing.
#[test]
fn results_match_the_reviewed_snapshots() {
    for (name, to) in [("car-park.jpg", "es"), ("menu.jpg", "es"), ("platform.jpg", "es"), ("car-park.jpg", "ar")] {
        let (_, result, _) = repaint(&sample(name), &["--to", to, "--glossary", GLOSSARY]);
        let small = imageops::resize(&result, result.width() / 2, result.height() / 2, imageops::Triangle);
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/snapshots")
            .join(name)
            .with_extension(format!("{to}.jpg"));
        if std::env::var_os("IMGTRANS_ACCEPT").is_some() {
            image::codecs::jpeg::JpegEncoder::new_with_quality(fs::File::create(&path).unwrap(), 85)
                .encode_image(&small)
                .unwrap();
        }
        // Processors round differently, which can move a letter by a few pixels; a changed layout moves thousands.
        let [new, old] = [small, pixels(&path)].map(|picture| imageops::blur(&picture, 1.5));
        let has_match = |x: u32, y: u32, green: u8| {
            let near = |at: u32| at.saturating_sub(2)..=at + 2;
            let mut around = near(y).flat_map(|y| near(x).map(move |x| (x, y)));
            around.any(|(x, y)| old.get_pixel_checked(x, y).is_some_and(|old| old[1].abs_diff(green) <= 25))
        };
        let differing = new.enumerate_pixels().filter(|&(x, y, new)| !has_match(x, y, new[1])).count();
        assert!(
            differing < 400,
            "{differing} pixels differ from {}; Arabic needs Debian's fonts-noto-core",
            path.display()
        );
    }
}
