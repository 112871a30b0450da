//! A timeline for Perfetto; `docs/perfetto.md` is the manual. The numbers of fields are those of its
//! public messages.
//!
//! One thread at a time draws a batch of records ([`timeline`]). It then lists the batch's other
//! events ([`listed`]) and compresses both, while another draws the next.

mod bundles;
mod lanes;
mod listed;
mod native;
mod samples;
mod slices;
mod timeline;
mod tracks;
mod wire;

use std::io::Write;

use tep_file::{Converted, Info, Record, map_in_order};

use self::bundles::Bundles;
use self::listed::Listing;
use self::timeline::Timeline;
use self::wire::{Compressor, Message, Origin};
use crate::batches::{Batch, MOST_ENCODED};
use crate::column::Row;
use crate::plan::PerKind;
use crate::{Error, Export};

/// A tab has about 2 GB, and Perfetto takes some 200 bytes for each record with its slices.
const MOST_FOR_A_BROWSER: u64 = 10_000_000;

#[derive(Default)]
struct Work<'t> {
    batch: Batch<'t>,
    packets: Message,
    bundles: Bundles,
    compressor: Compressor,
    scratch: Vec<u8>,
}

/// What the traces of one file have added to it so far.
#[derive(Default)]
pub(crate) struct Totals {
    traces: u32,
    kinds: u32,
    events: u64,
}

impl Totals {
    pub fn warning(&self) -> Option<String> {
        (self.events > MOST_FOR_A_BROWSER).then(|| {
            format!(
                "{} events may be too many for a browser, which opens about {MOST_FOR_A_BROWSER}; \
                 narrow them with --since and --until, -e or -x",
                self.events
            )
        })
    }
}

/// Appends one trace to the file, as a machine of its own. Returns what is wrong with the trace.
pub(crate) fn write<'t>(
    mut export: Export<'t>,
    is_compressed: bool,
    totals: &mut Totals,
    out: &mut (impl Write + Send),
) -> Result<Option<tep_file::Error>, Error> {
    let (trace, warn, origin) =
        (export.trace, export.warn, Origin { machine: totals.traces, sequence: 0 });
    let mut timeline = Timeline::new(trace, export.wanted, origin);
    export.wanted = timeline.records_needed();
    let ((plans, mut batches), listings) = (export.start(), PerKind::lazy(trace.schema()));
    let pack = |packets: &mut Message, compressor: &mut Compressor, packed: &mut Message| {
        if is_compressed {
            compressor.compress(&packets.0, packed)
        } else {
            _ = packed.raw(&packets.0)
        }
        packets.0.clear();
    };
    out.write_all(&heading(trace.info(), origin).0)?;

    let unpacker = batches.unpacker();
    let fill = |Work { batch, packets, .. }: &mut Work<'t>| {
        let has_more = batches.fill(batch)?;
        batch.retain(|record, descriptors| timeline.feed(record, descriptors, packets));
        timeline.flush(packets);
        Ok::<_, Error>(has_more)
    };
    let convert = |Work { batch, packets, bundles, compressor, scratch }: &mut _,
                   packed: &mut Message| {
        unpacker.run();
        let mut size = 0;
        let converted: Converted = batch.encode(|record, descriptors| {
            if let Record::Event(event) = record {
                let (kind, buffer) =
                    (event.event_type(), &trace.info().buffers[event.buffer()].name);
                let listing = listings
                    .get_or_init(kind, || Box::new(Listing::new(&plans, kind, totals.kinds)));
                size += listing.put(Row::new(event, descriptors), buffer, scratch, bundles);
            }
            size >= MOST_ENCODED
        });
        bundles.flush(origin, packets);
        pack(packets, compressor, packed);
        converted
    };
    map_in_order(fill, convert, |packed| {
        Ok(out.write_all(&packed.0).map(|()| packed.0.clear())?)
    })?;

    let [mut packets, mut packed] = Default::default();
    timeline.finish(&mut packets);
    listings.values().filter_map(|it| it.get()).for_each(|it| it.describe(origin, &mut packets));
    pack(&mut packets, &mut Compressor::default(), &mut packed);
    out.write_all(&packed.0)?;

    if !trace.info().nanoseconds {
        warn("its clock counts ticks, which Perfetto shows as nanoseconds".into());
    }
    if timeline.misplaced > 0 {
        warn(format!(
            "{} events have no CPU, or one above 1023, and are listed under 0 or 1023",
            timeline.misplaced
        ));
    }
    if timeline.lanes.hidden > 0 {
        let count = timeline.lanes.hidden;
        warn(format!(
            "{count} turns on a CPU are not drawn, since the switches to them were not recorded"
        ));
    }
    totals.traces += 1;
    totals.kinds += trace.event_types().len() as u32 + 1;
    totals.events += timeline.count;
    Ok(batches.fault())
}

/// The kernel, which tells Perfetto what the bits of a task's state mean, and the date.
fn heading(info: &Info, origin: Origin) -> Message {
    const SYSTEM_INFO: u32 = 45;
    const CLOCK_SNAPSHOT: u32 = 6;
    const BOOT_TIME: u64 = 6;
    const REAL_TIME: u64 = 1;
    let (release, mut out) = (info.release.as_deref().unwrap_or("unknown"), Message::default());
    let version: Vec<u32> =
        release.split(['.', '-']).map_while(|it| it.parse().ok()).take(2).collect();
    let release = match version[..] {
        [major, minor] if (major, minor) >= (4, 14) => release.into(),
        _ => format!("4.14 (task states), recorded on {release}"),
    };
    origin.packet(&mut out, |packet| {
        packet.message(SYSTEM_INFO, |system| {
            let arch = info.arch.as_deref().unwrap_or_default();
            system.message(1, |it| {
                it.text(1, b"Linux").text(3, release.as_bytes()).text(4, arch.as_bytes())
            })
        })
    });
    if let Some(offset @ 0..) = info.epoch_offset.filter(|_| origin.machine == 0) {
        origin.packet(&mut out, |packet| {
            packet.message(CLOCK_SNAPSHOT, |clocks| {
                clocks.message(1, |it| it.number(1, BOOT_TIME).number(2, 0));
                clocks
                    .message(1, |it| it.number(1, REAL_TIME).number(2, offset as u64))
                    .number(2, BOOT_TIME)
            })
        });
    }
    out
}
