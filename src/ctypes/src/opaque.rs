//! The structs whose members are private. C only holds pointers to them.

/// Everything that is known about one trace. Its members are private.
///
/// Any number of threads may look up, filter, print and register task names on one handle. Calls
/// that parse or set something need the handle to themselves.
pub enum tep_handle {}

/// What the library keeps about an event. Its members are private.
pub enum tep_print_parse {}

/// A task that `tep_data_pid_from_comm` found. Its members are private.
pub enum tep_cmdline {}

/// The plugins that one call of `tep_load_plugins` loaded. Its members are private.
pub enum tep_plugin_list {}

/// A position in one sub-buffer (page) of the kernel's ring buffer. Its members are private.
pub enum kbuffer {}
