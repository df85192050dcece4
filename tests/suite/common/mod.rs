//! Runs the real binary, with the real models in a store that the first test fills.

pub mod mirror;

pub mod clips;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

/// Nothing listens on the discard port, so with this mirror every hub is unreachable and pip is used.
pub const DEAD_MIRROR: &str = "http://127.0.0.1:9";

/// A store with the runtime and the default networks. Tests must not change it.
pub static HOME: LazyLock<PathBuf> = LazyLock::new(|| {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
    Run::of(imgtrans_in(&home).env_remove("IMGTRANS_OFFLINE").args(["models", "fetch"])).succeeded();
    home
});

/// The binary, offline, on the given store.
pub fn imgtrans_in(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_imgtrans"));
    command.env("IMGTRANS_HOME", home).env("IMGTRANS_OFFLINE", "1").env("IMGTRANS_MIRROR", DEAD_MIRROR);
    command.env_remove("ORT_DYLIB_PATH");
    command
}

/// The binary, offline, on the filled store.
pub fn imgtrans() -> Command {
    imgtrans_in(&HOME)
}

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(name)
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::with_input(command, b"")
    }

    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let Output { status, stdout, stderr } = std::thread::scope(|scope| {
            // The program may exit without reading.
            scope.spawn(move || drop(stdin.write_all(input)));
            child.wait_with_output().unwrap()
        });
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self
    }

    /// Checks the exit status, and that standard error says this.
    #[track_caller]
    pub fn failed(self, status: i32, saying: &str) -> Self {
        assert!(self.status == Some(status) && self.stderr.contains(saying), "wanted {saying:?}: {self:#?}");
        self
    }

    /// Checks that it ended by itself, well or with an error, but not with a panic.
    #[track_caller]
    pub fn survived(self) {
        assert!(matches!(self.status, Some(0..=2)) && !self.stderr.contains("panicked"), "{self:#?}");
    }

    /// Standard output as one JSON object a line.
    pub fn rows(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// What `imgtrans text` makes of these lines.
#[track_caller]
pub fn translate(command: &mut Command, flags: &str, lines: &[&str]) -> Vec<String> {
    let run =
        Run::with_input(command.arg("text").args(flags.split(' ')), (lines.join("\n") + "\n").as_bytes()).succeeded();
    let translations: Vec<String> = run.stdout.lines().map(String::from).collect();
    assert_eq!(translations.len(), lines.len(), "{run:#?}");
    translations
}

/// How many mutations to try: `IMGTRANS_MUTATIONS`, or a quick number.
pub fn mutations(quick: usize) -> usize {
    std::env::var("IMGTRANS_MUTATIONS").map_or(quick, |count| count.parse().unwrap())
}
