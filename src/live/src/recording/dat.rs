//! The sections and options of a version 7 trace.dat, as trace-cmd.dat.v7(5) describes them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::Pages;
use crate::tracefs::Layout;
use crate::{Error, Result, Session, processes};

// A section has the id of the option that points to it.
const OPTIONS: u16 = 0;
const CPU_STATISTICS: u16 = 2;
const BUFFER: u16 = 3;
const TRACE_CLOCK: u16 = 4;
const UNAME: u16 = 5;
const CPU_COUNT: u16 = 8;
const VERSION: u16 = 9;
const STRINGS: u16 = 15;
const HEADERS: u16 = 16;
const FTRACE_FORMATS: u16 = 17;
const EVENT_FORMATS: u16 = 18;
const KALLSYMS: u16 = 19;
const PRINTK: u16 = 20;
const CMDLINES: u16 = 21;
const BTF: u16 = 23;
/// Ours. No option points to it, since trace-cmd warns of an option that it does not know.
const DESCRIPTORS: u16 = 0x7401;

/// A CPU's pages are moved in pieces of this size.
const PIECE: u64 = 256 << 10;

/// Numbers are in this machine's byte order.
#[derive(Debug, Default)]
struct Bytes(Vec<u8>);

impl Bytes {
    fn raw(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    fn u32(self, number: usize) -> Self {
        self.raw((number as u32).to_ne_bytes())
    }

    fn u64(self, number: u64) -> Self {
        self.raw(number.to_ne_bytes())
    }

    fn name(self, text: &str) -> Self {
        self.raw(text).raw([0])
    }

    /// With a length of 4 bytes before it.
    fn short(self, content: &[u8]) -> Self {
        self.u32(content.len()).raw(content)
    }

    /// With a length of 8 bytes before it.
    fn long(self, content: &[u8]) -> Self {
        self.u64(content.len() as u64).raw(content)
    }

    fn formats(self, formats: &[Vec<u8>]) -> Self {
        formats.iter().fold(self.u32(formats.len()), |out, format| out.long(format))
    }
}

fn new() -> Bytes {
    Bytes::default()
}

#[derive(Debug)]
pub(super) struct Dat {
    layout: Layout,
    size: u64,
    /// Where the header has the offset of the options.
    options_pointer: u64,
    options: Vec<u8>,
    /// The descriptions of the sections.
    strings: Vec<u8>,
    /// The names of the tasks that ran at the start.
    task_names: Vec<u8>,
}

impl Dat {
    pub fn new(layout: Layout) -> Self {
        let (size, options_pointer, options, strings, task_names) = Default::default();
        Self { layout, size, options_pointer, options, strings, task_names }
    }

    fn append(&mut self, bytes: &[u8], file: &File) -> io::Result<()> {
        file.write_all_at(bytes, self.size).map(|()| self.size += bytes.len() as u64)
    }

    fn option(&mut self, id: u16, content: Bytes) {
        self.options.extend(new().raw(id.to_ne_bytes()).short(&content.0).0);
    }

    fn section_header(
        &mut self,
        id: u16,
        is_compressed: bool,
        description: &str,
        size: u64,
    ) -> Bytes {
        let header = new()
            .raw(id.to_ne_bytes())
            .raw(u16::from(is_compressed).to_ne_bytes())
            .u32(self.strings.len())
            .u64(size);
        self.strings.extend(new().name(description).0);
        header
    }

    fn section(
        &mut self,
        id: u16,
        description: &str,
        content: &[u8],
        file: &File,
    ) -> io::Result<()> {
        if (HEADERS..=BTF).contains(&id) {
            self.option(id, new().u64(self.size));
        }
        // libtracecmd 1.5 cannot open a file whose BTF is not compressed.
        let packed = (id > STRINGS).then(|| zstd::bulk::compress(content, 1)).transpose()?;
        let packed = packed.map(|it| new().u32(it.len()).u32(content.len()).raw(it).0);
        let content = packed.as_deref().unwrap_or(content);
        let header = self.section_header(id, packed.is_some(), description, content.len() as u64);
        self.append(&header.0, file)?;
        self.append(content, file)
    }

    /// Writes all that is known before the recording. `path` is for messages.
    pub fn start(&mut self, session: &Session, file: &File, path: &Path) -> Result<()> {
        let (tracefs, mut systems) = (&session.instance.tracefs, BTreeMap::<_, Vec<_>>::new());
        for name in BTreeSet::from_iter(session.events.keys().cloned().chain(tracefs.own_events()?))
        {
            systems.entry(name.0.clone()).or_default().push(tracefs.format(&name)?);
        }
        let own = new().formats(&systems.remove("ftrace").unwrap_or_default());
        let others = systems
            .iter()
            .fold(new().u32(systems.len()), |out, (system, all)| out.name(system).formats(all));
        let mut headers = new();
        for name in ["header_page", "header_event"] {
            headers = headers.name(name).long(&tracefs.read(&format!("events/{name}"))?);
        }
        // A kernel may have been built without any of these.
        let optional = |path: &str| fs::read(tracefs.machine.join(path)).unwrap_or_default();
        let printk = tracefs.read("printk_formats").unwrap_or_default();

        let header = new()
            .raw(b"\x17\x08\x44tracing")
            .name("7")
            .raw([cfg!(target_endian = "big").into(), self.layout.long_size]);
        let header = header
            .u32(self.layout.page_size as usize)
            .name("zstd")
            .name(zstd::zstd_safe::version_string());
        self.options_pointer = header.0.len() as u64;
        let write = || {
            self.append(&header.u64(0).0, file)?;
            self.section(HEADERS, "headers", &headers.0, file)?;
            self.section(FTRACE_FORMATS, "ftrace events", &own.0, file)?;
            self.section(EVENT_FORMATS, "event formats", &others.0, file)?;
            self.section(KALLSYMS, "kallsyms", &new().short(&optional("proc/kallsyms")).0, file)?;
            self.section(PRINTK, "printk formats", &new().short(&printk).0, file)?;
            if let btf @ [_, ..] = &optional("sys/kernel/btf/vmlinux")[..] {
                self.section(BTF, "btf", btf, file)?;
            }
            // These come last, so that they are as fresh as can be.
            self.task_names = processes::task_names(&tracefs.machine);
            if session.wants_descriptors {
                let content =
                    new().raw("version=1\n").raw(processes::descriptors(&tracefs.machine)?.0);
                self.section(DESCRIPTORS, "open descriptors", &content.0, file)?;
            }
            Ok(())
        };
        write().map_err(|cause| Error::File(path.into(), cause))
    }

    /// Moves the pages into the file, and writes what follows them.
    pub fn finish(&mut self, session: &Session, cpus: Vec<Pages>, file: &File) -> io::Result<()> {
        let (instance, page_size) = (&session.instance, u64::from(self.layout.page_size));
        self.section(
            CMDLINES,
            "command lines",
            &new().long(&self.all_task_names(session)).0,
            file,
        )?;

        let (start, total) = (self.size, cpus.iter().map(|(_, _, size)| size).sum::<u64>());
        let first_page = (start + 16).next_multiple_of(page_size);
        let header = self.section_header(BUFFER, false, "buffer", first_page + total - start - 16);
        self.append(&header.0, file)?;
        self.size = first_page;
        let used = cpus.iter().filter(|(_, _, size)| *size > 0).count();
        let mut buffer =
            new().u64(start).name("").name(&session.clock).u32(page_size as usize).u32(used);
        self.option(CPU_COUNT, new().u32(cpus.last().map_or(0, |(cpu, ..)| *cpu as usize + 1)));
        for (cpu, pages, size) in cpus {
            self.option(
                CPU_STATISTICS,
                new().name(&instance.statistics_text(cpu).unwrap_or_default()),
            );
            if size > 0 {
                buffer = buffer.u32(cpu as usize).u64(self.size).u64(size);
                move_pages(&pages, size, file, self.size)?;
                self.size += size;
            }
        }

        let uname = rustix::system::uname();
        let uname = [uname.sysname(), uname.nodename(), uname.release(), uname.machine()]
            .map(|it| it.to_string_lossy());
        self.option(UNAME, new().name(&uname.join(" ")));
        self.option(VERSION, new().name(concat!("tep ", env!("CARGO_PKG_VERSION"))));
        self.option(TRACE_CLOCK, new().name(&format!("[{}]\n", session.clock)));
        self.option(BUFFER, buffer);
        // The last option has the offset of the next list, and there is none.
        self.option(OPTIONS, new().u64(0));
        file.write_all_at(&self.size.to_ne_bytes(), self.options_pointer)?;
        let options = std::mem::take(&mut self.options);
        self.section(OPTIONS, "options", &options, file)?;
        let strings = new().raw(&self.strings).name("strings");
        self.section(STRINGS, "strings", &strings.0, file)
    }

    /// The kernel keeps only some 128 names, but has those of tasks that have ended.
    fn all_task_names(&self, session: &Session) -> Vec<u8> {
        let tracefs = &session.instance.tracefs;
        let lists = [
            self.task_names.clone(),
            tracefs.read("saved_cmdlines").unwrap_or_default(),
            processes::task_names(&tracefs.machine),
        ];
        let pid = |line: &[u8]| {
            std::str::from_utf8(line.split(|it| *it == b' ').next()?).ok()?.parse::<u32>().ok()
        };
        let lines = lists.iter().flat_map(|list| list.split_inclusive(|it| *it == b'\n'));
        let latest: BTreeMap<_, _> = lines.filter_map(|line| Some((pid(line)?, line))).collect();
        latest.into_values().flatten().copied().collect()
    }
}

/// Going from the end lets `pages` shrink as `file` fills.
fn move_pages(pages: &File, mut size: u64, file: &File, offset: u64) -> io::Result<()> {
    let mut piece = Vec::new();
    while size > 0 {
        piece.resize(size.min(PIECE) as usize, 0);
        size -= piece.len() as u64;
        pages.read_exact_at(&mut piece, size)?;
        pages.set_len(size)?;
        file.write_all_at(&piece, offset + size)?;
    }
    Ok(())
}
