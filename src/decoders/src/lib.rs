//! Kernel helpers that print formats call, and whose result a public standard or the kernel's
//! user-space ABI fixes: SCSI, NVMe and ATA commands, USB states and the like.
//!
//! The text is the kernel's. No input makes a helper panic. Each table names the standard or the header
//! that numbers it; `capi-tests/corpus/constants.py` holds those that are enums against real BTF.
//!
//! ```
//! use tep_decoders::Arg;
//!
//! let helper = tep_decoders::find(b"scsi_trace_parse_cdb").unwrap();
//! let read_10 = [0x28, 0, 0, 0, 0x02, 0x2a, 0, 0, 2, 0];
//! let mut text = String::new();
//! (helper.print)(&[Arg::Bytes(&read_10), Arg::Number(10)], &mut text)?;
//! assert_eq!(text, "lba=554 txlen=2 protect=0");
//! # Ok::<(), core::fmt::Error>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]

use core::fmt::{Result, Write};

mod ata;
mod names;
mod nvme;
mod scsi;

pub use names::xen_hypercall;
pub use scsi::command as scsi_command;

/// The value of one argument of a helper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg<'a> {
    /// An integer. The helper narrows it to the type of its parameter.
    Number(u64),
    /// The contents of an array or a string.
    Bytes(&'a [u8]),
}

/// A kernel function that returns text.
#[derive(Debug)]
pub struct Helper {
    /// The name by which formats call it.
    pub name: &'static str,
    /// How many arguments it takes, not counting the kernel's leading `struct trace_seq *p`.
    pub arity: usize,
    /// Writes the text, or `?` for arguments of the wrong number or kind.
    pub print: fn(&[Arg<'_>], &mut dyn Write) -> Result,
}

/// Finds a helper by name.
pub fn find(name: &[u8]) -> Option<&'static Helper> {
    HELPERS.iter().find(|helper| helper.name.as_bytes() == name)
}

/// Makes a [`Helper`] from its name, the kinds of its arguments and what it writes to `out`.
macro_rules! helper {
    ($name:ident($out:ident $(, $kind:ident($arg:ident))*) => $body:expr) => {
        Helper {
            name: stringify!($name),
            arity: [$(stringify!($arg)),*].len(),
            print: |args, $out| match *args {
                [$(Arg::$kind($arg)),*] => $body,
                _ => $out.write_str("?"),
            },
        }
    };
}

/// A helper that chooses between two words.
macro_rules! choice {
    ($name:ident, $set:literal, $clear:literal) => {
        helper!($name(out, Number(flag)) => out.write_str(if flag != 0 { $set } else { $clear }))
    };
}

static HELPERS: &[Helper] = &[
    helper!(scsi_trace_parse_cdb(out, Bytes(cdb), Number(len)) =>
        scsi::command(out, cdb.get(..len as u32 as usize).unwrap_or(cdb))),
    helper!(nvme_trace_parse_admin_cmd(out, Number(opcode), Bytes(dwords)) =>
        nvme::host_admin(out, opcode as u8, dwords)),
    helper!(nvmet_trace_parse_admin_cmd(out, Number(opcode), Bytes(dwords)) =>
        nvme::target_admin(out, opcode as u8, dwords)),
    helper!(nvme_trace_parse_nvm_cmd(out, Number(opcode), Bytes(dwords)) =>
        nvme::io(out, opcode as u8, dwords)),
    helper!(nvmet_trace_parse_nvm_cmd(out, Number(opcode), Bytes(dwords)) =>
        nvme::io(out, opcode as u8, dwords)),
    helper!(nvme_trace_parse_fabrics_cmd(out, Number(kind), Bytes(dwords)) =>
        nvme::fabrics(out, kind as u8, dwords)),
    helper!(nvmet_trace_parse_fabrics_cmd(out, Number(kind), Bytes(dwords)) =>
        nvme::fabrics(out, kind as u8, dwords)),
    helper!(nvme_trace_disk_name(out, Bytes(name)) => disk_name(out, name)),
    helper!(nvmet_trace_disk_name(out, Bytes(name)) => disk_name(out, name)),
    helper!(nullb_trace_disk_name(out, Bytes(name)) => disk_name(out, name)),
    helper!(nvmet_trace_ctrl_id(out, Number(id)) => nvme::controller_id(out, id)),
    helper!(libata_trace_parse_status(out, Number(status)) => ata::status(out, status as u8)),
    helper!(libata_trace_parse_host_stat(out, Number(status)) =>
        ata::bus_master_status(out, status as u8)),
    helper!(libata_trace_parse_subcmd(out, Number(command), Number(feature), Number(count)) =>
        out.write_str(ata::subcommand(command as u8, feature as u8, count as u8))),
    helper!(usb_speed_string(out, Number(speed)) => out.write_str(names::usb_speed(speed as u32))),
    helper!(usb_state_string(out, Number(state)) => out.write_str(names::usb_state(state as u32))),
    helper!(usb_ep_type_string(out, Number(kind)) =>
        out.write_str(names::usb_transfer_type(kind as u32))),
    helper!(ucsi_cmd_str(out, Number(control)) =>
        out.write_str(names::ucsi_command(control as u8))),
    helper!(ucsi_recipient_str(out, Number(recipient)) =>
        out.write_str(names::ucsi_recipient(recipient as u8))),
    helper!(cper_severity_str(out, Number(severity)) =>
        out.write_str(names::cper_severity(severity as u32))),
    helper!(cper_mem_err_type_str(out, Number(kind)) =>
        out.write_str(names::cper_memory_error(kind as u32))),
    helper!(blk_op_str(out, Number(operation)) =>
        out.write_str(names::block_operation(operation as u32))),
    helper!(blk_zone_cond_str(out, Number(condition)) =>
        out.write_str(names::zone_condition(condition as u32))),
    helper!(xen_hypercall_name(out, Number(call)) => match names::xen_hypercall(call as u32) {
        "" => Ok(()),
        name => write!(out, "({name})"),
    }),
    helper!(str_plural(out, Number(count)) => out.write_str(if count == 1 { "" } else { "s" })),
    // `SNDRV_PCM_STREAM_PLAYBACK` is 0 in `<sound/asound.h>`.
    choice!(snd_pcm_direction_name, "Capture", "Playback"),
    // The name of each of these states its two words, the one for true first.
    choice!(str_yes_no, "yes", "no"),
    choice!(str_no_yes, "no", "yes"),
    choice!(str_on_off, "on", "off"),
    choice!(str_off_on, "off", "on"),
    choice!(str_true_false, "true", "false"),
    choice!(str_false_true, "false", "true"),
    choice!(str_enable_disable, "enable", "disable"),
    choice!(str_disable_enable, "disable", "enable"),
    choice!(str_enabled_disabled, "enabled", "disabled"),
    choice!(str_disabled_enabled, "disabled", "enabled"),
    choice!(str_read_write, "read", "write"),
    choice!(str_write_read, "write", "read"),
    choice!(str_up_down, "up", "down"),
    choice!(str_down_up, "down", "up"),
    choice!(str_hi_lo, "hi", "lo"),
    choice!(str_lo_hi, "lo", "hi"),
    choice!(str_high_low, "high", "low"),
    choice!(str_low_high, "low", "high"),
    choice!(str_assert_deassert, "assert", "deassert"),
    choice!(str_deassert_assert, "deassert", "assert"),
    choice!(str_input_output, "input", "output"),
    choice!(str_output_input, "output", "input"),
];

/// `disk=NAME, `, or nothing for a command that went to no disk.
fn disk_name(out: &mut dyn Write, array: &[u8]) -> Result {
    let name = array.split(|&byte| byte == 0).next().unwrap_or_default();
    if name.is_empty() {
        return Ok(());
    }
    out.write_str("disk=")?;
    for chunk in name.utf8_chunks() {
        out.write_str(chunk.valid())?;
        for byte in chunk.invalid() {
            write!(out, "\\x{byte:02x}")?;
        }
    }
    out.write_str(", ")
}
