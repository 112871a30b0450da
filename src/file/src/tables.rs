//! The kernel's symbols, strings, task names and types, which are loaded when first needed.

use tep_core::btf::Btf;
use tep_core::{Kernel, Machine};

use crate::Error;
use crate::error::FirstFault;
use crate::metadata::Part;
use crate::reader::Reader;

#[derive(Default)]
pub(crate) struct Tables {
    pub kallsyms: Option<Part>,
    pub printk: Option<Part>,
    pub cmdlines: Option<Part>,
    pub btf: Option<Part>,
    pub modules: Option<Part>,
    /// Its place in the file, and its text.
    pub last_boot: Option<(u64, Vec<u8>)>,
}

impl Tables {
    /// Loads all that can be loaded. A table that is damaged gives what precedes the damage.
    #[cold]
    pub fn load(&self, file: &Reader, machine: Machine) -> (Kernel, FirstFault) {
        let (mut kernel, mut fault) = (Kernel::new(machine), FirstFault::default());
        let mut load = |part: Option<Part>, parse: &mut dyn FnMut(&[u8]) -> Result<(), String>| {
            let Some(part) = part else { return };
            let damaged = |cause| Error::damaged(part.name, part.offset, cause);
            fault.check(part.load(file).and_then(|bytes| parse(&bytes).map_err(damaged)));
        };
        load(self.kallsyms, &mut |text| kernel.symbols.parse(text).map_err(|e| e.to_string()));
        // A newline in a format or in a task's name makes a bad line in a sound file.
        load(self.printk, &mut |text| kernel.strings.parse(text).or(Ok(())));
        load(self.cmdlines, &mut |text| kernel.comms.parse(text).or(Ok(())));
        load(self.btf, &mut |bytes| {
            let btf = Btf::parse(without_length(bytes, file)).map_err(|e| e.to_string())?;
            kernel.btf = Some(btf);
            Ok(())
        });
        if let Some((offset, last_boot)) = &self.last_boot {
            load(self.modules, &mut |text| {
                kernel.symbols.parse_modules(without_length(text, file)).map_err(|e| e.to_string())
            });
            let damaged = |cause| Error::damaged("the last boot's addresses", *offset, cause);
            fault.check(kernel.symbols.parse_last_boot(last_boot).map_err(damaged));
        }
        (kernel, fault)
    }
}

/// The manual puts a length before the BTF and the modules, which trace-cmd 3.4 does not write.
fn without_length<'a>(bytes: &'a [u8], file: &Reader) -> &'a [u8] {
    let has_length = file.order.u64(bytes, 0).is_some_and(|len| len == bytes.len() as u64 - 8);
    if has_length { &bytes[8..] } else { bytes }
}
