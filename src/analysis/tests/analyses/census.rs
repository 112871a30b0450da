//! The census.

use tep_analysis::{Analysis, Census, Tally};
use tep_builder::Kernel;
use tep_builder::dat::{Dat, Item, Variant};

#[test]
fn counts_are_up_to_date_after_each_record() {
    let mut dat = Dat::new(Variant::Plain, Kernel::new(false, 8), &[&[10, 40], &[20, 30]]);
    dat.buffers[0].cpus[0].insert(1, Item::Lost(Some(5)));
    dat.buffers[0].cpus[1].insert(1, Item::Lost(None));
    let trace = crate::open(dat.bytes());
    let (mut census, tick) = (Census::new(trace.schema()), trace.event_type("tick").unwrap());
    let feed = |record: tep_file::Result<_>| {
        census.feed(&record.unwrap());
        census.count(tick)
    };
    assert_eq!(trace.records().map(feed).collect::<Vec<_>>(), [1, 2, 2, 3, 3, 4]);
    assert_eq!(census.span(), Some((10, 40)));
    let Tally { events, lost, gaps, unsized_gaps, .. } = census.total();
    assert_eq!((events, lost, gaps, unsized_gaps), (4, 5, 2, 1));
    let lost: Vec<_> = census.cpus(0).map(|(cpu, tally)| (cpu, tally.lost)).collect();
    assert_eq!(lost, [(Some(0), 5), (Some(1), 0)]);
}
