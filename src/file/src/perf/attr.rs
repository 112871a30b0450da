//! `perf_event_attr`: what an event is, and which members its samples have.

use foldhash::HashMap;
use tep_core::ByteOrder;

use super::sample::member;
use crate::reader::Reader;
use crate::{Result, limits};

pub(super) const PART: &str = "the event attributes";
/// The size of the first version of the attribute. Later kernels only add to it.
pub(super) const SMALLEST: u64 = 64;

const TYPE_HARDWARE: u32 = 0;
const TYPE_SOFTWARE: u32 = 1;
const TYPE_TRACEPOINT: u32 = 2;

pub(crate) struct Attr {
    pub(super) name: Option<String>,
    kind: u32,
    config: u64,
    /// The period of every sample, unless the kernel varies it to hold a frequency.
    pub(super) period: Option<u64>,
    pub(super) members: u64,
    pub(super) read_format: u64,
    /// Whether a task's children get counters of their own, under the same id.
    pub(super) inherits: bool,
    /// Whether records other than samples end with a time, an id and the like.
    has_trailer: bool,
    clock_id: Option<u32>,
}

impl Attr {
    pub(super) fn read(mut reader: Reader) -> Result<Self> {
        let (kind, size, config) = (reader.u32()?, reader.u32()?, reader.u64()?);
        let (period, members, read_format) = (reader.u64()?, reader.u64()?, reader.u64()?);
        // The flags are bit fields, which a big-endian compiler fills from the top.
        let flags = reader.u64()?;
        let flags = if reader.order == ByteOrder::Big { flags.reverse_bits() } else { flags };
        let [inherits, by_frequency, has_trailer, has_clock] =
            [1, 10, 18, 25].map(|bit| flags >> bit & 1 != 0);
        let mut clock_id = None;
        if has_clock && size >= 96 {
            reader.skip(44)?;
            clock_id = Some(reader.u32()?);
        }
        let period = (!by_frequency).then_some(period);
        Ok(Self {
            name: None,
            kind,
            config,
            period,
            members,
            read_format,
            inherits,
            has_trailer,
            clock_id,
        })
    }

    /// The id of its format, if it is a tracepoint.
    pub fn tracepoint(&self) -> Option<u64> {
        (self.kind == TYPE_TRACEPOINT).then_some(self.config)
    }

    /// The name that the file gives it, or else perf's usual one.
    pub fn name(&self) -> String {
        const HARDWARE: &str = "cycles instructions cache-references cache-misses branches \
            branch-misses bus-cycles stalled-cycles-frontend stalled-cycles-backend ref-cycles";
        const SOFTWARE: &str = "cpu-clock task-clock page-faults context-switches cpu-migrations \
            minor-faults major-faults alignment-faults emulation-faults dummy bpf-output";
        let Self { kind, config, .. } = *self;
        let names = match kind {
            TYPE_HARDWARE => HARDWARE,
            TYPE_SOFTWARE => SOFTWARE,
            _ => "",
        };
        let usual = usize::try_from(config).ok().and_then(|n| names.split_whitespace().nth(n));
        match (self.name.as_deref().or(usual), kind) {
            (Some(name), _) => name.to_owned(),
            (None, TYPE_TRACEPOINT) => format!("tracepoint-{config}"),
            (None, _) => format!("type-{kind}-config-{config:#x}"),
        }
    }

    /// Whether it is the event of `perf record --off-cpu`, whose samples a BPF program writes.
    pub(super) fn is_off_cpu(&self) -> bool {
        const BPF_OUTPUT: u64 = 10;
        (self.kind, self.config) == (TYPE_SOFTWARE, BPF_OUTPUT)
            && self.name.as_deref().is_some_and(|name| name.starts_with("offcpu-time"))
    }

    /// The name of its clock, as tracefs spells it.
    pub(super) fn clock(&self) -> &'static str {
        match self.clock_id {
            None => "perf",
            Some(0) => "realtime",
            Some(1) => "mono",
            Some(4) => "mono_raw",
            Some(7) => "boot",
            Some(11) => "tai",
            Some(_) => "unknown",
        }
    }

    /// The offset of `wanted` in the body of a record that is not a sample.
    pub(super) fn in_trailer(&self, body: &[u8], wanted: u64) -> Option<usize> {
        use member::{CPU, ID, IDENTIFIER, STREAM_ID, TID, TIME};
        let present = [IDENTIFIER, CPU, STREAM_ID, ID, TIME, TID].into_iter();
        let from_end = present.filter(|m| self.members & m != 0).position(|m| m == wanted)?;
        body.len().checked_sub(8 * (from_end + 1)).filter(|_| self.has_trailer)
    }
}

/// The events of a file, and which of them each record belongs to.
#[derive(Default)]
pub(super) struct Attrs {
    all: Vec<Attr>,
    by_id: HashMap<u64, usize>,
    id_count: u64,
}

impl Attrs {
    pub fn all(&self) -> &[Attr] {
        &self.all
    }

    pub fn add(&mut self, attr: Attr, mut ids: Reader) -> Result<()> {
        limits::ATTRIBUTES.check(self.all.len() as u64 + 1, ids.place())?;
        self.id_count += ids.remaining() / 8;
        limits::SAMPLE_IDS.check(self.id_count, ids.place())?;
        while ids.remaining() >= 8 {
            self.by_id.insert(ids.u64()?, self.all.len());
        }
        self.all.push(attr);
        Ok(())
    }

    pub fn of_id(&self, id: u64) -> Option<usize> {
        self.by_id.get(&id).copied()
    }

    pub fn rename(&mut self, id: u64, name: String) {
        if let Some(index) = self.of_id(id) {
            self.rename_nth(index, name);
        }
    }

    pub fn rename_nth(&mut self, index: usize, name: String) {
        if let Some(attr) = self.all.get_mut(index).filter(|_| !name.is_empty()) {
            attr.name = Some(name);
        }
    }

    /// The index of the event that made a record. All events keep their id in the same place.
    pub fn of_record(&self, order: ByteOrder, body: &[u8], is_sample: bool) -> Option<usize> {
        use member::{ADDRESS, ID, IDENTIFIER, IP, TID, TIME};
        let first = self.all.first()?;
        let id_member = [IDENTIFIER, ID].into_iter().find(|member| first.members & member != 0);
        let offset = match id_member.filter(|_| self.all.len() > 1) {
            None => None,
            Some(member) if !is_sample => first.in_trailer(body, member),
            Some(IDENTIFIER) => Some(0),
            Some(_) => {
                Some(8 * (first.members & (IP | TID | TIME | ADDRESS)).count_ones() as usize)
            }
        };
        match offset.map_or(Some(0), |offset| order.u64(body, offset))? {
            // perf gives no id to the records that it makes up for tasks that already ran.
            0 => Some(0),
            id => self.of_id(id),
        }
    }
}
