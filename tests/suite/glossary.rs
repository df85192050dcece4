//! Glossaries, as people and spreadsheets save them.

use crate::common;

use common::{Run, imgtrans};
use imgtrans::Glossary;

fn run(glossary: &[u8], lines: &str) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, glossary).unwrap();
    Run::with_input(imgtrans().args(["text", "--to", "es", "--glossary"]).arg(file.path()), lines.as_bytes())
}

#[test]
fn every_way_of_saving_gives_the_same_translations() {
    let tabs = "en\tes\nLoading bay\tMuelle, carga\nCafé\tCantina\n";
    let files: [Vec<u8>; 7] = [
        "en,es\nLoading bay,\"Muelle, carga\"\nCafé,Cantina".into(),
        "\u{feff}sep=;\r\nEN;ES\r\nLoading bay;Muelle, carga\r\n;\r\nCafé;Cantina\r\n".into(),
        "Our signs,,\r,,\rEnglish,Spanish (es),notes\rLoading  bay ,\"Muelle, carga\",yard\rCafe\u{301},Cantina\r"
            .into(),
        "id,es-MX,en-GB,fr\n1,\"Muelle, carga\",Loading bay,\n2,Cantina,Café,Buvette\n".into(),
        "en, es\nLoading bay, \"Muelle, carga\"\nCafé, Cantina\n".into(),
        tabs.into(),
        format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for file in files {
        let translated = run(&file, "loading bay\nLOADING BAY\nCafe\nEmergency exit\n").succeeded().stdout;
        assert_eq!(
            translated,
            "Muelle, carga\nMUELLE, CARGA\nCantina\nSalida de emergencia\n",
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    run(b"Exit,Salida\n", "").failed(2, "no header row");
    run(b"en,fr\nExit,Sortie\n", "").failed(2, "no column for Spanish");
    run(b"en,es\nCaf\xe9,Cantina\n", "").failed(2, "CSV UTF-8");
    run(b"en,es\nExit,Salida\nBay,Muelle, carga\n", "").failed(2, "line 3 has more cells");
    run(b"en,es\nExit,\"Salida\nBay,Muelle\n", "").failed(2, "line 2 opens a quote");
}

#[test]
fn no_mutation_crashes_the_parser() {
    let (original, mut rng) =
        ("title\nen,es,notes\nExit,Salida,\n\"Bay, 2\",Muelle,é\n".as_bytes(), fastrand::Rng::with_seed(10));
    let opened = (0..common::mutations(3000)).filter(|_| {
        let mut bytes = original.to_vec();
        (0..rng.usize(1..4))
            .for_each(|_| bytes[rng.usize(..original.len())] = *rng.choice(b",;\t\"\n\r \0\xffe").unwrap());
        Glossary::parse(&bytes[..rng.usize(12..=bytes.len())]).is_ok()
    });
    assert!(opened.count() > 0);
}
