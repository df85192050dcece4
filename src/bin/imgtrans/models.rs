//! `imgtrans models`.

use std::io::{IsTerminal, Write};

use imgtrans::{Device, Engine, Settings, Store, Workload};

use crate::args::Models;
use crate::terminal::{self, printable};
use crate::{Finished, Usage, setup};

pub fn run(command: Models) -> Finished {
    let store = setup::store();
    match command {
        Models::List => list(&store),
        Models::Fetch { to, reading, translator, yes } => {
            if reading.device() == Some(Device::Cuda) && store.installed_cuda().is_none() {
                if !yes {
                    confirm_cuda()?;
                }
                store.fetch_cuda()?;
            }
            let settings = Settings { translator: translator.get(), ..setup::for_reading(&reading, Workload::Single) };
            let errors = Engine::new(settings)?.fetch(reading.from(), to);
            errors.iter().for_each(terminal::error);
            if errors.is_empty() {
                terminal::note("ready to work offline");
            } else if reading.from().into_iter().chain(to).all(|language| language.is_built_in()) {
                terminal::note("the built-in translator has these languages, and needs no pack");
            }
            Ok(errors.is_empty())
        }
        Models::Import { folder } => {
            let names = Engine::new(Settings { store, ..Settings::default() })?.import(&folder)?;
            terminal::note(format_args!("imported {}", names.join(", ")));
            Ok(true)
        }
        Models::Remove { names, all } => {
            let installed = store.list();
            if let Some(name) = names.iter().find(|name| !installed.iter().any(|entry| entry.name == **name)) {
                return Err(Usage(format!("{name} is not installed; `imgtrans models list` shows what is")).into());
            }
            for entry in installed.iter().filter(|entry| all || names.contains(&entry.name)) {
                store.remove(entry)?;
                terminal::note(format_args!("removed {}", entry.name));
            }
            Ok(true)
        }
    }
}

fn list(store: &Store) -> Finished {
    let mut output = std::io::stdout().lock();
    writeln!(output, "{:<22}{:>10}  (en es fr de pt it)", "gnmt", "built in")?;
    for entry in store.list() {
        writeln!(
            output,
            "{:<22}{:>7.1} MB  {}",
            entry.name,
            entry.bytes as f64 / 1e6,
            printable(entry.path.display())
        )?;
    }
    Ok(true)
}

fn confirm_cuda() -> anyhow::Result<()> {
    let what = format!("CUDA is a download of {} MB under NVIDIA's licence", Store::cuda_megabytes());
    if !std::io::stdin().is_terminal() {
        return Err(Usage(format!("{what}; add --yes to go ahead")).into());
    }
    terminal::note(format_args!("{what}. Go ahead? [y/N]"));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    anyhow::ensure!(answer.trim_start().starts_with(['y', 'Y']), "nothing was fetched");
    Ok(())
}
