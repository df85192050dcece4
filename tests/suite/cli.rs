//! One picture through the command line: names, rows, messages and exit statuses.

use crate::common;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use common::{Run, imgtrans, imgtrans_in, sample};
use imgtrans::picture::{EncodeOptions, Format, Picture};
use tempfile::{TempDir, tempdir};

/// A folder that holds `photo.jpg`, an English sign.
fn with_photo() -> TempDir {
    let folder = tempdir().unwrap();
    fs::copy(sample("car-park.jpg"), folder.path().join("photo.jpg")).unwrap();
    folder
}

fn run(folder: &TempDir, arguments: &str) -> Run {
    Run::of(imgtrans().current_dir(folder).args(arguments.split(' ')))
}

fn names(folder: impl AsRef<Path>) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn with_closed_stdout(command: &mut Command) -> (Option<i32>, String) {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn a_photo_gets_its_translation_beside_it() {
    let folder = with_photo();
    let done = run(&folder, "photo.jpg --to Spanish").succeeded();
    assert_eq!(done.stdout, "");
    assert!(
        done.stderr.starts_with("wrote photo.es.jpg: ") && done.stderr.ends_with("by gnmt, on the CPU\n"),
        "{done:?}"
    );
    assert_eq!(names(&folder), ["photo.es.jpg", "photo.jpg"]);
    let read = run(&folder, "read photo.es.jpg").succeeded();
    assert!(read.stdout.lines().any(|line| line == "Salida de emergencia"), "{read:?}");

    fs::write(folder.path().join("plain"), "").unwrap();
    let permissions = |name| folder.path().join(name).metadata().unwrap().permissions();
    assert_eq!(permissions("photo.es.jpg"), permissions("plain"));
}

#[test]
fn rows_have_the_documented_fields() {
    let folder = with_photo();
    let done = run(&folder, "photo.jpg --to es -o new/out.png --json").succeeded();
    let [row] = &done.rows()[..] else { panic!("{done:?}") };
    let keys: Vec<_> = row.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["input", "output", "width", "height", "device", "blocks", "ms"]);
    assert_eq!([&row["input"], &row["output"], &row["device"]], ["photo.jpg", "new/out.png", "cpu"]);
    let exit = row["blocks"].as_array().unwrap().iter().find(|block| block["text"] == "Emergency exit").unwrap();
    assert_eq!([&exit["status"], &exit["translation"]], ["translated", "Salida de emergencia"]);
    assert_eq!(Picture::open(folder.path().join("new/out.png")).unwrap().format(), Format::Png);

    let read = run(&folder, "read photo.jpg gone.jpg --json").failed(1, "gone.jpg").rows();
    assert!(read[0].get("output").is_none() && read[0]["blocks"][0].get("status").is_none(), "{read:?}");
    assert!(read[0]["blocks"][0]["text"].is_string() && read[1]["error"].is_string(), "{read:?}");
}

#[test]
fn bad_input_gets_one_line_before_any_model_is_wanted() {
    let (folder, home) = (with_photo(), tempdir().unwrap());
    let photo = fs::read(sample("car-park.jpg")).unwrap();
    for (name, bytes) in [("empty.jpg", &b""[..]), ("cut.jpg", &photo[..photo.len() / 2]), ("notes.jpg", b"notes")] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let before = names(&folder);
    for (arguments, status, saying) in [
        ("gone.jpg --to es", 1, "gone.jpg: cannot read"),
        ("gone.d --to es -o out.d", 1, "gone.d: cannot read"),
        ("empty.jpg --to es", 1, "empty"),
        ("cut.jpg --to es", 1, "cut short"),
        ("read cut.jpg", 1, "cut short"),
        ("notes.jpg --to es", 1, "not a picture"),
        ("photo.jpg --to es -o notes.jpg", 1, "--overwrite"),
        ("photo.jpg --to es -o notes.jpg/out.jpg", 1, "cannot write"),
        ("photo.jpg cut.jpg --to es -o notes.jpg/out", 1, "cannot write"),
        ("photo.jpg --to es -o photo.jpg --overwrite", 1, "never replaced"),
        ("photo.jpg --to es -o . --overwrite", 1, "never replaced"),
        ("photo.jpg --to klingon", 2, "unknown language"),
        ("photo.jpg --to es -o out.heic", 2, ".jpg"),
        ("photo.jpg cut.jpg --to es -o notes.jpg", 2, "need a folder"),
        ("photo.jpg --to es --report out.pdf", 2, ".html or .csv"),
        ("--files-from gone.txt --to es", 2, "gone.txt"),
    ] {
        let done =
            Run::of(imgtrans_in(home.path()).current_dir(&folder).args(arguments.split(' '))).failed(status, saying);
        assert_eq!((done.stderr.lines().count(), done.stdout.as_str()), (1, ""), "{arguments}: {done:?}");
        assert_eq!((names(&folder), names(&home)), (before.clone(), Vec::new()), "{arguments}");
    }
    run(&folder, "photo.jpg").failed(2, "--to");
    run(&folder, "--to es").failed(2, "INPUT");
    run(&folder, "photo.jpg --to es --overwrite --skip-existing").failed(2, "cannot be used with");
}

#[test]
fn an_existing_output_is_replaced_only_on_request() {
    let folder = with_photo();
    let output = folder.path().join("photo.es.jpg");
    fs::write(&output, "mine").unwrap();
    assert!(run(&folder, "photo.jpg --to es --json").failed(1, "exists").rows()[0]["error"].is_string());
    assert_eq!(run(&folder, "photo.jpg --to es --json --skip-existing").succeeded().rows()[0]["skipped"], true);
    assert_eq!(fs::read(&output).unwrap(), b"mine");
    run(&folder, "photo.jpg --to es --overwrite").succeeded();
    Picture::open(&output).unwrap();
}

#[test]
fn a_picture_with_nothing_to_translate_keeps_its_pixels() {
    let folder = with_photo();
    run(&folder, "photo.jpg --to en --from en -o same.png").succeeded();
    let [before, after] = ["photo.jpg", "same.png"].map(|name| Picture::open(folder.path().join(name)).unwrap());
    assert!(before.rgb() == after.rgb());
}

#[test]
fn a_missing_model_is_named_once() {
    let done = run(&with_photo(), "photo.jpg --to es --from ko");
    assert_eq!(done.stderr.matches("not installed").count(), 1, "{done:?}");
}

#[test]
fn each_page_of_a_tiff_has_a_row() {
    let folder = tempdir().unwrap();
    let pages = ["bilingual.png", "car-park.jpg"].map(|name| Picture::open(sample(name)).unwrap());
    fs::write(folder.path().join("scan.tif"), Picture::encode_pages(&pages, &EncodeOptions::default()).unwrap())
        .unwrap();
    let rows = run(&folder, "scan.tif --to es --json").succeeded().rows();
    assert_eq!(rows.iter().map(|row| &row["page"]).collect::<Vec<_>>(), [1, 2]);
    let read = run(&folder, "read scan.es.tif --json").succeeded().rows();
    assert!(read.len() == 2 && read[1].to_string().contains("Salida de emergencia"), "{read:?}");
    run(&folder, "scan.tif --to es -o first.png").failed(1, "several pages");
    assert_eq!(names(&folder), ["scan.es.tif", "scan.tif"]);
}

#[test]
fn compare_and_debug_show_the_work() {
    let folder = with_photo();
    run(&folder, "photo.jpg --to es --erase-only --compare --debug stages -o both.png").succeeded();
    assert_eq!(Picture::open(folder.path().join("both.png")).unwrap().rgb().dimensions(), (2048, 768));
    let stages = ["1-blocks", "2-matte", "3-erased", "4-painted"].map(|stage| format!("photo.jpg.{stage}.png"));
    assert_eq!(names(folder.path().join("stages")), stages);
    let text = run(&folder, "read both.png").succeeded().stdout;
    assert!(text.matches("Emergency").count() == 1 && !text.contains("Salida"), "{text}");
}

#[test]
fn completions_and_the_man_page_know_the_flags() {
    for arguments in ["completions bash", "completions zsh", "completions fish", "man"] {
        let text = Run::of(imgtrans().args(arguments.split(' '))).succeeded().stdout.replace('\\', "");
        assert!(["files-from", "skip-existing", "fetch", "yes"].iter().all(|word| text.contains(word)), "{arguments}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = with_photo();
    for arguments in ["man", "completions bash", "--help", "read photo.jpg", "photo.jpg --to es --json"] {
        let ended = with_closed_stdout(imgtrans().current_dir(&folder).args(arguments.split(' ')));
        assert_eq!(ended, (Some(0), String::new()), "{arguments}");
    }
    fs::copy(sample("bilingual.png"), folder.path().join("other.png")).unwrap();
    assert_eq!(with_closed_stdout(imgtrans().current_dir(&folder).args(["read", "."])).0, Some(0));
    let all = [".", "--to", "es", "--json", "-o", "out"];
    assert_eq!(with_closed_stdout(imgtrans().current_dir(&folder).args(all)).0, Some(0));
    assert_eq!(names(folder.path().join("out")), ["other.png", "photo.jpg"]);
}
