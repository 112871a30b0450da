//! All that depends on the order of records: lanes, slices, threads and samples.

use foldhash::HashMap;
use tep_analysis::Analysis;
use tep_analysis::descriptors::Descriptors;
use tep_analysis::spans::{Kind, Marker, Options, Spans};
use tep_file::{Event, Lost, LostKind, Predicate, Record, Trace, TypeMap};

use super::bundles::{Bundles, HIGHEST_CPU, Place, put_loss};
use super::lanes::{Lanes, Task};
use super::native::{Native, Role, lacks_wakings};
use super::samples::Counter;
use super::slices::Slices;
use super::wire::{Message, Origin};

const CLONE_THREAD: u64 = 0x10000;

pub(super) struct Timeline<'t> {
    trace: &'t Trace,
    origin: Origin,
    chosen: Predicate,
    spans: Spans<'t>,
    /// The outer `None` until a kind occurs.
    natives: TypeMap<Option<Option<Box<Native<'t>>>>>,
    /// The buffer that the lanes are drawn from.
    switches: Option<usize>,
    pub lanes: Lanes,
    slices: Slices,
    bundles: Bundles,
    counters: HashMap<usize, Counter>,
    /// The thread of each CPU's latest event, which has been named.
    named: Vec<i32>,
    /// The gaps that wait for the next event to bound them, and those that wait for the last.
    early_gaps: Vec<Lost>,
    last_gaps: Vec<Lost>,
    time: Option<u64>,
    /// How many events were chosen, and how many of them have no CPU that Perfetto takes.
    pub count: u64,
    pub misplaced: u64,
}

impl<'t> Timeline<'t> {
    pub fn new(trace: &'t Trace, chosen: Predicate, origin: Origin) -> Self {
        let kinds =
            [Kind::Syscalls, Kind::Irqs, Kind::Block, Kind::Functions, Kind::Markers, Kind::Work];
        let options = Options {
            kinds: kinds.into_iter().collect(),
            chosen: chosen.clone(),
            durations_only: true,
            ..Options::default()
        };
        let (switches, bundles, counters, named, early_gaps, last_gaps, time, count, misplaced) =
            Default::default();
        Self {
            trace,
            origin,
            spans: Spans::new(trace, options),
            natives: TypeMap::new(trace.schema(), |_| None),
            lanes: Lanes::new(chosen.time_range()),
            slices: Slices::new(origin, chosen.time_range()),
            chosen,
            switches,
            bundles,
            counters,
            named,
            early_gaps,
            last_gaps,
            time,
            count,
            misplaced,
        }
    }

    pub fn records_needed(&self) -> Predicate {
        self.spans.records_needed()
    }

    /// Takes in every record. Returns whether it is a chosen event that has yet to be listed.
    #[inline]
    pub fn feed(
        &mut self,
        record: &Record<'t>,
        descriptors: &Descriptors,
        out: &mut Message,
    ) -> bool {
        self.spans.feed_with(record, descriptors);
        self.spans.ended().for_each(|span| self.slices.span(span, &self.spans, out));
        let is_chosen = self.chosen.accepts(record);
        match record {
            Record::Event(event) => {
                if self.time.replace(event.time()).is_none() {
                    std::mem::take(&mut self.early_gaps)
                        .iter()
                        .for_each(|gap| self.draw_gap(gap, event.time(), gap.time, out));
                }
                return !self.draw(event, is_chosen, out) && is_chosen;
            }
            Record::Lost(gap) => self.gap(gap, is_chosen, out),
            _ => {}
        }
        false
    }

    #[cold]
    fn gap(&mut self, gap: &Lost, is_chosen: bool, out: &mut Message) {
        if self.switches == Some(gap.buffer) {
            self.lanes.cut(gap, &mut self.bundles);
        }
        match (gap.kind, gap.since) {
            _ if !is_chosen => {}
            (LostKind::Dropped, _) => self.last_gaps.push(*gap),
            (_, 0) if self.time.is_none() => self.early_gaps.push(*gap),
            (_, 0) => self.draw_gap(gap, gap.time, gap.time, out),
            (_, since) => self.draw_gap(gap, since, gap.time, out),
        }
    }

    fn draw_gap(&mut self, gap: &Lost, start: u64, end: u64, out: &mut Message) {
        put_loss(self.origin, gap.cpu.unwrap_or(0), out);
        self.slices.gap(gap, &self.trace.info().buffers[gap.buffer].name, (start, end), out);
    }

    /// Returns whether the event is in the file now.
    #[inline]
    fn draw(&mut self, event: &Event<'t>, is_chosen: bool, out: &mut Message) -> bool {
        let (kind, cpu) = (event.event_type(), event.cpu().filter(|cpu| *cpu <= HIGHEST_CPU));
        if is_chosen {
            self.count += 1;
            self.misplaced += u64::from(cpu.is_none());
            self.name_thread(event, cpu);
            if let Some(sample) =
                event.sample().filter(|_| kind.id().is_none() && kind.system().is_empty())
            {
                let origin = Origin { sequence: self.counters.len() as u32 + 1, ..self.origin };
                self.counters
                    .entry(kind.index())
                    .or_insert_with(|| Counter::new(origin))
                    .add(event, sample, out);
                return true;
            }
        }
        let native = self.natives[kind]
            .get_or_insert_with(|| Native::of(kind, || lacks_wakings(self.trace)).map(Box::new));
        let (Some(native), Some(cpu)) = (native, cpu) else { return false };
        let (time, pid, tracks) = (event.time(), event.pid().unwrap_or(0), &mut self.slices.tracks);
        if native.role == Role::Marker {
            let marker = Marker::parse(native.text(event, 0).unwrap_or_default());
            if let Marker::Begin { process, .. } | Marker::Instant { process, .. } = marker {
                tracks.place_thread(pid, process);
            }
            if is_chosen {
                self.slices.marker(marker, pid, time, out);
            }
            return false;
        }
        let is_of_drawn_buffer = self.chosen.accepts_buffer(event.buffer())
            && *native.buffer.get_or_insert(event.buffer()) == event.buffer();
        if !is_of_drawn_buffer || !native.is_sound(event) {
            return false;
        }
        let (number, text) = (
            |index| native.number(event, index).unwrap_or(0),
            |index| native.text(event, index).unwrap_or_default(),
        );
        match native.role {
            Role::Switch => {
                self.switches = native.buffer;
                let task = |first| Task {
                    comm: text(first).into(),
                    pid: number(first + 1) as i32,
                    prio: number(first + 2),
                };
                let state = self.lanes.state(event, native.fields[3].1).unwrap_or(0);
                self.lanes.switch(
                    (event, cpu),
                    [0, 4].map(task),
                    state,
                    (&self.chosen, is_chosen),
                    &mut self.bundles,
                );
                return true;
            }
            Role::NewTask => {
                tracks.add_thread(
                    number(0) as i32,
                    (number(2) & CLONE_THREAD != 0).then_some(pid),
                    time,
                    out,
                );
                tracks.name_thread(number(0) as i32, text(1), is_chosen);
            }
            Role::Rename => tracks.name_thread(number(0) as i32, text(2), is_chosen),
            _ => {}
        }
        if is_chosen {
            self.bundles
                .add(Place { time, cpu, pid }, native.payload, |out| native.put(event, out));
        }
        true
    }

    #[inline]
    fn name_thread(&mut self, event: &Event, cpu: Option<u32>) {
        let (Some(pid), cpu) = (event.pid(), cpu.unwrap_or(0) as usize) else { return };
        self.named.resize(self.named.len().max(cpu + 1), 0);
        let process = event.sample().and_then(|sample| sample.pid);
        // A thread's name can change during its turn, so the switch at the end renews it.
        let is_switch = || event.event_type().name() == "sched_switch";
        if std::mem::replace(&mut self.named[cpu], pid) != pid || process.is_some() || is_switch() {
            event.comm().inspect(|name| self.slices.tracks.name_thread(pid, name, true));
            process.inspect(|process| self.slices.tracks.place_thread(pid, *process));
        }
    }

    /// Moves the events that it has drawn into packets.
    pub fn flush(&mut self, out: &mut Message) {
        self.bundles.flush(self.origin, out);
    }

    pub fn finish(&mut self, out: &mut Message) {
        self.spans.finish(None);
        self.spans.ended().for_each(|span| self.slices.span(span, &self.spans, out));
        for gap in
            [std::mem::take(&mut self.early_gaps), std::mem::take(&mut self.last_gaps)].concat()
        {
            let end = self.time.unwrap_or(gap.time);
            self.draw_gap(&gap, if gap.since == 0 { end } else { gap.since }, end, out);
        }
        self.slices.finish(out);
        self.flush(out);
    }
}
