//! The kmem and tlb plugins.

use core::ffi::CStr;

use crate::handler::{Handler, Need, Outcome, number};
use crate::line::Line;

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

pub(crate) const TLB: &[Handler] =
    &[Handler::new(c"tlb", c"tlb_flush", &[number(c"pages"), number(c"reason")], tlb_flush)];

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
    let name = match reason {
        0 => "flush on task switch",
        1 => "remote shootdown",
        2 => "local shootdown",
        3 => "local mm shootdown",
        _ => "",
    };
    line.text("pages=").signed_decimal(pages);
    line.text(" reason=").text(name).text(" (").signed_decimal(reason).text(")");
    Outcome::Done
}
