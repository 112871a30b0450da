//! A schema from the files of tracefs and `/proc`.

use std::fmt;
use std::sync::Arc;

use tep_core::format::HeaderPage;
use tep_core::{ByteOrder, Machine};

use super::{Catalog, Schema, Tables};
use crate::error::FirstFault;
use crate::metadata::{self, FormatText};
use crate::{Arch, Error, KernelFolder, Result, limits};

type AddTable = fn(&mut Tables, &[u8]) -> Result<(), String>;

/// Collects the parts of a [`Schema`]. Only the formats are needed. The traced machine is taken to
/// be like this one, unless told otherwise.
///
/// ```
/// let format = "name: tick\nID: 7\nformat:\n\
///     \tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n\
///     \tfield:int count;\toffset:8;\tsize:4;\tsigned:1;\n\n\
///     print fmt: \"%d\", REC->count\n";
/// let schema = tep_file::Schema::builder().format("demo", format).build()?;
/// assert_eq!(schema.event_type("demo:tick")?.field("count")?.type_name(), "int");
/// # Ok::<(), tep_file::Error>(())
/// ```
#[must_use]
pub struct SchemaBuilder {
    machine: Machine,
    arch: Option<Arch>,
    formats: Vec<FormatText>,
    /// Each table's name for messages, its content, and its parser.
    tables: Vec<(&'static str, Vec<u8>, AddTable)>,
    folder: Option<KernelFolder>,
    fault: FirstFault,
}

impl SchemaBuilder {
    pub(super) fn new() -> Self {
        let (formats, tables, fault) = Default::default();
        Self { machine: Machine::HOST, arch: None, formats, tables, folder: None, fault }
    }

    /// Sets the traced machine's byte order.
    pub fn big_endian(mut self, is_big: bool) -> Self {
        self.machine.order = if is_big { ByteOrder::Big } else { ByteOrder::Little };
        self
    }

    /// Sets the size of the traced kernel's `long`: 4 or 8.
    pub fn long_size(mut self, size: u8) -> Self {
        match size {
            4 | 8 => self.machine.long_size = size,
            _ => self.fault.note(Error::Unsupported(format!("a long of {size} bytes"))),
        }
        self
    }

    /// Sets the traced kernel's architecture. Without one, system call numbers have no names.
    pub fn arch(mut self, arch: Arch) -> Self {
        self.arch = Some(arch);
        self
    }

    /// Takes the size of the kernel's `long` from `events/header_page`. A 32-bit program on a 64-bit
    /// kernel needs this.
    pub fn header_page(mut self, text: impl AsRef<[u8]>) -> Self {
        let header = HeaderPage::parse(text.as_ref());
        match self.fault.check(header.map_err(|cause| Error::damaged(metadata::HEADERS, 0, cause)))
        {
            Some(header) => self.long_size(header.commit.size.try_into().unwrap_or(u8::MAX)),
            None => self,
        }
    }

    /// Adds an event, from `events/SYSTEM/EVENT/format`.
    pub fn format(mut self, system: &str, text: impl Into<Vec<u8>>) -> Self {
        let text = text.into().into_boxed_slice();
        self.fault.check(limits::FORMAT.check(text.len() as u64, 0));
        self.formats.push(FormatText { system: system.into(), text, offset: 0 });
        self
    }

    /// Adds the kernel's symbols, from `/proc/kallsyms`.
    pub fn kallsyms(self, text: impl Into<Vec<u8>>) -> Self {
        self.table(metadata::KALLSYMS, text.into(), Tables::add_kallsyms)
    }

    /// Adds the kernel's constant strings, from `printk_formats`.
    pub fn printk_formats(self, text: impl Into<Vec<u8>>) -> Self {
        self.table(metadata::PRINTK, text.into(), Tables::add_printk_formats)
    }

    /// Adds the names of tasks, from `saved_cmdlines`.
    pub fn saved_cmdlines(self, text: impl Into<Vec<u8>>) -> Self {
        self.table(metadata::CMDLINES, text.into(), Tables::add_saved_cmdlines)
    }

    /// Adds the kernel's types and enums, from `/sys/kernel/btf/vmlinux`.
    pub fn btf(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.table("the BTF", bytes.into(), Tables::add_btf)
    }

    /// Adds HZ and the BTF of a kernel folder, and its symbols unless others were added.
    pub fn kernel_folder(mut self, folder: &KernelFolder) -> Self {
        self.folder = Some(folder.clone());
        self
    }

    fn table(mut self, name: &'static str, content: Vec<u8>, add: AddTable) -> Self {
        self.tables.push((name, content, add));
        self
    }

    /// Fails on a bad machine, and on a format without a name and an id. As in a file, the rest is
    /// parsed when first needed: see [`Schema::load`] and [`Schema::check`].
    pub fn build(self) -> Result<Arc<Schema>> {
        let Self { machine, arch, formats, tables: parts, folder, mut fault } = self;
        let catalog = Catalog::new(machine, arch, formats, &[], &mut fault);
        fault.0.map_or(Ok(()), Err)?;
        Ok(Schema::new(machine, catalog, move || {
            let mut tables = Tables::new(machine);
            for (name, content, add) in &parts {
                let added = add(&mut tables, content);
                tables.fault.check(added.map_err(|cause| Error::damaged(*name, 0, cause)));
            }
            if let Some(folder) = &folder {
                let added = folder.add_all_to(&mut tables);
                tables.fault.check(added);
            }
            tables
        }))
    }
}

impl fmt::Debug for SchemaBuilder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("SchemaBuilder")
            .field("formats", &self.formats.len())
            .finish_non_exhaustive()
    }
}
