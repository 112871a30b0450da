//! What a reader thread does: it moves the pages of some CPUs to their files.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::pipe::{PipeFlags, SpliceFlags, splice};

use super::pace::Pace;
use crate::instance::Instance;
use crate::source::{self, Pipe};

/// As many as a pipe holds.
const PAGES_AT_ONCE: usize = 16;

/// A CPU, with the file that has its pages and their size.
pub(super) type Pages = (u32, File, u64);

/// The buffer of each CPU.
#[derive(Clone, Copy)]
pub(super) struct BufferSize {
    pub pages: usize,
    pub page_size: usize,
}

impl BufferSize {
    /// How full it is when its reader is woken. The kernel counts the page that is being filled, so in
    /// a small buffer a tenth would always be reached.
    pub fn waking_percent(self) -> usize {
        (150 / self.pages.max(1)).clamp(10, 50)
    }
}

/// Copies the pages of some CPUs to their files until the instance is stopped and they are empty.
pub(super) fn copy(
    mut pipes: Vec<Pipe>,
    files: &mut [Pages],
    BufferSize { pages, page_size }: BufferSize,
    instance: &Instance,
) -> io::Result<()> {
    const LONGEST_WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
    let (from, to) = rustix::pipe::pipe_with(PipeFlags::CLOEXEC)?;
    let (mut pace, start) = (Pace::new(pages), Instant::now());
    while !instance.is_stopped.load(Ordering::Acquire) {
        let sleeps = !pace.stays_awake();
        if sleeps {
            let mut waits: Vec<_> =
                pipes.iter().map(|pipe| PollFd::new(&pipe.file, PollFlags::IN)).collect();
            let _ = rustix::event::poll(&mut waits, Some(&LONGEST_WAIT));
        }
        let mut most_taken = 0;
        for (pipe, (_, file, size)) in pipes.iter().zip(&mut *files) {
            // This takes full pages only, and spares them a way through our memory.
            let taken = splice(
                &pipe.file,
                None,
                &to,
                None,
                PAGES_AT_ONCE * page_size,
                SpliceFlags::NONBLOCK,
            );
            let taken = taken
                .or_else(|error| if source::means_empty(error) { Ok(0) } else { Err(error) })?;
            let (mut at, end) = (*size, *size + taken as u64);
            while at < end {
                let left = (end - at) as usize;
                rustix::io::retry_on_intr(|| {
                    splice(&from, None, &*file, Some(&mut at), left, SpliceFlags::empty())
                })?;
            }
            (*size, most_taken) = (end, most_taken.max(taken));
        }
        pace.note(most_taken / page_size, start.elapsed());
        // A kernel that wakes its readers for every event would keep this loop spinning.
        if sleeps && most_taken == 0 {
            thread::sleep(Duration::from_micros(500));
        }
    }
    let mut page = Vec::new();
    for (pipe, (_, file, size)) in pipes.iter_mut().zip(files) {
        while pipe.read(&mut page)? {
            file.write_all_at(&page, *size)?;
            *size += page.len() as u64;
            page.clear();
        }
    }
    Ok(())
}
