//! The Common Trace Format, version 1.8; `docs/ctf.md` is the contract.

mod identifiers;
mod metadata;
mod payload;
mod streams;

use std::path::Path;

use tep_analysis::descriptors::Descriptors;
use tep_file::{EventType, Record};

use self::metadata::Classes;
pub(crate) use self::metadata::{METADATA, is_own_trace};
use self::payload::{Layout, Mark};
pub(crate) use self::streams::is_own_stream;
use self::streams::{Place, Streams};
use crate::Error;
use crate::batches::Batches;
use crate::column::Row;
use crate::plan::{PerKind, Plans};

/// A batch's payloads, before they are added to their streams.
#[derive(Default)]
struct Encoded<'t> {
    items: Vec<Item<'t>>,
    payloads: Vec<u8>,
    /// Those of each event in turn.
    marks: Vec<Mark>,
    scratch: Vec<u8>,
}

enum Item<'t> {
    Event { place: Place, time: u64, kind: &'t EventType, payload_end: usize, marks_end: usize },
    Lost(tep_file::Lost),
}

pub(crate) fn write<'t>(
    plans: &Plans<'t>,
    batches: &mut Batches<'t>,
    host: Option<&str>,
    folder: &Path,
) -> Result<(), Error> {
    let layouts = PerKind::lazy(plans.trace.schema());
    let encode = |record: &Record<'t>, descriptors: &Descriptors, encoded: &mut Encoded<'t>| {
        let Encoded { items, payloads, marks, scratch } = encoded;
        match record {
            Record::Event(event) => {
                let kind = event.event_type();
                let layout = layouts.get_or_init(kind, || Box::new(Layout::new(plans, kind)));
                layout.put(Row::new(event, descriptors), scratch, payloads, marks);
                items.push(Item::Event {
                    place: (event.buffer(), event.cpu()),
                    time: event.time(),
                    kind,
                    payload_end: payloads.len(),
                    marks_end: marks.len(),
                });
            }
            Record::Lost(lost) => items.push(Item::Lost(*lost)),
            _ => {}
        }
        payloads.len() + size_of_val(&marks[..])
    };
    let info = plans.trace.info();
    let (mut streams, mut classes) =
        (Streams::new(folder, info), Classes::new(plans.trace.schema()));
    batches.encode(encode, |encoded| {
        let (mut payload_start, mut marks_start) = (0, 0);
        for item in encoded.items.drain(..) {
            match item {
                Item::Event { place, time, kind, payload_end, marks_end } => {
                    let id = classes.id(kind, &encoded.marks[marks_start..marks_end]);
                    streams.add(place, time, id, &encoded.payloads[payload_start..payload_end])?;
                    (payload_start, marks_start) = (payload_end, marks_end);
                }
                Item::Lost(lost) => streams.add_gap(&lost)?,
            }
        }
        encoded.payloads.clear();
        encoded.marks.clear();
        Ok(())
    })?;
    streams.finish()?;
    let text = metadata::text(info, host, batches.fault(), &classes, &layouts);
    Ok(std::fs::write(folder.join(METADATA), text)?)
}
