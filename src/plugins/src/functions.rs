//! The print functions: stand-ins for kernel functions that print formats call.

use core::ffi::CStr;
use core::fmt::Write;

use tep_decoders::Arg;

/// The type of a print function's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// The kernel's `struct trace_seq *p`, for which [`PrintFunction::call`] gets no argument.
    Sequence,
    /// An `int`.
    Int,
    /// A `long` or wider.
    Long,
    /// A pointer to this many bytes.
    Bytes(usize),
    /// A pointer to as many bytes as the next argument says, of which at most this many are read.
    CountedBytes(usize),
}

/// The type of a print function's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    /// An `int`.
    Int,
    /// A `long` or wider.
    Long,
    /// The text that it writes.
    Text,
}

/// A function that print formats may call.
#[derive(Debug)]
pub struct PrintFunction {
    /// The name by which they call it.
    pub name: &'static CStr,
    /// Its parameters.
    pub parameters: &'static [Parameter],
    /// Its result.
    pub returns: Returns,
    /// Writes what a `%s` shows, and returns what a numeric conversion shows.
    pub call: Call,
}

type Call = fn(&[Arg<'_>], &mut dyn Write) -> u64;

fn first_number(args: &[Arg<'_>]) -> u64 {
    if let [Arg::Number(number), ..] = args { *number } else { 0 }
}

fn first_bytes<'a>(args: &[Arg<'a>]) -> &'a [u8] {
    if let [Arg::Bytes(bytes), ..] = args { bytes } else { &[] }
}

const fn of_int(name: &'static CStr, returns: Returns, call: Call) -> PrintFunction {
    PrintFunction { name, parameters: &[Parameter::Int], returns, call }
}

const fn of_long(name: &'static CStr, returns: Returns, call: Call) -> PrintFunction {
    PrintFunction { name, parameters: &[Parameter::Long], returns, call }
}

// The writers below ignore errors: a print function has no way to report one, and the output that
// failed remembers it.

pub(crate) const CFG80211: &[PrintFunction] = &[PrintFunction {
    name: c"__le16_to_cpup",
    parameters: &[Parameter::Bytes(2)],
    returns: Returns::Int,
    call: |args, _| first_bytes(args).first_chunk().map_or(0, |&le| u16::from_le_bytes(le).into()),
}];

/// libtraceevent's plugin also offers `jiffies_to_msecs`, and returns the jiffies. A plugin cannot
/// know how long a jiffy is, so that is left to the library.
pub(crate) const JBD2: &[PrintFunction] =
    &[of_int(c"jbd2_dev_to_name", Returns::Text, |args, out| {
        // Every observed format that prints a `dev_t` splits it at bit 20.
        let device = first_number(args) as u32;
        let _ = write!(out, "{}:{}", device >> 20, device & 0xf_ffff);
        0
    })];

/// Bit 1 of a page-table entry allows writes: Intel's SDM, volume 3, "Paging".
pub(crate) const KVM: &[PrintFunction] =
    &[of_long(c"is_writable_pte", Returns::Int, |args, _| first_number(args) & 2)];

const SWAP_16: Call = |args, _| (first_number(args) as u16).swap_bytes().into();
const SWAP_32: Call = |args, _| (first_number(args) as u32).swap_bytes().into();
const SWAP_64: Call = |args, _| first_number(args).swap_bytes();

pub(crate) const NET: &[PrintFunction] = &[
    of_long(c"__builtin_constant_p", Returns::Int, |_, _| 0),
    of_int(c"__fswab16", Returns::Int, SWAP_16),
    of_int(c"__builtin_bswap16", Returns::Int, SWAP_16),
    of_int(c"__fswab32", Returns::Int, SWAP_32),
    of_int(c"__builtin_bswap32", Returns::Int, SWAP_32),
    of_long(c"__fswab64", Returns::Long, SWAP_64),
    of_long(c"__builtin_bswap64", Returns::Long, SWAP_64),
];

pub(crate) const SCSI: &[PrintFunction] = &[PrintFunction {
    name: c"scsi_trace_parse_cdb",
    parameters: &[Parameter::Sequence, Parameter::CountedBytes(32), Parameter::Int],
    returns: Returns::Text,
    call: |args, out| {
        let _ = tep_decoders::scsi_command(out, first_bytes(args));
        0
    },
}];

pub(crate) const XEN: &[PrintFunction] =
    &[of_int(c"xen_hypercall_name", Returns::Text, |args, out| {
        // libtraceevent 1.9.0 prints these three under the earlier names of the same calls.
        let name = match first_number(args) as u32 {
            7 => "dom0_op",
            27 => "acm_op",
            48 => "arch_0",
            call => tep_decoders::xen_hypercall(call),
        };
        if !name.is_empty() {
            let _ = ["(", name, ")"].into_iter().try_for_each(|part| out.write_str(part));
        }
        0
    })];
