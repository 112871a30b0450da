//! Version 6: one part after the other, never compressed.

use std::collections::BTreeSet;

use super::options::{self, BUFFER};
use super::{BufferData, CPU_TABLE, Extent, Opening, chosen_clock};
use crate::reader::{Reader, text};
use crate::{Error, Result, limits};

const OPTIONS: &[u8] = b"options  \0";
const LATENCY: &[u8] = b"latency  \0";
const FLYRECORD: &[u8] = b"flyrecord\0";

/// What the options say about the data that follows them.
#[derive(Default)]
struct Plan {
    named_buffers: Vec<(u64, String)>,
    has_clock: bool,
}

/// Whether `bytes` are the start of a buffer's header.
pub(super) fn starts_buffer(bytes: &[u8]) -> bool {
    [OPTIONS, LATENCY, FLYRECORD].iter().any(|label| bytes.starts_with(label))
}

pub(super) fn read(opening: &mut Opening, mut file: Reader) -> Result<()> {
    opening.metadata.read_in_sequence(&mut file, true)?;
    file.part = "the CPU count".into();
    let cpus = file.limited(4, limits::CPUS)? as u32;
    opening.info.cpu_count = cpus;
    let mut plan = Plan::default();
    read_buffer(opening, &mut file, String::new(), cpus, &mut plan)?;
    let named = std::mem::take(&mut plan.named_buffers);
    let placed = named.iter().filter(|(offset, _)| *offset != 0);
    let placed: BTreeSet<_> = placed.map(|(_, name)| name.clone()).collect();
    // `trace-cmd split` lists each buffer twice, and fills in the offset only once.
    for (offset, name) in named.into_iter().filter(|it| it.0 != 0 || !placed.contains(&it.1)) {
        let mut reader = file.at(offset, "");
        let read = read_buffer(opening, &mut reader, name, cpus, &mut plan);
        opening.fault.check(read);
    }
    let texts = opening.buffers.iter().filter_map(|buffer| Some(buffer.text?.offset));
    let end = texts.min().unwrap_or(file.input_len());
    opening.data_areas.push((file.position()..end, opening.page_size));
    Ok(())
}

fn read_options(opening: &mut Opening, file: &mut Reader, plan: &mut Plan) -> Result<()> {
    loop {
        let id = file.u16()?;
        if id == options::DONE {
            return Ok(());
        }
        let (place, data) = opening.option_data(file)?;
        let mut option = Reader::piece(&data, place, file.order, options::PART);
        plan.has_clock |= id == options::TRACE_CLOCK;
        if id == BUFFER {
            limits::BUFFERS.check(plan.named_buffers.len() as u64 + 1, place)?;
            plan.named_buffers.push((option.u64()?, option.name()?));
        } else {
            opening.apply_option(id, option);
        }
    }
}

fn read_buffer(
    opening: &mut Opening,
    file: &mut Reader,
    name: String,
    cpus: u32,
    plan: &mut Plan,
) -> Result<()> {
    file.part = options::PART.into();
    if file.peek(OPTIONS.len())? == OPTIONS {
        file.expect(OPTIONS)?;
        read_options(opening, file, plan)?;
    }
    let place = file.place();
    let mut buffer = BufferData { name, page_size: opening.page_size, ..BufferData::default() };
    file.part = CPU_TABLE.into();
    if file.peek(LATENCY.len())? == LATENCY {
        file.expect(LATENCY)?;
        let (offset, size) = (file.position(), file.input_len());
        buffer.text = Some(Extent { offset, len: size - offset, compression: None });
        // The text has no stated length, but the kernel ends every line.
        if file.at(size - 1, "").peek(1)? != b"\n" {
            opening.fault.note(Error::cut("the latency text", size));
        }
        return opening.add_buffer(buffer, place);
    }
    file.expect(FLYRECORD)?;
    for cpu in 0..cpus {
        let (offset, len) = (file.u64()?, file.u64()?);
        buffer.cpus.push((cpu, Extent { offset, len, compression: None }));
    }
    if plan.has_clock {
        file.part = "the clock's name".into();
        match file.counted(8, limits::NAME) {
            Ok(clocks) => buffer.clock = chosen_clock(&text(&clocks)),
            Err(cut @ Error::Cut { .. }) => opening.fault.note(cut),
            // Some versions of trace-cmd announce the clock and then do not write it.
            Err(_) => {}
        }
    }
    opening.add_buffer(buffer, place)
}
