//! The kernel's symbols, strings, types and task names.

use tep_core::btf::Btf;
use tep_core::{Kernel, Machine};

use super::TaskNames;
use crate::error::FirstFault;
use crate::{Error, KernelFolder};

pub(crate) struct Tables {
    pub kernel: Kernel,
    /// For each buffer that was kept across a reboot beside others, the kernel as it lay then.
    pub earlier_boots: Vec<(usize, Kernel)>,
    pub task_names: TaskNames,
    /// Where the kernel's facts are from.
    pub folder: Option<KernelFolder>,
    pub fault: FirstFault,
}

/// Each method parses one table. A damaged one gives what precedes the damage, and the cause.
impl Tables {
    pub fn new(machine: Machine) -> Self {
        let (earlier_boots, task_names, fault) = Default::default();
        Self { kernel: Kernel::new(machine), earlier_boots, task_names, folder: None, fault }
    }

    /// The first damage in the tables, or in a file of the kernel folder that was needed.
    pub fn first_fault(&self) -> Option<Error> {
        self.fault.0.clone().or_else(|| self.folder.as_ref()?.first_bad_file(&self.kernel))
    }

    pub fn add_kallsyms(&mut self, text: &[u8]) -> Result<(), String> {
        self.kernel.symbols.parse(text).map_err(|cause| cause.to_string())
    }

    /// A string may contain a newline, so a bad line is no sign of damage.
    pub fn add_printk_formats(&mut self, text: &[u8]) -> Result<(), String> {
        self.kernel.strings.parse(text).or(Ok(()))
    }

    pub fn add_saved_cmdlines(&mut self, text: &[u8]) -> Result<(), String> {
        self.task_names.add_saved_cmdlines(text);
        Ok(())
    }

    pub fn add_btf(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.kernel.btf = Some(Btf::parse(bytes).map_err(|cause| cause.to_string())?);
        Ok(())
    }
}
