//! The kernel's extensions of `%p`.

mod buffers;
mod errno;
mod network;
mod time;

pub(crate) use buffers::{put_bitmap, put_bitmap_list, put_hex_bytes};
pub use errno::error_name;
pub(crate) use errno::put_error_pointer;

use super::{Spec, put_padded_hex, put_prefixed_hex};
use crate::machine::{ByteOrder, Machine};
use crate::sink::Sink;

/// What the letters after `%p` ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Extension {
    /// The pointer itself. Also for objects that no record can hold, such as a dentry.
    Address,
    /// `%ps`: the symbol that holds the address.
    Symbol,
    /// `%pS`: that symbol, and the offset into it.
    SymbolOffset,
    /// `%pB`: the same for a return address, which may lie just past its function.
    ReturnAddress,
    /// `%pe`: the name of an error.
    Error,
    /// Data that the pointer points to.
    Data,
}

impl Extension {
    /// Classifies the letters and digits after `%p`.
    #[inline]
    pub fn of(letters: &[u8]) -> Self {
        match letters {
            [b'f', b'w', ..] => Self::Address,
            // Kernels before 5.5 spelt these with an f.
            [b's' | b'f', ..] => Self::Symbol,
            [b'S' | b'F', ..] => Self::SymbolOffset,
            [b'B', ..] => Self::ReturnAddress,
            [b'e', ..] => Self::Error,
            [b'a' | b'b' | b'h' | b'E' | b'M' | b'm' | b'U' | b'R' | b'r', ..]
            | [b'I' | b'i', b'4' | b'6' | b'S', ..]
            | [b't', b'R' | b'T' | b'S', ..]
            | [b'G', b'p' | b'g' | b'v', ..]
            | [b'N', b'F', ..]
            | [b'4', b'c', ..] => Self::Data,
            _ => Self::Address,
        }
    }
}

/// Prints a pointer as the C library's `%p` does, which is libtraceevent's spelling.
#[inline]
pub fn put_address(address: u64, out: &mut impl Sink) {
    if address == 0 { out.put(b"(nil)") } else { put_prefixed_hex(address, out) }
}

/// What a conversion of kind [`Extension::Data`] points to.
pub(crate) struct Pointee<'a> {
    /// From the pointer to the end of the record.
    pub(crate) bytes: &'a [u8],
    /// The size of the pointer's target type, if that is an integer.
    pub(crate) integer_size: Option<u8>,
    pub(crate) machine: Machine,
}

/// Prints a conversion of kind [`Extension::Data`]. `None` if the data is too short.
pub(crate) fn put_pointee(
    letters: &[u8],
    spec: &Spec,
    pointee: &Pointee<'_>,
    out: &mut impl Sink,
) -> Option<()> {
    let Pointee { bytes, machine, .. } = *pointee;
    let (&kind, options) = letters.split_first()?;
    // For buffers the width is their length, and 1 if none is given.
    let len = if spec.has_width { spec.width as usize } else { 1 };
    match kind {
        b'h' => put_hex_bytes(bytes.get(..len.min(64))?, buffers::separator(options), out),
        b'E' => buffers::put_escaped(bytes.get(..len)?, options, out),
        b'b' if options.starts_with(b"l") => {
            put_bitmap_list(bytes, spec.width as usize, machine, out)?
        }
        b'b' => put_bitmap(bytes, spec.width as usize, machine, out)?,
        _ => {
            let start = out.text().len();
            put_object(kind, options, pointee, out)?;
            spec.justify(start, out);
        }
    }
    Some(())
}

fn put_object(kind: u8, options: &[u8], pointee: &Pointee<'_>, out: &mut impl Sink) -> Option<()> {
    let Pointee { bytes, machine: Machine { order, long_size }, .. } = *pointee;
    // The width of a physical address depends on the kernel's configuration.
    let size = usize::from(pointee.integer_size.filter(|&size| size >= 4).unwrap_or(long_size));
    match (kind, options) {
        (b'M' | b'm', _) => network::put_mac(*bytes.first_chunk()?, kind == b'M', options, out),
        (b'I' | b'i', _) => network::put_ip(bytes, kind == b'i', options, order, out)?,
        (b'U', _) => put_uuid(*bytes.first_chunk()?, options, out),
        (b't', _) => time::put_time(bytes, options, order, out)?,
        (b'4', _) => put_four_characters(bytes, options, order, out)?,
        (b'a', _) => put_sized_hex(order.read(bytes, 0, size)?, size, out),
        (b'N', _) => put_sized_hex(order.u64(bytes, 0)?, 8, out),
        // The names of page, GFP and VMA flags differ from kernel to kernel.
        (b'G', [b'g', ..]) => put_prefixed_hex(order.u32(bytes, 0)?.into(), out),
        (b'G', _) => put_prefixed_hex(order.read(bytes, 0, long_size.into())?, out),
        (b'r', [b'a', ..]) => {
            put_range(b"range", order.u64(bytes, 0)?, order.u64(bytes, 8)?, 8, out)
        }
        _ => put_resource(pointee, kind == b'R', out)?,
    }
    Some(())
}

fn put_sized_hex(value: u64, size: usize, out: &mut impl Sink) {
    out.put(b"0x");
    put_padded_hex(value, 2 * size, out);
}

fn put_uuid(mut bytes: [u8; 16], options: &[u8], out: &mut impl Sink) {
    let start = out.text().len();
    for (index, group) in [0..4, 4..6, 6..8, 8..10, 10..16].into_iter().enumerate() {
        if index < 3 && matches!(options, [b'l' | b'L', ..]) {
            bytes[group.clone()].reverse();
        }
        out.put_block(b"-", usize::from(index > 0));
        put_hex_bytes(&bytes[group], None, out);
    }
    if matches!(options, [b'B' | b'L', ..]) {
        out.text()[start..].make_ascii_uppercase();
    }
}

/// `%p4cc` is a pixel format, whose top bit gives its byte order. The others are plain codes.
fn put_four_characters(
    bytes: &[u8],
    options: &[u8],
    order: ByteOrder,
    out: &mut impl Sink,
) -> Option<()> {
    let is_pixel_format = options.starts_with(b"cc");
    let order = match options {
        [b'c', b'h', b'R', ..] | [b'c', b'R', ..] => order.swapped(),
        [b'c', b'l', ..] => ByteOrder::Little,
        [b'c', b'b', ..] => ByteOrder::Big,
        _ => order,
    };
    let code = order.u32(bytes, 0)?;
    let letters =
        if is_pixel_format { (code & !(1 << 31)).to_le_bytes() } else { code.to_be_bytes() };
    out.put(&letters.map(|letter| if matches!(letter, b' '..=b'~') { letter } else { b'.' }));
    if is_pixel_format {
        out.put(if code >> 31 == 0 { b" little-endian" } else { b" big-endian" });
    }
    out.put(b" (");
    put_sized_hex(code.into(), 4, out);
    out.put_byte(b')');
    Some(())
}

fn put_range(kind: &[u8], first: u64, last: u64, size: usize, out: &mut impl Sink) {
    out.put(&[b"[", kind, b" "].concat());
    put_sized_hex(first, size, out);
    if last != first {
        out.put_byte(b'-');
        put_sized_hex(last, size, out);
    }
    out.put_byte(b']');
}

/// A `struct resource`: start, end, a pointer to its name, and flags, each as wide as a long.
///
/// Evidence for the flags: user space reads them from the `resource` file of a PCI device in sysfs.
fn put_resource(pointee: &Pointee<'_>, decode: bool, out: &mut impl Sink) -> Option<()> {
    /// No address has been assigned yet.
    const UNSET: u64 = 1 << 29;
    let size = usize::from(pointee.machine.long_size);
    let member = |index| pointee.machine.order.read(pointee.bytes, index * size, size);
    let (first, last, flags) = (member(0)?, member(1)?, member(3)?);
    let text = |value: u64| match flags & 0x1f00 {
        0x100 => format!("{value:#06x}"),
        0x400 | 0x800 => format!("{value}"),
        0x1000 => format!("{value:02x}"),
        _ => format!("{value:#010x}"),
    };
    let kinds = [(0x100, "io "), (0x200, "mem"), (0x400, "irq"), (0x800, "dma"), (0x1000, "bus")];
    let kind = kinds.iter().find(|(bit, _)| flags & bit != 0).map(|(_, kind)| *kind);
    let mut line = format!("[{} ", kind.unwrap_or("???"));
    if decode && flags & UNSET != 0 {
        line += &format!("size {}", text(last.wrapping_sub(first).wrapping_add(1)));
    } else if last != first {
        line += &format!("{}-{}", text(first), text(last));
    } else {
        line += &text(first);
    }
    if decode && kind.is_some() {
        let notes =
            [(1 << 20, " 64bit"), (1 << 13, " pref"), (1 << 21, " window"), (1 << 28, " disabled")];
        line.extend(notes.iter().filter(|(bit, _)| flags & bit != 0).map(|(_, note)| *note));
    } else {
        line += &format!(" flags {flags:#x}");
    }
    out.put((line + "]").as_bytes());
    Some(())
}
