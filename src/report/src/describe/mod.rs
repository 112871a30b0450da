//! `tep describe`: what an event's payload means, as far as its format and the glossary say.

mod explain;
mod formats;
mod glossary;
mod meaning;
mod sample;

use std::io::{self, Write};
use std::path::PathBuf;

use tep_analysis::Census;
use tep_file::{EventType, NamePattern, Predicate, Record, Trace, TypeMap};

use explain::Explanation;
pub use formats::Formats;

/// Which events to describe.
#[derive(Clone, Copy, Debug)]
pub enum Choice<'a> {
    /// In a trace, those that have records; elsewhere, all.
    Recorded,
    /// All that have a format.
    All,
    /// Those of a name.
    Called(NamePattern<'a>),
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
    #[error(transparent)]
    UnknownEvent(tep_file::Error),
}

impl Choice<'_> {
    fn has(self, system: &str, name: &str) -> bool {
        let Self::Called(wanted) = self else { return true };
        wanted.matches(system, name)
    }

    /// Fails if a name was asked for and none of the events, whose full `names` these are, has it.
    fn check(self, found: bool, names: impl Iterator<Item = String>) -> Result<(), Error> {
        match self {
            Self::Called(name) if !found => Err(Error::UnknownEvent(name.unknown_among(names))),
            _ => Ok(()),
        }
    }
}

/// Describes events of a trace, each with the first of its `chosen` records, which `census` has
/// counted.
pub fn trace(
    trace: &Trace,
    chosen: &Predicate,
    census: &Census<'_>,
    choice: Choice<'_>,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let is_chosen = |kind: &&EventType| match choice {
        Choice::Recorded => census.count(kind) > 0,
        _ => choice.has(kind.system(), kind.name()),
    };
    let mut kinds: Vec<_> = trace.event_types().iter().filter(is_chosen).collect();
    kinds.sort_by_key(|kind| (kind.system(), kind.name()));

    // A record keeps a block of the file in memory, so only its text is kept.
    let mut samples = TypeMap::new(trace.schema(), |_| None);
    let mut wanted = TypeMap::new(trace.schema(), |_| false);
    kinds.iter().for_each(|kind| wanted[kind] = census.count(kind) > 0);
    let mut missing = wanted.values().filter(|is_wanted| **is_wanted).count();
    let mut records = trace.records_where(chosen.clone());
    while missing > 0 {
        let Some(Ok(record)) = records.next() else { break };
        let Record::Event(event) = record else { continue };
        let kind = event.event_type();
        if std::mem::take(&mut wanted[kind]) {
            samples[kind] = Some(sample::text(&event, census.count(kind), trace));
            missing -= 1;
        }
    }

    let in_tables = trace.schema().load().err();
    for (position, kind) in kinds.iter().enumerate() {
        let mut text = String::from(if position > 0 { "\n" } else { "" });
        let none = if chosen.accepts_all() { sample::NONE } else { sample::NONE_CHOSEN };
        let sample = samples[kind].as_deref().unwrap_or(none);
        match (Explanation::of(trace.schema(), kind), kind.id()) {
            (Some(explanation), _) => explanation.write(Some(sample), &mut text),
            (None, Some(id)) => text += &format!("{kind} (id {id}): its format is damaged\n"),
            (None, None) => text += &format!("{kind}: a perf event without a payload\n{sample}"),
        }
        out.write_all(text.as_bytes()).map_err(Error::Output)?;
    }
    if kinds.is_empty() && matches!(choice, Choice::Recorded) && chosen.accepts_all() {
        writeln!(out, "No event has records; --all describes the others.")
            .map_err(Error::Output)?;
    }
    let fault = census.fault().cloned().or_else(|| trace.check().err()).or(in_tables);
    fault.map_or(Ok(()), |fault| Err(Error::Trace(fault)))?;
    choice.check(!kinds.is_empty(), trace.event_types().iter().map(EventType::to_string))
}
