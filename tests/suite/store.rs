//! Set-up: downloads that go well and badly, and the runtime library.

use crate::common;

use std::fs;
use std::path::Path;
use std::process::Command;

use common::mirror::{Answer, Mirror, gzip, own_home, sha256};
use common::{HOME, Run, imgtrans, imgtrans_in, sample};
use serde_json::json;

const DETECTOR: &str = "ocr/PP-OCRv6/det/PP-OCRv6_det_small.onnx";
const RECOGNIZER: &str = "ocr/PP-OCRv6/rec/PP-OCRv6_rec_small.onnx";

fn stored(path: &str) -> Vec<u8> {
    fs::read(HOME.join("ocr").join(Path::new(path).file_name().unwrap())).unwrap()
}

fn names(home: &Path) -> Vec<String> {
    let listing = Run::of(imgtrans_in(home).args(["models", "list"])).succeeded().stdout;
    listing.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect()
}

/// With no program on its path, imgtrans has no pip to turn to.
fn without_python(mirror: &Mirror, home: &Path) -> Command {
    let mut command = mirror.imgtrans(home);
    command.env("PATH", home);
    command
}

/// Microsoft's release, as far as imgtrans reads it.
fn serve_runtime(mirror: &Mirror, is_intact: bool) {
    let library = fs::read(HOME.join("runtime/1.32.0/libonnxruntime.so")).unwrap();
    let name = format!("onnxruntime-linux-{}-1.32.0", if cfg!(target_arch = "x86_64") { "x64" } else { "aarch64" });
    let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(library.len() as u64);
    archive.append_data(&mut header, format!("{name}/lib/libonnxruntime.so.1.32.0"), &library[..]).unwrap();
    let archive = gzip(&archive.into_inner().unwrap());
    let digest = format!("sha256:{}", sha256(if is_intact { &archive } else { b"" }));
    let listing = json!({"assets": [{"name": format!("{name}.tgz"), "digest": digest}]});
    mirror.serve("runtime/tags/v1.32.0", Answer::File(listing.to_string().into()));
    mirror.serve(&format!("runtime/v1.32.0/{name}.tgz"), Answer::File(archive));
}

#[test]
fn two_first_runs_without_python_share_one_download() {
    let (mirror, home) = (Mirror::start(), tempfile::tempdir().unwrap());
    serve_runtime(&mirror, true);
    mirror.serve(DETECTOR, Answer::Redirect("elsewhere".into()));
    mirror.serve("elsewhere", Answer::File(stored(DETECTOR)));
    mirror.serve(RECOGNIZER, Answer::Slow(stored(RECOGNIZER)));
    let read = || Run::of(without_python(&mirror, home.path()).arg("read").arg(sample("bilingual.png"))).succeeded();
    let runs = std::thread::scope(|scope| [scope.spawn(read), scope.spawn(read)].map(|run| run.join().unwrap()));
    assert!(runs.iter().all(|run| run.stdout.contains("Wet floor")), "{runs:#?}");
    assert_eq!([mirror.count(".tgz"), mirror.count("elsewhere"), mirror.count("rec_small")], [1, 1, 1]);
    assert_eq!(names(home.path()), ["gnmt", "runtime", "detector", "recognizer"]);
}

#[test]
fn a_bad_download_says_what_happened_and_leaves_nothing() {
    let (mirror, home) = (Mirror::start(), own_home());
    Run::of(imgtrans_in(home.path()).args(["models", "remove", "detector"])).succeeded();
    let fetch = || Run::of(without_python(&mirror, home.path()).args(["models", "fetch"]));
    fetch().failed(1, "404");
    let mut corrupt = stored(DETECTOR);
    corrupt[1000] ^= 1;
    let bad = [
        (Answer::Cut(stored(DETECTOR)), "disconnected"),
        (Answer::File(corrupt), "corrupt"),
        (Answer::Stalled(stored(DETECTOR)), "stopped answering"),
    ];
    for (answer, saying) in bad {
        mirror.serve(DETECTOR, answer);
        fetch().failed(1, saying);
        assert_eq!(names(home.path()), ["gnmt", "runtime", "recognizer"]);
        assert!(!home.path().join(".imgtrans-staging").exists());
    }
    mirror.serve(DETECTOR, Answer::File(stored(DETECTOR)));
    fetch().succeeded();
    assert_eq!(names(home.path()), ["gnmt", "runtime", "detector", "recognizer"]);
}

#[test]
fn a_runtime_that_does_not_match_its_digest_is_refused() {
    let (mirror, home) = (Mirror::start(), tempfile::tempdir().unwrap());
    serve_runtime(&mirror, false);
    Run::of(without_python(&mirror, home.path()).args(["models", "fetch"])).failed(1, "corrupt");
    assert_eq!(names(home.path()), ["gnmt"]);
}

#[test]
fn with_nothing_reachable_the_message_says_what_to_put_where() {
    let (mirror, home) = (Mirror::start(), tempfile::tempdir().unwrap());
    let read = || {
        let mut command = mirror.imgtrans(home.path());
        command.env("IMGTRANS_OFFLINE", "1").arg("read").arg(sample("bilingual.png"));
        command
    };
    Run::of(&mut read()).failed(1, &format!("{}/runtime/1.32.0/libonnxruntime.so", home.path().display()));
    let run = Run::of(read().env("ORT_DYLIB_PATH", HOME.join("runtime/1.32.0/libonnxruntime.so")));
    run.failed(1, "PP-OCRv6_det_small.onnx and ")
        .failed(1, &format!("rec_small.onnx in {}/ocr", home.path().display()));
    assert_eq!(mirror.count(""), 0);
}

#[test]
fn a_missing_or_old_runtime_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("old.c"), folder.path().join("libold.so"));
    let with_library = || Run::of(imgtrans().env("ORT_DYLIB_PATH", &library).args(["text", "--to", "es"]));
    with_library().failed(1, "cannot load ONNX Runtime from");
    let code = r#"static const char *version(void) { return "1.16.3"; }
        static void *base[] = {0, version};
        void *OrtGetApiBase(void) { return base; }"#;
    fs::write(&source, code).unwrap();
    Run::of(Command::new("cc").args(["-shared", "-fPIC", "-o"]).args([&library, &source])).succeeded();
    with_library().failed(1, "it is version 1.16.3, and 1.22 or later is needed");
}

#[test]
fn cuda_is_never_silently_the_cpu_nor_fetched_unasked() {
    // The tests' store has no CUDA libraries, whatever card the machine has.
    Run::of(imgtrans().args(["text", "--to", "es", "--device", "cuda"])).failed(1, "cannot use CUDA: ");
    Run::of(imgtrans().args(["models", "fetch", "--device", "cuda"])).failed(2, "add --yes");
}

#[test]
fn removing_takes_only_what_imgtrans_put_there() {
    let home = own_home();
    fs::write(home.path().join("ocr/notes.txt"), "mine").unwrap();
    Run::of(imgtrans_in(home.path()).args(["models", "remove", "../ocr"])).failed(2, "not installed");
    Run::of(imgtrans_in(home.path()).args(["models", "remove", "--all"])).succeeded();
    assert_eq!(names(home.path()), ["gnmt"]);
    assert!(home.path().join("ocr/notes.txt").exists());
}

#[test]
fn damaged_networks_are_errors_and_never_crashes() {
    let (home, mut rng) = (own_home(), fastrand::Rng::with_seed(8));
    let (path, whole) = (home.path().join("ocr/PP-OCRv6_det_small.onnx"), stored(DETECTOR));
    // It is a link to the store that all tests use.
    fs::remove_file(&path).unwrap();
    for round in 0..common::mutations(6) {
        let mut bytes = whole[..if round % 3 == 0 { rng.usize(..whole.len()) } else { whole.len() }].to_vec();
        // The nodes come before the weights.
        (0..4).for_each(|_| bytes.get_mut(rng.usize(..90_000)).into_iter().for_each(|byte| *byte = rng.u8(..)));
        fs::write(&path, bytes).unwrap();
        Run::of(imgtrans_in(home.path()).arg("read").arg(sample("bilingual.png"))).survived();
    }
}
