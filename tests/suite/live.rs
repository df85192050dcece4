//! `imgtrans live`, and the session behind it. The tests wait for what should happen, however long it takes.

use crate::common;

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use common::clips::{exit_sign, ffmpeg, film, probe, tool};
use common::{HOME, Run, imgtrans, sample};
use imgtrans::image::RgbImage;
use imgtrans::live::{Session, Tracked};
use imgtrans::picture::Picture;
use imgtrans::{Engine, Job, Settings, Store};
use serde_json::Value;
use tempfile::TempDir;

/// Holding `short.mp4`, a second of a swaying sign with sound, and `long.mp4`, five minutes of it.
fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let short = folder.path().join("short.mp4");
    film(&short, "[sign]crop=600:460:x='20+15*sin(2*PI*t)'", "-map 1 -t 1 -crf 30");
    tool(
        ffmpeg()
            .args(["-stream_loop", "300", "-i"])
            .arg(short)
            .args(["-c", "copy"])
            .arg(folder.path().join("long.mp4")),
    );
    folder
}

fn live(folder: impl AsRef<Path>, args: &str) -> Command {
    let mut command = imgtrans();
    command.current_dir(folder).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("XDG_RUNTIME_DIR");
    command.args(["live", "--to", "es", "--device", "cpu"]).args(args.split(' '));
    command
}

/// A process whose standard output is being read, and which dropping kills.
struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let started = command.stdout(Stdio::piped()).spawn();
        let mut child = started.unwrap_or_else(|error| panic!("{command:?}: {error}; apt install xvfb"));
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn wait_for_sign(&mut self) -> Value {
        let mut rows = self.lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        rows.find(|row| exit_sign(row).is_some()).expect("the sign was never translated")
    }

    /// The number of lines that were still to come, and the exit status.
    fn end(&mut self) -> (usize, Option<i32>) {
        (self.lines.by_ref().count(), self.child.wait().unwrap().code())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Feeds one picture until the reader rests.
fn settle(session: &mut Session, picture: &RgbImage) -> Vec<Tracked> {
    let mut quiet = 0;
    for _ in 0..20_000 {
        let blocks = session.process(&mut picture.clone()).unwrap();
        quiet = if session.is_reading() { 0 } else { quiet + 1 };
        if quiet > 30 {
            return blocks;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("the reader never rested");
}

#[test]
fn a_session_reads_rests_and_changes_its_job() {
    let store = Store { home: HOME.clone(), offline: true, ..Store::default() };
    let engine = Arc::new(Engine::new(Settings { store, ..Settings::default() }).unwrap());
    let picture = Picture::open(sample("car-park.jpg")).unwrap().rgb().clone();
    let mut session = Session::new(engine, Job::to("es".parse().unwrap()));
    let mut first = picture.clone();
    assert!(session.process(&mut first).unwrap().is_empty() && first == picture && session.is_reading());

    let exit = |blocks: Vec<Tracked>| blocks.into_iter().find(|it| it.block.text == "Emergency exit").unwrap();
    let spanish = exit(settle(&mut session, &picture));
    assert_eq!(spanish.block.translation(), Some("Salida de emergencia"));
    assert_eq!(exit(settle(&mut session, &picture)).id, spanish.id);

    session.set_job(Job::to("en".parse().unwrap()));
    let english = exit(settle(&mut session, &picture));
    assert!(english.block.translation().is_none() && english.id != spanish.id);

    std::thread::spawn(move || {
        for (width, height) in [(0, 0), (1, 1), (3, 200), (500, 9), (33, 33)] {
            let noise = RgbImage::from_fn(width, height, |x, y| [(x * 97 + y * y * 31) as u8; 3].into());
            assert!(settle(&mut session, &noise).is_empty());
        }
    })
    .join()
    .unwrap();
}

#[test]
fn a_file_plays_to_its_end_and_is_recorded() {
    let folder = folder();
    let rows = Run::of(&mut live(&folder, "--input short.mp4 --headless --json -o out.mkv")).succeeded().rows();
    let frames: Vec<u64> = rows.iter().map(|row| row["frame"].as_u64().unwrap()).collect();
    assert!(frames[0] == 0 && frames.is_sorted_by(|a, b| a < b) && frames[frames.len() - 1] < 30, "{frames:?}");
    assert!(rows[0]["width"] == 600 && rows[0]["input"] == "short.mp4" && rows[0]["output"] == "out.mkv");
    assert_eq!(probe(&folder.path().join("out.mkv"))["frames"].as_array().unwrap().len(), rows.len());
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_a_playable_recording() {
    use std::os::unix::process::CommandExt;

    let folder = folder();
    let mut running = Running::start(live(&folder, "--input long.mp4 --headless --json -o out.mp4").process_group(0));
    assert_eq!(exit_sign(&running.wait_for_sign()).unwrap()["translation"], "Salida de emergencia");
    // A terminal signals the whole group.
    tool(Command::new("sh").args(["-c", &format!("kill -INT -{}", running.child.id())]));
    assert_eq!(running.end().1, Some(0));

    let (path, still) = (folder.path().join("out.mp4"), folder.path().join("last.png"));
    let recording = probe(&path);
    assert_eq!(recording["streams"][1]["codec_type"], "audio");
    let seconds = |value: &Value| value.as_str().unwrap().parse::<f64>().unwrap();
    let last = seconds(&recording["frames"].as_array().unwrap().last().unwrap()["pts_time"]);
    assert!(seconds(&recording["format"]["duration"]) < last + 1.0, "the sound goes on");
    tool(ffmpeg().args(["-xerror", "-i"]).arg(path).args(["-update", "1", "-compression_level", "0"]).arg(&still));
    assert!(Run::of(imgtrans().arg("read").arg(still)).stdout.contains("Salida de emergencia"));
}

#[test]
fn without_json_each_translation_is_printed() {
    let folder = folder();
    let mut running = Running::start(&mut live(&folder, "--input long.mp4 --headless"));
    assert!(running.lines.any(|line| line.unwrap() == "Emergency exit\tSalida de emergencia"));
}

#[test]
fn mistakes_are_explained() {
    let folder = folder();
    let run = |args: &str| Run::of(&mut live(&folder, &format!("--headless {args}")));
    run("--input nothing.mp4").failed(1, "nothing.mp4");
    run("--input short.mp4 -o out.jpg").failed(2, ".mp4");
    run("--input short.mp4 -o ./short.mp4 --overwrite").failed(2, "that is the input");
    run("--input short.mp4 -o long.mp4").failed(1, "--overwrite");

    let cut = folder.path().join("cut.mkv");
    film(&cut, "[sign]scale=160:120,noise=alls=40:allf=t", "-map 1 -t 1");
    fs::File::options().write(true).open(&cut).unwrap().set_len(cut.metadata().unwrap().len() * 2 / 3).unwrap();
    run("--input cut.mkv -o out.mp4").failed(1, "cut.mkv: the video is damaged or cut short");
    assert!(!probe(&folder.path().join("out.mp4"))["frames"].as_array().unwrap().is_empty());
}

/// No test opens a camera that the machine may have.
#[cfg(all(feature = "camera", target_os = "linux"))]
#[test]
fn a_missing_camera_is_explained() {
    Run::of(&mut live(".", "--camera 9999 --headless")).failed(1, "no camera 9999 found");
    Run::of(&mut live(".", "--camera 0 --input a.mp4")).failed(2, "cannot be used with");
    let listing = Run::of(imgtrans().args(["live", "--list-cameras"])).succeeded();
    if listing.stdout.is_empty() {
        Run::of(&mut live(".", "--headless")).failed(1, "no camera found");
    } else {
        assert!(listing.stdout.starts_with(|first: char| first.is_ascii_digit()));
    }
}

#[cfg(all(feature = "window", target_os = "linux"))]
#[test]
fn without_a_display_headless_is_suggested() {
    let folder = folder();
    Run::of(&mut live(&folder, "--input short.mp4")).failed(1, "--headless");
}

#[cfg(all(feature = "window", target_os = "linux"))]
#[test]
fn the_window_obeys_its_keys() {
    let folder = folder();
    // It chooses a free display, and ends with its last client.
    let mut server =
        Running::start(Command::new("Xvfb").args("-displayfd 1 -terminate -screen 0 800x600x24".split(' ')));
    let display = format!(":{}", server.lines.next().unwrap().unwrap());
    let mut running = Running::start(live(&folder, "--input long.mp4 --json").env("DISPLAY", &display));
    running.wait_for_sign();

    let xdotool = |args: &str| {
        String::from_utf8(tool(Command::new("xdotool").env("DISPLAY", &display).args(args.split(' ')))).unwrap()
    };
    let until = |what: &str, is_done: &dyn Fn() -> bool| {
        let mut tries = (0..1200).inspect(|_| std::thread::sleep(Duration::from_millis(100)));
        assert!(tries.any(|_| is_done()), "never saw {what}");
    };
    let window = xdotool("search --name imgtrans").trim().to_owned();
    xdotool(&format!("windowfocus --sync {window}"));
    let status = || xdotool(&format!("getwindowname {window}"));
    let press = |key: &str, saying: &str| {
        xdotool(&format!("key {key}"));
        until(saying, &|| status().contains(saying));
    };
    let save = |name: &str| {
        let path = folder.path().join(name);
        xdotool("key s");
        until(name, &|| path.exists());
        (Run::of(imgtrans().arg("read").arg(&path)).stdout, fs::read(path).unwrap())
    };
    let keys = || {
        until("the languages", &|| status().contains("English to Spanish") && status().contains("fps  |  cpu"));
        assert!(save("imgtrans-1.es.png").0.contains("Salida de emergencia"));
        let mut screen = ffmpeg();
        tool(
            screen
                .args(["-f", "x11grab", "-draw_mouse", "0", "-i", &display, "-frames:v", "1"])
                .arg(folder.path().join("screen.png")),
        );
        let shown = Run::of(imgtrans().arg("read").arg(folder.path().join("screen.png"))).stdout;
        assert!(shown.contains("Salida de emergencia") && shown.contains("Spanish"), "{shown}");

        press("space", "frozen");
        press("o", "frozen  |  original");
        let frozen = save("imgtrans-2.es.png");
        assert!(frozen.0.contains("Emergency exit") && frozen == save("imgtrans-3.es.png"));
        // The frozen frame is read again, which brings the source language back.
        xdotool("key l");
        until("another language", &|| status().contains("English to") && !status().contains("Spanish"));
        press("shift+l", "English to Spanish");
        xdotool("key q");
    };
    let Running { child, lines } = &mut running;
    std::thread::scope(|scope| {
        scope.spawn(|| lines.count());
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(keys)).is_err() {
            child.kill().unwrap();
        }
    });
    assert_eq!(running.end().1, Some(0));
    server.end();
}
