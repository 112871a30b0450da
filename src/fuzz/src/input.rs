//! How an input is divided, in a way that keeps seeds readable.

use tep_core::{ByteOrder, Machine};

/// What stands between the parts of an input.
pub const SEPARATOR: &[u8] = b"\n@@\n";

/// The parts of an input. The last takes the rest, and those that are missing are empty.
pub fn parts<const N: usize>(mut input: &[u8]) -> [&[u8]; N] {
    std::array::from_fn(|index| {
        let end = memchr::memmem::find(input, SEPARATOR).filter(|_| index + 1 < N);
        let (part, rest) = input.split_at(end.unwrap_or(input.len()));
        input = rest.get(SEPARATOR.len()..).unwrap_or_default();
        part
    })
}

/// The machine that an input's first byte stands for, and the rest of the input. The digits 0 to 3
/// are 64-bit little-endian, 64-bit big-endian, 32-bit little-endian and 32-bit big-endian.
pub fn machine(input: &[u8]) -> (Machine, &[u8]) {
    let (choice, rest) = input.split_first().unwrap_or((&0, &[]));
    let order = if choice & 1 == 0 { ByteOrder::Little } else { ByteOrder::Big };
    (Machine { order, long_size: if choice & 2 == 0 { 8 } else { 4 } }, rest)
}
