//! The way to `tep-core`'s objects for the one crate that needs them: `tep-report`, which runs the
//! plugins and so compiles print formats for itself.
//!
//! **Not covered by this crate's promise of stability.** These functions, and the types that they
//! return, may change in any release.

use tep_core::Kernel;
use tep_core::format::{CommonFields, EventFormat};

use crate::{EventType, Schema};

/// The symbols, strings and BTF, which are loaded if they have not been yet.
pub fn kernel(schema: &Schema) -> &Kernel {
    schema.kernel()
}

/// The same, at the addresses of the boot that a buffer was recorded in.
#[inline]
pub fn kernel_of(schema: &Schema, buffer: usize) -> &Kernel {
    schema.kernel_of(buffer)
}

/// Where the pid, the flags and the like lie in every record.
pub fn common_fields(schema: &Schema) -> &CommonFields {
    &schema.catalog.common
}

/// The parsed format. `None` for perf's counters, for unknown events and for a damaged format.
pub fn format(event_type: &EventType) -> Option<&EventFormat> {
    event_type.parsed().map(|parsed| &parsed.format)
}
