//! Where an address of a sample lies.

use std::sync::Arc;

/// The function and the binary that an address of a [`Sample`](crate::Sample) lies in. This crate
/// reads no binaries, so it is for a symbolizer to say. The default is an address of which nothing
/// is known. A clone is cheap.
///
/// ```
/// let start = tep_file::Location::new(Some("main".into()), b"/usr/bin/true");
/// let frame = start.at(0x1c);
/// assert_eq!((frame.function(), frame.offset()), (Some("main"), Some(0x1c)));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    names: Option<Arc<Names>>,
    offset: u64,
}

#[derive(Debug, PartialEq, Eq)]
struct Names {
    function: Option<String>,
    binary: Vec<u8>,
}

impl Location {
    /// The start of a function of `binary`, or without one, somewhere in `binary`.
    pub fn new(function: Option<String>, binary: &[u8]) -> Self {
        Self { names: Some(Arc::new(Names { function, binary: binary.into() })), offset: 0 }
    }

    /// The place that is `offset` bytes into the same function.
    #[must_use]
    pub fn at(&self, offset: u64) -> Self {
        Self { names: self.names.clone(), offset }
    }

    /// The function's name.
    pub fn function(&self) -> Option<&str> {
        self.names.as_ref()?.function.as_deref()
    }

    /// How far the address is past the function's start.
    pub fn offset(&self) -> Option<u64> {
        self.function().map(|_| self.offset)
    }

    /// The file's path on the traced machine, or a name such as `[kernel.kallsyms]`, `[ext4]` or
    /// `[vdso]`.
    pub fn binary(&self) -> Option<&[u8]> {
        Some(&self.names.as_ref()?.binary)
    }
}
