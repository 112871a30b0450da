//! The names of system calls and of their errors, which differ between architectures.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use foldhash::HashMap;
use tep_core::printf::error_name;

use crate::{Event, EventType, Field, Info, Schema};

const NUMBERS: &str = include_str!("numbers.txt");
/// Each architecture's column in that table, and the size of its `long`.
const ARCHITECTURES: [(&str, u8); 9] = [
    ("x86_64", 8),
    ("i386", 4),
    ("aarch64", 8),
    ("arm", 4),
    ("riscv64", 8),
    ("loongarch64", 8),
    ("s390x", 8),
    ("ppc64", 8),
    ("ppc", 4),
];
/// A result from minus this to -1 is an error.
pub(crate) const MAX_ERRNO: i64 = 4095;

/// An architecture whose system call numbers are known. It parses from what `uname -m` prints.
///
/// ```
/// let arch: tep_file::Arch = "armv7l".parse()?;
/// assert_eq!(arch.syscall_name(322), Some("openat"));
/// assert_eq!(tep_file::Arch::X86_64.syscall_number("openat"), Some(257));
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Arch(usize);

impl Arch {
    /// 64-bit x86.
    pub const X86_64: Self = Self(0);
    /// 32-bit x86.
    pub const I386: Self = Self(1);
    /// 64-bit Arm.
    pub const AARCH64: Self = Self(2);
    /// 32-bit Arm, with the EABI.
    pub const ARM: Self = Self(3);
    /// 64-bit RISC-V.
    pub const RISCV64: Self = Self(4);
    /// 64-bit LoongArch.
    pub const LOONGARCH64: Self = Self(5);
    /// 64-bit IBM Z.
    pub const S390X: Self = Self(6);
    /// 64-bit PowerPC, of either byte order.
    pub const PPC64: Self = Self(7);
    /// 32-bit PowerPC.
    pub const PPC: Self = Self(8);

    /// The traced kernel's. Under `linux32`, `uname` names a 32-bit machine that the kernel is not.
    pub(crate) fn of(info: &Info) -> Option<Self> {
        info.arch.as_deref()?.parse().ok().filter(|arch: &Self| arch.long_size() == info.long_size)
    }

    /// The size of its `long`: 4 or 8.
    pub fn long_size(self) -> u8 {
        ARCHITECTURES[self.0].1
    }

    /// Its system calls with their numbers, in the order of their names.
    pub fn syscalls(self) -> impl Iterator<Item = (i64, &'static str)> {
        NUMBERS.lines().filter(|line| !line.starts_with('#')).filter_map(move |line| {
            let mut cells = line.split_ascii_whitespace();
            Some((cells.nth(self.0)?.parse().ok()?, cells.next_back()?))
        })
    }

    /// A call's name in `<asm/unistd.h>`. Its `syscalls` events may have another: `newfstat` for
    /// `fstat`.
    pub fn syscall_name(self, number: i64) -> Option<&'static str> {
        static NAMES: [OnceLock<HashMap<i64, &str>>; ARCHITECTURES.len()] =
            [const { OnceLock::new() }; ARCHITECTURES.len()];
        NAMES[self.0].get_or_init(|| self.syscalls().collect()).get(&number).copied()
    }

    /// The number of the call that has this [name](Self::syscall_name).
    pub fn syscall_number(self, name: &str) -> Option<i64> {
        self.syscalls().find(|call| call.1 == name).map(|call| call.0)
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name.trim().to_ascii_lowercase().as_str() {
            "x86_64" | "amd64" => Self::X86_64,
            "i386" | "i486" | "i586" | "i686" => Self::I386,
            "aarch64" | "aarch64_be" | "arm64" => Self::AARCH64,
            "arm" | "armhf" | "armel" => Self::ARM,
            name if name.starts_with("armv") => Self::ARM,
            "riscv64" => Self::RISCV64,
            "loongarch64" => Self::LOONGARCH64,
            "s390x" => Self::S390X,
            "ppc64" | "ppc64le" => Self::PPC64,
            "ppc" => Self::PPC,
            _ => {
                let known = ARCHITECTURES.map(|(name, _)| name).join(", ");
                return Err(format!("system call numbers are known for {known}, not {name}"));
            }
        })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(ARCHITECTURES[self.0].0)
    }
}

impl fmt::Debug for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Arch({self})")
    }
}

impl Schema {
    /// The traced kernel's architecture, if the trace names one whose system calls are known.
    pub fn arch(&self) -> Option<Arch> {
        self.catalog.arch
    }

    /// The name of a system call of the traced kernel's [architecture](Self::arch).
    pub fn syscall_name(&self, number: i64) -> Option<&'static str> {
        self.arch()?.syscall_name(number)
    }

    /// The error that a system call's result stands for: `ENOENT` for -2. That includes those which
    /// the kernel keeps from user space, such as `ERESTARTSYS`. Without an
    /// [architecture](Self::arch), only the numbers that all architectures share have names.
    pub fn error_name(&self, result: i64) -> Option<&'static str> {
        const EAGAIN: i64 = 11;
        const ERANGE: i64 = 34;
        const ERESTARTSYS: i64 = 512;
        let number = result.checked_neg().filter(|number| (1..=MAX_ERRNO).contains(number))?;
        // Alpha, MIPS, PA-RISC and SPARC number the others in ways of their own.
        let is_shared = number <= ERANGE && number != EAGAIN || number >= ERESTARTSYS;
        error_name(number as usize).filter(|_| is_shared || self.arch().is_some())
    }
}

impl EventType {
    /// The field that has the call's number, in the events of `raw_syscalls` and `syscalls`.
    pub fn syscall_field(&self) -> Option<&Field> {
        let names: &[_] = match self.system() {
            "raw_syscalls" => &["id"],
            // The field was `nr` before Linux 4.6.
            "syscalls" => &["__syscall_nr", "nr"],
            _ => return None,
        };
        self.fields().first().filter(|field| names.contains(&field.name()))
    }

    /// The call that an event of `syscalls` is named after.
    pub(crate) fn own_syscall(&self) -> Option<&str> {
        ["sys_enter_", "sys_exit_"].into_iter().find_map(|prefix| self.name().strip_prefix(prefix))
    }
}

impl<'t> Event<'t> {
    /// The system call that an event of `raw_syscalls` or `syscalls` enters or leaves.
    pub fn syscall_name(&self) -> Option<&'t str> {
        let number = self.bits(self.kind.syscall_field()?)?;
        self.schema.syscall_name(number as i64).or(self.kind.own_syscall())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_architecture_reads_its_own_column() {
        let heading = NUMBERS.lines().nth(1).unwrap().split_whitespace();
        for (index, column) in heading.take_while(|column| *column != "name").enumerate() {
            assert_eq!(column.parse(), Ok(Arch(index)));
            assert_eq!(Arch(index).to_string(), column);
        }
    }
}
