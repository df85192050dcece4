//! As much of WebDriver as the tests need, for headless Chromium.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::Agent;
use ureq::tls::TlsConfig;

use super::{Process, agent, eventually};

const INSTALL: &str = "install Chromium and its driver: apt-get install chromium chromium-driver";

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const CONTROL: &str = "\u{e009}";
pub const END: &str = "\u{e010}";

#[derive(Clone, Copy)]
pub enum Screen {
    Desktop,
    Phone,
}

pub struct Browser {
    agent: Agent,
    session: String,
    _driver: Process,
    pub downloads: TempDir,
}

impl Browser {
    /// `camera` is a Motion JPEG file. Without one, pages are refused the camera.
    pub fn start(screen: Screen, camera: Option<&Path>) -> Self {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Process(driver.expect(INSTALL));
        let port = BufReader::new(driver.0.stdout.as_mut().unwrap()).lines().find_map(|line| {
            line.ok()?.split_once("successfully on port ")?.1.trim_end_matches('.').parse::<u16>().ok()
        });
        let downloads = TempDir::new().unwrap();
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --no-proxy-server";
        let mut flags: Vec<String> = flags.split(' ').map(str::to_owned).collect();
        flags.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1".into());
        flags.push("--use-fake-device-for-media-stream".into());
        flags.push(format!("--use-fake-ui-for-media-stream{}", if camera.is_some() { "" } else { "=deny" }));
        flags.extend(camera.map(|file| format!("--use-file-for-fake-video-capture={}", file.display())));
        // Chromium's sandbox refuses to start as root.
        flags.extend((downloads.path().metadata().unwrap().uid() == 0).then(|| "--no-sandbox".into()));
        let metrics = match screen {
            Screen::Desktop => json!({"width": 1280, "height": 800, "pixelRatio": 1, "mobile": false, "touch": false}),
            Screen::Phone => json!({"width": 360, "height": 740, "pixelRatio": 2, "mobile": true, "touch": true}),
        };
        let capabilities = json!({
            "acceptInsecureCerts": true,
            "goog:loggingPrefs": {"browser": "SEVERE"},
            "goog:chromeOptions": {
                "binary": chromium(),
                "args": flags,
                "mobileEmulation": {"deviceMetrics": metrics},
                "prefs": {"download.default_directory": downloads.path()},
            },
        });
        let session = format!("http://127.0.0.1:{}/session", port.expect("chromedriver did not start"));
        let mut browser = Self { agent: agent(TlsConfig::builder()), session, _driver: driver, downloads };
        let created = browser.call("", json!({"capabilities": {"alwaysMatch": capabilities}}));
        browser.session += &format!("/{}", created["sessionId"].as_str().unwrap());
        browser
    }

    #[track_caller]
    pub fn call(&self, path: &str, body: Value) -> Value {
        let mut response = self.agent.post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let mut answer: Value = serde_json::from_slice(&response.body_mut().read_to_vec().unwrap()).unwrap();
        assert_eq!(response.status(), 200, "{path} {body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }

    /// A command of Chromium's own DevTools protocol.
    pub fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.call("/goog/cdp/execute", json!({"cmd": command, "params": parameters}))
    }

    pub fn visit(&self, address: &str) {
        self.call("/url", json!({"url": address}));
    }

    /// The value of a JavaScript expression, awaited, in which `$` finds an element.
    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        let script = format!("const $ = (selector) => document.querySelector(selector); return {expression}");
        self.call("/execute/sync", json!({"script": script, "args": []}))
    }

    #[track_caller]
    pub fn wait_for(&self, condition: &str) {
        eventually(condition, || (self.value(condition) == true).then_some(()));
    }

    /// Waits until the page shows this text.
    #[track_caller]
    pub fn shows(&self, text: &str) {
        self.wait_for(&format!("document.body.innerText.includes({})", json!(text)));
    }

    fn element(&self, selector: &str) -> String {
        let found = self.call("/element", json!({"using": "css selector", "value": selector}));
        format!("/element/{}", found["element-6066-11e4-a52e-4f735466cecf"].as_str().unwrap())
    }

    pub fn click(&self, selector: &str) {
        self.call(&format!("{}/click", self.element(selector)), json!({}));
    }

    /// A file input takes a path.
    pub fn fill(&self, selector: &str, text: &str) {
        self.call(&format!("{}/value", self.element(selector)), json!({"text": text}));
    }

    /// Presses these keys together.
    pub fn press(&self, keys: &[&str]) {
        let strokes = ["keyDown", "keyUp"].map(|kind| keys.iter().map(move |key| json!({"type": kind, "value": key})));
        let strokes: Vec<Value> = strokes.into_iter().flatten().collect();
        self.call("/actions", json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]}));
    }

    pub fn tab_to(&self, id: &str) {
        let is_reached = (0..20).any(|_| {
            self.press(&[TAB]);
            self.value("document.activeElement.id") == id
        });
        assert!(is_reached, "the keyboard does not reach #{id}");
    }

    /// Checks that nothing sticks out sideways, and leaves a screenshot in `target/tmp/screenshots`.
    #[track_caller]
    pub fn look(&self, name: &str) {
        let shot = self.devtools("Page.captureScreenshot", json!({}));
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
        std::fs::create_dir_all(&folder).unwrap();
        let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
        std::fs::write(folder.join(name).with_extension("png"), png).unwrap();
        let boxes = "[...document.querySelectorAll('html, .card')]";
        assert_eq!(self.value(&format!("{boxes}.every((box) => box.scrollWidth <= box.clientWidth)")), true, "{name}");
    }

    /// Script errors, failed loads and breaches of the page's policy.
    pub fn errors(&self) -> Value {
        self.call("/se/log", json!({"type": "browser"}))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
    }
}

fn chromium() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).map(|folder| folder.join("chromium")).find(|file| file.is_file()).expect(INSTALL)
}
