//! Buffers as hex, as escaped text and as bitmaps.

use crate::machine::{ByteOrder, Machine};
use crate::printf::{put_hex_byte, put_padded_hex, put_unsigned};
use crate::sink::Sink;

/// What `%ph` puts between bytes.
pub(super) fn separator(options: &[u8]) -> Option<u8> {
    match options.first() {
        Some(b'C') => Some(b':'),
        Some(b'D') => Some(b'-'),
        Some(b'N') => None,
        _ => Some(b' '),
    }
}

pub(crate) fn put_hex_bytes(bytes: &[u8], separator: Option<u8>, out: &mut impl Sink) {
    for (index, &byte) in bytes.iter().enumerate() {
        if let (Some(separator), 1..) = (separator, index) {
            out.put_byte(separator);
        }
        put_hex_byte(byte, out);
    }
}

/// `%pE`. Each option letter turns on one class of escape; with none, all that is not printable is
/// escaped.
pub(super) fn put_escaped(bytes: &[u8], options: &[u8], out: &mut impl Sink) {
    let known = options.iter().take_while(|letter| b"achnops".contains(letter)).count();
    let options = if known == 0 { b"ap" } else { &options[..known] };
    let has = |letter| options.contains(&letter);
    let class = |letter| has(letter) || has(b'a');
    for &byte in bytes {
        let among = |bytes: &[u8], letters: &[u8]| {
            bytes.iter().position(|&known| known == byte).map(|at| letters[at])
        };
        let letter = among(b"\n\r\t\x0b\x0c", b"nrtvf")
            .filter(|_| class(b's'))
            .or(among(b"\\\x07\x1b\"", b"\\ae\"").filter(|_| class(b'c')))
            .or(among(b"\0", b"0").filter(|_| class(b'n')));
        match letter {
            // The kernel's idea of printable is Latin-1's.
            _ if has(b'p') && matches!(byte, b' '..=b'~' | 160..) => out.put_byte(byte),
            Some(letter) => out.put(&[b'\\', letter]),
            None if class(b'o') => {
                out.put(&[b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]);
            }
            None if has(b'h') => {
                out.put(b"\\x");
                put_hex_byte(byte, out);
            }
            None => out.put_byte(byte),
        }
    }
}

/// The byte that holds bits 8`index` and up of an array of longs.
fn bitmap_byte(bytes: &[u8], index: usize, machine: Machine) -> Option<u8> {
    let flip = if machine.order == ByteOrder::Big { usize::from(machine.long_size) - 1 } else { 0 };
    bytes.get(index ^ flip).copied()
}

/// `%*pb`: groups of 32 bits in hex, the highest first. `None` if `bytes` lacks any of the bits.
pub(crate) fn put_bitmap(
    bytes: &[u8],
    bits: usize,
    machine: Machine,
    out: &mut impl Sink,
) -> Option<()> {
    for group in (0..bits.div_ceil(32)).rev() {
        let width = (bits - 32 * group).min(32);
        let mut value = 0;
        for index in 0..width.div_ceil(8) {
            value |= u64::from(bitmap_byte(bytes, 4 * group + index, machine)?) << (8 * index);
        }
        put_padded_hex(value & ((1 << width) - 1), width.div_ceil(4), out);
        out.put_block(b",", usize::from(group > 0));
    }
    Some(())
}

/// `%*pbl`: the set bits as ranges, such as `0-3,8`. `None` if `bytes` lacks any of the bits.
pub(crate) fn put_bitmap_list(
    bytes: &[u8],
    bits: usize,
    machine: Machine,
    out: &mut impl Sink,
) -> Option<()> {
    let (mut bit, mut is_first) = (0, true);
    let is_set = |bit: usize| {
        Some(bit < bits && bitmap_byte(bytes, bit / 8, machine)? >> (bit % 8) & 1 != 0)
    };
    while bit < bits {
        if bitmap_byte(bytes, bit / 8, machine)? >> (bit % 8) == 0 {
            bit = (bit | 7) + 1;
            continue;
        }
        let first = bit;
        while is_set(bit)? {
            bit += 1;
        }
        if bit > first {
            out.put_block(b",", usize::from(!std::mem::take(&mut is_first)));
            put_unsigned(first as u64, out);
        }
        if bit > first + 1 {
            out.put_byte(b'-');
            put_unsigned(bit as u64 - 1, out);
        }
        bit += 1;
    }
    Some(())
}
