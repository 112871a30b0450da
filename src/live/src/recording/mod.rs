//! Records a session into a trace.dat.
//!
//! Each CPU's pages must be in one piece there. So they first go to an unnamed file each, and are
//! moved at the end, which needs hardly any more room on the disk.

mod dat;
mod pace;
mod reader;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tempfile::NamedTempFile;

use self::dat::Dat;
use self::reader::{BufferSize, Pages, copy};
use crate::source::Pipe;
use crate::{Error, Result, Session};

/// Each is named in every event's filter, which has to fit in a page.
const MOST_READERS: usize = 16;
/// Kept on the disk until the end, for the tables that follow the pages and for moving those.
const RESERVE: usize = 2 << 20;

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

        let page_size = session.layout.page_size as usize;
        let pages =
            session.buffer_size().map_or(1000, |kib| kib as usize / (page_size / 1024).max(1));
        let buffer = BufferSize { pages, page_size };
        // Older kernels lack it, and wake a reader for every event.
        let _ = session.instance.write("buffer_percent", buffer.waking_percent().to_string());
        let (cpus, (sender, ids)) = (session.instance.cpus()?, mpsc::channel());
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
                    copy(pipes, &mut pages, buffer, &instance).inspect_err(|_| instance.stop());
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
