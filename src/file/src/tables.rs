//! Where a file keeps the kernel's symbols, strings, task names and types.

use tep_core::Machine;

use crate::Error;
use crate::metadata::Part;
use crate::reader::Reader;
use crate::schema::Tables;

#[derive(Default)]
pub(crate) struct StoredTables {
    pub kallsyms: Option<Part>,
    pub printk: Option<Part>,
    pub cmdlines: Option<Part>,
    pub btf: Option<Part>,
    pub modules: Option<Part>,
    /// The addresses of the boot that a buffer was kept from: their place in the file, and their text.
    pub last_boot: Option<(u64, Vec<u8>)>,
}

type AddTable<'a> = &'a dyn Fn(&mut Tables, &[u8]) -> Result<(), String>;

impl StoredTables {
    /// Loads all that can be loaded, and notes the first damage.
    pub fn load(&self, file: &Reader, machine: Machine) -> Tables {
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
        if let Some((offset, last_boot)) = &self.last_boot {
            load(self.modules, &|tables, text| {
                let added = tables.kernel.symbols.parse_modules(without_length(text, file));
                added.map_err(|cause| cause.to_string())
            });
            let damaged = |cause| Error::damaged("the last boot's addresses", *offset, cause);
            tables.fault.check(tables.kernel.symbols.parse_last_boot(last_boot).map_err(damaged));
        }
        tables
    }
}

/// `trace-cmd.dat.v7(5)` puts a length before the BTF and the modules, but trace-cmd 3.4 writes none.
fn without_length<'a>(bytes: &'a [u8], file: &Reader) -> &'a [u8] {
    let has_length = file.order.u64(bytes, 0).is_some_and(|len| len == bytes.len() as u64 - 8);
    if has_length { &bytes[8..] } else { bytes }
}
