//! Command dwords 10 to 15 of NVMe commands, as the base, NVM, zoned and fabrics specifications
//! lay them out.

use core::fmt::{Result, Write};

/// The six dwords.
struct Dwords<'a>(&'a [u8; 24]);

impl Dwords<'_> {
    /// The little-endian number in `len` bytes from `at`.
    fn number(&self, at: usize, len: usize) -> u64 {
        let bytes = self.0.iter().skip(at).take(len);
        bytes.rfold(0, |value, &byte| value << 8 | u64::from(byte))
    }
}

/// What a command that we cannot decode shows.
fn raw(out: &mut dyn Write, label: &str, bytes: &[u8]) -> Result {
    write!(out, "{label}=")?;
    for (index, byte) in bytes.iter().take(24).enumerate() {
        write!(out, "{}{byte:02x}", if index == 0 { "" } else { " " })?;
    }
    Ok(())
}

/// An admin command as the host driver shows it.
pub fn host_admin(out: &mut dyn Write, opcode: u8, bytes: &[u8]) -> Result {
    let Some(dwords) = bytes.first_chunk().map(Dwords) else { return raw(out, "cdw10", bytes) };
    let [queue, size, flags, last] = [0, 2, 4, 6].map(|at| dwords.number(at, 2));
    match opcode {
        0x00 => write!(out, "sqid={queue}"),
        0x01 => write!(out, "sqid={queue}, qsize={size}, sq_flags={flags:#x}, cqid={last}"),
        0x04 => write!(out, "cqid={queue}"),
        0x05 => write!(out, "cqid={queue}, qsize={size}, cq_flags={flags:#x}, irq_vector={last}"),
        0x80 => {
            let [low, high, ..] = *dwords.0;
            let format = low & 0xf | high & 0x30;
            let (metadata, protection) = (low >> 4 & 1, low >> 5);
            let (location, erase) = (high & 1, high >> 1 & 7);
            write!(
                out,
                "lbaf={format}, mset={metadata}, pi={protection}, pil={location}, ses={erase}"
            )
        }
        _ => target_admin(out, opcode, bytes),
    }
}

/// An admin command as the target shows it, which leaves queue and format commands undecoded.
pub fn target_admin(out: &mut dyn Write, opcode: u8, bytes: &[u8]) -> Result {
    let Some(dwords) = bytes.first_chunk().map(Dwords) else { return raw(out, "cdw10", bytes) };
    let number = |at, len| dwords.number(at, len);
    let (first, value) = (number(0, 1), number(4, 4));
    match opcode {
        0x06 => write!(out, "cns={first}, ctrlid={}", number(2, 2)),
        // The kernel shows bit 27 as `sv`, though the specification's Save bit is 31.
        0x09 => write!(out, "fid={first:#x}, sv={:#x}, cdw11={value:#x}", number(3, 1) & 8),
        0x0a => write!(out, "fid={first:#x}, sel={:#x}, cdw11={value:#x}", number(1, 1) & 7),
        0x86 => {
            let (start, most) = (number(0, 8), number(8, 4));
            let (range, action) = (number(12, 2), number(15, 1));
            write!(out, "slba={start:#x}, mndw={most:#x}, rl={range:#x}, atype={action}")
        }
        _ => raw(out, "cdw10", bytes),
    }
}

/// A command of an I/O queue.
pub fn io(out: &mut dyn Write, opcode: u8, bytes: &[u8]) -> Result {
    let Some(dwords) = bytes.first_chunk().map(Dwords) else { return raw(out, "cdw10", bytes) };
    let number = |at, len| dwords.number(at, len);
    let start = number(0, 8);
    match opcode {
        // Write, Read, Write Zeroes and Zone Append.
        0x01 | 0x02 | 0x08 | 0x7d => {
            let (len, control) = (number(8, 2), number(10, 2));
            let (dataset, tag) = (number(12, 4), number(16, 4));
            write!(
                out,
                "slba={start}, len={len}, ctrl={control:#x}, dsmgmt={dataset}, reftag={tag}"
            )
        }
        0x09 => write!(out, "nr={}, attributes={}", number(0, 4), number(4, 4)),
        0x0d => {
            reservation(out, &dwords, "rrega", &["register", "unregister", "replace"])?;
            write!(out, "ptpl={}", number(3, 1) >> 6)
        }
        0x0e => write!(out, "numd={}, eds={}", number(0, 4), number(4, 1) & 1),
        0x11 => {
            reservation(out, &dwords, "racqa", &["acquire", "preempt", "preempt and abort"])?;
            reservation_type(out, dwords.0[1])
        }
        0x15 => {
            reservation(out, &dwords, "rrela", &["release", "clear"])?;
            reservation_type(out, dwords.0[1])
        }
        0x79 => {
            let (action, all) = (dwords.0[12], dwords.0[13]);
            write!(out, "slba={start}, zsa={action}:{}, all={all}", zone_action(action))
        }
        0x7a => {
            let [action, filter, partial] = [12, 13, 14].map(|at| dwords.0[at]);
            write!(out, "slba={start}, numd={}, zra={action}, ", number(8, 4))?;
            write!(out, "zrasf={filter}:{}, pr={partial}", zone_filter(filter))
        }
        _ => raw(out, "cdw10", bytes),
    }
}

fn reservation(out: &mut dyn Write, dwords: &Dwords<'_>, label: &str, names: &[&str]) -> Result {
    let (action, ignore_key) = (dwords.0[0] & 7, dwords.0[0] >> 3 & 1);
    let name = names.get(usize::from(action)).unwrap_or(&"reserved");
    write!(out, "{label}={action}:{name}, iekey={ignore_key}, ")
}

fn reservation_type(out: &mut dyn Write, kind: u8) -> Result {
    let name = match kind {
        1 => "write exclusive",
        2 => "exclusive access",
        3 => "write exclusive registrants only",
        4 => "exclusive access registrants only",
        5 => "write exclusive all registrants",
        6 => "exclusive access all registrants",
        _ => "reserved",
    };
    write!(out, "rtype={kind}:{name}")
}

fn zone_action(action: u8) -> &'static str {
    match action {
        0x01 => "close zone",
        0x02 => "finish zone",
        0x03 => "open zone",
        0x04 => "reset zone",
        0x05 => "offline zone",
        0x10 => "set zone descriptor extension",
        _ => "reserved",
    }
}

fn zone_filter(filter: u8) -> &'static str {
    match filter {
        0 => "list all zones",
        1 => "list the zones in the ZSE: Empty state",
        2 => "list the zones in the ZSIO: Implicitly Opened state",
        3 => "list the zones in the ZSEO: Explicitly Opened state",
        4 => "list the zones in the ZSC: Closed state",
        5 => "list the zones in the ZSF: Full state",
        6 => "list the zones in the ZSRO: Read Only state",
        7 => "list the zones in the ZSO: Offline state",
        9 => "list the zones that have the zone attribute",
        _ => "reserved",
    }
}

/// A fabrics command of the given type.
pub fn fabrics(out: &mut dyn Write, kind: u8, bytes: &[u8]) -> Result {
    let Some(dwords) = bytes.first_chunk().map(Dwords) else { return raw(out, "specific", bytes) };
    let number = |at, len| dwords.number(at, len);
    let (attributes, offset) = (number(0, 1), number(4, 4));
    match kind {
        0x00 => write!(out, "attrib={attributes}, ofst={offset:#x}, value={:#x}", number(8, 8)),
        0x01 => {
            let [format, queue, size] = [0, 2, 4].map(|at| number(at, 2));
            write!(out, "recfmt={format}, qid={queue}, sqsize={size}, ")?;
            write!(out, "cattr={}, kato={}", number(6, 1), number(8, 4))
        }
        0x04 => write!(out, "attrib={attributes}, ofst={offset:#x}"),
        // Authentication Send has a transfer length, Receive an allocation length.
        0x05 | 0x06 => {
            let [_, specific0, specific1, protocol, ..] = *dwords.0;
            write!(out, "spsp0={specific0:02x}, spsp1={specific1:02x}, secp={protocol:02x}, ")?;
            write!(out, "{}={}", if kind == 0x05 { "tl" } else { "al" }, number(4, 4))
        }
        _ => raw(out, "specific", bytes),
    }
}

/// The number of a target's controller, or `_` before a Connect command has made one.
pub fn controller_id(out: &mut dyn Write, id: u64) -> Result {
    match id {
        0 => out.write_str("_"),
        1..=0xffff => write!(out, "{id}"),
        // Old kernels record a pointer to the controller.
        _ => out.write_str("?"),
    }
}
