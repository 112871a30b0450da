//! Pages that are not in a file, from CPUs that fall idle and resume.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use tep_builder::dat::{Dat, Item, Variant};
use tep_file::{Buffer, Error, Info, PageSource, Record, Result, Schema, Supply, Trace};

use crate::{brief, briefs, kernel, read_all};

/// What each CPU has been given to hand out, and the time that an idle one vouches for.
#[derive(Default)]
struct Machine {
    cpus: [VecDeque<Result<Supply>>; 2],
    now: u64,
}

/// Each `wait` lets the machine take its next step, and is logged.
struct Live {
    machine: Machine,
    steps: VecDeque<fn(&mut Machine)>,
    log: Log,
}

type Log = Arc<Mutex<Vec<String>>>;

impl PageSource for Live {
    fn read(&mut self, _buffer: usize, cpu: u32) -> Result<Supply> {
        let idle = Supply::NothingBefore(self.machine.now);
        self.machine.cpus[cpu as usize].pop_front().unwrap_or(Ok(idle))
    }

    fn wait(&mut self) -> Result<()> {
        self.log.lock().unwrap().push("wait".into());
        let step = self.steps.pop_front().ok_or_else(|| std::io::Error::other("unplugged"))?;
        step(&mut self.machine);
        Ok(())
    }
}

impl Machine {
    fn record(&mut self, cpu: usize, times: &[u64]) {
        self.add(cpu, times.iter().map(|time| Item::Event(*time, kernel().tick(*time))).collect());
    }

    fn add(&mut self, cpu: usize, items: Vec<Item>) {
        let pages = Dat::new(Variant::Plain, kernel(), &[]).pages(&items, 4096);
        self.cpus[cpu].push_back(Ok(Supply::Pages(pages)));
    }

    fn end(&mut self) {
        self.cpus.iter_mut().for_each(|cpu| cpu.push_back(Ok(Supply::End)));
    }
}

fn live(steps: &[fn(&mut Machine)]) -> (Trace, Log) {
    let kernel = kernel();
    let schema = Schema::builder().big_endian(false).long_size(8).saved_cmdlines(kernel.cmdlines);
    let schema = schema.format("test", &*kernel.formats[0]).build().unwrap();
    let info = Info::for_source(&schema, vec![Buffer::new("", 4096, 0..2)]);
    let log = Log::default();
    let source =
        Live { machine: Machine::default(), steps: steps.to_vec().into(), log: log.clone() };
    (Trace::from_source(schema, info, source).unwrap(), log)
}

const STORY: [fn(&mut Machine); 4] = [
    // CPU 1 is idle, and vouches only for the time up to 25.
    |machine| {
        machine.record(0, &[10, 20, 40]);
        machine.now = 25;
    },
    // It resumes with a record that is older than one which CPU 0 gave long ago.
    |machine| {
        machine.record(1, &[30, 60]);
        machine.now = 50;
    },
    |machine| machine.now = 100,
    |machine| {
        machine.add(0, vec![Item::Lost(Some(7)), Item::Event(110, kernel().tick(0))]);
        machine.end();
    },
];

#[test]
fn a_record_is_released_as_soon_as_every_idle_cpu_has_vouched_for_its_time() {
    let (trace, log) = live(&STORY);
    for record in trace.records() {
        log.lock().unwrap().push(brief(&record.unwrap()));
    }
    let expected = "wait,0/0@10,0/0@20,wait,0/1@30,0/0@40,wait,0/1@60,wait,0/0 lost 7,0/0@110";
    assert_eq!(log.lock().unwrap().join(","), expected);
}

#[test]
fn a_batch_has_what_is_ready() {
    let (trace, _) = live(&STORY);
    let (mut records, mut batch, mut times) = (trace.records(), Vec::new(), Vec::new());
    while records.next_batch(&mut batch).unwrap() {
        times.push(batch.iter().map(Record::time).collect::<Vec<_>>());
    }
    assert_eq!(times, [&[10, 20][..], &[30, 40], &[60], &[110, 110]]);
}

#[test]
fn selection_fields_and_text_work_as_on_a_file() {
    let (trace, _) = live(&STORY);
    let mut chosen = trace.select().cpu(1).filter("tick: n > 30").records().unwrap();
    let Some(Ok(Record::Event(event))) = chosen.next() else { panic!("no event") };
    assert_eq!((event.text().as_str(), event.comm()), ("n=60", Some(&b"worker"[..])));
    assert!(chosen.next().is_none());
    assert!(matches!(read_all(Ok(trace)), (read, Some(Error::Unsupported(_))) if read.is_empty()));
}

#[test]
fn a_gap_spans_the_time_that_its_cpu_was_idle() {
    let (trace, _) = live(&STORY);
    let gap = trace
        .records()
        .find_map(|it| if let Ok(Record::Lost(gap)) = it { Some(gap) } else { None });
    assert_eq!(gap.map(|gap| (gap.since, gap.time)), Some((40, 110)));
}

#[test]
fn a_failing_source_still_gives_what_it_had() {
    let (trace, _) = live(&STORY[..1]);
    let (read, error) = read_all(Ok(trace));
    assert_eq!(
        (read.join(",").as_str(), error.unwrap().to_string().as_str()),
        ("0/0@10,0/0@20,0/0@40", "unplugged")
    );

    let (trace, _) = live(&[|machine| {
        machine.cpus[0].push_back(Err(std::io::Error::other("offline").into()));
        machine.record(1, &[5]);
        machine.end();
    }]);
    let (read, error) = read_all(Ok(trace));
    assert_eq!(
        (read.join(",").as_str(), error.unwrap().to_string().as_str()),
        ("0/1@5", "offline")
    );
}

#[test]
fn a_source_that_ends_at_once_has_no_records() {
    assert!(briefs(live(&[Machine::end]).0.records()).is_empty());
}
