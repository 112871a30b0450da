//! Loading a handle's tables and its page header, and listing the tables.

use std::ffi::c_int;

use tep_core::btf::Btf;
use tep_core::format::HeaderPage;
use tep_core::memory::{self, OutOfMemory};
use tep_core::printf::put_padded_hex;
use tep_core::symbols::Symbols;
use tep_core::text::{TableError, numbered_lines};

use super::handle::{Handle, HandleRef};
use crate::ffi::memory::Loan;
use crate::ffi::{errno, stdio};

/// Covers a parser that takes one line at a time.
fn loan_for_lines(text: &[u8]) -> Result<Loan, OutOfMemory> {
    Loan::for_text(numbered_lines(text).map(|(_, line)| line.len()).max().unwrap_or(0))
}

impl HandleRef<'_> {
    /// Warns of what went wrong with a table, and sets `errno` as libtraceevent leaves it.
    fn report(&mut self, file: &str, result: Result<(), TableError>) -> Result<(), TableError> {
        errno::set(if matches!(result, Err(TableError::Memory(_))) { libc::ENOMEM } else { 0 });
        result.inspect_err(|error| self.warn(format_args!("{file}: {error}")))
    }

    pub(crate) fn parse_saved_cmdlines(&mut self, text: &[u8]) -> Result<(), TableError> {
        let result = self.get().comms.parse(text);
        self.report("saved_cmdlines", result)
    }

    /// Reads one of the files that describe symbols.
    ///
    /// # Safety
    /// No other thread uses the handle.
    pub(crate) unsafe fn parse_symbols(
        &mut self,
        file: &str,
        text: &[u8],
        parse: fn(&mut Symbols, &[u8]) -> Result<(), TableError>,
    ) -> Result<(), TableError> {
        // SAFETY: no other thread uses the handle.
        let result = parse(unsafe { self.get_mut() }.symbols_mut(), text);
        self.report(file, result)
    }

    /// Reads `printk_formats`. A string may have a newline in it, so a bad line is no failure.
    ///
    /// # Safety
    /// No other thread uses the handle.
    pub(crate) unsafe fn parse_strings(&mut self, text: &[u8]) -> Result<(), OutOfMemory> {
        let result = {
            let _loan = loan_for_lines(text)?;
            // SAFETY: no other thread uses the handle.
            memory::make(|| unsafe { self.get_mut() }.kernel.strings.parse(text))?
        };
        match result {
            Err(TableError::Memory(error)) => return Err(error),
            Err(error) => self.warn(format_args!("printk_formats: {error}")),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Takes what each line of `header_page` says, and warns of one that is not understood.
    ///
    /// # Safety
    /// No other thread uses the handle.
    pub(crate) unsafe fn parse_header_page(&mut self, text: &[u8]) -> Result<(), OutOfMemory> {
        let (mut settings, mut bad_line) = (*self.get().settings(), None);
        let loan = loan_for_lines(text)?;
        for (number, line) in numbered_lines(text) {
            match HeaderPage::parse(line) {
                Ok(part) => settings.add_to_header_page(&part),
                Err(_) => bad_line = bad_line.or(Some(number)),
            }
        }
        drop(loan);
        // SAFETY: no other thread uses the handle.
        unsafe { self.configure(|current| *current = settings) };
        if let Some(number) = bad_line {
            self.warn(format_args!("header_page: line {number} is not a field"));
        }
        Ok(())
    }

    /// Takes the page layout of kernels that had no `header_page` file.
    ///
    /// # Safety
    /// No other thread uses the handle.
    pub(crate) unsafe fn assume_old_header_page(&mut self, long_size: c_int) {
        let header_page = HeaderPage::old(long_size as u32);
        // SAFETY: no other thread uses the handle.
        unsafe {
            self.configure(|settings| {
                (settings.header_page, settings.old_format) = (header_page, true)
            })
        };
    }

    /// Replaces the BTF. `None`, with the handle unchanged, if the data is bad or memory ran out.
    ///
    /// # Safety
    /// No other thread uses the handle.
    pub(crate) unsafe fn load_btf(&mut self, data: &[u8]) -> Option<()> {
        let btf = memory::make(|| Btf::parse(data)).ok()?;
        let btf = btf.inspect_err(|error| self.warn(format_args!("{error}"))).ok()?;
        // SAFETY: no other thread uses the handle.
        let handle = unsafe { self.get_mut() };
        handle.kernel.btf = Some(btf);
        handle.reconsider_facts();
        handle.programs.discard();
        Some(())
    }
}

impl Handle {
    /// The symbols, to change. Programs that looked one up by name are compiled again.
    pub(crate) fn symbols_mut(&mut self) -> &mut Symbols {
        self.reconsider_facts();
        self.programs.discard_if_they_name_symbols();
        &mut self.kernel.symbols
    }

    pub(crate) fn add_string(&mut self, address: u64, text: &[u8]) -> Result<(), OutOfMemory> {
        let _loan = Loan::for_text(text.len())?;
        self.kernel.strings.add(address, text)
    }

    /// Lists the symbols on `stdout`.
    pub(crate) fn print_symbols(&self) -> Result<(), OutOfMemory> {
        for symbol in self.kernel.symbols.sorted()? {
            match symbol.module {
                Some(module) => print_line(symbol.start, &[symbol.name, b" [", module, b"]\n"]),
                None => print_line(symbol.start, &[symbol.name, b"\n"]),
            }
        }
        Ok(())
    }

    /// Lists the constant strings on `stdout`.
    pub(crate) fn print_strings(&self) -> Result<(), OutOfMemory> {
        for (address, string) in self.kernel.strings.sorted()? {
            print_line(address, &[string.escaped(), b"\n"]);
        }
        Ok(())
    }
}

fn print_line(address: u64, rest: &[&[u8]]) {
    let mut start = Vec::with_capacity(64);
    put_padded_hex(address, 16, &mut start);
    start.push(b' ');
    stdio::print(&[&start]);
    stdio::print(rest);
}
