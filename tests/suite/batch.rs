//! Folders and lists of files: walks, names, failures and resuming.

use crate::common;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};

use common::{Run, imgtrans, sample};
use imgtrans::picture::{Format, Picture};
use tempfile::{TempDir, tempdir};
use walkdir::WalkDir;

/// A folder of tiny pictures, each in the format that its name says.
fn folder_of(names: &[&str]) -> TempDir {
    let folder = tempdir().unwrap();
    for name in names {
        let fixture = match name.rsplit('.').next() {
            _ if name.ends_with("alpha.heic") => "alpha.heic",
            Some("heic") => "camera.heic",
            Some("avif") => "camera.avif",
            _ => "stereo.mpo",
        };
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/pictures").join(fixture), path).unwrap();
    }
    folder
}

fn command(folder: &TempDir, arguments: &str) -> Command {
    let mut command = imgtrans();
    command.current_dir(folder).args(arguments.split(' '));
    command
}

fn run(folder: &TempDir, arguments: &str) -> Run {
    Run::of(&mut command(folder, arguments))
}

/// `program`, in the folder and the environment that the binary would have.
fn instead(program: &str, folder: &TempDir) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).envs(imgtrans().get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

/// Hidden ones too.
fn files(folder: &TempDir, below: &str) -> Vec<String> {
    let root = folder.path().join(below);
    let entries = WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.map(|entry| entry.path().strip_prefix(&root).unwrap().display().to_string()).collect()
}

#[test]
fn a_walk_mirrors_the_folder_and_carries_on_past_bad_files() {
    let folder = folder_of(&[
        "trip/a b.JPG",
        "trip/day/c.heic",
        "trip/._a.jpg",
        "trip/.trash/d.jpg",
        "trip/e.txt",
        "trip/f.MOV",
    ]);
    fs::write(folder.path().join("trip/bad\u{1b}[2J.jpg"), "").unwrap();
    symlink("..", folder.path().join("trip/day/loop")).unwrap();
    let done = run(&folder, "trip --to es -o out --json").failed(1, "wrote 2 pictures");
    assert_eq!(files(&folder, "out"), ["a b.JPG", "day/c.jpg"]);
    let rows: Vec<_> = done.rows().iter().map(|row| (row["input"].clone(), row["error"].is_string())).collect();
    let wanted = [("trip/a b.JPG", false), ("trip/bad\u{1b}[2J.jpg", true), ("trip/day/c.heic", false)];
    assert_eq!(rows, wanted.map(|(input, failed)| (input.into(), failed)));
    assert!(done.stderr.contains("passed over 2 hidden files, 1 video, 2 other files"), "{done:?}");
    assert!(done.stderr.ends_with("1 failed\n") && !done.stderr.contains('\u{1b}'), "{done:?}");
}

#[test]
fn a_walk_passes_over_its_own_outputs() {
    let folder = folder_of(&["a.jpg", "a.heic", "menu.de.jpg"]);
    for arguments in [". --to es", ". --to es --overwrite", "a.jpg a.es.jpg --to es --skip-existing"] {
        run(&folder, arguments).succeeded();
    }
    assert_eq!(files(&folder, ""), ["a.es.jpg", "a.heic", "a.heic.es.jpg", "a.jpg", "menu.de.es.jpg", "menu.de.jpg"]);
    for _ in 0..2 {
        run(&folder, ". --to fr -o french --overwrite").succeeded();
        assert_eq!(files(&folder, "french"), ["a.heic.jpg", "a.jpg", "menu.de.jpg"]);
    }
}

#[test]
fn names_that_would_collide_stay_apart() {
    let folder =
        folder_of(&["in/a.heic", "in/a.jpg", "in/b.avif", "in/b.heic", "in/c.heic", "in/c.png", "in/alpha.heic"]);
    run(&folder, "in --to es -o out").succeeded();
    let outputs = files(&folder, "out");
    assert_eq!(outputs, ["a.heic.jpg", "a.jpg", "alpha.png", "b.avif.jpg", "b.heic.jpg", "c.jpg", "c.png"]);
    for path in outputs.iter().map(|name| folder.path().join("out").join(name)) {
        assert_eq!(Some(Picture::open(&path).unwrap().format()), Format::from_path(&path));
    }
    assert!(run(&folder, "in --to es -o out --skip-existing").succeeded().stderr.contains("7 already there"));

    let folder = folder_of(&["one/1.jpg", "one/2.jpg", "two/1.jpg"]);
    run(&folder, "one/1.jpg one/2.jpg two/1.jpg ./one/2.jpg --to es -o files").succeeded();
    assert_eq!(files(&folder, "files"), ["2.jpg", "one/1.jpg", "two/1.jpg"]);
    run(&folder, "one two --to es -o folders").succeeded();
    assert_eq!(files(&folder, "folders"), ["one/1.jpg", "one/2.jpg", "two/1.jpg"]);
}

#[test]
fn no_input_is_replaced() {
    let folder = folder_of(&["in/a.jpg", "in/b.jpg"]);
    symlink("in", folder.path().join("link")).unwrap();
    let before = fs::read(folder.path().join("in/a.jpg")).unwrap();
    for output in ["in", "link", "new/../in"] {
        run(&folder, &format!("in --to es --overwrite -o {output}")).failed(1, "never replaced");
    }
    run(&folder, "in/a.jpg --to es --overwrite -o link/a.jpg").failed(1, "never replaced");
    assert_eq!(fs::read(folder.path().join("in/a.jpg")).unwrap(), before);
}

#[test]
fn a_list_is_mirrored_and_stays_inside_the_output_folder() {
    let folder = folder_of(&["one/1.jpg", "two/1.jpg", "two/new\nline.jpg"]);
    Run::with_input(&mut command(&folder, "--files-from - --to es -o lines"), b"one\r\n./one/1.jpg\r\n\r\n")
        .succeeded();
    assert_eq!(files(&folder, "lines"), ["one/1.jpg"]);

    fs::write(folder.path().join("list"), "one/1.jpg\0two/new\nline.jpg\0one/../two/1.jpg\0").unwrap();
    run(&folder, "--files-from list --to es -o nul").succeeded();
    let climbing = folder.path().canonicalize().unwrap().join("two/1.jpg");
    for name in [Path::new("one/1.jpg"), Path::new("two/new\nline.jpg"), climbing.strip_prefix("/").unwrap()] {
        assert!(folder.path().join("nul").join(name).is_file(), "{name:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_need_not_be_utf_8() {
    let folder = folder_of(&["a.jpg"]);
    fs::rename(folder.path().join("a.jpg"), folder.path().join(OsStr::from_bytes(b"caf\xe9.jpg"))).unwrap();
    let done = Run::with_input(&mut command(&folder, "--files-from - --to es --json"), b"caf\xe9.jpg\n").succeeded();
    assert_eq!(done.rows()[0]["output"], "caf\u{fffd}.es.jpg");
    assert!(folder.path().join(OsStr::from_bytes(b"caf\xe9.es.jpg")).is_file());
}

#[test]
fn gnu_parallel_gives_the_names_of_one_run() {
    Command::new("parallel").arg("--version").output().expect("install GNU parallel: apt-get install parallel");
    let inputs = ["one/1.heic", "one/1.jpg", "two/1.jpg"];
    let folder = folder_of(&inputs);
    let mut parallel = instead("parallel", &folder);
    parallel.env("PARALLEL_HOME", folder.path()).args([
        "--pipe",
        "-N1",
        "-j2",
        "--quote",
        env!("CARGO_BIN_EXE_imgtrans"),
    ]);
    parallel.args("--files-from - --to es -o out --json".split(' '));
    assert_eq!(Run::with_input(&mut parallel, inputs.join("\n").as_bytes()).succeeded().rows().len(), 3);
    assert_eq!(files(&folder, "out"), ["one/1.heic.jpg", "one/1.jpg", "two/1.jpg"]);
}

#[test]
fn a_killed_run_resumes_with_a_whole_report() {
    let folder = tempdir().unwrap();
    let names: Vec<String> = (0..8).map(|number| format!("{number}.jpg")).collect();
    fs::create_dir(folder.path().join("in")).unwrap();
    names.iter().for_each(|name| symlink(sample("car-park.jpg"), folder.path().join("in").join(name)).unwrap());
    let mut child = command(&folder, "in --to es -o out --json").stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();

    let rows = run(&folder, "in --to es -o out --json --skip-existing --report all.csv").succeeded().rows();
    assert_eq!(rows[0]["skipped"], true);
    assert_eq!(files(&folder, "out"), names);
    names.iter().for_each(|name| drop(Picture::open(folder.path().join("out").join(name)).unwrap()));
    let report = fs::read_to_string(folder.path().join("all.csv")).unwrap();
    assert_eq!(report.matches("Salida de emergencia").count(), names.len());
}

#[test]
fn only_abandoned_drafts_are_removed() {
    let folder = folder_of(&["a.jpg", ".imgtrans-draft-left.jpg", ".imgtrans-draft-busy.jpg"]);
    let busy = File::open(folder.path().join(".imgtrans-draft-busy.jpg")).unwrap();
    busy.lock().unwrap();
    run(&folder, ". --to es").succeeded();
    assert_eq!(files(&folder, ""), [".imgtrans-draft-busy.jpg", "a.es.jpg", "a.jpg"]);
}

#[test]
fn a_failed_write_leaves_nothing_and_replaces_nothing() {
    let folder = folder_of(&["in/small.jpg"]);
    fs::copy(sample("car-park.jpg"), folder.path().join("in/large.jpg")).unwrap();
    let limited = |flag| {
        let script = format!("trap '' XFSZ; ulimit -f 60; exec \"$0\" in --to es -o out {flag}");
        Run::of(instead("sh", &folder).args(["-c", &script, env!("CARGO_BIN_EXE_imgtrans")]))
    };
    limited("").failed(1, "cannot write out/large.jpg");
    assert_eq!(files(&folder, "out"), ["small.jpg"]);
    run(&folder, "in --to es -o out --skip-existing").succeeded();
    limited("--overwrite").failed(1, "cannot write out/large.jpg");
    assert_eq!(files(&folder, "out"), ["large.jpg", "small.jpg"]);
    Picture::open(folder.path().join("out/large.jpg")).unwrap();
}
