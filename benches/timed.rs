//! Times the whole job through the library, from a file's bytes to the result's: `timed PICTURE REPEATS`.

use std::time::Instant;

use imgtrans::picture::{EncodeOptions, Picture};
use imgtrans::{Engine, Job, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, repeats] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: timed PICTURE REPEATS".into());
    };
    let (engine, job, bytes) = (Engine::new(Settings::default())?, Job::to("es".parse()?), std::fs::read(path)?);
    for _ in 0..repeats.parse()? {
        let started = Instant::now();
        let mut picture = Picture::decode(&bytes)?;
        let report = engine.translate_picture(&mut picture, &job)?;
        picture.encode(picture.format(), &EncodeOptions::default())?;
        println!("{}", serde_json::json!({"ms": started.elapsed().as_secs_f64() * 1000.0, "stages": report.ms}));
    }
    Ok(())
}
