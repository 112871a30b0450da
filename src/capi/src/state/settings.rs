//! What the caller said about the traced machine.

use std::ffi::c_int;

use tep_core::format::{HeaderPage, Layout};
use tep_core::page::MAX_PAGE_SIZE;
use tep_core::{ByteOrder, Machine};

/// The values are kept as they were given, for the getters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Settings {
    pub(crate) cpus: c_int,
    pub(crate) long_size: c_int,
    pub(crate) page_size: c_int,
    pub(crate) file_order: ByteOrder,
    pub(crate) local_order: ByteOrder,
    pub(crate) header_page: HeaderPage,
    pub(crate) old_format: bool,
    pub(crate) test_filters: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            cpus: 0,
            long_size: 0,
            page_size: 0,
            file_order: ByteOrder::HOST,
            local_order: ByteOrder::HOST,
            header_page: HeaderPage::default(),
            old_format: false,
            test_filters: false,
        }
    }
}

impl Settings {
    /// Callers may leave the long size unset; the page header or this machine's then stands in.
    pub(super) fn machine(&self) -> Machine {
        let long_size = [self.long_size as u32, self.header_page.commit.size]
            .into_iter()
            .find(|size| matches!(size, 4 | 8))
            .map_or(Machine::HOST.long_size, |size| size as u8);
        let same = self.file_order == self.local_order;
        Machine { order: if same { ByteOrder::HOST } else { ByteOrder::HOST.swapped() }, long_size }
    }

    /// The size of a ring-buffer page, if the page header or the page size is set: the larger.
    pub(super) fn known_page_size(&self) -> Option<usize> {
        let header = &self.header_page;
        let declared = if header.data.size > 0 { header.page_size() } else { 0 };
        let size = declared.max(self.page_size.try_into().unwrap_or(0));
        (size > 0).then_some(size as usize)
    }

    /// The most bytes that a record of unknown size can have.
    pub(super) fn largest_record(&self) -> usize {
        self.known_page_size().unwrap_or(4096).min(MAX_PAGE_SIZE)
    }

    /// Takes those members of a page's header that `part` describes.
    pub(super) fn add_to_header_page(&mut self, part: &HeaderPage) {
        let all = &mut self.header_page;
        for (known, new) in [
            (&mut all.timestamp, part.timestamp),
            (&mut all.commit, part.commit),
            (&mut all.data, part.data),
        ] {
            if new != Layout::default() {
                *known = new;
            }
        }
    }
}
