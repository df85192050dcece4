//! The page of `imgtrans serve` in headless Chromium.

use crate::common;
use crate::serving;

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use common::{Run, imgtrans, sample};
use serde_json::json;
use serving::webdriver::{Browser, CONTROL, END, ENTER, Screen};
use serving::{Server, eventually, frame};
use tempfile::TempDir;

const EXIT: &str = "Salida de emergencia";

fn open(server: &Server, screen: Screen, camera: Option<&Path>) -> Browser {
    let browser = Browser::start(screen, camera);
    browser.visit(&server.address);
    browser.shows("See a photo in your language");
    browser.click("#to [value=es]");
    browser
}

fn choose(browser: &Browser, file: &Path) {
    browser.fill("#file", file.to_str().unwrap());
}

/// Presses Download, and returns the lines that `imgtrans read` finds in the file.
fn download(browser: &Browser, name: &str) -> String {
    browser.tab_to("download");
    browser.press(&[ENTER]);
    let file = browser.downloads.path().join(name);
    eventually(name, || file.metadata().ok().filter(|file| file.len() > 0));
    Run::of(imgtrans().arg("read").arg(file)).succeeded().stdout
}

#[test]
fn a_photo_is_translated_compared_copied_and_downloaded_from_the_keyboard() {
    let server = Server::start(&[]);
    let browser = open(&server, Screen::Desktop, None);
    browser.look("desktop-start");
    browser.tab_to("choose");
    choose(&browser, &sample("car-park.jpg"));
    browser.shows(EXIT);
    browser.wait_for("$('#before').naturalWidth == 1024 && $('#after').naturalWidth == 1024");
    browser.look("desktop-photo");
    let translations =
        "performance.getEntriesByType('resource').filter(({name}) => name.includes('/translate')).length";
    assert_eq!(browser.value(translations), 1);

    let hidden = "getComputedStyle($('#before')).clipPath.includes('100%')";
    assert_eq!(browser.value(hidden), true);
    browser.tab_to("compare");
    browser.press(&[END]);
    assert_eq!(browser.value(hidden), false);
    browser.click("#compare");
    browser.look("desktop-compare");

    assert!(download(&browser, "car-park.es.jpg").contains(EXIT));
    browser.call("/permissions", json!({"descriptor": {"name": "clipboard-read"}, "state": "granted"}));
    browser.tab_to("copy");
    browser.press(&[ENTER]);
    browser.shows("Copied");
    assert_eq!(browser.value("navigator.clipboard.readText()").as_str().unwrap().lines().nth(1), Some(EXIT));

    browser.tab_to("to");
    browser.press(&["e"]);
    browser.shows("Kept: already in the target language");
    assert_eq!(browser.errors(), json!([]));
}

#[test]
fn dropping_and_pasting_work_and_markup_stays_text() {
    let folder = TempDir::new().unwrap();
    let (glossary, name) = (folder.path().join("terms.csv"), "<img src=x onerror=alert(1)>.jpg");
    fs::write(&glossary, "en,es\nEmergency exit,<i>Salida</i>\n").unwrap();
    fs::copy(sample("car-park.jpg"), folder.path().join(name)).unwrap();
    let server = Server::start(&["--glossary", glossary.to_str().unwrap()]);
    let browser = open(&server, Screen::Desktop, None);

    let data = json!({"items": [], "files": [folder.path().join(name)], "dragOperationsMask": 1});
    for step in ["dragEnter", "dragOver", "drop"] {
        browser.devtools("Input.dispatchDragEvent", json!({"type": step, "x": 600, "y": 300, "data": data}));
    }
    browser.shows("<i>Salida</i>");
    browser.shows(name);
    assert_eq!(browser.value("document.querySelectorAll('i, img[src=x]').length"), 0);

    // The clipboard takes only PNG.
    choose(&browser, &sample("bilingual.png"));
    browser.shows("bilingual.png: ");
    browser.click("h1");
    browser.value(
        "(async () => {
            const canvas = new OffscreenCanvas(400, 280);
            canvas.getContext('2d').drawImage($('#before'), 0, 0);
            await navigator.clipboard.write([new ClipboardItem({'image/png': await canvas.convertToBlob()})]);
        })()",
    );
    browser.press(&[CONTROL, "v"]);
    browser.shows("image.png: ");
    browser.shows("Wet floor");
    assert_eq!(browser.errors(), json!([]));
}

#[test]
fn a_phone_unlocks_the_page_and_is_told_what_went_wrong() {
    let server = Server::start(&["--host", "0.0.0.0"]);
    let browser = Browser::start(Screen::Phone, None);
    browser.visit(&server.origin);
    browser.shows("This server needs its token");
    browser.fill("#token", &format!("guess{ENTER}"));
    browser.shows("That is not the token.");
    browser.look("phone-locked");
    browser.value("$('#unlock').reset()");
    browser.fill("#token", &format!("{}{ENTER}", server.token.as_ref().unwrap()));
    browser.shows("Take photo");
    browser.look("phone-start");

    browser.click("#watch");
    browser.shows("not allowed to use the camera");
    choose(&browser, &sample("texts.json"));
    browser.shows("Not a picture in a known format");

    // Chromium cannot show HEIC, so both halves come from the server.
    choose(&browser, &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/pictures/camera.heic"));
    browser.shows("camera.heic: ");
    browser.wait_for("$('#before').naturalWidth > 0 && $('#after').naturalWidth == $('#before').naturalWidth");

    browser.fill("#shot", sample("menu.jpg").to_str().unwrap());
    browser.shows("Menu du jour");
    browser.look("phone-photo");
    let dark = json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]});
    browser.devtools("Emulation.setEmulatedMedia", dark);
    browser.look("phone-dark");
}

#[test]
fn the_camera_view_is_painted_and_gives_its_session_back() {
    let folder = TempDir::new().unwrap();
    let clip = folder.path().join("sway.mjpeg");
    fs::write(&clip, (0..20).chain((0..20).rev()).flat_map(frame).collect::<Vec<u8>>()).unwrap();
    let server = Server::start(&["--host", "0.0.0.0", "--live-sessions", "1", "--timeout", "600"]);
    let bearer = format!("Bearer {}", server.token.as_ref().unwrap());

    for (screen, name) in [(Screen::Desktop, "desktop-camera"), (Screen::Phone, "phone-camera")] {
        let browser = open(&server, screen, Some(&clip));
        assert_eq!(browser.value("location.hash"), "");
        browser.click("#watch");
        browser.shows(EXIT);
        browser.look(name);
        let frames = "performance.getEntriesByType('resource').filter(({name}) => name.includes('/live/'))";
        browser.wait_for(&format!("{frames}.length > 40"));
        let pace = browser.value(&format!("20000 / ({frames}[40].startTime - {frames}[20].startTime)"));
        println!("{name}: {:.1} frames a second", pace.as_f64().unwrap());
        let shown = browser.value("$('#live').toDataURL().split(',')[1]");
        let file = folder.path().join("shown.png");
        fs::write(&file, BASE64_STANDARD.decode(shown.as_str().unwrap()).unwrap()).unwrap();
        assert!(Run::of(imgtrans().arg("read").arg(file)).succeeded().stdout.contains(EXIT));
        server.ask("POST /v1/live?to=es", &[("Authorization", &bearer)], b"").refused(503, "live views");

        // Each of these needs the one session to have been given back.
        browser.click("#to [value=en]");
        browser.shows("Kept: already in the target language");
        browser.click("#stop");
        browser.shows("See a photo in your language");
        browser.click("#to [value=es]");
        browser.click("#watch");
        browser.shows(EXIT);

        browser.click("#freeze");
        browser.shows("camera.jpg: ");
        browser.shows(EXIT);
        assert_eq!(browser.errors(), json!([]));
        let opened = eventually("the session to be free", || {
            Some(server.ask("POST /v1/live?to=es", &[("Authorization", &bearer)], b"")).filter(|it| it.status != 503)
        });
        let close = format!("DELETE /v1/live/{}", opened.json(201)["id"].as_str().unwrap());
        assert_eq!(server.ask(&close, &[("Authorization", &bearer)], b"").status, 204);
    }
}
