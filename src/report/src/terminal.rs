//! Keeps traced text from commanding a terminal.

use std::io::{self, Write};

/// A writer that shows control characters other than newline and tab, and bytes that are not
/// UTF-8, as `\xNN`. Any process can choose its name or write a marker.
#[derive(Debug)]
pub struct Escaped<W> {
    inner: W,
    /// The start of a character whose rest has not been written yet.
    partial: Vec<u8>,
}

impl<W: Write> Escaped<W> {
    /// Wraps `inner`. Flush at the end, which writes out an unfinished character.
    pub fn new(inner: W) -> Self {
        Self { inner, partial: Vec::new() }
    }
}

impl<W: Write> Write for Escaped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut text = std::mem::take(&mut self.partial);
        text.extend_from_slice(bytes);
        let invalid_end = text.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        if std::str::from_utf8(invalid_end).is_err_and(|error| error.error_len().is_none()) {
            self.partial = text.split_off(text.len() - invalid_end.len());
        }
        self.inner.write_all(&escape(&text))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.write_all(&escape(&std::mem::take(&mut self.partial)))?;
        self.inner.flush()
    }
}

/// Appends a name with its control characters and backslashes as `\xNN`, so that it cannot pass for
/// more lines, wherever the output goes.
pub(crate) fn put_on_one_line(name: &[u8], out: &mut Vec<u8>) {
    name.iter().for_each(|&byte| match byte {
        ..b' ' | 0x7f | b'\\' => out.extend(format!("\\x{byte:02x}").bytes()),
        _ => out.push(byte),
    });
}

/// The same as a string, in which bytes that are not UTF-8 are `\xNN` too.
pub(crate) fn on_one_line(name: &[u8]) -> String {
    let mut line = Vec::new();
    put_on_one_line(name, &mut line);
    String::from_utf8_lossy(&escape(&line)).into_owned()
}

fn escape(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let in_hex = |out: &mut Vec<u8>, bytes: &[u8]| {
        bytes.iter().for_each(|byte| out.extend_from_slice(format!("\\x{byte:02x}").as_bytes()));
    };
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            let mut encoded = [0; 4];
            let encoded = character.encode_utf8(&mut encoded).as_bytes();
            if character.is_control() && !matches!(character, '\n' | '\t') {
                in_hex(&mut out, encoded);
            } else {
                out.extend_from_slice(encoded);
            }
        }
        in_hex(&mut out, chunk.invalid());
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_the_same_wherever_the_writes_are_split() {
        let text = b"a\tb\x1b[2J\r\x7f \xc3\xa9\xe2\x82\xac \xc2\x9b \x9b\xff\n\xe2\x82";
        for split in 0..=text.len() {
            let mut out = Vec::new();
            let mut writer = Escaped::new(&mut out);
            writer.write_all(&text[..split]).unwrap();
            writer.write_all(&text[split..]).unwrap();
            writer.flush().unwrap();
            let expected = "a\tb\\x1b[2J\\x0d\\x7f é€ \\xc2\\x9b \\x9b\\xff\n\\xe2\\x82";
            assert_eq!(String::from_utf8(out).unwrap(), expected);
        }
    }
}
