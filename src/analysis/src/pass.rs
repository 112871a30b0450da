//! A pass in which one thread reads while another analyses.

use tep_file::{Converted, Error, Record, Records, map_in_order};

/// Gives `feed` every record in order, and returns the error that the records ended with. `progress`
/// is told of [`Records::progress`] every few thousand records. Either can stop the pass by failing.
pub fn for_each_record<'t, E: Send>(
    mut records: Records<'t>,
    mut progress: impl FnMut((u64, u64)) -> Result<(), E> + Send,
    mut feed: impl FnMut(&mut Record<'t>) -> Result<(), E> + Send,
) -> Result<Option<Error>, E> {
    let (mut fault, unpacker) = (None, records.unpacker());
    let fill = |batch: &mut Vec<_>| {
        progress(records.progress())?;
        Ok(records.next_stretch(batch).map_err(|error| fault = Some(error)) == Ok(true))
    };
    let hand_over = |batch: &mut Vec<_>, ready: &mut Vec<_>| {
        unpacker.run();
        std::mem::swap(batch, ready);
        Converted::All
    };
    map_in_order(fill, hand_over, |ready| {
        ready.iter_mut().try_for_each(&mut feed).map(|()| ready.clear())
    })?;
    // Feeding may have been the first to need a damaged format or table.
    Ok(fault.or_else(|| records.trace().check().err()))
}
