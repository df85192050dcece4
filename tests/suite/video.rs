//! `imgtrans clip.mp4 --to es`. Nothing here depends on the machine's speed, so tracking is tested here too.

use crate::common;

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::clips::{exit_sign, ffmpeg, film, probe, tool};
use common::{Run, imgtrans};
use imgtrans::image::{self, RgbImage};
use serde_json::Value;
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    /// Holding `clip.mp4`.
    fn with(graph: &str, options: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        film(&folder.at("clip.mp4"), graph, options);
        folder
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self) -> Command {
        let mut command = imgtrans();
        command.current_dir(&self.0).args(["--to", "es", "--device", "cpu", "--json"]);
        command
    }

    fn translate(&self, args: &[&str]) -> Run {
        Run::of(self.command().args(args))
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Copies `clip.mp4` into another file; `options` are split at spaces.
    fn remux(&self, options: &str, name: &str) {
        tool(ffmpeg().arg("-i").arg(self.at("clip.mp4")).args(options.split(' ')).arg(self.at(name)));
    }
}

fn frame(path: &Path, index: usize) -> RgbImage {
    let mut command = ffmpeg();
    command.arg("-i").arg(path).args(["-vf", &format!("select=eq(n\\,{index})"), "-frames:v", "1"]);
    image::load_from_memory(&tool(command.args(["-c:v", "png", "-f", "image2pipe", "-"]))).unwrap().into_rgb8()
}

fn times(path: &Path) -> Vec<f64> {
    let frames = probe(path)["frames"].as_array().unwrap().clone();
    frames.iter().map(|frame| frame["pts_time"].as_str().unwrap().parse().unwrap()).collect()
}

/// What `imgtrans read` finds in a frame.
fn reading(path: &Path, index: usize) -> String {
    let still = path.with_extension("png");
    frame(path, index).save(&still).unwrap();
    Run::of(imgtrans().arg("read").arg(still)).succeeded().stdout
}

fn frames_with_sign(rows: &[Value]) -> Vec<usize> {
    (0..rows.len()).filter(|&index| exit_sign(&rows[index]).is_some()).collect()
}

#[test]
fn the_overlay_follows_a_known_motion_and_goes_at_a_cut() {
    let pan = "crop=580:440:x='30+trunc(28*sin(n/5))':y='20+trunc(18*cos(n/3))'";
    let folder = Folder::with(&format!("[sign]{pan},hflip=enable='gte(n,40)'"), "-frames:v 50");
    let rows = folder.translate(&["clip.mp4"]).succeeded().rows();
    assert!(rows.iter().map(|row| row["frame"].as_u64().unwrap()).eq(0..50));
    assert_eq!(frames_with_sign(&rows), Vec::from_iter(0..40));

    let corners = |index: usize| {
        let (block, n) = (exit_sign(&rows[index]).unwrap(), index as f64);
        assert_eq!(block["translation"], "Salida de emergencia");
        assert_eq!(block["id"], exit_sign(&rows[0]).unwrap()["id"]);
        let camera = [(28.0 * (n / 5.0).sin()).trunc(), (18.0 * (n / 3.0).cos()).trunc()];
        [0, 1, 2, 3].map(|i| [0, 1].map(|axis| block["painted"]["quad"][i][axis].as_f64().unwrap() + camera[axis]))
    };
    for index in 0..40 {
        for (now, first) in corners(index).into_iter().zip(corners(0)) {
            assert!((now[0] - first[0]).hypot(now[1] - first[1]) <= 1.0, "frame {index}: {now:?} from {first:?}");
        }
    }
    let text = reading(&folder.at("clip.es.mp4"), 33);
    assert!(text.contains("Salida de emergencia") && !text.contains("Emergency"), "{text}");
}

#[test]
fn a_sign_is_painted_from_its_first_frame_but_not_while_covered() {
    let blank = "drawbox=t=fill:c=gray:enable='lt(n,7)'";
    let hand = "drawbox=140:215:380:80:t=fill:c=tan:enable='between(n,25,34)'";
    let folder = Folder::with(&format!("[sign]{blank},{hand}"), "-frames:v 45");
    let rows = folder.translate(&["clip.mp4"]).succeeded().rows();
    assert_eq!(frames_with_sign(&rows), Vec::from_iter((7..25).chain(35..45)));
    assert_eq!(exit_sign(&rows[7]).unwrap()["id"], exit_sign(&rows[44]).unwrap()["id"]);
    assert!(rows[30]["blocks"].as_array().unwrap().iter().any(|block| block["text"] == "NO PARKING"));
}

#[test]
fn a_sign_is_followed_across_a_still_background_and_out_of_the_picture() {
    let graph = "[sign]split[a][b];[a]crop=640:50:0:0,scale=640:480[wall];[b]crop=380:76:140:218[card];\
                 [wall][card]overlay=x=100:y='20+16*n'";
    let rows = Folder::with(graph, "-frames:v 34").translate(&["clip.mp4"]).succeeded().rows();
    let seen = frames_with_sign(&rows);
    assert!(seen.starts_with(&Vec::from_iter(0..25)) && seen.len() < 29, "{seen:?}");
    let top = |index: usize| exit_sign(&rows[index]).unwrap()["lines"][0]["quad"][0][1].as_f64().unwrap();
    assert!((top(24) - top(0) - 384.0).abs() <= 1.0);
}

#[test]
fn a_digit_that_changes_in_place_is_read_again() {
    let gate = |digit, when| {
        format!("drawtext=fonts/NotoSans-Bold.ttf:text=Go to gate {digit}:x=90:y=200:fontsize=36:enable='{when}(n,20)'")
    };
    let graph = format!("[sign]drawbox=t=fill:c=white,{},{}", gate(1, "lt"), gate(7, "gte"));
    let rows = Folder::with(&graph, "-frames:v 45").translate(&["clip.mp4"]).succeeded().rows();
    for (index, row) in rows.iter().enumerate() {
        let texts: Vec<_> = row["blocks"].as_array().unwrap().iter().map(|block| &block["text"]).collect();
        assert_eq!(texts, [if index < 20 { "Go to gate 1" } else { "Go to gate 7" }], "frame {index}");
    }
    assert_ne!(rows[19]["blocks"][0]["id"], rows[20]["blocks"][0]["id"]);
}

#[test]
fn patches_follow_the_exposure() {
    let folder = Folder::with("[sign]fade=out:5:50", "-frames:v 31");
    folder.translate(&["clip.mp4", "--erase-only"]).succeeded();
    let last = frame(&folder.at("clip.es.mp4"), 30);
    let levels = || (170..490).flat_map(|x| (235..278).map(move |y| (x, y))).map(|at| last[at][1]);
    let (darkest, lightest) = (levels().min().unwrap(), levels().max().unwrap());
    assert!(lightest < 135 && lightest - darkest < 20, "{darkest} to {lightest}");
}

#[test]
fn sound_and_uneven_timing_are_kept_and_the_place_is_not() {
    let graph = "[sign]select='not(between(n,4,9))',setpts=PTS+0.2/TB";
    let folder = Folder::with(graph, "-map 1 -t 0.8 -fps_mode passthrough -metadata location=+48.8577+002.2950/");
    let (input, output) = (folder.at("clip.mp4"), folder.at("clip.es.mp4"));
    let rows = folder.translate(&["clip.mp4"]).succeeded().rows();
    assert!(times(&input)[0] > 0.15 && times(&input)[4] - times(&input)[3] > 0.2);
    assert_eq!(times(&output), times(&input));
    assert_eq!(rows.len(), times(&input).len());
    let sound = |path| tool(ffmpeg().arg("-i").arg(path).args(["-map", "0:a", "-f", "md5", "-"]));
    assert_eq!(sound(&output), sound(&input));
    assert!(probe(&input).to_string().contains("48.8577") && !probe(&output).to_string().contains("48.8577"));
}

#[test]
fn a_turned_video_comes_out_upright_in_its_own_colours() {
    let folder = Folder::with("[sign]transpose=clock,scale=out_color_matrix=bt709", "-frames:v 3 -colorspace bt709");
    // The track header's matrix, set as a phone sets it. ffmpeg's option for that differs between versions.
    let mut bytes = fs::read(folder.at("clip.mp4")).unwrap();
    let matrix = bytes.windows(4).position(|name| name == b"tkhd").unwrap() + 44;
    bytes.splice(matrix..matrix + 20, [0, -0x10000, 0, 0x10000, 0].into_iter().flat_map(i32::to_be_bytes));
    fs::write(folder.at("clip.mp4"), bytes).unwrap();

    let rows = folder.translate(&["clip.mp4"]).succeeded().rows();
    assert!(rows[0]["width"] == 640 && exit_sign(&rows[0]).is_some());
    let [before, after] = ["clip.mp4", "clip.es.mp4"].map(|name| frame(&folder.at(name), 1));
    assert_eq!(after.dimensions(), (640, 480));
    for channel in 0..3 {
        let wall = |picture: &RgbImage| picture.pixels().take(640 * 50).map(|it| f64::from(it[channel])).sum::<f64>();
        assert!((wall(&before) - wall(&after)).abs() / (640.0 * 50.0) < 1.5);
    }
}

#[test]
fn every_container_can_be_written_and_read() {
    let folder = Folder::with("[sign]scale=64:48", "-map 1 -t 0.4");
    let mut input = "clip.mp4".to_owned();
    for output in ["mov", "mkv", "webm", "avi", "mpg", "3gp", "m4v"].map(|extension| format!("out.{extension}")) {
        assert_eq!(folder.translate(&[&input, "-o", &output]).succeeded().rows().len(), 12, "{output}");
        assert_eq!(probe(&folder.at(&output))["streams"].as_array().unwrap().len(), 2, "{output}");
        input = output;
    }
    folder.remux("-vf scale=33:1 -pix_fmt yuv444p", "odd.mp4");
    folder.translate(&["odd.mp4"]).succeeded();
    assert_eq!(frame(&folder.at("odd.es.mp4"), 0).dimensions(), (33, 1));
}

#[test]
fn a_broken_video_fails_and_leaves_nothing() {
    let folder = Folder::with("[sign]scale=160:120,noise=alls=40:allf=t", "-frames:v 30");
    folder.remux("-c copy -movflags +faststart", "indexed.mp4");
    folder.remux("-c copy", "cut.mkv");
    folder.remux("-c:v mpeg4", "cut.avi");
    for name in ["clip.mp4", "indexed.mp4", "cut.mkv", "cut.avi"] {
        let bytes = fs::read(folder.at(name)).unwrap();
        fs::write(folder.at(name), &bytes[..bytes.len() * 2 / 3]).unwrap();
    }
    fs::write(folder.at("empty.mp4"), "").unwrap();
    tool(ffmpeg().args(["-f", "lavfi", "-i", "sine=d=0.1"]).arg(folder.at("sound.mp4")));
    let names = folder.names();
    for name in &names {
        let saying = if name == "sound.mp4" { "no picture" } else { "damaged" };
        let run = folder.translate(&[name]).failed(1, saying);
        assert!(run.stderr.lines().count() == 1 && run.rows().last().unwrap()["error"].is_string(), "{run:#?}");
    }
    assert_eq!(folder.names(), names);
}

#[cfg(unix)]
#[test]
fn names_are_neither_options_nor_protocols() {
    let folder = Folder::with("[sign]scale=64:48", "-frames:v 2");
    for stem in ["-i", "concat:clip.mp4|clip", "pipe:0", "100%d 'a'"] {
        fs::copy(folder.at("clip.mp4"), folder.at(&format!("{stem}.mp4"))).unwrap();
        assert_eq!(folder.translate(&["--", &format!("{stem}.mp4")]).succeeded().rows().len(), 2);
        assert_eq!(times(&folder.at(&format!("{stem}.es.mp4"))).len(), 2);
    }
}

#[test]
fn playlists_are_not_followed() {
    let folder = Folder::with("[sign]scale=64:48", "-frames:v 2");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap();
    let remote = format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nhttp://{address}/a.ts\n#EXT-X-ENDLIST\n");
    for playlist in [remote.as_str(), "ffconcat version 1.0\nfile clip.mp4\n"] {
        fs::write(folder.at("list.mp4"), playlist).unwrap();
        folder.translate(&["list.mp4"]).failed(1, "not a video");
    }
    assert!(server.accept().is_err());
}

#[test]
fn an_existing_output_stays_and_a_missing_ffmpeg_is_named() {
    let folder = Folder::with("[sign]scale=64:48", "-frames:v 2");
    Run::of(folder.command().arg("clip.mp4").env("PATH", folder.at("nothing"))).failed(1, "apt install ffmpeg");
    fs::write(folder.at("clip.es.mp4"), "mine").unwrap();
    folder.translate(&["clip.mp4"]).failed(1, "--overwrite");
    assert_eq!(fs::read(folder.at("clip.es.mp4")).unwrap(), b"mine");
    folder.translate(&["clip.mp4", "--overwrite"]).succeeded();
    assert_eq!(times(&folder.at("clip.es.mp4")).len(), 2);
}
