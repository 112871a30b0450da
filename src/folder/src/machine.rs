//! What a running machine shows of its kernel.

use std::path::Path;

use tep_core::ByteOrder;

const NT_GNU_BUILD_ID: u32 = 3;

/// The kernel's GNU build id, from its ELF notes. `machine` stands for `/`.
pub fn build_id_of_machine(machine: &Path) -> Option<Vec<u8>> {
    let notes = std::fs::read(machine.join("sys/kernel/notes")).ok()?;
    let mut rest = &notes[..];
    loop {
        let [owner_size, size, kind] = [0, 4, 8].map(|at| ByteOrder::HOST.u32(rest, at));
        let (owner, after) =
            rest.get(12..)?.split_at_checked(owner_size?.checked_next_multiple_of(4)? as usize)?;
        if kind? == NT_GNU_BUILD_ID && owner == b"GNU\0" {
            return after.get(..size? as usize).map(Vec::from);
        }
        rest = after.get(size?.checked_next_multiple_of(4)? as usize..)?;
    }
}
