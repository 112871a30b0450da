//! Limits on what a file may declare. `docs/crate.md` lists them; each is far above anything real.

use crate::{Error, Result};

const MIB: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    what: &'static str,
    pub most: u64,
}

const fn limit(what: &'static str, most: u64) -> Limit {
    Limit { what, most }
}

pub(crate) const PAGE: Limit = limit("the page size", tep_core::page::MAX_PAGE_SIZE as u64);
pub(crate) const SECTION: Limit = limit("the size of a metadata section", 128 * MIB);
pub(crate) const OPTIONS: Limit = limit("the total size of the options", 64 * MIB);
pub(crate) const SECTIONS: Limit = limit("the number of sections", 1 << 16);
pub(crate) const FORMAT: Limit = limit("the size of an event format", MIB);
pub(crate) const FORMATS: Limit = limit("the number of event formats", 1 << 16);
pub(crate) const NAME: Limit = limit("the length of a name", 4096);
pub(crate) const CPUS: Limit = limit("the number of CPUs", 1 << 16);
pub(crate) const BUFFERS: Limit = limit("the number of buffers", 4096);
pub(crate) const BOOTS: Limit = limit("the number of buffers kept from earlier boots", 8);
pub(crate) const STREAMS: Limit = limit("the number of per-CPU buffers", 1 << 16);
pub(crate) const CHUNK: Limit = limit("the size of a compressed chunk of pages", 16 * MIB);
pub(crate) const SOURCE_BLOCK: Limit =
    limit("the size of a block of pages from a source", 16 * MIB);
pub(crate) const HELD: Limit = limit("the data held to put records in time order", 512 * MIB);
pub(crate) const ATTRIBUTES: Limit = limit("the number of perf events", 1 << 16);
pub(crate) const SAMPLE_IDS: Limit = limit("the number of perf sample ids", 1 << 22);
pub(crate) const TASKS: Limit = limit("the number of tasks", 1 << 22);

impl Limit {
    /// `value`, which was declared at `offset`, if it is within the limit.
    pub fn check(self, value: u64, offset: u64) -> Result<usize> {
        if value > self.most {
            return Err(Error::Limit { what: self.what, offset, value, limit: self.most });
        }
        Ok(value as usize)
    }
}
