//! What the traced machine knows and a trace does not hold: a kernel folder, or only its symbols.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tep_core::facts::Contradiction;
use tep_core::symbols::Symbols;
use tep_core::text::numbered_lines;
use tep_core::{ByteOrder, Kernel};
use tep_folder::{Config, Folder, LARGEST_CONFIG, LARGEST_TABLE, Traced};

use crate::dat::Dat;
use crate::schema::Tables;
use crate::trace::Body;
use crate::{Error, Mapping, Record, Result, Trace};

/// A folder that `tep snapshot` wrote on the traced machine, or one that was put together by hand.
/// It gives HZ, the enums and types of the kernel and of its modules, and symbols. Any part may be
/// missing. A clone is cheap.
///
/// ```no_run
/// let mut trace = tep_file::Trace::open("perf.data")?;
/// trace.use_kernel_folder(&tep_file::KernelFolder::open("web1.kernel")?)?;
/// # Ok::<(), tep_file::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KernelFolder(Arc<Folder>);

impl KernelFolder {
    /// Reads the manifest and the configuration, and checks that no BTF file is cut. The rest is
    /// read when a trace needs it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let folder = Folder::open(path.as_ref()).map_err(unusable)?;
        folder.check_btf_headers().map_err(unusable)?;
        Ok(Self(Arc::new(folder)))
    }

    /// The same facts of a running kernel, read where they are. `machine` is `/`, or stands for it.
    /// What cannot be read is missing. They are right only for records that it made since it booted.
    pub fn of_machine(machine: &Path) -> Self {
        let btf = machine.join("sys/kernel/btf");
        let config = Self::config_of_machine(machine).ok().and_then(|it| Config::parse(&it).ok());
        Self(Arc::new(Folder {
            path: machine.into(),
            config: config.unwrap_or_default(),
            btf_files: tep_folder::list_btf(&btf).unwrap_or_default(),
            btf,
            kallsyms: Some(machine.join("proc/kallsyms")).filter(|path| shows_addresses(path)),
            ..Folder::default()
        }))
    }

    /// The text of a running kernel's configuration: `/proc/config.gz`, which cannot be of another
    /// build, or else `/boot/config-RELEASE` or `/lib/modules/RELEASE/config`.
    pub fn config_of_machine(machine: &Path) -> Result<Vec<u8>> {
        let packed = File::open(machine.join("proc/config.gz")).map(flate2::read::GzDecoder::new);
        if let Ok(text) = packed.and_then(|it| tep_folder::read_all(it, 0, LARGEST_CONFIG)) {
            return Ok(text);
        }
        let read = |path: &str| {
            let path = machine.join(path);
            tep_folder::read_file(&path, LARGEST_CONFIG).map_err(|cause| bad_file(&path, cause))
        };
        let release =
            String::from_utf8_lossy(read("proc/sys/kernel/osrelease")?.trim_ascii()).into_owned();
        read(&format!("boot/config-{release}"))
            .or_else(|error| read(&format!("lib/modules/{release}/config")).map_err(|_| error))
    }

    /// Where it is, as an absolute path.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Timer ticks in a second, from `CONFIG_HZ`.
    pub fn hz(&self) -> Option<u32> {
        self.0.config.configuration.hz
    }

    /// Whether the machine is big-endian, if the configuration says.
    pub fn is_big_endian(&self) -> Option<bool> {
        self.0.config.configuration.order.map(|order| order == ByteOrder::Big)
    }

    /// The kernel's release in the manifest, as `uname -r` gives it.
    pub fn release(&self) -> Option<&str> {
        Some(&self.0.manifest.as_ref()?.release)
    }

    /// The architecture in the manifest, as `uname -m` gives it.
    pub fn arch(&self) -> Option<&str> {
        Some(&self.0.manifest.as_ref()?.arch)
    }

    /// The kernel's GNU build id in the manifest.
    pub fn build_id(&self) -> Option<&[u8]> {
        self.0.manifest.as_ref()?.build_id.as_deref()
    }

    /// The id of the boot in which the folder was written.
    pub fn boot_id(&self) -> Option<&str> {
        self.0.manifest.as_ref()?.boot_id.as_deref()
    }

    /// Its copy of `/proc/kallsyms`, if it has one.
    pub fn kallsyms(&self) -> Option<PathBuf> {
        self.0.kallsyms.clone()
    }

    /// Its listing of `/proc/*/fd`, if it has one. [`Trace::saved_descriptors`] gives it only for a
    /// trace that may be of the same boot.
    pub fn descriptors(&self) -> Option<PathBuf> {
        self.0.descriptors.clone()
    }

    /// What is amiss with it, but leaves it usable.
    pub fn warning(&self) -> Option<String> {
        self.0.warning().map(|warning| warning.to_string())
    }

    /// For a schema that is not a file's, and so names no release.
    pub(crate) fn add_all_to(&self, tables: &mut Tables) -> Result<()> {
        self.add_facts(tables)?;
        if tables.kernel.symbols.lacks_addresses() {
            tables.kernel.symbols = self.symbols()?.unwrap_or_default();
        }
        Ok(())
    }

    fn add_facts(&self, tables: &mut Tables) -> Result<()> {
        let facts = self.0.facts(tep_folder::read_file);
        let verdict = facts.verdict(&tables.kernel).map_err(|it| bad_file(self.path(), it))?;
        verdict.map_err(|found| other_kernel(self.path(), found.clone()))?;
        (tables.kernel.facts, tables.folder) = (Some(facts), Some(self.clone()));
        Ok(())
    }

    fn symbols(&self) -> Result<Option<Symbols>> {
        let Some(path) = &self.0.kallsyms else { return Ok(None) };
        let text = tep_folder::read_file(path, LARGEST_TABLE).map_err(|it| bad_file(path, it))?;
        if let Some(written) = self.0.manifest.as_ref().and_then(|it| it.kallsyms_lines) {
            let lines = numbered_lines(&text).count();
            if lines < written {
                return Err(bad_file(
                    path,
                    format!("it is cut: it has {lines} of {written} lines"),
                ));
            }
        }
        parse_kallsyms(path, &text).map(Some)
    }

    pub(crate) fn first_bad_file(&self, kernel: &Kernel) -> Option<Error> {
        let file = kernel.facts.as_ref()?.bad_files().next()?;
        Some(bad_file(&self.0.btf.join(file.name), file.cause))
    }
}

/// What the user has said of a trace's kernel.
#[derive(Clone, Default)]
pub(crate) struct Given {
    folder: Option<KernelFolder>,
    /// The file and its text, since a pipe cannot be read again.
    kallsyms: Option<(PathBuf, Arc<[u8]>)>,
    warnings: Vec<String>,
}

impl Trace {
    /// Takes HZ, enums and types from a folder, and symbols if the trace has none.
    ///
    /// A folder that contradicts the trace gives [`Error::OtherKernel`], and a damaged one
    /// [`Error::KernelFacts`]; the trace is then unchanged. A module's BTF is read when a format
    /// needs it, so damage inside one comes at the end of the records.
    ///
    /// This replaces the [schema](Self::schema), so call it before making selections and filters.
    pub fn use_kernel_folder(&mut self, folder: &KernelFolder) -> Result<()> {
        self.give(Given { folder: Some(folder.clone()), ..self.given.clone() })
    }

    /// Takes symbols from a copy of `/proc/kallsyms`, if the trace has none. They come before those
    /// of a kernel folder. Like [`use_kernel_folder`](Self::use_kernel_folder), it replaces the schema.
    ///
    /// perf.data says where the kernel lay. Symbols of another boot are moved there, but for those
    /// of modules, which are dropped.
    pub fn use_kallsyms(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let text = File::open(path).and_then(|file| tep_folder::read_all(file, 0, LARGEST_TABLE));
        let text = text.map_err(|cause| bad_file(path, cause))?;
        self.give(Given { kallsyms: Some((path.into(), text.into())), ..self.given.clone() })
    }

    /// Takes the symbols of the running kernel, if this is perf.data with that kernel's build id and
    /// they can be read. Returns whether it did. Otherwise as [`use_kallsyms`](Self::use_kallsyms).
    pub fn use_running_kernel(&mut self) -> bool {
        let (traced, kallsyms) =
            (self.kernel_mapping().and_then(|it| it.build_id), Path::new("/proc/kallsyms"));
        traced.is_some()
            && traced == tep_folder::build_id_of_machine(Path::new("/"))
            && shows_addresses(kallsyms)
            && self.use_kallsyms(kallsyms).is_ok()
    }

    /// What the user should know of the folder and the symbols that were given: that the symbols
    /// are of another boot, or are not used.
    pub fn kernel_warnings(&self) -> &[String] {
        &self.given.warnings
    }

    /// The listing of `/proc/*/fd` that `tep record` put in the file, or else the kernel folder's. It
    /// is an error if the kernel lay elsewhere when the folder was written, since the tasks were then
    /// those of another boot.
    pub fn saved_descriptors(&self) -> Result<Option<Vec<u8>>> {
        if let Body::Dat(storage, Dat { descriptors: Some(part), .. }) = &self.body {
            let content = part.load(&self.reader(storage))?;
            let listing = content.strip_prefix(b"version=1\n").map(|listing| Some(listing.into()));
            return listing
                .ok_or(Error::Unsupported("a later version of the list of descriptors".into()));
        }
        let Some(folder) = &self.given.folder else { return Ok(None) };
        let Some(path) = folder.descriptors() else { return Ok(None) };
        let mapping = self.kernel_mapping();
        let own = || Some((&b"_stext"[..], self.schema.kernel().symbols.address_of(b"_stext")?.0));
        let traced = mapping.as_ref().and_then(anchor).or_else(own);
        let now = traced.zip(folder.symbols()?).and_then(|((name, _), all)| all.address_of(name));
        if now.zip(traced).is_some_and(|((now, _), (_, then))| now != then) {
            return Err(bad_file(&path, "it is of another boot than the trace"));
        }
        tep_folder::read_file(&path, LARGEST_TABLE).map(Some).map_err(|it| bad_file(&path, it))
    }

    fn give(&mut self, mut given: Given) -> Result<()> {
        let mapping = self.kernel_mapping();
        if let Some(folder) = &given.folder {
            let (release, arch) = (self.info.release.as_deref(), self.info.arch.as_deref());
            let build_id = mapping.as_ref().and_then(|it| it.build_id.as_deref());
            let checked = folder.0.check(Traced { release, arch, build_id });
            checked.map_err(|found| other_kernel(folder.path(), found))?;
        }
        self.schema = self.schema.amended(|tables| {
            given.warnings = given.add_symbols(&mut tables.kernel, mapping.as_ref())?;
            let Some(folder) = &given.folder else { return Ok(()) };
            folder.add_facts(tables)?;
            folder.first_bad_file(&tables.kernel).map_or(Ok(()), Err)
        })?;
        self.given = given;
        Ok(())
    }

    /// perf writes it before the first sample.
    fn kernel_mapping(&self) -> Option<Mapping> {
        let all = self.info.is_perf().then(|| self.select().with_tasks_and_mappings())?;
        let records = all.records().ok()?.map_while(Result::ok);
        records.take_while(|record| !matches!(record, Record::Event(_))).find_map(|it| match it {
            Record::Mapping(it) if it.pid == -1 && it.path.starts_with(KERNEL_MAPPING) => Some(*it),
            _ => None,
        })
    }
}

impl Given {
    /// Returns the warnings.
    fn add_symbols(&self, kernel: &mut Kernel, mapping: Option<&Mapping>) -> Result<Vec<String>> {
        let has_own = !kernel.symbols.lacks_addresses();
        let (path, mut symbols) = match (&self.kallsyms, &self.folder) {
            (Some((path, text)), _) => (path.clone(), parse_kallsyms(path, text)?),
            (None, Some(folder)) if !has_own => match folder.kallsyms().zip(folder.symbols()?) {
                Some(found) => found,
                None => return Ok(Vec::new()),
            },
            _ => return Ok(Vec::new()),
        };
        let name = path.display();
        if has_own {
            return Ok(vec![format!("it has symbols of its own, so {name} is not used")]);
        }
        let shift = mapping.map_or(Ok(0), |mapping| shift(&path, &symbols, mapping))?;
        let mut warnings = Vec::new();
        if shift != 0 {
            symbols.move_kernel(shift);
            warnings.push(format!("{name} is of another boot, so it names nothing in modules"));
        }
        kernel.symbols = symbols;
        Ok(warnings)
    }
}

/// The path of perf's mapping of the kernel, up to the name of a symbol.
const KERNEL_MAPPING: &[u8] = b"[kernel.kallsyms]";

/// The symbol whose address perf recorded, and that address. It is 0 if perf was not allowed to know.
fn anchor(mapping: &Mapping) -> Option<(&[u8], u64)> {
    let name = mapping.path.strip_prefix(KERNEL_MAPPING)?;
    (!name.is_empty() && mapping.file_offset != 0).then_some((name, mapping.file_offset))
}

/// How much higher the kernel lay in the trace than in `symbols`. A kernel moves as one piece, so
/// moved symbols are of the traced kernel only if they end where its mapping does.
fn shift(path: &Path, symbols: &Symbols, mapping: &Mapping) -> Result<u64> {
    let address = |name: &[u8]| symbols.address_of(name).map(|(address, _)| address);
    let Some((name, then)) = anchor(mapping) else { return Ok(0) };
    let Some(now) = address(name) else { return Ok(0) };
    let shift = then.wrapping_sub(now);
    let end = mapping.start.wrapping_add(mapping.len).wrapping_sub(shift);
    // Which of them perf takes for the end depends on its version.
    let ends = [&b"_etext"[..], b"_edata", b"_end"].map(address);
    if shift == 0 || ends.contains(&Some(end)) {
        return Ok(shift);
    }
    let (given, traced) = (format!("{now:#x}"), format!("{then:#x}, with another size"));
    Err(other_kernel(path, Contradiction { what: "address", given, traced }))
}

fn parse_kallsyms(path: &Path, text: &[u8]) -> Result<Symbols> {
    let mut symbols = Symbols::default();
    symbols.parse(text).map_err(|cause| bad_file(path, cause))?;
    if symbols.is_empty() {
        Err(bad_file(path, "it has no symbols"))
    } else if symbols.lacks_addresses() {
        Err(bad_file(path, "every address in it is 0; copy /proc/kallsyms as root"))
    } else {
        Ok(symbols)
    }
}

/// The first symbols may be per-CPU variables, of which one is truly at 0.
fn shows_addresses(kallsyms: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(kallsyms).and_then(|file| file.take(4096).read_to_end(&mut start));
    let is_zero = |line: &[u8]| line.iter().take_while(|it| **it != b' ').all(|it| *it == b'0');
    read.is_ok() && numbered_lines(&start).any(|(_, line)| !is_zero(line))
}

fn bad_file(path: &Path, cause: impl ToString) -> Error {
    Error::KernelFacts { path: path.into(), cause: cause.to_string() }
}

fn unusable(tep_folder::Error { path, cause }: tep_folder::Error) -> Error {
    Error::KernelFacts { path, cause }
}

fn other_kernel(path: &Path, Contradiction { what, given, traced }: Contradiction) -> Error {
    Error::OtherKernel { path: path.into(), what, given, traced }
}
