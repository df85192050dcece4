//! The reports, the page in a real browser.

use crate::common;

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use common::{Run, imgtrans, sample};
use imgtrans::image::RgbImage;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

const MARKUP_NAME: &str = "<img src=x onerror=alert(1)>&amp;\".jpg";

/// Uses the page as a reader would, and leaves what it saw as the whole document.
const READER: &str = r#"<script>addEventListener("load", async () => {
  const all = (selector) => Array.from(document.querySelectorAll(selector));
  const enter = (input, value) => { input.value = value; input.dispatchEvent(new Event("input", { bubbles: true })); };
  const found = (text) => {
    enter(all("[type=search]")[0], text);
    return all("h2").filter((name) => name.checkVisibility()).map((name) => name.textContent);
  };
  enter(all("[type=range]")[0], 30);
  const seen = {
    all: found(""), translation: found("SALÍDA"), none: found("zebra"),
    cells: all("td").map((cell) => cell.textContent),
    injected: all("h2 *, td *, p *").length,
    clip: getComputedStyle(all("img + img")[0]).clipPath,
    widths: await Promise.all(all("img").map((img) => new Promise((done) => {
      const copy = new Image();
      copy.onload = copy.onerror = () => done(copy.naturalWidth);
      copy.src = img.src;
    }))),
    requests: performance.getEntriesByType("resource").length,
  };
  document.body.textContent = btoa(String.fromCharCode(...new TextEncoder().encode(JSON.stringify(seen))));
});</script>"#;

fn run(folder: &TempDir, arguments: &str) -> Run {
    Run::of(imgtrans().current_dir(folder).args(arguments.split(' ')))
}

/// A sign under the given name, a picture without text, a broken file, and a glossary.
fn folder_with(name: &str, glossary: &str) -> TempDir {
    let folder = tempdir().unwrap();
    fs::copy(sample("car-park.jpg"), folder.path().join(name)).unwrap();
    RgbImage::new(2048, 64).save(folder.path().join("blank.png")).unwrap();
    fs::write(folder.path().join("broken.jpg"), "").unwrap();
    fs::write(folder.path().join("words.csv"), glossary).unwrap();
    folder
}

fn browse(folder: &TempDir, name: &str) -> Value {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let page = folder.path().join("browsed.html");
    fs::write(&page, fs::read_to_string(folder.path().join(name)).unwrap() + READER).unwrap();
    let profile = tempdir().unwrap();
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--virtual-time-budget=20000"]);
    // Chromium's sandbox refuses to start as root.
    chromium.args((page.metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", profile.path().display())).arg("--dump-dom").arg(&page);
    let output = chromium.output().expect("install Chromium: apt-get install chromium");
    let dom = String::from_utf8_lossy(&output.stdout);
    let body = dom.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>")).expect("a page").0;
    serde_json::from_slice(&BASE64_STANDARD.decode(body).expect("the script's findings")).unwrap()
}

#[test]
fn the_page_searches_and_slides_and_markup_stays_text() {
    let folder = folder_with(MARKUP_NAME, "en,es\nNO PARKING,<b>STOP</b>\n");
    run(&folder, ". --to es -o out --glossary words.csv --report page.html").failed(1, "broken.jpg");
    let seen = browse(&folder, "page.html");
    let sign = format!("./{MARKUP_NAME}");
    assert_eq!(seen["all"], json!([sign, "./blank.png", "./broken.jpg"]));
    assert_eq!((&seen["translation"], &seen["none"]), (&json!([sign]), &json!([])));
    assert_eq!(seen["widths"], json!([1024, 1024, 1024]));
    assert!(seen["clip"].as_str().unwrap().contains("30%"), "{seen}");
    assert!(seen["cells"].to_string().to_lowercase().contains("<b>stop</b>"), "{seen}");
    assert_eq!([&seen["injected"], &seen["requests"]], [0, 0]);
}

#[test]
fn the_table_has_a_row_a_block_and_no_formula() {
    let folder = folder_with("=1+1;@x.jpg", "en,es\nNO PARKING,\"+1, \"\"año\"\"\"\n");
    run(&folder, "=1+1;@x.jpg blank.png broken.jpg --to es --glossary words.csv --report all.csv").failed(1, "broken");
    let bytes = fs::read(folder.path().join("all.csv")).unwrap();
    assert!(bytes.starts_with("\u{feff}input,".as_bytes()));
    let rows: Vec<HashMap<String, String>> =
        csv::Reader::from_reader(&bytes[..]).deserialize().map(Result::unwrap).collect();
    let statuses: Vec<&str> = rows.iter().map(|row| row["status"].as_str()).collect();
    assert_eq!(statuses[3..], ["no text", "failed"]);
    assert_eq!(rows[0]["input"], "'=1+1;'@x.jpg");
    assert_eq!(rows[0]["translation"].to_lowercase(), "'+1, \"año\"");
    assert_eq!([&rows[1]["text"], &rows[1]["translation"]], ["Emergency exit", "Salida de emergencia"]);
}

#[test]
fn resuming_replaces_a_report_and_no_other_file() {
    let folder = folder_with("sign.jpg", "en,es\nOpen,Abierto\n");
    let reports = "--report all.csv --report page.html";
    run(&folder, &format!("sign.jpg --to es {reports}")).succeeded();
    run(&folder, &format!("blank.png --to es {reports}")).failed(1, "all.csv exists");
    run(&folder, &format!("sign.jpg blank.png --to es --skip-existing {reports}")).succeeded();
    for name in ["all.csv", "page.html"] {
        let report = fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(report.contains("Salida de emergencia") && report.contains("blank.png"), "{name}");
    }
    run(&folder, "sign.jpg --to es --skip-existing --report words.csv").failed(1, "words.csv exists");
    run(&folder, "sign.jpg --to es --overwrite --glossary words.csv --report words.csv").failed(2, "twice");
    assert_eq!(fs::read_to_string(folder.path().join("words.csv")).unwrap(), "en,es\nOpen,Abierto\n");
}
