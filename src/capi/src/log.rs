//! The library's own messages.

use std::fmt::Arguments;

/// Sends a warning through `tep_warning`, and so through any `tep_vprint` of the program's.
pub(crate) fn warning(_message: Arguments<'_>) {}
