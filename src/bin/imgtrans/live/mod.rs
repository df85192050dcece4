//! `imgtrans live`: a camera, or a file played like one, with the translation stuck to its signs.

mod commentary;
pub mod interrupt;
mod source;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
pub use commentary::{Commentary, Style};
use imgtrans::image::RgbImage;
use imgtrans::live::{Session, Tracked};
use imgtrans::{Language, Workload};
use source::Arrival;
pub use source::Source;

use crate::args::Translating;
use crate::ffmpeg::{Encoder, Priority, Video, is_video};
use crate::output::{self, Output};
#[cfg(feature = "window")]
use crate::window::Viewer;
use crate::{Finished, Usage, setup, terminal};

#[derive(clap::Args)]
#[cfg_attr(feature = "window", command(after_help = crate::window::KEYS))]
pub struct Args {
    /// The language to translate into
    #[arg(long, value_name = "LANG")]
    #[cfg_attr(feature = "camera", arg(required_unless_present = "list_cameras"))]
    #[cfg_attr(not(feature = "camera"), arg(required = true))]
    to: Option<Language>,
    #[command(flatten)]
    translating: Translating,
    /// A number from --list-cameras [default: the first]
    #[cfg(feature = "camera")]
    #[arg(long, value_name = "N", conflicts_with = "input")]
    camera: Option<u32>,
    /// List the cameras and stop
    #[cfg(feature = "camera")]
    #[arg(long)]
    list_cameras: bool,
    /// Play a video at its own rate, in the place of a camera
    #[arg(long, value_name = "VIDEO")]
    input: Option<PathBuf>,
    /// Record what is shown
    #[arg(short, long, value_name = "VIDEO")]
    output: Option<PathBuf>,
    /// Replace the recording if it exists
    #[arg(long, requires = "output")]
    overwrite: bool,
    /// Open no window; without --json, print each translation when it first appears
    #[arg(long)]
    #[cfg_attr(not(feature = "window"), arg(required = true))]
    headless: bool,
    /// Print one JSON object a frame, and nothing else, on standard output
    #[arg(long)]
    json: bool,
}

/// Where the frames will come from, known to exist.
enum Origin {
    File(Box<Video>),
    #[cfg(feature = "camera")]
    Camera(u32),
}

pub fn run(args: &Args) -> Finished {
    #[cfg(feature = "camera")]
    if args.list_cameras {
        return crate::camera::print_list();
    }
    let job = args.translating.job(args.to.context("--to is required")?);
    let settings = setup::for_translating(&args.translating, args.to, Workload::Stream)?;
    args.output.iter().try_for_each(|path| check_recording(path, args))?;
    let origin = Origin::find(args)?;
    #[cfg(feature = "window")]
    let viewer = (!args.headless).then(|| Viewer::open(origin.video(), &settings, job.to)).transpose()?;
    let engine = Arc::new(setup::start(settings)?);
    engine.prepare(Some(&job))?;

    interrupt::catch();
    let record = |path| Encoder::start(Output::create(path, args.overwrite)?, origin.video(), Priority::Speed);
    let recorder = args.output.as_deref().map(record).transpose()?;
    let source = origin.start();
    let style = match (args.json, args.headless) {
        (true, _) => Style::Json,
        (false, true) => Style::Lines,
        (false, false) => Style::Quiet,
    };
    let mut show = Show {
        commentary: Commentary::new(style, source.name().to_owned(), args.output.as_deref(), engine.device()),
        #[cfg(feature = "window")]
        viewer: viewer.map(|viewer| viewer.on(engine.device())),
        session: Session::new(engine, job),
        recorder,
        last_index: None,
    };
    let shown = show.play(source);
    // Whatever ended the show, what has been recorded is kept.
    if let Some((recorder, path)) = show.recorder.zip(args.output.as_ref()).filter(|_| show.last_index.is_some()) {
        recorder.finish()?;
        terminal::note(format_args!("recorded {}", path.display()));
    }
    shown?;
    let sent = show.last_index.map_or(0, |index| index + 1);
    terminal::note(format_args!("showed {} (the source sent {sent})", show.commentary.summary()));
    Ok(true)
}

fn check_recording(path: &Path, args: &Args) -> Result<()> {
    let refuse = |why| Err(Usage(format!("-o {}: {why}", path.display())).into());
    let input = args.input.as_ref().and_then(|input| input.canonicalize().ok());
    if !is_video(path) {
        refuse("a video's name needs an extension such as .mp4")
    } else if input.is_some() && path.canonicalize().ok() == input {
        refuse("that is the input")
    } else {
        output::check(path, args.overwrite)
    }
}

impl Origin {
    fn find(args: &Args) -> Result<Self> {
        match &args.input {
            Some(path) => Ok(Self::File(Video::probe(path).with_context(|| path.display().to_string())?.into())),
            #[cfg(feature = "camera")]
            None => crate::camera::find(args.camera).map(Self::Camera),
            #[cfg(not(feature = "camera"))]
            None => Err(Usage("this imgtrans was built without its `camera` feature; give --input".into()).into()),
        }
    }

    fn video(&self) -> Option<&Video> {
        match self {
            Self::File(video) => Some(video),
            #[cfg(feature = "camera")]
            Self::Camera(_) => None,
        }
    }

    fn start(self) -> Source {
        match self {
            Self::File(video) => Source::play(*video),
            #[cfg(feature = "camera")]
            Self::Camera(index) => crate::camera::start(index),
        }
    }
}

/// All that a frame passes through.
struct Show {
    session: Session,
    commentary: Commentary,
    #[cfg(feature = "window")]
    viewer: Option<Viewer>,
    recorder: Option<Encoder>,
    last_index: Option<u64>,
}

impl Show {
    fn play(&mut self, mut source: Source) -> Result<()> {
        while !interrupt::is_raised() {
            #[cfg(feature = "window")]
            if self.viewer.as_mut().is_some_and(|viewer| !viewer.attend(&mut self.session)) {
                break;
            }
            let mut frame = match source.receive()? {
                Arrival::Frame(frame) => frame,
                Arrival::NotYet => continue,
                Arrival::End => break,
            };
            if let Some(blocks) = self.paint(&mut frame.pixels)? {
                self.commentary.tell(&frame, &blocks)?;
            }
            let (index, recorder) = (frame.index, self.recorder.take());
            // A recorder that has failed has nothing left to finish.
            self.recorder = recorder.map(|mut recorder| recorder.write(frame).map(|()| recorder)).transpose()?;
            self.last_index = Some(index);
        }
        Ok(())
    }

    /// Turns a frame into what is shown, and returns its blocks unless a frozen frame has taken its place.
    fn paint(&mut self, frame: &mut RgbImage) -> Result<Option<Vec<Tracked>>> {
        #[cfg(feature = "window")]
        if let Some(viewer) = &mut self.viewer {
            return viewer.show(frame, &mut self.session);
        }
        Ok(Some(self.session.process(frame)?))
    }
}
