//! Where each CPU's pages are, and how many bytes they have.

use super::Extent;
use crate::pages::describe;
use crate::reader::Reader;
use crate::trace::Body;
use crate::{Result, Trace};

/// One entry of a trace.dat's table of CPUs; from [`Trace::cpu_data`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CpuData {
    /// The CPU.
    pub cpu: u32,
    /// Where its data starts in the file.
    pub offset: u64,
    /// The size of its pages in bytes, after decompression.
    pub size: u64,
    /// Whether they are stored compressed.
    pub compressed: bool,
}

impl Trace {
    /// The CPUs that the file lists for its top buffer, in order. Version 6 also lists those
    /// without data, and perf.data has no such list.
    ///
    /// ```
    /// let trace = tep_file::Trace::open("../../capi-tests/fixtures/markers.dat")?;
    /// assert!(trace.cpu_data()?.iter().all(|cpu| cpu.size % 4096 == 0));
    /// # Ok::<(), tep_file::Error>(())
    /// ```
    pub fn cpu_data(&self) -> Result<Vec<CpuData>> {
        let Body::Dat(storage, dat) = &self.body else { return Ok(Vec::new()) };
        let (buffer, file) = (&dat.buffers[0], self.reader(storage));
        let filled = buffer.cpus.iter().filter(|(_, extent)| extent.len > 0);
        let entry = |&(cpu, Extent { offset, len, compression }): &(u32, Extent)| {
            let compressed = compression.is_some();
            let size = match compressed && len > 0 {
                // Some versions of trace-cmd leave the count of chunks out of the length.
                true => unpacked_size(file.range(
                    offset,
                    len.saturating_add(4),
                    describe(&buffer.name, cpu),
                ))?,
                false => len,
            };
            Ok(CpuData { cpu, offset, size, compressed })
        };
        let mut entries = filled.chain(&buffer.empty).map(entry).collect::<Result<Vec<_>>>()?;
        entries.sort_by_key(|entry| entry.cpu);
        Ok(entries)
    }
}

fn unpacked_size(mut chunks: Reader) -> Result<u64> {
    (0..chunks.u32()?).try_fold(0, |total, _| {
        let (packed, unpacked) = (chunks.u32()?, chunks.u32()?);
        chunks.skip(packed.into())?;
        Ok(total + u64::from(unpacked))
    })
}
