//! `tep describe`: what an event's payload means, as far as its format says.

mod explain;
mod formats;
mod meaning;
mod sample;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;

use tep_file::{EventType, Record, internals};

pub use crate::census::Census;
use crate::suggestion;
use explain::Explanation;
pub use formats::Formats;

/// Which events to describe.
#[derive(Clone, Copy, Debug)]
pub enum Choice<'a> {
    /// In a trace, those that have records; elsewhere, all.
    Recorded,
    /// All that have a format.
    All,
    /// Those called `name`, `system:name` or `system/name`; `system:*` is a whole system.
    Called(&'a str),
}

/// Why a description is missing or incomplete.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It cannot be written.
    #[error(transparent)]
    Output(io::Error),
    /// The trace is cut or damaged.
    #[error(transparent)]
    Trace(tep_file::Error),
    /// A format file, or a folder of them, cannot be read.
    #[error("{}: {cause}", path.display())]
    Format {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// No event has the name asked for.
    #[error("no event {name:?}{}", suggestion(nearest))]
    UnknownEvent {
        /// That name.
        name: String,
        /// Similar names that exist.
        nearest: Vec<String>,
    },
}

impl Choice<'_> {
    fn has(self, system: &str, name: &str) -> bool {
        let Self::Called(wanted) = self else { return true };
        let in_system =
            |(its_system, its_name)| its_system == system && [name, "*"].contains(&its_name);
        wanted == name || wanted.split_once([':', '/']).is_some_and(in_system)
    }

    /// Fails if a name was asked for and none of the events, whose full `names` these are, has it.
    fn check(self, found: bool, names: impl Iterator<Item = String>) -> Result<(), Error> {
        match self {
            Self::Called(name) if !found => Err(Error::UnknownEvent {
                name: name.into(),
                nearest: internals::nearest(name, names),
            }),
            _ => Ok(()),
        }
    }
}

/// Describes events of the trace that `census` has counted, each with its first record.
pub fn trace(census: Census<'_>, choice: Choice<'_>, out: &mut dyn Write) -> Result<(), Error> {
    let trace = census.trace;
    let is_chosen = |kind: &&EventType| match choice {
        Choice::Recorded => census.count(kind) > 0,
        _ => choice.has(kind.system(), kind.name()),
    };
    let mut kinds: Vec<_> = trace.event_types().iter().filter(is_chosen).collect();
    kinds.sort_by_key(|kind| (kind.system(), kind.name()));

    // A record keeps a block of the file in memory, so only its text is kept.
    let mut samples: HashMap<usize, String> = HashMap::new();
    let mut wanted = vec![false; census.kinds.len()];
    kinds.iter().for_each(|kind| wanted[kind.index()] = census.count(kind) > 0);
    let count = wanted.iter().filter(|is_wanted| **is_wanted).count();
    let mut records = trace.records();
    while samples.len() < count {
        let Some(Ok(record)) = records.next() else { break };
        let Record::Event(event) = record else { continue };
        let kind = event.event_type();
        if std::mem::take(&mut wanted[kind.index()]) {
            samples.insert(kind.index(), sample::text(&event, census.count(kind), trace));
        }
    }

    let kernel = internals::kernel(trace);
    for (position, kind) in kinds.iter().enumerate() {
        let mut text = String::from(if position > 0 { "\n" } else { "" });
        let sample = samples.get(&kind.index()).map_or(sample::NONE, String::as_str);
        match (internals::format(kind), kind.id()) {
            (Some(format), _) => Explanation::of(format, kernel).write(Some(sample), &mut text),
            (None, Some(id)) => text += &format!("{kind} (id {id}): its format is damaged\n"),
            (None, None) => text += &format!("{kind}: a perf event without a payload\n{sample}"),
        }
        out.write_all(text.as_bytes()).map_err(Error::Output)?;
    }
    if kinds.is_empty() && matches!(choice, Choice::Recorded) {
        writeln!(out, "No event has records; --all describes the others.")
            .map_err(Error::Output)?;
    }
    census
        .fault
        .or_else(|| trace.check().err())
        .map_or(Ok(()), |fault| Err(Error::Trace(fault)))?;
    choice.check(!kinds.is_empty(), trace.event_types().iter().map(EventType::to_string))
}
