//! An instance's buffers as a source of pages.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use tep_file::{PageSource, Supply};

use crate::instance::Instance;
use crate::{Error, Result};

/// A record gets its time before it can be read. Preemption is off in between, but a virtual CPU can
/// still be held up. So an idle CPU vouches only for times that lie this far back.
const MARGIN: Duration = Duration::from_millis(50);
/// How long after the last look the buffers are looked at again.
const INTERVAL: Duration = Duration::from_millis(25);
/// What one read gives at most, which with the number of CPUs bounds the memory.
const PAGES_AT_ONCE: usize = 16;

/// A CPU that was never online has no buffer.
pub(crate) fn means_empty(error: Errno) -> bool {
    matches!(error, Errno::AGAIN | Errno::INTR | Errno::NODEV)
}

/// One CPU's `trace_pipe_raw`.
pub(crate) struct Pipe {
    pub cpu: u32,
    pub file: File,
    page_size: usize,
}

impl Pipe {
    pub fn open(instance: &Instance, cpu: u32, page_size: usize) -> Result<Self> {
        let path = instance.path.join(format!("per_cpu/cpu{cpu}/trace_pipe_raw"));
        let file = rustix::fs::open(
            &path,
            OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
            Mode::empty(),
        );
        Ok(Self {
            cpu,
            file: file.map_err(|cause| Error::tracefs(&path, cause.into()))?.into(),
            page_size,
        })
    }

    /// Appends the next page, which need not be full. Returns whether there was one.
    pub fn read(&mut self, pages: &mut Vec<u8>) -> io::Result<bool> {
        let start = pages.len();
        pages.resize(start + self.page_size, 0);
        let outcome =
            rustix::io::retry_on_intr(|| rustix::io::read(&self.file, &mut pages[start..]))
                .or_else(|error| if means_empty(error) { Ok(0) } else { Err(error) });
        if !matches!(outcome, Ok(1..)) {
            pages.truncate(start);
        }
        Ok(outcome? > 0)
    }
}

pub(crate) struct Source {
    /// They keep the instance busy, and so are dropped before it.
    pipes: Vec<Pipe>,
    instance: Arc<Instance>,
    tick: Box<dyn FnMut() + Send>,
    last_tick: Instant,
    /// The trace's clock when it was last read, less the margin, and when that was.
    vouched: (u64, Instant),
}

impl Source {
    pub fn open(
        instance: &Arc<Instance>,
        cpus: &[u32],
        page_size: usize,
        tick: Box<dyn FnMut() + Send>,
    ) -> Result<Self> {
        let pipes =
            cpus.iter().map(|cpu| Pipe::open(instance, *cpu, page_size)).collect::<Result<_>>()?;
        let now = Instant::now();
        Ok(Self { pipes, instance: Arc::clone(instance), tick, last_tick: now, vouched: (0, now) })
    }

    fn tick(&mut self) {
        (self.tick)();
        self.last_tick = Instant::now();
    }
}

impl PageSource for Source {
    fn read(&mut self, _buffer: usize, cpu: u32) -> tep_file::Result<Supply> {
        // Under a flood on every CPU, there is never a wait.
        if self.last_tick.elapsed() > INTERVAL {
            self.tick();
        }
        // This comes first: what was written before the stop is then in the buffer.
        let is_stopped = self.instance.is_stopped.load(Ordering::Acquire);
        let index = self.pipes.partition_point(|pipe| pipe.cpu < cpu);
        let (pipe, mut pages) = (&mut self.pipes[index], Vec::new());
        while pages.len() < PAGES_AT_ONCE * pipe.page_size && pipe.read(&mut pages)? {}
        Ok(match (pages.is_empty(), is_stopped) {
            (false, _) => Supply::Pages(pages),
            (true, false) => Supply::NothingBefore(self.vouched.0),
            (true, true) => Supply::End,
        })
    }

    fn wait(&mut self) -> tep_file::Result<()> {
        self.tick();
        if !self.instance.is_stopped.load(Ordering::Acquire) {
            std::thread::sleep(INTERVAL.saturating_sub(self.vouched.1.elapsed()));
        }
        // The kernel's own reading is right in a time namespace too. An offline CPU has none.
        let mut readings = self.pipes.iter().map(|pipe| self.instance.statistics(pipe.cpu));
        let now = readings.find_map(|it| it.ok()?.now.filter(|now| *now > 0));
        let now = now.ok_or_else(|| io::Error::other("no CPU's statistics have the time"))?;
        self.vouched = (now.saturating_sub(MARGIN.as_nanos() as u64), Instant::now());
        Ok(())
    }
}
