//! Firefox Translations packs, on Mozilla's real tiny models.

use crate::common;

use std::fs;

use common::mirror::{Answer, Mirror, PACKS, own_home, pack};
use common::{Run, imgtrans, imgtrans_in, sample, translate};

const PROSE: &str = "The museum is closed on Mondays and on public holidays.";

/// Each item of a model file: its name, type, shape and data.
type Items = Vec<(String, u64, Vec<u32>, Vec<u8>)>;

fn unpack(mut file: &[u8]) -> Items {
    let mut take = |length: u64| file.split_off(..length as usize).unwrap().to_vec();
    let number = |bytes: Vec<u8>| u64::from_le_bytes(bytes.try_into().unwrap());
    let count = number(take(16)[8..].to_vec());
    let headers: Vec<[u64; 4]> = (0..count).map(|_| [(); 4].map(|()| number(take(8)))).collect();
    let names: Vec<String> = headers.iter().map(|header| String::from_utf8(take(header[0])).unwrap()).collect();
    let shapes: Vec<Vec<u32>> =
        headers.iter().map(|header| bytemuck::pod_collect_to_vec(&take(4 * header[2]))).collect();
    let gap = number(take(8));
    take(gap);
    let items = headers.iter().zip(names).zip(shapes);
    items.map(|((header, name), shape)| (name.replace('\0', ""), header[1], shape, take(header[3]))).collect()
}

fn repack(items: &Items) -> Vec<u8> {
    let headers = items
        .iter()
        .flat_map(|(name, kind, shape, data)| [name.len() as u64 + 1, *kind, shape.len() as u64, data.len() as u64]);
    let mut file: Vec<u8> = [1, items.len() as u64].into_iter().chain(headers).flat_map(u64::to_le_bytes).collect();
    file.extend(items.iter().flat_map(|item| item.0.bytes().chain([0])));
    file.extend(items.iter().flat_map(|item| &item.2).flat_map(|size| size.to_le_bytes()).chain([0; 8]));
    items.iter().for_each(|item| file.extend(&item.3));
    file
}

#[test]
fn imported_packs_translate_both_ways_and_each_line_by_itself() {
    let home = own_home();
    let run = Run::of(imgtrans_in(home.path()).args(["models", "import"]).arg(&*PACKS)).succeeded();
    assert!(run.stderr.contains("en-pt, pt-en"), "{run:#?}");
    let firefox = |flags: &str, lines: &[&str]| {
        translate(&mut imgtrans_in(home.path()), &format!("--translator firefox {flags}"), lines)
    };
    let lines =
        [PROSE, "CAUTION WET FLOOR", "Coffee £2.50", "Pull", "Tickets are sold at the “blue” door — ask there."];
    let together = firefox("--from en --to pt", &lines);
    assert!(together[0].starts_with("O museu") && together[0].contains("feriados"), "{together:?}");
    assert_eq!(together[1..3], ["CUIDADO CHÃO MOLHADO", "Café £2.50"]);
    assert!(together[3].starts_with("Pux") && together[4].contains("azul"), "{together:?}");
    for (line, expected) in lines.iter().zip(&together) {
        assert_eq!(&firefox("--from en --to pt", &[line])[0], expected);
    }
    assert_eq!(firefox("--to en", &["NÃO ESTACIONE"]), ["DO NOT PARK"]);
}

#[test]
fn auto_fetches_a_pack_on_first_use_and_says_which_engine_it_took() {
    let (mirror, home, (model, vocabulary)) = (Mirror::start(), own_home(), pack("enpt"));
    mirror.serve_packs(&[("en-pt", &model, &[&vocabulary])]);
    let engines = |command: &mut std::process::Command| {
        let output = home.path().join("out.jpg");
        let rows = Run::of(
            command.arg(sample("car-park.jpg")).args(["--to", "pt", "--json", "--overwrite", "-o"]).arg(output),
        )
        .succeeded()
        .rows();
        rows[0]["blocks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|block| block["translator"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(engines(&mut imgtrans_in(home.path())), ["gnmt", "gnmt", "gnmt"]);
    assert_eq!(engines(&mut mirror.imgtrans(home.path())), ["gnmt", "gnmt", "firefox"]);
    assert_eq!(engines(&mut imgtrans_in(home.path())), ["gnmt", "gnmt", "firefox"]);
    assert_eq!([mirror.count("model.bin"), mirror.count("vocab")], [1, 1]);
}

#[test]
fn a_dead_hub_is_asked_once_unless_the_user_insists() {
    let (mirror, home) = (Mirror::start(), own_home());
    mirror.serve("firefox/db/models.json", Answer::Dead);
    for _ in 0..3 {
        assert!(translate(&mut mirror.imgtrans(home.path()), "--to es", &[PROSE])[0].contains("museo"));
    }
    assert_eq!(mirror.count("models.json"), 1);
    Run::of(mirror.imgtrans(home.path()).args(["models", "fetch", "--to", "es"])).failed(1, "the en-es pack");
    assert_eq!(mirror.count("models.json"), 2);
}

#[test]
fn a_trip_fetch_gets_both_legs_of_a_pivot_with_split_vocabularies() {
    let (mirror, home, (model, vocabulary), back) = (Mirror::start(), own_home(), pack("enpt"), pack("pten"));
    let split =
        unpack(&model).into_iter().filter(|item| item.0 != "none_QuantMultA").flat_map(|(name, kind, shape, data)| {
            let sides: &[&str] = if name.starts_with("Wemb") { &["encoder_", "decoder_"] } else { &[""] };
            sides.iter().map(move |side| (format!("{side}{name}"), kind, shape.clone(), data.clone()))
        });
    // Portuguese "água" is near enough to pass for the Spanish pack.
    mirror.serve_packs(&[
        ("en-es", &repack(&split.collect()), &[&vocabulary, &vocabulary]),
        ("pt-en", &back.0, &[&back.1]),
    ]);
    Run::of(mirror.imgtrans(home.path()).args(["models", "fetch", "--from", "pt", "--to", "es"])).succeeded();
    let pivoted = translate(
        &mut imgtrans_in(home.path()),
        "--translator firefox --from pt --to es",
        &["O comboio parte amanhã de manhã."],
    );
    assert!(pivoted[0].contains("amanhã") && pivoted[0] != "O comboio parte amanhã de manhã.", "{pivoted:?}");
}

#[test]
fn a_pack_that_is_corrupt_or_gives_nonsense_is_not_adopted() {
    let (mirror, home, (model, vocabulary)) = (Mirror::start(), own_home(), pack("enpt"));
    let fetch = |to| Run::of(mirror.imgtrans(home.path()).args(["models", "fetch", "--to", to]));
    let mut scrambled = unpack(&model);
    scrambled
        .iter_mut()
        .filter(|item| item.0.starts_with("decoder_l") && item.1 == 0x4101)
        .for_each(|item| item.3[..60_000].reverse());
    mirror.serve_packs(&[
        ("en-pt", &repack(&scrambled), &[&vocabulary]),
        ("en-pl", &model, &[&vocabulary]),
        ("en-cs", &model, &[b"junk"]),
    ]);
    fetch("pt").failed(1, "failed its self-test");
    fetch("pl").failed(1, "failed its self-test");
    fetch("cs").failed(1, "the vocabulary is damaged");
    fetch("fi").failed(1, "Mozilla has released none");
    mirror.serve("firefox/models/en-pt/model.bin.gz", Answer::File(common::mirror::gzip(&model)));
    fetch("pt").failed(1, "corrupt");
    assert!(!home.path().join("firefox").exists());
}

#[test]
fn a_language_without_its_pack_names_the_command_that_gets_it() {
    Run::of(imgtrans().args(["text", "--to", "pl"])).failed(1, "imgtrans models fetch --from en --to pl");
    Run::of(imgtrans().args(["text", "--to", "pl", "--translator", "gnmt"])).failed(2, "has no Polish");
    let run = Run::with_input(imgtrans().args(["text", "--to", "en"]), "出口はこちら\n".as_bytes());
    assert_eq!(run.failed(1, "models fetch --from ja --to en").stdout, "出口はこちら\n");
}

#[test]
fn damaged_packs_are_errors_and_never_crashes() {
    let (home, (model, vocabulary), mut rng) = (own_home(), pack("enpt"), fastrand::Rng::with_seed(9));
    let folder = tempfile::tempdir().unwrap();
    for _ in 0..common::mutations(12) {
        let mut files = [model.clone(), vocabulary.clone()];
        let bytes = &mut files[rng.usize(..2)];
        match rng.u8(..4) {
            0 => bytes.truncate(rng.usize(..bytes.len())),
            // A model's index and settings lie at its ends, and so does a vocabulary's normaliser.
            1 => (0..3).for_each(|_| *bytes.iter_mut().nth_back(rng.usize(..200_000)).unwrap() = rng.u8(..)),
            _ => bytes[rng.usize(..20_000)] = rng.u8(..),
        }
        fs::write(folder.path().join("model.enpt.bin"), &files[0]).unwrap();
        fs::write(folder.path().join("vocab.enpt.spm"), &files[1]).unwrap();
        Run::of(imgtrans_in(home.path()).args(["models", "import"]).arg(folder.path())).survived();
    }
}
