//! The conversions whose text depends on the kernel's tables. Print formats and `bprint` share them.

use super::context::Context;
use crate::printf::pointer::put_error_pointer;
use crate::printf::{Extension, Spec, put_address, put_hex, put_prefixed_hex};
use crate::sink::Sink;

/// A NUL would end the line for every caller that reads it as a C string, so it prints nothing.
pub(super) fn put_character(byte: u8, spec: &Spec, out: &mut impl Sink) {
    let spec = Spec { flags: spec.flags & !Spec::PRECISION, ..*spec };
    spec.put_string(&[byte][..usize::from(byte != 0)], out);
}

/// `%s` of a kernel address: the string if the trace has it, else the address.
#[inline]
pub(super) fn put_kernel_string(
    address: u64,
    spec: &Spec,
    context: &Context<'_>,
    out: &mut impl Sink,
) {
    match context.host.string(address) {
        Some(string) => spec.put_string(string.text(), out),
        None => put_hex(address, out),
    }
}

/// Prints the symbol for `%ps` and its kin. Returns whether there is one.
#[inline]
pub(super) fn put_symbol(
    address: u64,
    extension: Extension,
    context: &Context<'_>,
    out: &mut impl Sink,
) -> bool {
    let inside = address.wrapping_sub((extension == Extension::ReturnAddress).into());
    let Some((name, start)) = context.host.symbol(inside) else { return false };
    out.put(&name);
    if extension != Extension::Symbol {
        out.put_block(b"+0x", 3);
        put_hex(address.wrapping_sub(start), out);
    }
    true
}

/// `%p` of a kernel address. Data that is not in the record prints as its address.
#[inline]
pub(super) fn put_pointer(
    address: u64,
    extension: Extension,
    spec: &Spec,
    context: &Context<'_>,
    out: &mut impl Sink,
) {
    let start = out.text().len();
    match extension {
        Extension::Data if address == 0 => return out.put(b"(null)"),
        Extension::Data => return put_address(address, out),
        Extension::Address => put_address(address, out),
        Extension::Error => put_error_pointer(address, context.machine.long_size, out),
        _ if put_symbol(address, extension, context, out) => {}
        _ => put_prefixed_hex(address, out),
    }
    if spec.width != 0 {
        Spec { flags: spec.flags & !Spec::PRECISION, ..*spec }.justify(start, out);
    }
}
