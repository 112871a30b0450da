//! Hardware, IP and socket addresses.

use super::put_hex_bytes;
use crate::machine::ByteOrder;
use crate::printf::digits::put_byte_in_decimal;
use crate::printf::{put_hex, put_unsigned};
use crate::sink::Sink;

// From `<sys/socket.h>`, where they are the same on every architecture.
const AF_INET: u16 = 2;
const AF_INET6: u16 = 10;

pub(super) fn put_mac(mut bytes: [u8; 6], separated: bool, options: &[u8], out: &mut impl Sink) {
    if options.starts_with(b"R") {
        bytes.reverse();
    }
    let separator = if options.starts_with(b"F") { b'-' } else { b':' };
    let start = out.text().len();
    put_hex_bytes(&bytes, separated.then_some(separator), out);
    if matches!(options, [b'U', ..] | [b'R' | b'F', b'U', ..]) {
        out.text()[start..].make_ascii_uppercase();
    }
}

/// `%pI4`, `%pI6` and `%pIS`; with `contiguous`, their forms with a small `i`.
pub(super) fn put_ip(
    bytes: &[u8],
    contiguous: bool,
    options: &[u8],
    order: ByteOrder,
    out: &mut impl Sink,
) -> Option<()> {
    let (&version, options) = options.split_first()?;
    let has = |letter| options.contains(&letter);
    let put_v4 = |mut address: [u8; 4], out: &mut _| {
        if has(b'l') || (has(b'h') && order == ByteOrder::Little) {
            address.reverse();
        }
        put_dotted(address, contiguous, out);
    };
    let put_v6 = |address: [u8; 16], out: &mut _| match contiguous {
        true => put_hex_bytes(&address, None, out),
        false if has(b'c') => put_compressed(address, out),
        false => put_groups(address, out),
    };
    let put_option = |letter, mark, value: u32, out: &mut _| {
        if has(letter) {
            Sink::put_byte(out, mark);
            put_unsigned(value.into(), out);
        }
    };
    match version {
        b'4' => put_v4(*bytes.first_chunk()?, out),
        b'6' => put_v6(*bytes.first_chunk()?, out),
        _ if order.u16(bytes, 0)? == AF_INET => {
            put_v4(*bytes.get(4..)?.first_chunk()?, out);
            put_option(b'p', b':', ByteOrder::Big.u16(bytes, 2)?.into(), out);
        }
        _ if order.u16(bytes, 0)? == AF_INET6 => {
            let brackets = usize::from(has(b'p') || has(b'f') || has(b's'));
            out.put_block(b"[", brackets);
            put_v6(*bytes.get(8..)?.first_chunk()?, out);
            out.put_block(b"]", brackets);
            put_option(b'p', b':', ByteOrder::Big.u16(bytes, 2)?.into(), out);
            put_option(b'f', b'/', ByteOrder::Big.u32(bytes, 4)? & 0x0fff_ffff, out);
            if has(b's') {
                put_option(b's', b'%', order.u32(bytes, 24)?, out);
            }
        }
        _ => out.put(b"(einval)"),
    }
    Some(())
}

fn put_dotted(address: [u8; 4], leading_zeros: bool, out: &mut impl Sink) {
    let Some(mut out) = out.spare_capacity() else { return };
    for (index, byte) in address.into_iter().enumerate() {
        out.put_block(b".", usize::from(index > 0));
        put_byte_in_decimal(byte, leading_zeros, &mut out);
    }
}

fn put_groups(address: [u8; 16], out: &mut impl Sink) {
    for (index, group) in address.chunks(2).enumerate() {
        out.put_block(b":", usize::from(index > 0));
        put_hex_bytes(group, None, out);
    }
}

/// The form of RFC 5952. Mapped and ISATAP addresses end with their IPv4 address.
fn put_compressed(address: [u8; 16], out: &mut impl Sink) {
    let all: [u16; 8] =
        std::array::from_fn(|at| u16::from_be_bytes([address[2 * at], address[2 * at + 1]]));
    let ends_in_v4 =
        matches!(all, [0, 0, 0, 0, 0, 0xffff, ..] | [_, _, _, _, 0 | 0x200, 0x5efe, ..]);
    let groups = &all[..if ends_in_v4 { 6 } else { 8 }];

    let zeros_at = |start: usize| groups[start..].iter().take_while(|&&group| group == 0).count();
    let gap = (0..groups.len())
        .rev()
        .map(|start| start..start + zeros_at(start))
        .max_by_key(ExactSizeIterator::len)
        .filter(|gap| gap.len() > 1)
        .unwrap_or(usize::MAX..usize::MAX);
    let needs_colon = |at: usize| usize::from(at > 0 && at != gap.end);
    for (at, &group) in groups.iter().enumerate() {
        if at == gap.start {
            out.put(b"::");
        } else if !gap.contains(&at) {
            out.put_block(b":", needs_colon(at));
            put_hex(group.into(), out);
        }
    }
    if let (true, Some(&v4)) = (ends_in_v4, address.last_chunk()) {
        out.put_block(b":", needs_colon(6));
        put_dotted(v4, false, out);
    }
}
