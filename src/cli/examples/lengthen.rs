//! Makes a trace several times as long, by repeating its pages with later timestamps. It serves
//! the benchmarks, and reads only their kind of file: little-endian version 7 with zstd.
//!
//! usage: lengthen INPUT TIMES OUTPUT

use std::error::Error;

/// Each repetition is this many nanoseconds after the one before.
const PERIOD: u64 = 1 << 40;
const SECTION_HEADER: usize = 16;
const PAGE_HEADER: usize = 16;
const LAST_OPTION: u64 = 0;
const BUFFER_OPTION: u64 = 3;
/// What the old data becomes, since a reader would report records that no CPU has.
const UNKNOWN_SECTION: u64 = 0x7fff;

struct Buffer {
    /// Where its option has the offset of its section.
    option: usize,
    /// Where each CPU's number, offset and size stand.
    entries: Vec<usize>,
    page_size: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [input, times, output] = arguments.as_slice() else {
        return Err("usage: lengthen INPUT TIMES OUTPUT".into());
    };
    let (old, times) = (std::fs::read(input)?, times.parse()?);
    if !old.starts_with(b"\x17\x08\x44tracing7\0\0\x08") || !old[18..].starts_with(b"zstd\0") {
        return Err("the input is not 64-bit, little-endian version 7 with zstd".into());
    }

    // The new data follows a copy of the file, whose tables are made to point to it.
    let mut new = old.clone();
    for Buffer { option, entries, page_size } in buffers(&old) {
        let (old_section, section) = (number(&old, option, 8) as usize, new.len());
        new.extend(&old[old_section..][..SECTION_HEADER]);
        put(&mut new, option, 8, section as u64);
        put(&mut new, old_section, 2, UNKNOWN_SECTION);
        for entry in entries {
            let data = repeated(&old[number(&old, entry + 4, 8) as usize..], page_size, times)?;
            let offset = new.len().next_multiple_of(page_size);
            new.resize(offset, 0);
            new.extend(&data);
            put(&mut new, entry + 4, 8, offset as u64);
            put(&mut new, entry + 12, 8, data.len() as u64);
        }
        let size = new.len() - section - SECTION_HEADER;
        put(&mut new, section + 8, 8, size as u64);
    }
    Ok(std::fs::write(output, new)?)
}

fn number(bytes: &[u8], at: usize, size: usize) -> u64 {
    bytes[at..at + size].iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn put(bytes: &mut [u8], at: usize, size: usize, value: u64) {
    bytes[at..at + size].copy_from_slice(&value.to_le_bytes()[..size]);
}

/// The offset after two strings.
fn after_names(file: &[u8], at: usize) -> usize {
    at + file[at..].split_inclusive(|&byte| byte == 0).take(2).map(<[u8]>::len).sum::<usize>()
}

fn buffers(file: &[u8]) -> Vec<Buffer> {
    let mut all = Vec::new();
    let mut at = number(file, after_names(file, 18), 8) as usize + SECTION_HEADER;
    while at != SECTION_HEADER {
        let (id, data) = (number(file, at, 2), at + 6);
        at = data + number(file, at + 2, 4) as usize;
        if id == LAST_OPTION {
            at = number(file, data, 8) as usize + SECTION_HEADER;
        } else if id == BUFFER_OPTION {
            let sizes = after_names(file, data + 8);
            let (page_size, cpus) = (number(file, sizes, 4), number(file, sizes + 4, 4));
            let entries = (0..cpus as usize).map(|cpu| sizes + 8 + 20 * cpu).collect();
            all.push(Buffer { option: data, entries, page_size: page_size as usize });
        }
    }
    all
}

/// A CPU's data, which is a count and that many compressed chunks, `times` over.
fn repeated(data: &[u8], page_size: usize, times: u64) -> std::io::Result<Vec<u8>> {
    let count = number(data, 0, 4);
    let mut out = ((count * times) as u32).to_le_bytes().to_vec();
    let mut compressor = zstd::bulk::Compressor::new(1)?;
    for repetition in 0..times {
        let mut at = 4;
        for _ in 0..count {
            let (packed, size) = (number(data, at, 4) as usize, number(data, at + 4, 4) as usize);
            let mut pages = zstd::bulk::decompress(&data[at + 8..][..packed], size)?;
            at += 8 + packed;
            pages.chunks_mut(page_size).for_each(|page| delay(page, repetition * PERIOD));
            let packed = compressor.compress(&pages)?;
            out.extend([packed.len() as u32, size as u32].map(u32::to_le_bytes).concat());
            out.extend(packed);
        }
    }
    Ok(out)
}

/// Moves a page's own time, and the absolute times among its records.
fn delay(page: &mut [u8], by: u64) {
    const TYPE_BITS: u64 = 5;
    put(page, 0, 8, number(page, 0, 8) + by);
    let (mut at, end) = (PAGE_HEADER, PAGE_HEADER + number(page, 8, 3) as usize);
    while at + 8 <= end {
        let word = number(page, at, 8);
        at += match word % (1 << TYPE_BITS) {
            0 | 29 => 4 + (word >> 32) as usize,
            30 => 8,
            31 => {
                put(page, at, 8, word + (by << TYPE_BITS));
                8
            }
            words => 4 + 4 * words as usize,
        };
    }
}
