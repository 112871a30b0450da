//! Spans, gaps and markers as slices, instants and counters.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use tep_analysis::spans::{Attribute, Detail, Kind, Marker, Span, Spans, Status, Value};
use tep_file::Lost;

use super::tracks::{Parent, Row, Tracks};
use super::wire::{Message, Origin};

const TRACK_EVENT: u32 = 11;
const CATEGORY: u32 = 22;
const NAME: u32 = 23;
const ARGUMENT: u32 = 4;
const BEGIN: u64 = 1;
const END: u64 = 2;
const INSTANT: u64 = 3;
const COUNTER: u64 = 4;

pub(super) struct Slices {
    origin: Origin,
    window: RangeInclusive<u64>,
    pub tracks: Tracks,
    /// Perfetto keeps the file's order among packets of one time, and a span ends after those inside
    /// it. So the first packets at each track and depth wait here, with their time, until the span
    /// around them has shown whether it starts then too.
    held: BTreeMap<(u64, u32), (u64, Message)>,
    /// Each CPU's track of interrupts; 0 before its first.
    interrupts: Vec<u64>,
}

impl Slices {
    pub fn new(origin: Origin, window: RangeInclusive<u64>) -> Self {
        Self {
            origin,
            window,
            tracks: Tracks::new(origin),
            held: BTreeMap::new(),
            interrupts: Vec::new(),
        }
    }

    fn clip(&self, start: u64, end: u64) -> (u64, u64) {
        let within = |time: u64| time.max(*self.window.start()).min(*self.window.end());
        (within(start), within(end))
    }

    #[inline]
    fn put(
        &self,
        kind: u64,
        (track, time): (u64, u64),
        out: &mut Message,
        fill: impl FnOnce(&mut Message) -> &mut Message,
    ) {
        self.origin.packet_at(time, out, |packet| {
            packet.message(TRACK_EVENT, |event| fill(event.number(9, kind).number(11, track)))
        });
    }

    /// A span whose start is not in the trace has no slice, but its last record is listed.
    pub fn span(&mut self, span: &Span, spans: &Spans, out: &mut Message) {
        if !span.has_start {
            return;
        }
        let (start, end) = self.clip(span.start, span.end);
        let (track, mark) = (self.track_of(span, spans, out), out.0.len());
        self.put(BEGIN, (track, start), out, |event| {
            event.text(CATEGORY, span.kind.name().as_bytes()).text(NAME, spans.name(span.name));
            let is_shown =
                |it: &&Attribute| !matches!(it.name(), "depth" | "self" | "asleep" | "process");
            for attribute in Attribute::own(span.kind).iter().filter(is_shown) {
                put_argument(attribute.name(), attribute.value(span, spans), event);
            }
            if span.status != Status::Complete {
                put_argument("status", Value::Text(span.status.name().as_bytes().into()), event);
            }
            event
        });
        let mut later = Message::default();
        if let Some((time, inner)) = self.held.remove(&(track, span.depth + 1)) {
            if time == start { &mut *out } else { &mut later }.raw(&inner.0);
        }
        self.put(END, (track, end), if end == start { out } else { &mut later }, |event| event);
        if span.depth > 0 {
            let (time, first) =
                self.held.entry((track, span.depth)).or_insert((start, Message::default()));
            if *time == start {
                first.0.extend(out.0.drain(mark..));
            }
        }
        out.raw(&later.0);
    }

    fn track_of(&mut self, span: &Span, spans: &Spans, out: &mut Message) -> u64 {
        let (times, cpu) = (self.clip(span.start, span.end), span.cpu.unwrap_or(0));
        let of_cpu = |group| (Parent::Group(group), format!("CPU {cpu}").into_bytes(), false);
        let name = || spans.name(span.name).to_vec();
        let row = match span.detail {
            Detail::Irq { .. } => {
                self.interrupts.resize(self.interrupts.len().max(cpu as usize + 1), 0);
                let known = &mut self.interrupts[cpu as usize];
                if *known == 0 {
                    *known = self.tracks.lane(of_cpu("Interrupts"), (0, 0), out);
                }
                return *known;
            }
            Detail::Block { .. } => {
                return self.tracks.lane(
                    (Parent::Group("Block requests"), name(), false),
                    times,
                    out,
                );
            }
            Detail::Marker { process, id: Some(_) } => {
                return self.tracks.lane(
                    (parent_of(process.unwrap_or(0)), name(), false),
                    times,
                    out,
                );
            }
            _ if span.pid <= 0 => {
                let group = if span.kind == Kind::Functions {
                    "Functions while idle"
                } else {
                    "Markers while idle"
                };
                return self.tracks.lane(of_cpu(group), (0, 0), out);
            }
            Detail::Syscall { .. } => Row::Calls,
            Detail::Function { .. } => Row::Functions,
            Detail::Work { .. } => Row::Work,
            _ => Row::Markers,
        };
        self.tracks.of_thread(span.pid, row)
    }

    /// Draws a marker of the thread `pid` that is no part of a span.
    pub fn marker(&mut self, marker: Marker, pid: i32, time: u64, out: &mut Message) {
        const VALUE: u32 = 44;
        match marker {
            Marker::Counter { process, name, value } => {
                let track =
                    self.tracks.lane((parent_of(process), name.into(), true), (time, 0), out);
                self.put(COUNTER, (track, time), out, |event| event.float(VALUE, value));
            }
            Marker::Instant { name, .. } | Marker::Text(name) => {
                let track = match pid {
                    1.. => self.tracks.of_thread(pid, Row::Markers),
                    _ => self.tracks.lane((parent_of(0), b"<idle>".into(), false), (time, 0), out),
                };
                self.put(INSTANT, (track, time), out, |event| {
                    event.text(CATEGORY, b"instants").text(NAME, name)
                });
            }
            _ => {}
        }
    }

    /// Draws a gap of the buffer called `buffer`, from `start` to `end`.
    pub fn gap(&mut self, gap: &Lost, buffer: &str, (start, end): (u64, u64), out: &mut Message) {
        let (start, end) = self.clip(start, end.max(start));
        let cpu = gap.cpu.map_or("Any CPU".into(), |cpu| format!("CPU {cpu}"));
        let place = if buffer.is_empty() { cpu } else { format!("{cpu} of {buffer}") };
        let track = self.tracks.lane(
            (Parent::Group("Lost events"), place.into(), false),
            (start, end),
            out,
        );
        let name = gap.count.map_or("Lost events".into(), |count| format!("Lost {count} events"));
        self.put(BEGIN, (track, start), out, |event| {
            event.text(CATEGORY, b"lost").text(NAME, name.as_bytes())
        });
        self.put(END, (track, end), out, |event| event);
    }

    pub fn finish(&mut self, out: &mut Message) {
        self.held.values().for_each(|(_, packets)| _ = out.raw(&packets.0));
        self.tracks.finish(out);
    }
}

fn parent_of(process: i32) -> Parent {
    if process > 0 { Parent::Process(process) } else { Parent::Group("Markers") }
}

#[inline]
fn put_argument(name: &str, value: Value, event: &mut Message) {
    if value != Value::Null {
        event.message(ARGUMENT, |argument| match (argument.text(10, name.as_bytes()), value) {
            (argument, Value::Bool(truth)) => argument.number(2, truth.into()),
            (argument, Value::Unsigned(number)) => argument.number(3, number),
            (argument, Value::Integer(number)) => argument.number(4, number as u64),
            (argument, Value::Text(text)) => argument.text(6, &text),
            (argument, Value::Null) => argument,
        });
    }
}
