//! SCSI command descriptor blocks, as T10's SPC, SBC and ZBC lay them out.

use core::fmt::{Result, Write};

const READ_6: u8 = 0x08;
const WRITE_6: u8 = 0x0a;
const READ_10: u8 = 0x28;
const WRITE_10: u8 = 0x2a;
const VERIFY_10: u8 = 0x2f;
const WRITE_SAME_10: u8 = 0x41;
const UNMAP: u8 = 0x42;
const VARIABLE_LENGTH: u8 = 0x7f;
const READ_16: u8 = 0x88;
const WRITE_16: u8 = 0x8a;
const VERIFY_16: u8 = 0x8f;
const WRITE_SAME_16: u8 = 0x93;
const ZBC_OUT: u8 = 0x94;
const ZBC_IN: u8 = 0x95;
const WRITE_ATOMIC_16: u8 = 0x9c;
const SERVICE_ACTION_IN_16: u8 = 0x9e;
const MAINTENANCE_IN: u8 = 0xa3;
const MAINTENANCE_OUT: u8 = 0xa4;
const READ_12: u8 = 0xa8;
const WRITE_12: u8 = 0xaa;
const VERIFY_12: u8 = 0xaf;

/// What stands for a command with nothing to decode. The formats print its bytes beside it.
const PLAIN: &str = "-";
const UNKNOWN_ACTION: &str = "UNKNOWN";

/// A command, padded to the longest that we decode.
struct Block([u8; 32]);

impl Block {
    /// The big-endian number in `len` bytes from `at`.
    fn number(&self, at: usize, len: usize) -> u64 {
        self.0.iter().skip(at).take(len).fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    fn service_action(&self) -> u8 {
        self.0[1] & 0x1f
    }
}

/// The length that a command's group code, the top three bits of its opcode, gives it.
fn standard_len(opcode: u8) -> usize {
    match opcode >> 5 {
        0 => 6,
        1 | 2 => 10,
        3 => 32,
        4 => 16,
        _ => 12,
    }
}

/// Writes the parameters of a SCSI command, or `-` if it has none that the kernel shows or is
/// cut short.
pub fn command(out: &mut dyn Write, cdb: &[u8]) -> Result {
    let mut block = Block([0; 32]);
    block.0.iter_mut().zip(cdb).for_each(|(to, from)| *to = *from);
    let opcode = block.0[0];
    if cdb.len() < standard_len(opcode) {
        return out.write_str(PLAIN);
    }
    let number = |at, len| block.number(at, len);
    match opcode {
        READ_6 | WRITE_6 => {
            let blocks = if block.0[4] == 0 { 256 } else { number(4, 1) };
            write!(out, "lba={} txlen={blocks}", number(1, 3) & 0x1f_ffff)
        }
        READ_10 | WRITE_10 | VERIFY_10 | WRITE_SAME_10 => {
            transfer(out, &block, number(2, 4), number(7, 2))
        }
        READ_12 | WRITE_12 | VERIFY_12 => transfer(out, &block, number(2, 4), number(6, 4)),
        READ_16 | WRITE_16 | VERIFY_16 | WRITE_SAME_16 => {
            transfer(out, &block, number(2, 8), number(10, 4))
        }
        WRITE_ATOMIC_16 => {
            let (lba, boundary, blocks) = (number(2, 8), number(10, 2), number(12, 2));
            write!(out, "lba={lba} txlen={blocks} boundary_size={boundary}")
        }
        // The parameter list is a header of 8 bytes and 16 for each region.
        UNMAP => write!(out, "regions={}", (number(7, 2) as u32).wrapping_sub(8) / 16),
        VARIABLE_LENGTH => long_transfer(out, &block),
        SERVICE_ACTION_IN_16 => {
            let name = match block.service_action() {
                0x10 => "READ_CAPACITY_16",
                0x12 => "GET_LBA_STATUS",
                _ => return out.write_str(UNKNOWN_ACTION),
            };
            write!(out, "{name} lba={} alloc_len={}", number(2, 8), number(10, 4))
        }
        MAINTENANCE_IN | MAINTENANCE_OUT => match maintenance(opcode, block.service_action()) {
            Some(name) => write!(out, "{name} alloc_len={}", number(6, 4)),
            None => out.write_str(UNKNOWN_ACTION),
        },
        ZBC_IN | ZBC_OUT => zoned(out, &block),
        _ => out.write_str(PLAIN),
    }
}

fn transfer(out: &mut dyn Write, block: &Block, lba: u64, blocks: u64) -> Result {
    let [opcode, flags, ..] = block.0;
    write!(out, "lba={lba} txlen={blocks} protect={}", flags >> 5)?;
    if matches!(opcode, WRITE_SAME_10 | WRITE_SAME_16) {
        write!(out, " unmap={}", flags >> 3 & 1)?;
    }
    Ok(())
}

fn long_transfer(out: &mut dyn Write, block: &Block) -> Result {
    const WRITE_SAME_32: u64 = 0x0d;
    let action = block.number(8, 2);
    let name = match action {
        0x09 => "READ",
        0x0a => "VERIFY",
        0x0b => "WRITE",
        WRITE_SAME_32 => "WRITE_SAME",
        _ => return out.write_str(PLAIN),
    };
    let (lba, reference_tag) = (block.number(12, 8), block.number(20, 4));
    let (blocks, flags) = (block.number(28, 4), block.0[10]);
    let protect = flags >> 5;
    write!(out, "{name}_32 lba={lba} txlen={blocks} protect={protect} ei_lbrt={reference_tag}")?;
    if action == WRITE_SAME_32 {
        write!(out, " unmap={}", flags >> 3 & 1)?;
    }
    Ok(())
}

fn maintenance(opcode: u8, action: u8) -> Option<&'static str> {
    Some(match (opcode, action) {
        (MAINTENANCE_IN, 0x05) => "REPORT_IDENTIFYING_INFORMATION",
        (MAINTENANCE_IN, 0x0a) => "REPORT_TARGET_PORT_GROUPS",
        (MAINTENANCE_IN, 0x0b) => "REPORT_ALIASES",
        (MAINTENANCE_IN, 0x0c) => "REPORT_SUPPORTED_OPERATION_CODES",
        (MAINTENANCE_IN, 0x0d) => "REPORT_SUPPORTED_TASK_MANAGEMENT_FUNCTIONS",
        (MAINTENANCE_IN, 0x0e) => "REPORT_PRIORITY",
        (MAINTENANCE_IN, 0x0f) => "REPORT_TIMESTAMP",
        (MAINTENANCE_IN, 0x10) => "MANAGEMENT_PROTOCOL_IN",
        (MAINTENANCE_OUT, 0x06) => "SET_IDENTIFYING_INFORMATION",
        (MAINTENANCE_OUT, 0x0a) => "SET_TARGET_PORT_GROUPS",
        (MAINTENANCE_OUT, 0x0b) => "CHANGE_ALIASES",
        (MAINTENANCE_OUT, 0x0e) => "SET_PRIORITY",
        (MAINTENANCE_OUT, 0x0f) => "SET_TIMESTAMP",
        (MAINTENANCE_OUT, 0x10) => "MANAGEMENT_PROTOCOL_OUT",
        _ => return None,
    })
}

fn zoned(out: &mut dyn Write, block: &Block) -> Result {
    let (zone, flags) = (block.number(2, 8), block.0[14]);
    let name = match (block.0[0], block.service_action()) {
        (ZBC_IN, 0) => {
            let (len, options, partial) = (block.number(10, 4), flags & 0x3f, flags >> 7);
            return write!(
                out,
                "REPORT_ZONES zone={zone} alloc_len={len} options={options} partial={partial}"
            );
        }
        (ZBC_OUT, 1) => "CLOSE_ZONE",
        (ZBC_OUT, 2) => "FINISH_ZONE",
        (ZBC_OUT, 3) => "OPEN_ZONE",
        (ZBC_OUT, 4) => "RESET_WRITE_POINTER",
        _ => return out.write_str(UNKNOWN_ACTION),
    };
    write!(out, "{name} zone={zone} all={}", flags & 1)
}
