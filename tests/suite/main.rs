//! The tests that go through the binary and the real models. They are one program, which links once.
#![cfg(unix)]

mod batch;
mod browser;
mod cli;
mod common;
mod firefox;
mod glossary;
mod live;
mod overlay;
mod pictures;
mod report;
mod serve;
mod serving;
#[cfg(target_os = "linux")]
mod store;
mod text;
mod video;
