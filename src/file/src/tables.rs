//! Where a file keeps the kernel's symbols, strings, task names and types.

use tep_core::Machine;

use crate::Error;
use crate::metadata::{KALLSYMS, Part};
use crate::reader::Reader;
use crate::schema::Tables;

#[derive(Default)]
pub(crate) struct StoredTables {
    pub kallsyms: Option<Part>,
    pub printk: Option<Part>,
    pub cmdlines: Option<Part>,
    pub btf: Option<Part>,
    pub modules: Option<Part>,
    pub last_boots: Vec<LastBoot>,
    /// Whether only one buffer has records. The schema's own addresses are then that buffer's.
    pub has_one_buffer: bool,
    /// Bytes that were put together from the file. If there are any, the parts lie in them.
    pub joined: Option<(u64, Vec<u8>)>,
    /// Kernel symbols that were stored apart from the parts, with their place in the file.
    pub more_kallsyms: Option<(u64, Vec<u8>)>,
}

/// A buffer that was kept across a reboot, with the text of its `last_boot_info`.
pub(crate) struct LastBoot {
    pub buffer: usize,
    pub offset: u64,
    pub addresses: Vec<u8>,
}

type AddTable<'a> = &'a dyn Fn(&mut Tables, &[u8]) -> Result<(), String>;

impl StoredTables {
    /// Loads all that can be loaded, and notes the first damage.
    pub fn load(&self, file: &Reader, machine: Machine) -> Tables {
        if self.has_one_buffer {
            return self.load_for(self.last_boots.first(), file, machine);
        }
        let mut tables = self.load_for(None, file, machine);
        for boot in &self.last_boots {
            let Tables { kernel, fault, .. } = self.load_for(Some(boot), file, machine);
            tables.earlier_boots.push((boot.buffer, kernel));
            tables.fault.check(fault.0.map_or(Ok(()), Err));
        }
        tables
    }

    fn load_for(&self, boot: Option<&LastBoot>, file: &Reader, machine: Machine) -> Tables {
        let joined = self.joined.as_ref();
        let joined = joined.map(|(offset, bytes)| Reader::piece(bytes, *offset, file.order, ""));
        let file = joined.as_ref().unwrap_or(file);
        let mut tables = Tables::new(machine);
        let mut load = |part: Option<Part>, add: AddTable| {
            let Some(part) = part else { return };
            let damaged = |cause| Error::damaged(part.name, part.offset, cause);
            let added = part.load(file).and_then(|bytes| add(&mut tables, &bytes).map_err(damaged));
            tables.fault.check(added);
        };
        load(self.kallsyms, &Tables::add_kallsyms);
        load(self.printk, &Tables::add_printk_formats);
        load(self.cmdlines, &Tables::add_saved_cmdlines);
        load(self.btf, &|tables, bytes| tables.add_btf(without_length(bytes, file)));
        if let Some(LastBoot { offset, addresses, .. }) = boot {
            load(self.modules, &|tables, text| {
                let added = tables.kernel.symbols.parse_modules(without_length(text, file));
                added.map_err(|cause| cause.to_string())
            });
            let damaged = |cause| Error::damaged("the last boot's addresses", *offset, cause);
            tables.fault.check(tables.kernel.symbols.parse_last_boot(addresses).map_err(damaged));
        }
        if let Some((offset, text)) = &self.more_kallsyms {
            let added = tables.add_kallsyms(text);
            tables.fault.check(added.map_err(|cause| Error::damaged(KALLSYMS, *offset, cause)));
        }
        tables
    }
}

/// `trace-cmd.dat.v7(5)` puts a length before the BTF and the modules, but trace-cmd 3.4 writes none.
fn without_length<'a>(bytes: &'a [u8], file: &Reader) -> &'a [u8] {
    let has_length = file.order.u64(bytes, 0).is_some_and(|len| len == bytes.len() as u64 - 8);
    if has_length { &bytes[8..] } else { bytes }
}
