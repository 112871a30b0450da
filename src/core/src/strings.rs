//! Constant strings of the kernel, by address: tracefs's `printk_formats`.

use std::sync::OnceLock;

use foldhash::HashMap;

use crate::printf::{Template, unescape_format};
use crate::text::{self, LineError};

/// A string that records refer to by its address.
#[derive(Debug)]
pub struct KernelString {
    escaped: Box<[u8]>,
    text: Box<[u8]>,
    template: OnceLock<Template>,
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
    pub fn template(&self) -> &Template {
        self.template.get_or_init(|| Template::parse(&self.text))
    }
}

/// The table of strings.
#[derive(Debug, Default)]
pub struct Strings {
    by_address: HashMap<u64, KernelString>,
}

impl Strings {
    /// Adds a string as the file spells it, with or without its quotes.
    pub fn add(&mut self, address: u64, text: &[u8]) {
        let quoted = text.strip_prefix(b"\"").map(|text| text.strip_suffix(b"\"").unwrap_or(text));
        let escaped = quoted.unwrap_or(text);
        let escaped = escaped.strip_suffix(b"\\n").unwrap_or(escaped);
        let text = unescape_format(escaped).into();
        let string = KernelString { escaped: escaped.into(), text, template: OnceLock::new() };
        self.by_address.insert(address, string);
    }

    /// Reads the file. Every good line is added; the error names the first bad one.
    pub fn parse(&mut self, text: &[u8]) -> Result<(), LineError> {
        let mut result = Ok(());
        for (number, line) in text::numbered_lines(text) {
            let entry = text::leading_hex(line.trim_ascii())
                .and_then(|(address, rest)| Some((address, rest.trim_ascii().strip_prefix(b":")?)));
            match entry {
                Some((address, text)) => self.add(address, text.trim_ascii_start()),
                None => {
                    result =
                        result.and(Err(LineError::new(number, line, "an address and a string")));
                }
            }
        }
        result
    }

    /// The string at `address`.
    #[inline]
    pub fn get(&self, address: u64) -> Option<&KernelString> {
        self.by_address.get(&address)
    }

    /// Every string, by address.
    pub fn sorted(&self) -> Vec<(u64, &KernelString)> {
        let mut all: Vec<_> = self.by_address.iter().map(|(&at, string)| (at, string)).collect();
        all.sort_by_key(|&(address, _)| address);
        all
    }
}
