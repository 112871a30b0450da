//! Opening the files that the arguments name.

use std::io::{self, IsTerminal};
use std::path::Path;

use tep_analysis::{Analysis, Census};
use tep_file::{Predicate, Trace};

use crate::failure::{Failure, warn};
use crate::progress::Progress;

/// The file that trace-cmd writes unless told otherwise.
pub const DEFAULT: &str = "trace.dat";

/// Opens a trace; `-` is standard input. Files are read and not mapped, so that one which is cut
/// meanwhile gives an error and not a signal.
pub fn open(path: &Path) -> Result<Trace, Failure> {
    let trace = if path != Path::new("-") {
        Trace::open(path)
    } else if io::stdin().is_terminal() {
        return Err(Failure::Usage("standard input is a terminal, not a trace".into()));
    } else {
        Trace::from_stream(io::stdin().lock())
    };
    let trace = trace.map_err(|error| Failure::reading(path, error))?;
    if let Some(buffer) = trace.info().buffers_in_other_units().next() {
        let [own, main] =
            [&buffer.clock, &trace.info().clock].map(|it| it.as_deref().unwrap_or(""));
        warn(format!(
            "{}: buffer {:?} has the clock {own}, not {main}: its times are in another unit",
            path.display(),
            buffer.name
        ));
    }
    Ok(trace)
}

/// Counts the `chosen` records of a trace, with a progress bar.
pub fn census<'t>(trace: &'t Trace, chosen: &Predicate) -> Census<'t> {
    let (mut census, progress) = (Census::new(trace.schema()), Progress::new());
    census.run(trace.records_where(chosen.clone()), |at| progress.set(at));
    census
}

/// The failure for an error in choosing records. In a damaged file, a name may be missing through
/// no fault of the user's.
pub fn selection_failure(path: &Path, trace: &Trace, error: tep_file::Error) -> Failure {
    Failure::reading(path, trace.check().err().unwrap_or(error))
}
