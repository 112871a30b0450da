//! perf's samples and gaps in time order, with each task's name followed through fork and exec.

use std::collections::VecDeque;

use foldhash::HashMap;
use tep_core::ByteOrder;

use super::deferred::DeferredChains;
use super::frames::{Frame, Frames};
use super::order::{Sorter, Waiting};
use super::sample::{self, Parts, Sample, member};
use super::tasks::{self, BuildIds, TaskChangeKind};
use super::{DATA, Perf, features, record};
use crate::error::FirstFault;
use crate::input::Bytes;
use crate::pages::time::CpuClock;
use crate::reader::Reader;
use crate::{Error, Event, Lost, LostKind, Record, Result, TaskNames, Trace, limits};

pub(crate) struct Stream<'t> {
    trace: &'t Trace,
    perf: &'t Perf,
    order: ByteOrder,
    frames: Frames<'t>,
    at_end: bool,
    sorter: Sorter<'t>,
    deferred: DeferredChains<'t>,
    /// How many samples came after a later one, and the place of the first.
    late: Option<(u64, u64)>,
    names: TaskNames,
    /// Whether task changes and mappings are handed out.
    with_tasks: bool,
    build_ids: BuildIds,
    /// The latest value of each counter, by its id and, if it is inherited, its task.
    counts: HashMap<(u64, Option<i32>), u64>,
    /// The samples of the other counters in the latest sample's group.
    group: VecDeque<Event<'t>>,
    /// The time of the latest record read, and of the latest handed out.
    read_time: u64,
    time: u64,
    /// The time of each CPU's latest sample.
    cpu_times: Vec<u64>,
    /// Losses that the kernel reported in place, and the total that perf wrote at the end.
    lost_in_place: u64,
    lost_in_total: u64,
    /// If gaps come at their start, those that are still to come, the latest first.
    gaps_ahead: Option<Vec<Lost>>,
    /// The record that waits behind such a gap.
    held: Option<Record<'t>>,
    loaded_bytes: u64,
    fault: FirstFault,
}

impl<'t> Stream<'t> {
    pub fn new(trace: &'t Trace, file: Reader<'t>, perf: &'t Perf, with_tasks: bool) -> Self {
        let mut stream = Self {
            trace,
            perf,
            order: file.order,
            frames: perf.frames(&file),
            at_end: false,
            sorter: Sorter::new(file.input_len()),
            deferred: DeferredChains::new(perf.frames(&file), file.order),
            late: None,
            names: TaskNames::default(),
            with_tasks,
            build_ids: BuildIds::default(),
            counts: HashMap::default(),
            group: VecDeque::new(),
            read_time: 0,
            time: 0,
            cpu_times: Vec::new(),
            lost_in_place: 0,
            lost_in_total: 0,
            gaps_ahead: None,
            held: None,
            loaded_bytes: 0,
            fault: FirstFault::default(),
        };
        stream.names.set(0, b"swapper");
        if let Some((offset, len)) = perf.build_ids.filter(|_| with_tasks) {
            let read =
                stream.read_build_ids(Frames::of_table(file.range(offset, len, features::PART)));
            stream.fault.check(read);
        }
        stream
    }

    fn read_build_ids(&mut self, mut table: Frames) -> Result<()> {
        while let Some(entry) = table.next_outer()? {
            self.build_ids.add(&entry)?;
        }
        Ok(())
    }

    /// Makes each gap come at its start. `survey` is another stream over the file, which finds them.
    pub fn give_gaps_early(&mut self, mut survey: Self) {
        let mut gaps = Vec::new();
        while let Some(record) = survey.next() {
            let Record::Lost(mut gap) = record else { continue };
            // What only the final total counts was lost after the last sample of some CPU.
            if gap.cpu.is_none() {
                let last_samples = survey.cpu_times.iter().copied().filter(|time| *time > 0);
                gap.since = last_samples.min().unwrap_or(0);
            }
            gaps.push(gap);
        }
        gaps.sort_by_key(|gap| std::cmp::Reverse(gap.since));
        self.gaps_ahead = Some(gaps);
    }

    #[inline(never)]
    pub fn next(&mut self) -> Option<Record<'t>> {
        if self.gaps_ahead.is_none() {
            return self.next_in_place();
        }
        let mut record = self.held.take().or_else(|| self.next_in_place());
        while let Some(Record::Lost(_)) = record {
            record = self.next_in_place();
        }
        let gaps = self.gaps_ahead.as_mut()?;
        let is_due = |gap: &Lost| record.as_ref().is_none_or(|record| gap.since < record.time());
        if !gaps.last().is_some_and(is_due) {
            return record;
        }
        self.held = record;
        gaps.pop().map(Record::Lost)
    }

    fn next_in_place(&mut self) -> Option<Record<'t>> {
        loop {
            if let Some(member) = self.group.pop_front() {
                return Some(Record::Event(member));
            } else if let Some(next) = self.sorter.pop() {
                let Some(Waiting { time, frame, attr }) = self.fault.check(next) else { continue };
                self.loaded_bytes += frame.bytes.len() as u64;
                // What perf made up at the start has no time, and keeps none.
                let clock = CpuClock::new(&self.perf.time, false, 0);
                let time = if time == 0 { 0 } else { clock.convert(time) };
                let record = self.interpret(time, &frame, attr as usize);
                if let Some(record) = self.fault.check(record).flatten() {
                    return Some(record);
                }
            } else if self.at_end {
                // The kernel reports a gap with the next record, so a last one is only in the total.
                let count = std::mem::take(&mut self.lost_in_total);
                let count = count.checked_sub(self.lost_in_place).filter(|count| *count > 0)?;
                return Some(self.gap(self.time, None, count));
            } else {
                let more = self.read();
                if self.fault.check(more) != Some(true) {
                    self.at_end = true;
                    self.sorter.release(u64::MAX);
                }
            }
        }
    }

    /// Reads one record into the sorter. Returns whether there was one.
    fn read(&mut self) -> Result<bool> {
        let Some(frame) = self.frames.next()? else { return Ok(false) };
        match frame.kind {
            record::FINISHED_ROUND => self.sorter.finish_round(),
            record::SAMPLE | record::COMM | record::FORK | record::LOST | record::LOST_SAMPLES => {
                self.enqueue(frame);
            }
            record::DEFERRED_CHAIN => {
                self.fault.check(self.deferred.note(&frame));
                self.enqueue(frame);
            }
            record::EXIT | record::MMAP | record::MMAP2 if self.with_tasks => self.enqueue(frame),
            record::BUILD_ID if self.with_tasks => _ = self.fault.check(self.build_ids.add(&frame)),
            _ => {}
        }
        Ok(true)
    }

    fn enqueue(&mut self, frame: Frame<'t>) {
        let (body, is_sample) = (frame.body(), frame.kind == record::SAMPLE);
        let Some(index) = self.perf.attrs.of_record(self.order, body, is_sample) else {
            let cause = "a record belongs to none of the file's events";
            return self.fault.note(Error::damaged(DATA, frame.place, cause));
        };
        let attr = &self.perf.attrs()[index];
        let time = match is_sample {
            true => sample::time(attr, self.order, body),
            false => attr.in_trailer(body, member::TIME).and_then(|at| self.order.u64(body, at)),
        };
        let time = time.filter(|time| !matches!(*time, 0 | u64::MAX));
        // perf ends with each task's total time off the CPU, under a time that no clock reaches.
        const NEVER: u64 = u64::MAX << 32;
        let is_total = |time| time >= NEVER && attr.is_off_cpu();
        let time = time.map(|time| if is_total(time) { self.sorter.newest() } else { time });
        if frame.kind == record::LOST_SAMPLES && time.is_none() {
            // With this flag they were not lost, but dropped by a filter that the user gave.
            const FILTERED: u16 = 1 << 15;
            let count = self.order.u64(body, 0).filter(|_| frame.misc & FILTERED == 0);
            self.lost_in_total = self.lost_in_total.saturating_add(count.unwrap_or(0));
            return;
        }
        // A record without a time stays behind the one before it.
        self.read_time = time.unwrap_or(self.read_time);
        let item = Waiting { time: self.read_time, frame, attr: index as u32 };
        self.fault.check(self.sorter.push(item));
        if self.read_time == 0 {
            self.sorter.release(0);
        }
    }

    fn interpret(
        &mut self,
        time: u64,
        frame: &Frame<'t>,
        index: usize,
    ) -> Result<Option<Record<'t>>> {
        let (attr, order, body) = (&self.perf.attrs()[index], self.order, frame.body());
        match frame.kind {
            record::SAMPLE => self.sample(time, frame, index).map(|it| Some(Record::Event(it))),
            record::COMM | record::FORK | record::EXIT => self.task_change(time, frame),
            record::DEFERRED_CHAIN => {
                self.deferred.retire(frame);
                Ok(None)
            }
            record::MMAP | record::MMAP2 => {
                let mapping = tasks::mapping(frame, order, time, &self.build_ids);
                Ok(Some(Record::Mapping(Box::new(mapping.ok_or_else(|| frame.too_short())?))))
            }
            _ => {
                let in_buffer = frame.kind == record::LOST;
                let count = order.u64(body, if in_buffer { 8 } else { 0 });
                let count = count.ok_or_else(|| frame.too_short())?;
                if in_buffer {
                    self.lost_in_place = self.lost_in_place.saturating_add(count);
                }
                let cpu = attr.in_trailer(body, member::CPU).and_then(|at| order.u32(body, at));
                Ok(Some(self.gap(time, cpu, count)))
            }
        }
    }

    fn sample(&mut self, time: u64, frame: &Frame<'t>, index: usize) -> Result<Event<'t>> {
        let (attr, body) = (&self.perf.attrs()[index], frame.body());
        let Parts { mut sample, cpu, counters, payload, cookie } =
            sample::read(attr, self.order, frame.misc, body).ok_or_else(|| frame.too_short())?;
        sample.comm = sample.tid.and_then(|tid| self.names.get_shared(tid));
        if let Some(cookie) = cookie {
            let frames = self.fault.check(self.deferred.find(cookie));
            sample.call_chain.extend(frames.unwrap_or_default());
        }
        if time < self.time && attr.members & member::TIME != 0 {
            self.late.get_or_insert((0, frame.place)).0 += 1;
        }
        self.time = self.time.max(time);
        if let Some(cpu) = cpu.filter(|cpu| u64::from(*cpu) < limits::CPUS.most) {
            self.cpu_times.resize(self.cpu_times.len().max(cpu as usize + 1), 0);
            self.cpu_times[cpu as usize] = time;
        }
        // As in perf, each other counter of the group that has moved gives a sample of its own.
        for (id, value) in counters {
            let Some(member) = self.perf.attrs.of_id(id) else { continue };
            limits::SAMPLE_IDS.check(self.counts.len() as u64, frame.place)?;
            let before = self.counts.insert((id, sample.tid.filter(|_| attr.inherits)), value);
            let period = Some(value.wrapping_sub(before.unwrap_or(0)));
            if member == index {
                sample.period = period;
            } else if period != Some(0) {
                let sample = Sample { id: Some(id), period, ..sample.clone() };
                let event = Event::from_sample(
                    self.trace.schema(),
                    member,
                    cpu,
                    time,
                    Bytes::EMPTY,
                    sample,
                );
                self.group.push_back(event);
            }
        }
        let header = frame.bytes.len() - body.len();
        let data = frame.bytes.slice(header + payload.start..header + payload.end);
        Ok(Event::from_sample(self.trace.schema(), index, cpu, time, data, sample))
    }

    fn task_change(&mut self, time: u64, frame: &Frame) -> Result<Option<Record<'t>>> {
        // The kernel's names have 15 bytes; perf makes up longer ones for kernel threads.
        const LONGEST_NAME: usize = 64;
        let change =
            tasks::task_change(frame, self.order, time).ok_or_else(|| frame.too_short())?;
        let is_new = change.kind != TaskChangeKind::Exit && self.names.get(change.tid).is_none();
        limits::TASKS.check(self.names.iter().len() as u64 + u64::from(is_new), frame.place)?;
        match &change.kind {
            TaskChangeKind::Exec { name } | TaskChangeKind::Rename { name } => {
                self.names.set(change.tid, &name[..name.len().min(LONGEST_NAME)]);
            }
            TaskChangeKind::Fork { parent_tid, .. } => self.names.inherit(change.tid, *parent_tid),
            // Samples can still follow, so the task keeps its name.
            TaskChangeKind::Exit => {}
        }
        Ok(self.with_tasks.then(|| Record::Task(Box::new(change))))
    }

    fn gap(&self, time: u64, cpu: Option<u32>, count: u64) -> Record<'t> {
        let since = cpu.and_then(|cpu| self.cpu_times.get(cpu as usize)).map_or(0, |time| *time);
        let (count, kind) = (Some(count), LostKind::Overrun);
        Record::Lost(Lost { buffer: 0, cpu, since, time, count, kind, from_statistics: false })
    }

    pub fn take_fault(&mut self) -> Option<Error> {
        let late = self.late.take().map(|(count, offset)| Error::OutOfOrder { count, offset });
        self.fault.0.take().or(late)
    }

    pub fn progress(&self) -> (u64, u64) {
        self.frames.progress()
    }

    pub fn loaded_bytes(&self) -> u64 {
        self.loaded_bytes
    }
}
