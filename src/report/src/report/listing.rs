//! What a file holds besides its records: `-f`, `-P`, `-E`, `--events` and `--check-events`.

use std::io::{self, Write};

use tep_core::print::Program;
use tep_file::{EventType, Trace, unstable};

use super::plugins::WithPlugins;

/// `-f`: the kernel's symbols, by address.
pub fn symbols(trace: &Trace, out: &mut dyn Write) -> io::Result<usize> {
    let symbols = &unstable::kernel(trace.schema()).symbols;
    for symbol in symbols.sorted().map_err(|_| io::ErrorKind::OutOfMemory)? {
        match symbol.module {
            Some(module) => put_line(symbol.start, &[symbol.name, b" [", module, b"]"], out)?,
            None => put_line(symbol.start, &[symbol.name], out)?,
        }
    }
    Ok(symbols.len())
}

/// `-P`: the kernel's constant strings, by address.
pub fn strings(trace: &Trace, out: &mut dyn Write) -> io::Result<usize> {
    let strings = unstable::kernel(trace.schema()).strings.sorted();
    let strings = strings.map_err(|_| io::ErrorKind::OutOfMemory)?;
    for (address, string) in &strings {
        put_line(*address, &[string.escaped()], out)?;
    }
    Ok(strings.len())
}

fn put_line(address: u64, parts: &[&[u8]], out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{address:016x} ")?;
    parts.iter().try_for_each(|part| out.write_all(part))?;
    out.write_all(b"\n")
}

/// `-E`: the name of every event, by system.
pub fn event_names(trace: &Trace, out: &mut dyn Write) -> io::Result<usize> {
    let mut kinds: Vec<_> = trace.event_types().iter().filter(|it| !it.is_built_in()).collect();
    kinds.sort_by_key(|kind| (kind.system(), kind.name()));
    kinds.iter().try_for_each(|kind| writeln!(out, "{kind}"))?;
    Ok(kinds.len())
}

/// `--events`: the format files in the order of the trace, but for those of the tracers.
pub fn formats(trace: &Trace, out: &mut dyn Write) -> io::Result<usize> {
    let kinds: Vec<_> = with_formats(trace).filter(|kind| kind.system() != "ftrace").collect();
    for system in kinds.chunk_by(|first, second| first.system() == second.system()) {
        writeln!(out, "\nsystem: {}", system[0].system())?;
        for kind in system {
            out.write_all(kind.format_text())?;
            out.write_all(b"\n")?;
        }
    }
    Ok(kinds.len())
}

/// `--check-events`: parses every format, and says of each print format that is not understood why.
/// Such an event prints as its fields. Damage to the fields is left for [`Trace::check`].
pub fn check_formats(trace: &Trace) -> Vec<String> {
    let kernel = WithPlugins(unstable::kernel(trace.schema()));
    let complaint = |kind: &EventType| {
        let program = Program::compile(unstable::format(kind)?, &kernel);
        Some(format!("{kind}: its print format is not understood: {}", program.error()?))
    };
    with_formats(trace).filter_map(complaint).collect()
}

fn with_formats(trace: &Trace) -> impl Iterator<Item = &EventType> {
    trace.event_types().iter().filter(|kind| kind.id().is_some() && !kind.is_built_in())
}
