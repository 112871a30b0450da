//! Constant strings of the kernel, by address: tracefs's `printk_formats`.

use std::sync::Arc;

use crate::memory::{self, HashMap, Lazy, OutOfMemory};
use crate::printf::{Template, unescape_format};
use crate::sort;
use crate::text::{self, LineError, TableError};

/// A longer string's template is parsed when the string is added, so that printing a record never
/// needs much memory at once.
const LONGEST_LAZY_TEMPLATE: usize = 1024;

/// A string that records refer to by its address.
#[derive(Debug)]
pub struct KernelString {
    escaped: Box<[u8]>,
    text: Vec<u8>,
    template: Lazy<Template>,
}

impl KernelString {
    /// As the file spells it, without its quotes and its last `\n`.
    pub fn escaped(&self) -> &[u8] {
        &self.escaped
    }

    /// The text itself, without its last newline.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The text as the format of a `bprint` record, compiled on first use.
    pub fn template(&self) -> Result<&Template, OutOfMemory> {
        self.template.get_or_build(|| Ok(Template::parse(&self.text)))
    }
}

/// The table of strings.
#[derive(Debug, Default)]
pub struct Strings {
    by_address: HashMap<u64, Arc<KernelString>>,
}

impl Strings {
    /// Adds a string as the file spells it, with or without its quotes.
    pub fn add(&mut self, address: u64, text: &[u8]) -> Result<(), OutOfMemory> {
        let quoted = text.strip_prefix(b"\"").map(|text| text.strip_suffix(b"\"").unwrap_or(text));
        let escaped = quoted.unwrap_or(text);
        let escaped = escaped.strip_suffix(b"\\n").unwrap_or(escaped);
        let string = memory::make(|| {
            let (text, template) = (unescape_format(escaped), Lazy::default());
            Arc::new(KernelString { escaped: escaped.into(), text, template })
        })?;
        if escaped.len() > LONGEST_LAZY_TEMPLATE {
            string.template()?;
        }
        memory::reserve_key(&mut self.by_address)?;
        self.by_address.insert(address, string);
        Ok(())
    }

    /// Reads the file. Every good line is added; the error names the first bad one.
    pub fn parse(&mut self, text: &[u8]) -> Result<(), TableError> {
        let mut result = Ok(());
        for (number, line) in text::numbered_lines(text) {
            let entry = text::leading_hex(line.trim_ascii())
                .and_then(|(address, rest)| Some((address, rest.trim_ascii().strip_prefix(b":")?)));
            match entry {
                Some((address, text)) => self.add(address, text.trim_ascii_start())?,
                None => {
                    result =
                        result.and(Err(LineError::new(number, line, "an address and a string")));
                }
            }
        }
        Ok(result?)
    }

    /// The string that was added at `address`.
    #[inline]
    pub fn get(&self, address: u64) -> Option<&Arc<KernelString>> {
        self.by_address.get(&address)
    }

    /// Whether there is no string.
    pub fn is_empty(&self) -> bool {
        self.by_address.is_empty()
    }

    /// Every string, by address.
    pub fn sorted(&self) -> Result<Vec<(u64, &KernelString)>, OutOfMemory> {
        let mut all = memory::collect(self.by_address.iter().map(|(&at, string)| (at, &**string)))?;
        sort::by_key(&mut all, |&(address, _)| address);
        Ok(all)
    }
}
