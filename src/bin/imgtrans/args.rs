//! The one definition of the command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use imgtrans::{Device, Job, Language, Translator};

/// Translates the text in photos and paints the translation in its place. Works offline.
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
#[command(after_help = ENVIRONMENT)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub pictures: Pictures,
}

const ENVIRONMENT: &str = "\
Environment:
  IMGTRANS_HOME       Where the runtime and models live
  IMGTRANS_OFFLINE=1  Forbids every download
  IMGTRANS_MIRROR     A URL that stands in for the model hubs
  ORT_DYLIB_PATH      Your own ONNX Runtime library

Exit status: 0 all done, 1 some input failed, 2 bad usage.";

#[derive(Subcommand)]
pub enum Command {
    /// Only find and read the text in pictures
    Read(Read),
    /// Translate lines from standard input, one translated line each
    Text(Text),
    /// Translate what a camera sees, in a window
    Live(crate::live::Args),
    /// Serve a web page and an HTTP API
    #[cfg(feature = "server")]
    Serve(crate::serve::Serve),
    /// List, fetch, import or remove the runtime and models
    #[command(subcommand)]
    Models(Models),
    /// List the languages, and what is installed for each
    Languages,
    /// Print a shell's completion script
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
}

#[derive(Args)]
pub struct Pictures {
    /// Pictures, folders or a video; photo.jpg becomes photo.es.jpg
    #[arg(required_unless_present = "files_from", value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Take the inputs from a file (- for standard input), one a line or NUL-separated
    #[arg(long, value_name = "FILE", conflicts_with = "inputs")]
    pub files_from: Option<PathBuf>,
    /// The language to translate into: es, es-MX, spa or Spanish
    #[arg(long, required = true, value_name = "LANG")]
    pub to: Option<Language>,
    #[command(flatten)]
    pub translating: Translating,
    /// A file for one picture, else a folder that mirrors the inputs
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Print one JSON object a picture, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
    /// Erase the text that would be replaced, and paint nothing
    #[arg(long)]
    pub erase_only: bool,
    /// Write the original and the result side by side
    #[arg(long)]
    pub compare: bool,
    /// Also write a picture of each stage into this folder
    #[arg(long, value_name = "FOLDER")]
    pub debug: Option<PathBuf>,
    /// Also write a page to browse (FILE.html) or a row for each block (FILE.csv); may be repeated
    #[arg(long, value_name = "FILE")]
    pub report: Vec<PathBuf>,
    /// Replace output files that exist
    #[arg(long, conflicts_with = "skip_existing")]
    pub overwrite: bool,
    /// Pass over inputs whose output exists
    #[arg(long)]
    pub skip_existing: bool,
    /// Keep the GPS position in the output's metadata
    #[arg(long)]
    pub keep_gps: bool,
}

#[derive(Args)]
pub struct Read {
    /// Pictures or folders
    #[arg(required = true, value_name = "PICTURE")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
    /// Print one JSON object a picture instead of a line for each block
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Text {
    /// The language to translate into
    #[arg(long, value_name = "LANG")]
    pub to: Language,
    #[command(flatten)]
    pub translating: Translating,
}

#[derive(Subcommand)]
pub enum Models {
    /// Show what is installed, and where
    List,
    /// Fetch the runtime, the readers and all that a pair of languages needs to work offline
    Fetch {
        /// The language to translate into
        #[arg(long, value_name = "LANG")]
        to: Option<Language>,
        #[command(flatten)]
        reading: Reading,
        /// With gnmt, no Firefox pack is fetched
        #[arg(long, value_enum, default_value_t)]
        translator: TranslatorChoice,
        /// Do not ask before the large download of --device cuda
        #[arg(short, long)]
        yes: bool,
    },
    /// Adopt the Firefox Translations packs in a folder
    Import {
        /// Holds model.*.bin and *vocab.*.spm files, at any depth, gzipped or not
        folder: PathBuf,
    },
    /// Delete entries of `models list`
    Remove {
        /// Names from the first column of `models list`
        #[arg(required_unless_present = "all")]
        names: Vec<String>,
        /// Delete every entry
        #[arg(long, conflicts_with = "names")]
        all: bool,
    },
}

/// The flags of every command that reads pictures.
#[derive(Args, Clone)]
pub struct Reading {
    /// The language of the text [default: detect]
    #[arg(long, value_name = "LANG", value_parser = source, default_value = "auto", hide_default_value = true)]
    from: Source,
    /// Where the networks run; auto takes a working GPU for jobs that repay its start-up
    #[arg(long, value_enum, default_value_t)]
    device: DeviceChoice,
}

/// The flags of every command that translates.
#[derive(Args, Clone)]
pub struct Translating {
    #[command(flatten)]
    pub reading: Reading,
    /// auto takes the better engine for each sentence, of those that can be had
    #[arg(long, value_enum, default_value_t)]
    pub translator: TranslatorChoice,
    /// A CSV or TSV of your own translations, whose header names languages (en,es)
    #[arg(long, value_name = "FILE")]
    pub glossary: Option<PathBuf>,
}

#[derive(Clone, Copy)]
struct Source(Option<Language>);

fn source(typed: &str) -> imgtrans::Result<Source> {
    let is_automatic = ["auto", "detect"].iter().any(|word| typed.eq_ignore_ascii_case(word));
    Ok(Source(if is_automatic { None } else { Some(typed.parse()?) }))
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum DeviceChoice {
    #[default]
    Auto,
    Cpu,
    Cuda,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum TranslatorChoice {
    #[default]
    Auto,
    Gnmt,
    Firefox,
}

impl TranslatorChoice {
    pub fn get(self) -> Option<Translator> {
        match self {
            Self::Auto => None,
            Self::Gnmt => Some(Translator::Gnmt),
            Self::Firefox => Some(Translator::Firefox),
        }
    }
}

impl Reading {
    pub fn from(&self) -> Option<Language> {
        self.from.0
    }

    pub fn device(&self) -> Option<Device> {
        match self.device {
            DeviceChoice::Auto => None,
            DeviceChoice::Cpu => Some(Device::Cpu),
            DeviceChoice::Cuda => Some(Device::Cuda),
        }
    }
}

impl Translating {
    pub fn job(&self, to: Language) -> Job {
        Job { from: self.reading.from(), ..Job::to(to) }
    }
}
