//! What a run says when it ends.

use std::collections::BTreeMap;
use std::path::PathBuf;

use imgtrans::{Device, Outcome, Reason, Translator};

use super::inputs::Passed;
use super::translate::Done;
use crate::terminal::note;

#[derive(Default)]
pub struct Summary {
    pub failed: usize,
    written: usize,
    skipped: usize,
    last_output: PathBuf,
    blocks: usize,
    translated_by: BTreeMap<&'static str, usize>,
    /// Reasons that the user can do something about, with their counts of blocks.
    kept_for: BTreeMap<String, usize>,
}

impl Summary {
    pub fn add(&mut self, done: &Done) {
        self.last_output.clone_from(&done.output);
        if done.was_skipped {
            self.skipped += 1;
            return;
        }
        self.written += 1;
        for block in done.pages.iter().flat_map(|page| &page.report.blocks) {
            self.blocks += 1;
            match &block.outcome {
                Some(Outcome::Translated { translator, .. }) => {
                    *self.translated_by.entry(name(*translator)).or_default() += 1;
                }
                Some(Outcome::Kept {
                    reason: reason @ (Reason::NoModel(_) | Reason::Unreadable | Reason::UnknownWords),
                }) => {
                    *self.kept_for.entry(reason.to_string()).or_default() += 1;
                }
                _ => {}
            }
        }
    }

    pub fn say_why_kept(&self) {
        for (reason, blocks) in &self.kept_for {
            note(format_args!("kept {}: {reason}", counted(*blocks, "block")));
        }
    }

    pub fn say_of_one(&self, device: Option<Device>) {
        if self.skipped > 0 {
            note(format_args!("skipped: {} exists", self.last_output.display()));
        } else if self.written > 0 {
            note(format_args!("wrote {}{}", self.last_output.display(), self.work(device)));
        }
    }

    pub fn say_of_many(&self, device: Option<Device>) {
        let mut line = format!("wrote {}{}", counted(self.written, "picture"), self.work(device));
        for (count, what) in [(self.skipped, "already there"), (self.failed, "failed")] {
            if count > 0 {
                line += &format!("; {count} {what}");
            }
        }
        note(line);
    }

    fn work(&self, device: Option<Device>) -> String {
        let Some(device) = device.filter(|_| self.written > 0) else { return String::new() };
        let translated: usize = self.translated_by.values().sum();
        let shares: Vec<String> = (self.translated_by.iter())
            .map(
                |(name, &count)| {
                    if count == translated { format!(" by {name}") } else { format!(" {count} by {name}") }
                },
            )
            .collect();
        let (opening, shares) = (if shares.len() > 1 { "," } else { "" }, shares.join(","));
        let device = if device == Device::Cpu { "the CPU" } else { "CUDA" };
        match self.blocks {
            0 => format!(": no text found, on {device}"),
            blocks => {
                format!(": {translated} of {} translated{opening}{shares}, on {device}", counted(blocks, "block"))
            }
        }
    }
}

pub fn say_passed(passed: &BTreeMap<Passed, usize>) {
    let noun = |kind: &Passed| match kind {
        Passed::Output => "earlier output",
        Passed::Hidden => "hidden file",
        Passed::Video => "video",
        Passed::Folder => "folder",
        Passed::Other => "other file",
    };
    let counts: Vec<String> = passed.iter().map(|(kind, &count)| counted(count, noun(kind))).collect();
    if !counts.is_empty() {
        note(format_args!("passed over {}", counts.join(", ")));
    }
}

pub fn name(translator: Translator) -> &'static str {
    match translator {
        Translator::Gnmt => "gnmt",
        Translator::Firefox => "firefox",
        Translator::Glossary => "glossary",
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
