//! The function and the binary behind each address of a perf sample; `docs/symbols.md` is the manual.
//!
//! ```no_run
//! use tep_analysis::Analysis;
//! use tep_analysis::symbols::{Search, Symbolizer};
//!
//! let trace = tep_file::Trace::open("perf.data")?;
//! let mut symbolizer = Symbolizer::new(trace.schema(), Search::from_environment());
//! for record in trace.select().with_tasks_and_mappings().records()? {
//!     let record = record?;
//!     symbolizer.feed(&record);
//!     let tep_file::Record::Event(event) = record else { continue };
//!     println!("{:?}", event.sample().map(|sample| symbolizer.ip_location(sample)));
//! }
//! # Ok::<(), tep_file::Error>(())
//! ```

mod binaries;
mod demangle;
mod elf;
mod kernel;
mod search;
mod spaces;

use std::fmt;
use std::sync::Arc;

use tep_file::{Error, Location, Record, Sample, Schema};

use self::binaries::Binaries;
use self::kernel::KernelCode;
pub use self::search::Search;
use self::spaces::Spaces;
use crate::Analysis;

/// Follows each process's mappings, and names addresses by them.
///
/// Feed it the chosen records, with [tasks and mappings](tep_file::Predicate::with_tasks_and_mappings).
/// That is cheap: a binary is read only when an address in it is first asked about.
pub struct Symbolizer {
    kernel: KernelCode,
    spaces: Spaces,
    binaries: Binaries,
    has_seen_samples: bool,
}

impl Symbolizer {
    /// The kernel's symbols are those of `schema`.
    pub fn new(schema: &Arc<Schema>, search: Search) -> Self {
        Self {
            kernel: KernelCode::new(Arc::clone(schema)),
            spaces: Spaces::default(),
            binaries: Binaries::new(search),
            has_seen_samples: false,
        }
    }

    /// Feeds it a record, and fills in the locations if that is a sample.
    pub fn feed_and_locate(&mut self, record: &mut Record<'_>) {
        self.feed(record);
        let Record::Event(event) = record else { return };
        if let Some(sample) = event.sample_mut() {
            (sample.ip_location, sample.locations) =
                (self.ip_location(sample), self.locations(sample));
        }
    }

    /// Where the instruction pointer of the sample that was fed last lies.
    pub fn ip_location(&mut self, sample: &Sample) -> Location {
        sample.ip.map(|ip| self.find(sample, ip, sample.in_kernel, false)).unwrap_or_default()
    }

    /// Where each frame of its call chain lies.
    pub fn locations(&mut self, sample: &Sample) -> Vec<Location> {
        let first_user_frame = sample.kernel_frames;
        let find = |(depth, &address)| {
            self.find(sample, address, depth < first_user_frame, depth > first_user_frame)
        };
        sample.call_chain.iter().enumerate().map(find).collect()
    }

    fn find(&mut self, sample: &Sample, address: u64, in_kernel: bool, returns: bool) -> Location {
        if sample.in_guest {
            return Location::default();
        } else if in_kernel {
            return self.kernel.find(address);
        }
        let range = sample.pid.and_then(|pid| self.spaces.find(pid, address));
        range.map_or_else(Location::default, |range| {
            self.binaries.find(range.binary, range.file_offset_of(address), returns)
        })
    }

    /// A message for each binary that was needed and found, but is another build or is damaged.
    pub fn warnings(&self) -> Vec<String> {
        let too_many = self.spaces.has_overflowed().then(|| {
            "the processes have too many mappings to follow, so some addresses have no names".into()
        });
        self.binaries.warnings().iter().cloned().chain(too_many).collect()
    }

    /// What else left addresses without a name, each with the option that would help.
    pub fn hints(&self) -> Vec<String> {
        let kernel = self.kernel.lacks_symbols().then(|| {
            "the kernel's addresses have no names; give --kernel DIR or --kallsyms FILE".into()
        });
        kernel.into_iter().chain(self.binaries.hints()).collect()
    }
}

impl<'t> Analysis<'t> for Symbolizer {
    type Output = ();

    fn feed(&mut self, record: &Record<'t>) {
        match record {
            // perf makes up forks for the tasks that were running already, and lists their mappings.
            Record::Task(change) => {
                self.spaces.change(change, change.time == 0 && !self.has_seen_samples);
            }
            Record::Mapping(mapping) if mapping.pid == -1 => self.kernel.map(mapping),
            Record::Mapping(mapping) => {
                let binary = mapping.is_executable.then(|| self.binaries.add(mapping));
                self.spaces.map(mapping, binary);
            }
            _ => self.has_seen_samples = true,
        }
    }

    fn finish(&mut self, _: Option<Error>) {}
}

impl fmt::Debug for Symbolizer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Symbolizer").finish_non_exhaustive()
    }
}
