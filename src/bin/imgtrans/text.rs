//! `imgtrans text`: a translated line for each line of standard input.

use std::io::{BufRead, BufReader, Read, Write};

use anyhow::ensure;
use imgtrans::{Outcome, Reason, Workload};

use crate::args::Text;
use crate::{Finished, setup, terminal};

const LONGEST_LINE: u64 = 16 << 20;
/// Lines are translated together up to this many bytes, but never waited for.
const BATCH_BYTES: usize = 1 << 18;

pub fn translate(args: &Text) -> Finished {
    let from = args.translating.reading.from();
    let engine = setup::start(setup::for_translating(&args.translating, Some(args.to), Workload::Single)?)?;
    engine.prepare_text(from, args.to)?;
    let decoded =
        encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(std::io::stdin());
    let (mut input, mut output) = (BufReader::with_capacity(BATCH_BYTES, decoded), std::io::stdout().lock());
    let (mut count, mut is_complete) = (0, true);
    loop {
        let lines = waiting_lines(&mut input)?;
        if lines.is_empty() {
            return Ok(is_complete);
        }
        let texts: Vec<&str> = lines.iter().map(|line| str::from_utf8(line).unwrap_or_default()).collect();
        for ((line, text), translation) in lines.iter().zip(&texts).zip(engine.translate_text(&texts, from, args.to)?) {
            count += 1;
            if text.len() != line.len() {
                terminal::error(format_args!("line {count} stays as it is: it is not UTF-8"));
                is_complete = false;
            } else if let Outcome::Kept {
                reason: reason @ (Reason::NoModel(_) | Reason::Doubtful(_) | Reason::UnknownWords),
            } = &translation.outcome
            {
                terminal::error(format_args!("line {count} stays as it is: {reason}"));
                is_complete &= !matches!(reason, Reason::NoModel(_));
            }
            output.write_all(translation.outcome.translation().map_or(line.as_slice(), str::as_bytes))?;
            output.write_all(b"\n")?;
        }
    }
}

/// The next line, and those after it that have already arrived, without their endings.
fn waiting_lines(input: &mut BufReader<impl Read>) -> anyhow::Result<Vec<Vec<u8>>> {
    let mut lines = Vec::new();
    while lines.is_empty() || input.buffer().contains(&b'\n') {
        let mut line = Vec::new();
        let length = input.take(LONGEST_LINE + 1).read_until(b'\n', &mut line)?;
        ensure!(length as u64 <= LONGEST_LINE, "a line may have 16 MiB at most");
        if length == 0 {
            break;
        }
        line.pop_if(|last| *last == b'\n');
        line.pop_if(|last| *last == b'\r');
        lines.push(line);
    }
    Ok(lines)
}
