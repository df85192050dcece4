//! The command line: thin, and on the library's public API only.

mod args;
#[cfg(feature = "camera")]
mod camera;
mod ffmpeg;
mod languages;
mod live;
mod manual;
mod models;
mod output;
mod pictures;
mod rows;
#[cfg(feature = "server")]
mod serve;
mod setup;
mod terminal;
mod text;
mod video;
mod views;
#[cfg(feature = "window")]
mod window;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::Parser;

/// Also replaces the `malloc` of ONNX Runtime. It takes memory in huge pages, which saves a quarter of a cold start.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A mistake in the command itself, which exits with status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// `Ok(false)` means that some input failed, and has been reported.
type Finished = anyhow::Result<bool>;

fn main() -> ExitCode {
    imgtrans::disable_telemetry();
    match parse().and_then(run) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            terminal::error(format_args!("{error:#}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

fn parse() -> anyhow::Result<Cli> {
    Cli::try_parse().map_err(|error| match std::error::Error::source(&error) {
        // Our own parsers' messages are complete, and one line.
        Some(cause) if cause.is::<imgtrans::Error>() => Usage(cause.to_string()).into(),
        _ => error.exit(),
    })
}

fn run(cli: Cli) -> Finished {
    match cli.command {
        None => pictures::translate(&cli.pictures),
        Some(Command::Read(args)) => pictures::read(&args),
        Some(Command::Text(args)) => text::translate(&args),
        #[cfg(feature = "server")]
        Some(Command::Serve(args)) => serve::run(&args),
        Some(Command::Live(args)) => live::run(&args),
        Some(Command::Models(args)) => models::run(args),
        Some(Command::Languages) => languages::list(),
        Some(Command::Completions { shell }) => manual::completions(shell),
        Some(Command::Man) => manual::man(),
    }
}
