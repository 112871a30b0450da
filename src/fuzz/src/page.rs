//! Ring-buffer pages, and the file that describes their header.

use tep_core::format::HeaderPage;
use tep_core::page::{Cursor, Header, Layout};

use crate::input::machine;

/// Input: the machine, then a page. Every record must lie in the page, after the one before it.
pub fn page(input: &[u8]) {
    let (machine, page) = machine(input);
    for old_format in [false, true] {
        let layout = Layout { machine, old_format };
        let Some(header) = Header::read(layout, page) else {
            assert!(Cursor::new(layout, page).is_err());
            continue;
        };
        header.lost(layout, page);
        assert!(header.used_size(layout) >= header.data_size());

        let mut cursor = Cursor::with_header(layout, header, page);
        if let Ok(checked) = Cursor::new(layout, page) {
            assert_eq!(checked, cursor);
        }
        let mut reached = layout.header_size();
        // The second pass reads on as if the kernel had filled the page since.
        for grown in [header.data_size(), header.data_size().max(page.len() - reached)] {
            cursor.refresh(grown, page);
            while !cursor.at_end() {
                let payload = cursor.payload();
                assert!(reached <= cursor.offset() && cursor.offset() < payload.start);
                assert!(payload.end <= cursor.data_end());
                assert_eq!(cursor.record(page), Some(&page[payload.clone()]));
                reached = payload.end;
                cursor.advance(page);
            }
            assert!(cursor.damage().is_some() || cursor.offset() >= cursor.data_end());
        }
    }
}

/// Input: the text of `header_page`. A byte-order mark must change nothing.
pub fn header_page(text: &[u8]) {
    let size = |text: &[u8]| HeaderPage::parse(text).map(|header| header.page_size());
    let plain = size(text);
    if !text.starts_with("\u{feff}".as_bytes()) {
        assert_eq!(plain, size(&["\u{feff}".as_bytes(), text].concat()));
    }
}
