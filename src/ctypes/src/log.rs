//! Levels of logging.

/// How much the library says. Each level includes those before it.
#[repr(C)]
pub enum tep_loglevel {
    /// Nothing.
    TEP_LOG_NONE = 0,
    /// The default. The library has no message of this level.
    TEP_LOG_CRITICAL,
    /// Errors.
    TEP_LOG_ERROR,
    /// Input that was not understood, and plugins that did not load.
    TEP_LOG_WARNING,
    /// Plugins and handlers as they are registered.
    TEP_LOG_INFO,
    /// Details for debugging.
    TEP_LOG_DEBUG,
    /// Everything.
    TEP_LOG_ALL,
}
