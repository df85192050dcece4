//! The window of `imgtrans live`, and its keys.

mod status;

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::{Context, Result, anyhow};
use imgtrans::image::RgbImage;
use imgtrans::live::{Session, Tracked};
use imgtrans::picture::{EncodeOptions, Format, Picture};
use imgtrans::{Availability, Device, Job, Language, Settings, Support, Translator};
use minifb::{InputCallback, Key, ScaleMode, Window, WindowOptions};
use status::Status;

use crate::ffmpeg::Video;
use crate::{output, terminal};

pub const KEYS: &str = "Keys: Space freeze, O original, S save, L language, Q quit";
/// The picture's size in the window until the user changes it: a camera's, and the most for a file.
const USUAL_SIZE: (u32, u32) = (1280, 720);

pub struct Viewer {
    window: Window,
    keys: Receiver<char>,
    status: Status,
    /// `0RGB`: the picture, and the status line under it.
    buffer: Vec<u32>,
    /// Those that `L` goes through.
    languages: Vec<Language>,
    is_frozen: bool,
    frozen: Option<RgbImage>,
    shows_original: bool,
    wants_still: bool,
}

/// Takes characters rather than keys, so that the letters are right on every keyboard layout.
struct Typing(Sender<char>);

impl InputCallback for Typing {
    fn add_char(&mut self, code: u32) {
        // The receiver lives as long as the window.
        let _ = self.0.send(char::from_u32(code).unwrap_or_default());
    }

    fn set_key_state(&mut self, key: Key, is_down: bool) {
        if key == Key::Escape && is_down {
            self.add_char('q'.into());
        }
    }
}

impl Viewer {
    pub fn open(video: Option<&Video>, settings: &Settings, to: Language) -> Result<Self> {
        let (width, height) = video.map_or(USUAL_SIZE, |video| (video.width, video.height));
        let shrink = (width as f32 / USUAL_SIZE.0 as f32).max(height as f32 / USUAL_SIZE.1 as f32).max(1.0);
        let [width, height] = [width, height].map(|side| (side as f32 / shrink).ceil() as usize);
        let options = WindowOptions { resize: true, scale_mode: ScaleMode::AspectRatioStretch, ..Default::default() };
        let mut window = Window::new("imgtrans", width, height + status::height(width), options)
            .map_err(|error| anyhow!("no display to open a window on ({error}); --headless runs without one"))?;
        // The source sets the pace.
        window.set_target_fps(0);
        let (sender, keys) = channel();
        window.set_input_callback(Box::new(Typing(sender)));
        let is_at_hand = |language: &Language| match Support::of(*language, &settings.store) {
            Support { into: Availability::BuiltIn, .. } => true,
            Support { into: Availability::Installed, has_font, .. } => {
                has_font && settings.translator != Some(Translator::Gnmt)
            }
            _ => *language == to,
        };
        Ok(Self {
            window,
            keys,
            status: Status::new(),
            buffer: Vec::new(),
            languages: Language::all().filter(is_at_hand).collect(),
            is_frozen: false,
            frozen: None,
            shows_original: false,
            wants_still: false,
        })
    }

    /// Names the device in the status line.
    pub fn on(mut self, device: Device) -> Self {
        self.status.device = device;
        self
    }

    /// Obeys the keys that have been pressed; `false` means quit.
    pub fn attend(&mut self, session: &mut Session) -> bool {
        self.window.update();
        for key in self.keys.try_iter() {
            match key {
                ' ' | 'f' | 'F' => (self.is_frozen, self.frozen) = (!self.is_frozen, None),
                'o' | 'O' => self.shows_original = !self.shows_original,
                's' | 'S' => self.wants_still = true,
                'l' | 'L' => {
                    let (job, count) = (session.job(), self.languages.len());
                    let at = self.languages.iter().position(|&language| language == job.to).unwrap_or_default();
                    let step = if key == 'l' { 1 } else { count - 1 };
                    session.set_job(Job { to: self.languages[(at + step) % count], ..job });
                }
                'q' | 'Q' => return false,
                _ => {}
            }
        }
        self.window.is_open()
    }

    /// Turns a frame into what is shown, and returns its blocks unless the frozen frame has taken its place.
    pub fn show(&mut self, frame: &mut RgbImage, session: &mut Session) -> Result<Option<Vec<Tracked>>> {
        if self.is_frozen {
            // The session goes on seeing it, so that it is read, and read again after a change of language.
            frame.clone_from(self.frozen.get_or_insert_with(|| frame.clone()));
        }
        let blocks = if self.shows_original { session.process(&mut frame.clone()) } else { session.process(frame) };
        // Another language may well work, so the show goes on.
        let blocks = blocks.inspect_err(|error| self.status.announce(error.to_string())).unwrap_or_default();
        if std::mem::take(&mut self.wants_still) {
            self.status.announce(match save(frame, session.job().to) {
                Ok(path) => format!("saved {}", path.display()),
                Err(error) => format!("{error:#}"),
            });
        }

        let modes = [(self.is_frozen, "frozen"), (self.shows_original, "original")];
        let modes: Vec<&str> = modes.iter().filter(|(is_on, _)| *is_on).map(|(_, name)| *name).collect();
        let width = frame.width() as usize;
        if let Some(title) = self.status.update(session.job(), &blocks, &modes, width) {
            self.window.set_title(&terminal::printable(format_args!("imgtrans: {title}")));
        }
        self.buffer.clear();
        self.buffer.extend(frame.as_chunks().0.iter().map(|&[r, g, b]| u32::from_be_bytes([0, r, g, b])));
        self.buffer.extend(&self.status.pixels);
        self.window.update_with_buffer(&self.buffer, width, self.buffer.len() / width)?;
        Ok((!self.is_frozen).then_some(blocks))
    }
}

/// Into the current folder, under the first name that is free.
fn save(frame: &RgbImage, language: Language) -> Result<PathBuf> {
    let mut names = (1..100_000).map(|number| PathBuf::from(format!("imgtrans-{number}.{language}.png")));
    let path = names.find(|path| path.symlink_metadata().is_err()).context("no name is free for a still")?;
    output::write(&path, &Picture::from(frame.clone()).encode(Format::Png, &EncodeOptions::default())?, false)?;
    Ok(path)
}
