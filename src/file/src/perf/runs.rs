//! Sorted runs of perf's records in temporary files, read back in time order.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use super::frames::Frame;
use super::order::Waiting;
use crate::Result;
use crate::temporary::{Temporary, blame};

/// A record's time, place, kind, `misc`, attribute and length, as they stand before its bytes.
type Heading = [u64; 6];

/// Each run has a file of its own, which is freed as soon as it has been read.
struct Run {
    file: BufReader<File>,
    next: Heading,
    /// How many records follow the next.
    remaining: usize,
}

#[derive(Default)]
pub(super) struct Runs {
    /// By the time of their next record, and then by their age.
    queue: BTreeMap<(u64, u64), Box<Run>>,
    count: u64,
}

fn read_heading(file: &mut impl Read) -> io::Result<Heading> {
    let mut words = [[0; 8]; 6];
    file.read_exact(words.as_flattened_mut()).map_err(blame)?;
    Ok(words.map(u64::from_ne_bytes))
}

impl Runs {
    /// Adds records that are in time order.
    pub fn add<'a, 't: 'a>(
        &mut self,
        items: impl ExactSizeIterator<Item = &'a Waiting<'t>>,
    ) -> Result<()> {
        let Some(remaining) = items.len().checked_sub(1) else { return Ok(()) };
        let mut out = BufWriter::with_capacity(1 << 16, Temporary::new()?);
        for Waiting { time, frame, attr } in items {
            let [kind, misc, attr] = [frame.kind, frame.misc.into(), *attr].map(u64::from);
            let heading: Heading = [*time, frame.place, kind, misc, attr, frame.bytes.len() as u64];
            out.write_all(heading.map(u64::to_ne_bytes).as_flattened())?;
            out.write_all(&frame.bytes)?;
        }
        let Temporary(mut file) = out.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.rewind().map_err(blame)?;
        let mut file = BufReader::with_capacity(1 << 16, file);
        let next = read_heading(&mut file)?;
        self.count += 1;
        self.queue.insert((next[0], self.count), Box::new(Run { file, next, remaining }));
        Ok(())
    }

    #[inline]
    pub fn next_time(&self) -> Option<u64> {
        self.queue.first_key_value().map(|((time, _), _)| *time)
    }

    pub fn pop(&mut self) -> Option<Result<Waiting<'static>>> {
        let ((_, age), run) = self.queue.pop_first()?;
        Some(self.advance(age, run))
    }

    fn advance(&mut self, age: u64, mut run: Box<Run>) -> Result<Waiting<'static>> {
        let [time, place, kind, misc, attr, len] = run.next;
        let mut bytes = vec![0; len as usize];
        run.file.read_exact(&mut bytes).map_err(blame)?;
        if let Some(remaining) = run.remaining.checked_sub(1) {
            (run.next, run.remaining) = (read_heading(&mut run.file)?, remaining);
            self.queue.insert((run.next[0], age), run);
        }
        let frame = Frame { kind: kind as u32, misc: misc as u16, place, bytes: bytes.into() };
        Ok(Waiting { time, frame, attr: attr as u32 })
    }
}
