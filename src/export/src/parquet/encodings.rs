//! Parquet's encodings, as its specification has them.
//!
//! A dictionary's indices are whole bytes, which are quick to write, and which zstd can match.

use std::hash::Hash;

/// Values that are all the same are a run, and others are packed, this many at a time.
const STRETCH: usize = 256;

fn varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn zigzag(number: i64, out: &mut Vec<u8>) {
    varint((number << 1 ^ number >> 63) as u64, out);
}

/// `RLE`, for levels: runs of a value and a count, after their size.
pub(super) fn levels(runs: impl Iterator<Item = (u8, u32)>, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0; 4]);
    for (level, count) in runs {
        varint(u64::from(count) << 1, out);
        out.push(level);
    }
    let size = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&size.to_le_bytes());
}

/// The distinct values of a column, and which of them each of its values is.
pub(super) struct Dictionary<T> {
    pub entries: Vec<T>,
    indices: Vec<u16>,
}

impl<T: Copy + Eq + Hash> Dictionary<T> {
    /// From runs of `count` values in all. `None` if the values are too many for a dictionary.
    pub fn of_runs(runs: impl Iterator<Item = (T, usize)>, count: usize) -> Option<Self> {
        let (mut entries, mut indices) = (Vec::new(), Vec::with_capacity(count));
        let mut known = foldhash::HashMap::default();
        for (value, times) in runs {
            let index = *known.entry(value).or_insert_with(|| {
                entries.push(value);
                entries.len() - 1
            });
            match (u16::try_from(index).ok()?, times) {
                (index, 1) => indices.push(index),
                (index, _) => indices.resize(indices.len() + times, index),
            }
        }
        Some(Self { entries, indices })
    }

    /// `RLE_DICTIONARY`
    pub fn put_indices(&self, out: &mut Vec<u8>) {
        indices(&self.indices, if self.entries.len() <= 256 { 1 } else { 2 }, out);
    }
}

fn indices(indices: &[u16], width: usize, out: &mut Vec<u8>) {
    out.push(8 * width as u8);
    for stretch in indices.chunks(STRETCH) {
        if stretch.iter().fold(0, |bits, it| bits | it ^ stretch[0]) == 0 {
            varint((stretch.len() as u64) << 1, out);
            out.extend(&stretch[0].to_le_bytes()[..width]);
            continue;
        }
        let groups = stretch.len().div_ceil(8);
        varint((groups as u64) << 1 | 1, out);
        let end = out.len() + groups * 8 * width;
        match width {
            1 => out.extend(stretch.iter().map(|it| *it as u8)),
            _ => out.extend(stretch.iter().flat_map(|it| it.to_le_bytes())),
        }
        out.resize(end, 0);
    }
}

/// `DELTA_BINARY_PACKED`, for numbers that rise.
pub(super) fn deltas(numbers: &[i64], out: &mut Vec<u8>) {
    const MINIBLOCKS: usize = 4;
    const MINIBLOCK: usize = 32;
    [MINIBLOCKS * MINIBLOCK, MINIBLOCKS, numbers.len()]
        .iter()
        .for_each(|it| varint(*it as u64, out));
    zigzag(numbers.first().copied().unwrap_or(0), out);
    let (mut block, later) = (Vec::new(), numbers.get(1..).unwrap_or_default());
    for (earlier, later) in
        numbers.chunks(MINIBLOCKS * MINIBLOCK).zip(later.chunks(MINIBLOCKS * MINIBLOCK))
    {
        block.clear();
        block
            .extend(later.iter().zip(earlier).map(|(later, earlier)| later.wrapping_sub(*earlier)));
        let least = block.iter().copied().min().unwrap_or(0);
        zigzag(least, out);
        let widths = out.len();
        out.extend([0; MINIBLOCKS]);
        for (number, steps) in block.chunks(MINIBLOCK).enumerate() {
            let excesses = steps.iter().map(|step| step.wrapping_sub(least) as u64);
            let bits = 64 - excesses.clone().fold(0, |all, it| all | it).leading_zeros();
            out[widths + number] = bits as u8;
            let end = out.len() + MINIBLOCK / 8 * bits as usize;
            let (mut held, mut count) = (0, 0);
            for excess in excesses {
                (held, count) = (held | excess << count, count + bits);
                if count >= 64 {
                    out.extend(held.to_le_bytes());
                    count -= 64;
                    held = excess.checked_shr(bits - count).unwrap_or(0);
                }
            }
            out.extend(held.to_le_bytes());
            out.resize(end, 0);
        }
    }
}

/// `PLAIN`
pub(super) fn numbers(numbers: &[i64], out: &mut Vec<u8>) {
    out.extend(numbers.iter().flat_map(|it| it.to_le_bytes()));
}

/// `PLAIN`
pub(super) fn strings<'a>(strings: impl Iterator<Item = &'a [u8]>, out: &mut Vec<u8>) {
    for string in strings {
        out.extend((string.len() as u32).to_le_bytes());
        out.extend_from_slice(string);
    }
}
