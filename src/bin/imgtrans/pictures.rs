//! Translating and reading pictures.
use crate::args::{Pictures, Read};
use crate::{Finished, setup, views};
use imgtrans::picture::{EncodeOptions, Picture};
use imgtrans::{Job, Workload};
use rayon::prelude::*;

pub fn translate(args: &Pictures) -> Finished {
    let job = Job { erase_only: args.erase_only, ..args.translating.job(args.to.unwrap()) };
    let workload = if args.inputs.len() > 1 { Workload::Batch } else { Workload::Single };
    let engine = setup::start(setup::for_translating(&args.translating, args.to, workload)?)?;
    engine.prepare(Some(&job))?;
    let folder = args.output.clone().unwrap();
    std::fs::create_dir_all(&folder)?;
    let next = std::sync::Mutex::new(args.inputs.iter());
    (0..2).into_par_iter().for_each(|_| {
        while let Some(input) = {
            let mut n = next.lock().unwrap();
            n.next()
        } {
            let mut picture = Picture::open(input).unwrap();
            let original = (args.compare || args.debug.is_some()).then(|| picture.rgb().clone());
            let (report, overlay) = engine.overlay(picture.rgb(), &job).unwrap();
            overlay.apply(&mut picture);
            let name = input.file_name().unwrap();
            if let Some(debug) = &args.debug {
                std::fs::create_dir_all(debug).unwrap();
                for (stage, view) in views::stages(original.as_ref().unwrap(), &report.blocks, &overlay) {
                    std::fs::write(
                        debug.join(format!("{}.{stage}.jpg", name.display())),
                        Picture::from(view).encode(imgtrans::picture::Format::Jpeg, &EncodeOptions::default()).unwrap(),
                    )
                    .unwrap();
                }
            }
            let format = picture.format();
            if args.compare {
                picture = views::side_by_side(original.as_ref().unwrap(), picture.rgb()).into();
            }
            std::fs::write(folder.join(name), picture.encode(format, &EncodeOptions::default()).unwrap()).unwrap();
            let mut row = serde_json::to_value(report).unwrap();
            row["input"] = input.to_str().into();
            row["output"] = folder.join(name).to_str().into();
            println!("{row}");
        }
    });
    Ok(true)
}

pub fn read(args: &Read) -> Finished {
    let engine = setup::start(setup::for_reading(&args.reading, Workload::Batch))?;
    engine.prepare(None)?;
    let next = std::sync::Mutex::new(args.inputs.iter());
    (0..2).into_par_iter().for_each(|_| {
        while let Some(input) = {
            let mut n = next.lock().unwrap();
            n.next()
        } {
            let mut row =
                serde_json::to_value(engine.read(Picture::open(input).unwrap().rgb(), args.reading.from()).unwrap())
                    .unwrap();
            row["input"] = input.to_str().into();
            println!("{row}");
        }
    });
    Ok(true)
}
