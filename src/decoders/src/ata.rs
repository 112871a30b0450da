//! ATA status registers and subcommands, as T13's ACS and ZAC and Serial ATA define them.
//! The BTF of Linux 6.1 and 7.2 has the same numbers.

use core::fmt::{Result, Write};

/// Lists the set bits of `value` from the highest down; the last name is that of bit 0.
fn bits(out: &mut dyn Write, value: u8, names: &[&str]) -> Result {
    out.write_str("{ ")?;
    for (name, bit) in names.iter().zip((0..names.len()).rev()) {
        if value >> bit & 1 != 0 {
            write!(out, "{name} ")?;
        }
    }
    out.write_str("}")
}

/// A device's status register.
pub fn status(out: &mut dyn Write, value: u8) -> Result {
    bits(out, value, &["BUSY", "DRDY", "DF", "DSC", "DRQ", "CORR", "SENSE", "ERR"])
}

/// The status register of a bus-master IDE controller.
pub fn bus_master_status(out: &mut dyn Write, value: u8) -> Result {
    bits(out, value, &["INTR", "ERR", "ACTIVE"])
}

/// The subcommand's name after a space, or nothing for a command that has none.
pub fn subcommand(command: u8, feature: u8, count_high: u8) -> &'static str {
    const ZAC_MANAGEMENT_IN: u8 = 0x4a;
    const NCQ_NON_DATA: u8 = 0x63;
    const SEND_FPDMA_QUEUED: u8 = 0x64;
    const RECEIVE_FPDMA_QUEUED: u8 = 0x65;
    const ZAC_MANAGEMENT_OUT: u8 = 0x9f;

    // The top bits of a queued transfer's count hold its priority.
    let queued = count_high & 0x5f;
    match (command, feature, queued) {
        (RECEIVE_FPDMA_QUEUED, _, 1) => " READ_LOG_DMA_EXT",
        (RECEIVE_FPDMA_QUEUED, _, 2) => " ZAC_MGMT_IN",
        (SEND_FPDMA_QUEUED, _, 0) => " DATASET_MANAGEMENT",
        (SEND_FPDMA_QUEUED, _, 2) => " WRITE_LOG_DMA_EXT",
        (NCQ_NON_DATA, 0, _) => " ABORT_QUEUE",
        (NCQ_NON_DATA, 5, _) => " SET_FEATURES",
        (NCQ_NON_DATA, 6, _) => " ZERO_EXT",
        (NCQ_NON_DATA, 7, _) => " ZAC_MGMT_OUT",
        (ZAC_MANAGEMENT_IN, 0, _) => " REPORT_ZONES",
        (ZAC_MANAGEMENT_OUT, 1, _) => " CLOSE_ZONE",
        (ZAC_MANAGEMENT_OUT, 2, _) => " FINISH_ZONE",
        (ZAC_MANAGEMENT_OUT, 3, _) => " OPEN_ZONE",
        (ZAC_MANAGEMENT_OUT, 4, _) => " RESET_WRITE_POINTER",
        _ => "",
    }
}
