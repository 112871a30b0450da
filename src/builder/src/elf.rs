//! Writes a 64-bit ELF file with nothing but a build id and symbols.

use super::Out;

/// Where its code lies in the file, which is what [`Perf::mapping`](crate::perf::Perf::mapping) maps.
const CODE_OFFSET: u64 = 0x2000;
const CODE_ADDRESS: u64 = 0x40_2000;

/// Its code has a function of 16 bytes for each of `names`. Without any, it is stripped.
pub fn with_functions(build_id: &[u8], names: &[&str]) -> Vec<u8> {
    let mut note = Out::new(false);
    note.numbers(4, &[4, build_id.len() as u64, 3]).name("GNU").raw(build_id).align(4);
    let (mut symbols, mut strings) = (Out::new(false), Out::new(false));
    strings.name("");
    for (name, index) in names.iter().zip(0..) {
        symbols.raw(if index == 0 { &[0; 24][..] } else { &[] });
        symbols.number(4, strings.size()).raw([0x12, 0]).number(2, 1);
        symbols.numbers(8, &[CODE_ADDRESS + 16 * index, 16]);
        strings.name(name);
    }

    let mut out = Out::new(false);
    out.raw(b"\x7fELF\x02\x01\x01").align(16).numbers(2, &[2, 62]).number(4, 1);
    out.numbers(8, &[0, 64, 0]).number(4, 0).numbers(2, &[64, 56, 1, 64, 5, 4]);
    out.numbers(4, &[1, 5]).numbers(8, &[CODE_OFFSET, CODE_ADDRESS, 0, 4096, 4096, 4096]);
    let mut headers = Out::new(false);
    headers.raw([0; 64]);
    // Each section's type, flags, address, link, and size of an entry. All have the empty name.
    for (content, [kind, flags, address, link, entry]) in [
        (vec![0; 16], [1, 6, CODE_ADDRESS, 0, 0]),
        (note.done(), [7, 2, 0, 0, 0]),
        (symbols.done(), [2, 0, 0, 4, 24]),
        (strings.done(), [3, 0, 0, 0, 0]),
    ] {
        headers
            .numbers(4, &[0, kind])
            .numbers(8, &[flags, address, out.size(), content.len() as u64]);
        headers.numbers(4, &[link, 0]).numbers(8, &[4, entry]);
        out.raw(content).align(8);
    }
    out.patch(40, out.size());
    out.raw(headers.done()).done()
}
