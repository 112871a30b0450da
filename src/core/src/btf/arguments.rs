//! The arguments of a traced call, by name and type.

use super::Btf;
use super::raw::{Kind, Type};
use crate::machine::{Machine, sign_extend};
use crate::printf::{put_hex, put_prefixed_hex, put_signed, put_unsigned};
use crate::sink::Sink;

/// Prints a call's arguments as `name=value, ...`, or as bare hex if the function is not known.
/// `registers` holds one `long` of `machine` for each register that was recorded.
pub fn put_arguments(
    btf: Option<&Btf>,
    function: &[u8],
    registers: &[u8],
    machine: Machine,
    out: &mut impl Sink,
) {
    let width = if machine.long_size == 4 { 4 } else { 8 };
    let mut words =
        registers.chunks_exact(width).map(|word| machine.order.read(word, 0, width).unwrap_or(0));
    let Some((btf, prototype)) = btf.and_then(|btf| Some((btf, btf.prototype(function)?))) else {
        for (position, word) in words.enumerate() {
            put_separator(position, out);
            put_hex(word, out);
        }
        return;
    };
    for (position, parameter) in prototype.items().enumerate() {
        put_separator(position, out);
        let Some(word) = words.next() else { return out.put(b"...") };
        out.put(btf.sections.name(parameter[0]));
        out.put_byte(b'=');
        match btf.resolve(parameter[1]) {
            Some(found) if found.is_aggregate() => {
                if put_aggregate(&found, word, &mut words, width, out).is_none() {
                    return;
                }
            }
            Some(found) => {
                put_scalar(&found, word, width, out);
                if found.is_enum() {
                    put_enum_name(btf, &found, word, width, out);
                }
            }
            None => put_prefixed_hex(word, out),
        }
    }
}

#[inline]
pub(super) fn put_separator(position: usize, out: &mut impl Sink) {
    out.put_block(b", ", if position == 0 { 0 } else { 2 });
}

#[inline]
fn put_scalar(found: &Type<'_>, word: u64, width: usize, out: &mut impl Sink) {
    let register = sign_extend(word, width);
    match found.kind {
        // The `...` of a variadic function.
        Kind::Void => {}
        Kind::Int => {
            // The bits of a register above a narrow argument may hold anything.
            let size = (found.size() as usize).clamp(1, width);
            let value = word & u64::MAX >> (64 - 8 * size);
            if !found.is_signed() {
                put_prefixed_hex(value, out);
            } else if sign_extend(value, size) == register {
                put_signed(register, out);
            } else {
                // The kernel, too, shows a sign only where the whole register has it.
                put_unsigned(value, out);
            }
        }
        Kind::Enum | Kind::Enum64 => {
            put_signed(if found.is_signed() { register } else { word as i64 }, out);
        }
        _ => put_prefixed_hex(word, out),
    }
}

/// Prints ` [NAME]` if a constant of the enum has the value.
fn put_enum_name(btf: &Btf, found: &Type<'_>, word: u64, width: usize, out: &mut impl Sink) {
    let mask = u64::MAX >> (64 - 8 * (found.size() as usize).clamp(1, width));
    let bits =
        |item: &[u32]| u64::from(item[1]) | item.get(2).map_or(0, |&high| u64::from(high) << 32);
    if let Some(item) = found.items().find(|item| (bits(item) ^ word) & mask == 0) {
        out.put(b" [");
        out.put(btf.sections.name(item[0]));
        out.put_byte(b']');
    }
}

/// Prints a struct or union that was passed by value. `None` if the registers ran out.
fn put_aggregate(
    found: &Type<'_>,
    first: u64,
    rest: &mut impl Iterator<Item = u64>,
    width: usize,
    out: &mut impl Sink,
) -> Option<()> {
    out.put(if found.kind == Kind::Union { b"(UNION)[" } else { b"(STRUCT)[" });
    put_prefixed_hex(first, out);
    for _ in 1..(found.size() as usize).div_ceil(width) {
        out.put_byte(b':');
        let Some(word) = rest.next() else {
            out.put(b"...]");
            return None;
        };
        put_prefixed_hex(word, out);
    }
    out.put_byte(b']');
    Some(())
}
