//! Records a session into a trace.dat.
//!
//! Each CPU's pages must be in one piece there. So they first go to an unnamed file each, and are
//! moved at the end, which needs hardly any more room on the disk.

mod dat;

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::pipe::{PipeFlags, SpliceFlags, splice};
use tempfile::NamedTempFile;

use self::dat::Dat;
use crate::instance::Instance;
use crate::source::{self, Pipe};
use crate::{Error, Result, Session};

/// Each is named in every event's filter, which has to fit in a page.
const MOST_READERS: usize = 16;
/// As many as a pipe holds.
const PAGES_AT_ONCE: usize = 16;
/// Kept on the disk until the end, for the tables that follow the pages and for moving those.
const RESERVE: usize = 2 << 20;

/// A CPU, with the file that has its pages and their size.
type Pages = (u32, File, u64);

/// A version 7 trace.dat that is being written, which only its owner can read. It gets its name in
/// [`finish`](Self::finish); dropping it instead leaves nothing.
#[derive(Debug)]
pub struct Recording {
    path: PathBuf,
    replace: bool,
    file: NamedTempFile,
    dat: Dat,
    reserve: Option<File>,
    readers: Readers,
}

#[derive(Debug)]
struct Readers(Vec<JoinHandle<(Vec<Pages>, io::Result<()>)>>, crate::Stopper);

impl Drop for Readers {
    fn drop(&mut self) {
        self.1.stop();
        self.0.drain(..).for_each(|reader| _ = reader.join());
    }
}

impl Recording {
    /// Writes the formats and the kernel's tables, and starts the threads that empty the buffers.
    /// Add all events first, and [start](Session::start) the session afterwards. `replace` allows
    /// `path` to be a file already.
    pub fn new(session: &mut Session, path: &Path, replace: bool) -> Result<Self> {
        let failure = |cause| Error::File(path.into(), cause);
        let place =
            std::fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(failure)?;
        match place.symlink_metadata() {
            Ok(found) if !found.is_file() => {
                return Err(failure(io::Error::other("is not a regular file")));
            }
            Ok(_) if !replace => return Err(Error::Exists(path.into())),
            _ => {}
        }
        let folder = place.parent().unwrap_or(&place);
        // The message would name the hidden file.
        let file = tempfile::Builder::new().prefix(".tep-record-").tempfile_in(folder);
        let file = file.map_err(|error| failure(error.kind().into()))?;
        let mut reserve = tempfile::tempfile_in(folder).map_err(failure)?;
        reserve.write_all(&vec![1; RESERVE]).map_err(failure)?;
        let mut dat = Dat::new(session.layout);
        dat.start(session, file.as_file(), path)?;

        // Older kernels lack it, and wake a reader for every event.
        let _ = session.instance.write("buffer_percent", waking_percent(session).to_string());
        let (cpus, (sender, ids)) = (session.instance.cpus()?, mpsc::channel());
        let page_size = session.layout.page_size as usize;
        let mut readers = Readers(Vec::new(), session.stopper());
        for own in cpus.chunks(cpus.len().div_ceil(MOST_READERS).max(1)) {
            let open = |cpu: &u32| {
                let pipe = Pipe::open(&session.instance, *cpu, page_size)?;
                Ok((pipe, (*cpu, tempfile::tempfile_in(folder).map_err(failure)?, 0)))
            };
            let (pipes, mut pages): (Vec<_>, Vec<_>) =
                own.iter().map(open).collect::<Result<_>>()?;
            let (instance, sender) = (Arc::clone(&session.instance), sender.clone());
            let reader = thread::Builder::new().spawn(move || {
                let _ = sender.send(rustix::thread::gettid().as_raw_nonzero().get());
                let outcome =
                    copy(pipes, &mut pages, page_size, &instance).inspect_err(|_| instance.stop());
                (pages, outcome)
            });
            readers.0.push(reader.map_err(failure)?);
        }
        let own = ids
            .iter()
            .take(readers.0.len())
            .chain([rustix::thread::gettid().as_raw_nonzero().get()]);
        session.leave_out(own.collect(), false);
        Ok(Self { path: place, replace, file, dat, reserve: Some(reserve), readers })
    }

    /// Stops the session, empties its buffers, and gives the file its name. After
    /// [`Error::CutShort`] it has that name too, and is readable.
    pub fn finish(mut self, session: &Session) -> Result<()> {
        session.instance.stop();
        let (mut cpus, mut outcome) = (Vec::new(), Ok(()));
        for reader in self.readers.0.drain(..) {
            let (pages, own) =
                reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            cpus.extend(pages);
            outcome = outcome.and(own);
        }
        self.reserve = None;
        let failure = |cause| Error::File(self.path.clone(), cause);
        self.dat.finish(session, cpus, self.file.as_file()).map_err(failure)?;
        let named = if self.replace {
            self.file.persist(&self.path)
        } else {
            self.file.persist_noclobber(&self.path)
        };
        // The recording cannot be made again, so it is kept under its hidden name.
        named.map_err(|error| match error.file.keep() {
            Ok((_, kept)) => failure(io::Error::other(format!(
                "{}; the recording is in {}",
                error.error,
                kept.display()
            ))),
            Err(_) => failure(error.error),
        })?;
        outcome.map_err(|cause| Error::CutShort(self.path, cause))
    }
}

/// How full a buffer is when its reader is woken. The kernel counts the page that is being filled, so
/// in a small buffer a tenth would always be reached.
fn waking_percent(session: &Session) -> u32 {
    let pages =
        session.buffer_size().map_or(1000, |kib| kib / (session.layout.page_size / 1024).max(1));
    (150 / pages.max(1)).clamp(10, 50)
}

/// Copies the pages of some CPUs to their files until the instance is stopped and they are empty.
fn copy(
    mut pipes: Vec<Pipe>,
    files: &mut [Pages],
    page_size: usize,
    instance: &Instance,
) -> io::Result<()> {
    const LONGEST_WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
    let (from, to) = rustix::pipe::pipe_with(PipeFlags::CLOEXEC)?;
    while !instance.is_stopped.load(Ordering::Acquire) {
        let mut waits: Vec<_> =
            pipes.iter().map(|pipe| PollFd::new(&pipe.file, PollFlags::IN)).collect();
        let _ = rustix::event::poll(&mut waits, Some(&LONGEST_WAIT));
        let mut is_idle = true;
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
            (*size, is_idle) = (end, is_idle && taken == 0);
        }
        // A kernel that wakes its readers for every event would keep this loop spinning.
        if is_idle {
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
