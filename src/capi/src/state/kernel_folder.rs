//! The kernel folder that `TRACEEVENT_KERNEL` names.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use tep_core::facts::Facts;
use tep_core::memory::{self, OutOfMemory};
use tep_folder::Folder;

use super::handle::{Handle, HandleRef};
use crate::ffi::memory::Loan;
use crate::ffi::{Call, environment, errno, log, without_cancellation};

/// Covers the names of the most BTF files that a folder may have, each held twice.
const LOAN: usize = 16 << 20;

/// The facts for a new handle. A folder that cannot be used is reported, and gives none.
pub(crate) fn named_facts(call: &mut Call) -> Result<Option<Facts>, OutOfMemory> {
    let Some(path) = environment::variable(c"TRACEEVENT_KERNEL")?.filter(|it| !it.is_empty())
    else {
        return Ok(None);
    };
    let _loan = Loan::of(LOAN)?;
    let (facts, fault) =
        memory::make(|| match unnoticed(|| Folder::open(Path::new(OsStr::from_bytes(&path)))) {
            Ok(folder) => (Some(folder.facts(read_file)), folder.warning()),
            Err(error) => (None, Some(error)),
        })?;
    if let Some(fault) = fault {
        log::critical(call, format_args!("TRACEEVENT_KERNEL: {fault}"));
    }
    Ok(facts)
}

fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    unnoticed(|| tep_folder::read_file(path, limit))
}

/// Callers do not expect these calls to read files, so they change no `errno` and act on no
/// cancellation.
fn unnoticed<T>(read: impl FnOnce() -> T) -> T {
    errno::keeping(|| without_cancellation(read))
}

impl Handle {
    /// Call this after a change of the machine, the symbols or the BTF.
    pub(super) fn reconsider_facts(&mut self) {
        self.kernel.facts.iter_mut().for_each(Facts::reconsider);
    }
}

impl HandleRef<'_> {
    /// Says what has been found wrong with the folder since the last call.
    pub(super) fn report_folder(&mut self) {
        let next_fault = |facts: &Facts| match facts.take_contradiction() {
            Some(found) => Some(format!("the folder is not used, as {found}")),
            None => facts.take_bad_file().map(|it| format!("btf/{}: {}", it.name, it.cause)),
        };
        while let Some(fault) = self.get().kernel.facts.as_ref().and_then(next_fault) {
            log::critical(self.call(), format_args!("TRACEEVENT_KERNEL: {fault}"));
        }
    }
}
