//! What a kernel folder adds to a trace: HZ, and the BTF of the kernel and of its modules.
//!
//! Each BTF file is read when a format first needs it, by a function that the caller supplies.
//! Another kernel's facts would give plausible wrong answers, so none is used until they have been
//! held against the trace.

mod scope;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) use scope::TypeScope;

use crate::btf::{Btf, BtfError, TypeTag};
use crate::kernel::Kernel;
use crate::machine::ByteOrder;
use crate::memory::{Lazy, OutOfMemory};
use crate::text::excerpt;

/// The name of the kernel's own BTF file.
pub const VMLINUX: &str = "vmlinux";

/// What a kernel's configuration says, as far as it is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Configuration {
    /// Timer ticks in a second. Never 0.
    pub hz: Option<u32>,
    /// The size of its `long`.
    pub long_size: Option<u8>,
    /// Its byte order.
    pub order: Option<ByteOrder>,
}

/// Something of which a folder and a trace say different things.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is of another kernel: its {what} is {given}, and the trace's is {traced}")]
pub struct Contradiction {
    /// What differs.
    pub what: &'static str,
    /// The folder's value.
    pub given: String,
    /// The trace's value.
    pub traced: String,
}

impl Contradiction {
    /// Fails if both values are known, and differ.
    pub fn between<T: PartialEq + fmt::Display>(
        what: &'static str,
        given: Option<T>,
        traced: Option<T>,
    ) -> Result<(), Self> {
        match given.zip(traced) {
            Some((given, traced)) if given != traced => {
                Err(Self { what, given: given.to_string(), traced: traced.to_string() })
            }
            _ => Ok(()),
        }
    }
}

/// A BTF file that was needed and cannot be used.
#[derive(Clone, Copy, Debug)]
pub struct BadFile<'a> {
    /// [`VMLINUX`], or a module's name.
    pub name: &'a str,
    /// What is wrong with it.
    pub cause: &'a str,
}

/// Gives the content of the BTF file that has a name, or else why it cannot be read.
pub type ReadBtf = dyn Fn(&str) -> Result<Result<Vec<u8>, String>, OutOfMemory> + Send + Sync;

struct File {
    name: String,
    btf: Lazy<Result<Btf, String>>,
    is_reported: AtomicBool,
}

/// The facts of one folder, for one trace.
pub struct Facts {
    configuration: Configuration,
    read: Box<ReadBtf>,
    vmlinux: Option<File>,
    modules: Vec<File>,
    verdict: Lazy<Result<(), Contradiction>>,
    is_verdict_reported: AtomicBool,
}

impl Facts {
    /// `files` are the names that `read` can be asked for.
    pub fn new(configuration: Configuration, files: &[String], read: Box<ReadBtf>) -> Self {
        let file = |name: &String| File {
            name: name.clone(),
            btf: Lazy::default(),
            is_reported: AtomicBool::new(false),
        };
        Self {
            configuration,
            read,
            vmlinux: files.iter().find(|name| *name == VMLINUX).map(file),
            modules: files.iter().filter(|name| *name != VMLINUX).map(file).collect(),
            verdict: Lazy::default(),
            is_verdict_reported: AtomicBool::new(false),
        }
    }

    /// Holds the facts against the trace again when they are next needed. Call this when its
    /// machine, its symbols or its BTF have changed.
    pub fn reconsider(&mut self) {
        self.verdict = Lazy::default();
        if self.vmlinux.is_none() {
            // They were built on the trace's BTF.
            self.modules.iter_mut().for_each(|module| module.btf = Lazy::default());
        }
    }

    /// The files that were needed so far and cannot be used.
    pub fn bad_files(&self) -> impl Iterator<Item = BadFile<'_>> {
        self.vmlinux.iter().chain(&self.modules).filter_map(File::fault)
    }

    /// One of [`Self::bad_files`] that this has not given before.
    pub fn take_bad_file(&self) -> Option<BadFile<'_>> {
        let mut files = self.vmlinux.iter().chain(&self.modules);
        files.find_map(|file| file.fault().filter(|_| !file.is_reported.swap(true, Relaxed)))
    }

    /// The contradiction that was found, if this has not given one before.
    pub fn take_contradiction(&self) -> Option<&Contradiction> {
        let found = self.verdict.get()?.as_ref().err();
        found.filter(|_| !self.is_verdict_reported.swap(true, Relaxed))
    }

    /// Holds the facts against the trace that `kernel` describes. This reads [`VMLINUX`] if the
    /// trace has BTF or symbols.
    pub fn verdict(&self, kernel: &Kernel) -> Result<Result<(), &Contradiction>, OutOfMemory> {
        let verdict = self.verdict.get_or_build(|| {
            let has_evidence = kernel.btf.is_some() || !kernel.symbols.is_empty();
            let vmlinux = if has_evidence { self.vmlinux()? } else { None };
            Ok(self.compare_machines(kernel).and_then(|()| match (vmlinux, &kernel.btf) {
                (Some(given), Some(traced)) => compare_btf(given, traced),
                (Some(given), None) => compare_event_classes(given, kernel),
                (None, _) => Ok(()),
            }))
        })?;
        Ok(verdict.as_ref().copied())
    }

    fn compare_machines(&self, kernel: &Kernel) -> Result<(), Contradiction> {
        let Configuration { long_size, order, .. } = self.configuration;
        let bits = |size| if size == 8 { "64 bits" } else { "32 bits" };
        let ends = |order| if order == ByteOrder::Big { "big-endian" } else { "little-endian" };
        let traced = kernel.machine;
        Contradiction::between("word size", long_size.map(bits), Some(bits(traced.long_size)))?;
        Contradiction::between("byte order", order.map(ends), Some(ends(traced.order)))
    }

    fn vmlinux(&self) -> Result<Option<&Btf>, OutOfMemory> {
        self.vmlinux.as_ref().map_or(Ok(None), |file| self.load(file, Btf::parse))
    }

    /// `None` also if there is no memory, or no BTF of the kernel for it to continue.
    fn module<'a>(&'a self, file: &'a File, kernel: &Kernel) -> Option<&'a Btf> {
        let parse = |data: &[u8]| match kernel.types() {
            Some(base) => Btf::parse_split(data, base),
            None => Err(BtfError::NoBase),
        };
        // That a damaged base is of no use has been said once, and is not said for each module.
        if self.vmlinux.is_some() {
            kernel.types()?;
        }
        self.load(file, parse).ok()?
    }

    fn load<'a>(
        &self,
        file: &'a File,
        parse: impl FnOnce(&[u8]) -> Result<Btf, BtfError>,
    ) -> Result<Option<&'a Btf>, OutOfMemory> {
        let loaded = file.btf.get_or_build(|| {
            let data = match (self.read)(&file.name)? {
                Ok(data) => data,
                Err(cause) => return Ok(Err(cause)),
            };
            match parse(&data).and_then(|btf| btf.verify().map(|()| btf)) {
                Err(BtfError::OutOfMemory) => Err(OutOfMemory),
                parsed => Ok(parsed.map_err(|cause| cause.to_string())),
            }
        })?;
        Ok(loaded.as_ref().ok())
    }
}

impl File {
    fn fault(&self) -> Option<BadFile<'_>> {
        Some(BadFile { name: &self.name, cause: self.btf.get()?.as_ref().err()? })
    }
}

impl fmt::Debug for Facts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Facts").field("configuration", &self.configuration).finish_non_exhaustive()
    }
}

impl Kernel {
    /// The kernel folder's facts, unless they contradict the trace.
    fn sound_facts(&self) -> Option<&Facts> {
        self.facts.as_ref().filter(|facts| facts.verdict(self) == Ok(Ok(())))
    }

    /// Timer ticks in a second, which only a kernel folder gives.
    pub fn hz(&self) -> Option<u32> {
        self.sound_facts()?.configuration.hz
    }

    /// The BTF of the kernel without its modules: the trace's, or else the kernel folder's.
    #[inline]
    pub fn types(&self) -> Option<&Btf> {
        self.btf.as_ref().or_else(|| self.sound_facts()?.vmlinux().ok()?)
    }
}

/// trace.dat has no build id, but one build has one BTF.
fn compare_btf(given: &Btf, traced: &Btf) -> Result<(), Contradiction> {
    if given.has_same_content(traced) {
        return Ok(());
    }
    let [given, traced] = [given, traced].map(Btf::summary);
    Err(Contradiction { what: "BTF", given, traced })
}

/// Each class of events has a function `trace_event_raw_event_CLASS`, which fills a
/// `struct trace_event_raw_CLASS`. BTF that has some of the traced kernel's and lacks others is of
/// another kernel. This is all that tells releases apart in the C library, which is not told one.
fn compare_event_classes(given: &Btf, kernel: &Kernel) -> Result<(), Contradiction> {
    let (mut has_any, mut lacking) = (false, None);
    for (class, module) in kernel.symbols.with_prefix(b"trace_event_raw_event_") {
        // The compiler's copies and pieces, such as `NAME.cold`, add nothing. Synthetic events have
        // such a function too, and no struct.
        if module.is_some() || class.contains(&b'.') || class == b"synth" {
            continue;
        }
        match given.has_type(TypeTag::Struct, &[b"trace_event_raw_", class].concat()) {
            true => has_any = true,
            false => lacking = lacking.or(Some(class)),
        }
    }
    let Some(class) = lacking.filter(|_| has_any) else { return Ok(()) };
    let (given, traced) = (format!("without the events {}", excerpt(class)), "with them".into());
    Err(Contradiction { what: "kernel", given, traced })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Machine;

    #[test]
    fn btf_that_lacks_a_class_of_events_is_of_another_kernel() {
        let name = b"\0trace_event_raw_known\0";
        let words = [0x0001_eb9f, 24, 0, 12, 12, name.len() as u32, 1, 4 << 24, 0];
        let btf = Btf::parse(&[&words.map(u32::to_le_bytes).concat()[..], name].concat()).unwrap();
        for (class, agrees) in [("known.cold", true), ("synth", true), ("newer", false)] {
            let mut kernel = Kernel::new(Machine::HOST);
            let text =
                format!("1 t trace_event_raw_event_known\n2 t trace_event_raw_event_{class}\n");
            kernel.symbols.parse(text.as_bytes()).unwrap();
            assert_eq!(compare_event_classes(&btf, &kernel).is_ok(), agrees, "{class}");
        }
    }
}
