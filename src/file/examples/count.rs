//! Counts the events of each kind in a trace, and the events that were lost.

use tep_file::{Record, Trace, TypeMap};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: count FILE")?;
    let trace = Trace::open(path)?;
    let (mut counts, mut lost) = (TypeMap::new(trace.schema(), |_| 0u64), 0);
    let outcome = trace.records().try_for_each(|record| -> tep_file::Result<()> {
        match record? {
            Record::Event(event) => counts[event.event_type()] += 1,
            Record::Lost(gap) => lost += gap.count.unwrap_or(0),
            _ => {}
        }
        Ok(())
    });
    for kind in trace.event_types().iter().filter(|kind| counts[kind] > 0) {
        println!("{:>10} {kind}", counts[kind]);
    }
    println!("{:>10} events, and {lost} lost", counts.values().sum::<u64>());
    Ok(outcome.map_err(|error| error.to_string())?)
}
