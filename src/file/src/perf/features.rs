//! The optional parts of perf.data: tracepoint formats, event names, facts about the machine.

use tep_core::ByteOrder;

use super::Opening;
use crate::metadata::Preamble;
use crate::reader::{Reader, text};
use crate::{Error, Result, limits};

pub(super) const PART: &str = "the features";

pub(super) const TRACING_DATA: u64 = 1;
const BUILD_IDS: u64 = 2;
const HOSTNAME: u64 = 3;
const RELEASE: u64 = 4;
const VERSION: u64 = 5;
const ARCH: u64 = 6;
const CPU_COUNT: u64 = 7;
const EVENT_NAMES: u64 = 12;
const DIRECTORY: u64 = 24;
const COMPRESSED: u64 = 27;
const CLOCK_DATA: u64 = 29;
const SIMPLEPERF_META_INFO: u64 = 129;

/// Reads the header's bitmap of features.
pub(super) fn listed(header: &mut Reader) -> Result<Vec<u64>> {
    let mut words = [header.u64()?, header.u64()?, header.u64()?, header.u64()?];
    // The bitmap is made of longs. The host name is always present, which shows their size.
    let has_hostname = |word: u64| word >> HOSTNAME & 1 != 0;
    if header.order == ByteOrder::Big && !has_hostname(words[0]) && has_hostname(words[0] >> 32) {
        words = words.map(|word| word.rotate_left(32));
    }
    Ok((0..256).filter(|bit| words[*bit as usize / 64] >> (bit % 64) & 1 != 0).collect())
}

fn string(reader: &mut Reader) -> Result<String> {
    Ok(text(&reader.counted(4, limits::NAME)?))
}

impl Opening {
    /// Reads each feature that `table` points to. Only a variant that cannot be read is an error.
    pub(super) fn read_features(&mut self, mut table: Reader, features: &[u64]) -> Result<()> {
        if features.contains(&DIRECTORY) {
            return Err(Error::Unsupported(
                "the folder that `perf record --threads` writes".into(),
            ));
        }
        for &feature in features {
            let read = table.u64().and_then(|offset| {
                let len = table.u64()?;
                if feature == BUILD_IDS {
                    self.build_ids = Some((offset, len));
                }
                let reader = table.range(offset, len, PART);
                self.read_feature(feature, reader.clone())?;
                reader.require(len)
            });
            self.fault.check(read);
        }
        Ok(())
    }

    pub(super) fn read_feature(&mut self, feature: u64, mut reader: Reader) -> Result<()> {
        let info = &mut self.info;
        match feature {
            _ if reader.remaining() == 0 => {}
            TRACING_DATA => self.read_tracing_data(reader)?,
            HOSTNAME => info.hostname = Some(string(&mut reader)?),
            RELEASE => info.release = Some(string(&mut reader)?),
            VERSION => info.recorder = Some(format!("perf {}", string(&mut reader)?)),
            ARCH => {
                let arch = string(&mut reader)?;
                if self.metadata.formats.is_empty() {
                    info.long_size = if arch.contains("64") || arch == "s390x" { 8 } else { 4 };
                }
                info.arch = Some(arch);
            }
            CPU_COUNT => info.cpu_count = reader.limited(4, limits::CPUS)? as u32,
            EVENT_NAMES => {
                let (count, attr_size) = (reader.limited(4, limits::ATTRIBUTES)?, reader.u32()?);
                for index in 0..count {
                    reader.skip(attr_size.into())?;
                    let ids = reader.u32()?;
                    self.attrs.rename_nth(index, string(&mut reader)?);
                    reader.skip(8 * u64::from(ids))?;
                }
            }
            SIMPLEPERF_META_INFO => self.read_meta_info(reader)?,
            COMPRESSED => info.compression = Some("zstd"),
            CLOCK_DATA => {
                reader.skip(8)?;
                let (wall, clock) = (reader.u64()?, reader.u64()?);
                info.epoch_offset = Some(wall.wrapping_sub(clock) as i64);
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn read_tracing_data(&mut self, mut reader: Reader) -> Result<()> {
        let Preamble { version, machine, .. } = Preamble::read(&mut reader)?;
        self.metadata.read_in_sequence(&mut reader, version != "0.5")?;
        self.info.long_size = self.metadata.commit_size.unwrap_or(machine.long_size);
        Ok(())
    }
}
