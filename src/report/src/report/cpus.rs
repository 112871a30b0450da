//! The CPUs that have records: `--cpus`, `--first-event` and `--last-event`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use tep_file::{Error, Record, Trace};

use super::context::Context;
use super::{Options, columns, heading};

/// The times of the first and the last event of each CPU of a file's top buffer.
#[derive(Debug)]
pub struct CpuList<'t> {
    trace: &'t Trace,
    times: BTreeMap<u32, (u64, u64)>,
    /// Where and why the file is cut or damaged, as far as it was read.
    pub fault: Option<Error>,
}

impl<'t> CpuList<'t> {
    /// Without `needs_last`, a trace.dat is read only up to each CPU's first event.
    pub fn of(trace: &'t Trace, needs_last: bool) -> Self {
        let mut list = Self { trace, times: BTreeMap::new(), fault: trace.check().err() };
        let top = || trace.select().buffer(0);
        if needs_last || trace.info().is_perf() {
            list.read(top(), usize::MAX);
        } else {
            trace.info().buffers[0].cpus.iter().for_each(|cpu| list.read(top().cpu(*cpu), 1));
        }
        list
    }

    fn read(&mut self, selection: tep_file::Selection<'t>, most: usize) {
        let mut note = |fault| _ = self.fault.get_or_insert(fault);
        let Ok(records) = selection.records().map_err(&mut note) else { return };
        let events = records.filter_map(|record| match record.map_err(&mut note) {
            Ok(Record::Event(event)) => Some((event.cpu()?, event.time())),
            _ => None,
        });
        for (cpu, time) in events.take(most) {
            self.times.entry(cpu).or_insert((time, time)).1 = time;
        }
    }

    /// Whether no CPU has an event.
    pub fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    /// Prints a line for each CPU of the file called `name`, with the times that are asked for.
    pub fn print(
        &self,
        name: &[u8],
        (shows_first, shows_last): (bool, bool),
        options: &Options,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        heading::put_empty_cpus(self.trace, 0, options, out)?;
        let context = Context::new(self.trace, Vec::new(), options, 0);
        let mut text = [b"List of CPUs in ", name, b" with data:\n"].concat();
        for (cpu, &(first, last)) in &self.times {
            write!(text, "  {cpu}")?;
            for (is_shown, label, time) in
                [(shows_first, "First", first), (shows_last, "Last", last)]
            {
                if is_shown {
                    write!(text, "\t{label} event:")?;
                    columns::put_bare_time(time, &context, &mut text);
                }
            }
            text.push(b'\n');
        }
        out.write_all(&text)
    }
}
