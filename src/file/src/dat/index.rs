//! Finds a time in trace.dat without decoding what lies before it, by bisecting each CPU's blocks.

use tep_core::page::{Cursor, Header, Layout};

use super::blocks::{Blocks, Place};
use crate::compression::Decompressor;
use crate::pages::time::CpuClock;

/// So many places of each CPU, evenly spread, must be in time order for a search to be trusted.
const SAMPLES: usize = 8;

/// The places at which each CPU can be entered, in the order of the merge's streams.
pub(crate) struct TimeIndex<'t> {
    cpus: Vec<CpuIndex<'t>>,
    decompressor: Decompressor,
}

pub(super) struct CpuIndex<'t> {
    pub blocks: Blocks<'t>,
    pub places: Vec<Place>,
    pub layout: Layout,
    pub page_size: usize,
    pub clock: CpuClock<'t>,
}

impl<'t> TimeIndex<'t> {
    /// `None` if a CPU's times are seen to go back, or its pages to be damaged.
    pub(super) fn new(cpus: Vec<CpuIndex<'t>>) -> Option<Self> {
        let mut decompressor = Decompressor::default();
        for cpu in cpus.iter().filter(|cpu| cpu.places.len() > 1) {
            let mut samples: Vec<_> =
                (0..=SAMPLES).map(|n| n * (cpu.places.len() - 1) / SAMPLES).collect();
            samples.dedup();
            let times = samples.into_iter().map(|at| cpu.time_at(at, &mut decompressor));
            times.collect::<Option<Vec<_>>>().filter(|times| times.is_sorted())?;
        }
        Some(Self { cpus, decompressor })
    }

    /// The time that lies `steps` places before `time` on the busiest CPU; `None` if the trace
    /// does not go back so far.
    pub fn time_before(&mut self, time: u64, steps: usize) -> Option<u64> {
        let earlier = |cpu: &CpuIndex| {
            let at = cpu.last_before(time, &mut self.decompressor)?.checked_sub(steps)?;
            cpu.time_at(at, &mut self.decompressor).filter(|earlier| *earlier < time)
        };
        self.cpus.iter().filter_map(earlier).max()
    }

    /// Where each CPU must be entered for all its records after `time`, and one before them. `None`
    /// stands for its start.
    pub fn places(&mut self, time: u64) -> Vec<Option<Place>> {
        let place = |cpu: &CpuIndex| {
            let at = cpu.last_before(time.saturating_add(1), &mut self.decompressor);
            at.filter(|at| *at > 0).map(|at| cpu.places[at])
        };
        self.cpus.iter().map(place).collect()
    }
}

impl CpuIndex<'_> {
    /// The last place whose first record is before `time`. A damaged one counts as later, which
    /// only makes the reading start sooner.
    fn last_before(&self, time: u64, decompressor: &mut Decompressor) -> Option<usize> {
        let (mut low, mut high) = (0, self.places.len());
        while low < high {
            let middle = (low + high) / 2;
            match self.time_at(middle, decompressor) {
                Some(first) if first < time => low = middle + 1,
                _ => high = middle,
            }
        }
        low.checked_sub(1)
    }

    /// The time of the first record in the block at a place.
    fn time_at(&self, at: usize, decompressor: &mut Decompressor) -> Option<u64> {
        let block = self.blocks.from(self.places[at]).next(decompressor)?.ok()?;
        block.chunks(self.page_size).find_map(|page| {
            let room = self.page_size - self.layout.header_size();
            let header = Header::read(self.layout, page).filter(|it| it.data_size() <= room)?;
            let cursor = Cursor::with_header(self.layout, header, page);
            (!cursor.at_end()).then(|| self.clock.convert(cursor.time()))
        })
    }
}
