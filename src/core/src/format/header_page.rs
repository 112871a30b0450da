//! The `header_page` file: the layout of a ring-buffer page.

use super::{Field, Layout};
use crate::text::{LineError, numbered_lines};

/// The members of a page's header. A member that the file lacks has offset and size 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeaderPage {
    /// The time of the page's first record.
    pub timestamp: Layout,
    /// The length of the data. It is as wide as the kernel's `long`.
    pub commit: Layout,
    /// The records.
    pub data: Layout,
}

impl HeaderPage {
    /// Reads the file.
    pub fn parse(text: &[u8]) -> Result<Self, LineError> {
        let mut header = Self::default();
        for (number, line) in numbered_lines(text) {
            let field =
                Field::parse(line, true).ok_or_else(|| LineError::new(number, line, "a field"))?;
            match field.name.as_str() {
                "timestamp" => header.timestamp = field.layout,
                "commit" => header.commit = field.layout,
                "data" => header.data = field.layout,
                _ => {}
            }
        }
        Ok(header)
    }

    /// The layout of kernels too old to have the file, whose pages had 4096 bytes.
    pub fn old(long_size: u32) -> Self {
        let data_offset = long_size.saturating_add(8);
        let layout = |offset, size| Layout { offset, size, ..Layout::default() };
        Self {
            timestamp: layout(0, 8),
            commit: layout(0, long_size),
            data: layout(data_offset, 4096u32.saturating_sub(data_offset)),
        }
    }

    /// The size of a whole page, or 0 if it is not known.
    pub fn page_size(&self) -> u32 {
        self.data.offset.saturating_add(self.data.size)
    }
}
