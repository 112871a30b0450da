//! The kmem and tlb plugins.

use core::ffi::CStr;

use crate::handler::{Handler, Need, Outcome, number};
use crate::host::{TableKind, TableQuery};
use crate::line::Line;
use crate::table::{TableNeed, built_in};

const fn allocator_event(name: &'static CStr) -> Handler {
    const SITE: &[Need] = &[number(c"call_site")];
    Handler::new(c"kmem", name, SITE, call_site)
}

pub(crate) const KMEM: &[Handler] = &[
    allocator_event(c"kfree"),
    allocator_event(c"kmalloc"),
    allocator_event(c"kmalloc_node"),
    allocator_event(c"kmem_cache_alloc"),
    allocator_event(c"kmem_cache_alloc_node"),
    allocator_event(c"kmem_cache_free"),
];

const FLUSH: &[Need] = &[number(c"pages"), number(c"reason")];

/// Evidence for the built-in names: the formats of Linux 6.1, 6.12 and 7.2, which agree on them.
const REASONS: &[TableNeed] = &[TableNeed {
    query: TableQuery { kind: TableKind::Symbols, field: c"reason", given: None },
    built_in: &[
        built_in(0, "flush on task switch"),
        built_in(1, "remote shootdown"),
        built_in(2, "local shootdown"),
        built_in(3, "local mm shootdown"),
    ],
}];

pub(crate) const TLB: &[Handler] =
    &[Handler::new(c"tlb", c"tlb_flush", FLUSH, tlb_flush).with_tables(REASONS)];

/// Puts the caller's name before the event's own text.
fn call_site(line: &mut Line<'_, '_>) -> Outcome {
    let [site] = line.fields();
    let address = line.unsigned(site);
    if let Some(symbol) = line.host.symbol(address) {
        let offset = address.wrapping_sub(symbol.start);
        line.text("(").bytes(symbol.name).text("+0x").hex(offset).text(") ");
    }
    Outcome::PrintFormat
}

fn tlb_flush(line: &mut Line<'_, '_>) -> Outcome {
    let [pages, reason] = line.fields();
    // A flush of everything has -1 pages, in an unsigned field.
    let (pages, reason) = (line.signed(pages), line.value(reason));
    let name = line.tables().first().and_then(|names| names.symbol(reason as u32)).unwrap_or(b"");
    line.text("pages=").signed_decimal(pages);
    line.text(" reason=").bytes(name).text(" (").signed_decimal(reason).text(")");
    Outcome::Done
}
