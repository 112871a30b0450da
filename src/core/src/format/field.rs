//! One `field:` line.

use tep_bytes::{FieldFlags, Layout};

use crate::machine::Machine;
use crate::scalar::Scalar;
use crate::syntax::Syntax;
use crate::text::{self, is_word_byte};

/// A member of an event's records.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its C type, with single spaces between tokens and the brackets last: `__data_loc char[]`.
    pub type_name: String,
    /// The number between its brackets, or 0.
    pub array_len: u32,
    /// Where it lies.
    pub layout: Layout,
}

impl Field {
    /// Reads a line such as `field:char comm[16]; offset:8; size:16; signed:0;`. If it
    /// `is_of_tracer`, it may be of an old kernel that calls its own fields `graph_ent.func`.
    pub(super) fn parse(line: &[u8], is_of_tracer: bool) -> Option<Self> {
        let after_keyword = line.trim_ascii_start().strip_prefix(b"field")?.trim_ascii_start();
        let after_keyword = after_keyword.strip_prefix(b"special").unwrap_or(after_keyword);
        let rest = after_keyword.strip_prefix(b":")?;
        let (declaration, rest) = rest.split_at(memchr::memchr(b';', rest)?);

        let (offset, rest) = attribute(&rest[1..], b"offset:")?;
        let (size, rest) = attribute(rest, b"size:")?;
        // Kernels before 2.6.32 do not give the sign.
        let (signed, rest) = attribute(rest, b"signed:").unwrap_or((0, rest));
        if !text::is_blank(rest) {
            return None;
        }

        let mut field =
            Self::declared(std::str::from_utf8(declaration.trim_ascii()).ok()?, is_of_tracer)?;
        field.layout.flags.set(FieldFlags::SIGNED, signed != 0);
        if size == 2 && field.layout.flags.has(FieldFlags::DYNAMIC) {
            // Kernels that locate data with two bytes have only strings, and give them no type.
            field.layout.flags.0 |= FieldFlags::ARRAY.0 | FieldFlags::STRING.0;
        }
        field.layout.offset = offset;
        field.layout.size = size;
        Some(field)
    }

    fn declared(declaration: &str, is_of_tracer: bool) -> Option<Self> {
        let bytes = declaration.as_bytes();
        let first_bracket = bytes.iter().position(|&byte| byte == b'[');
        // The brackets follow the name of a fixed array, and the type of a dynamic one.
        let (name_end, brackets) = match first_bracket {
            Some(open) if declaration.ends_with(']') => (open, &declaration[open..]),
            _ => (bytes.len(), ""),
        };
        let named = bytes[..name_end].trim_ascii_end();
        // A user event's field may have any word for a name.
        let ends_type =
            |&byte: &u8| matches!(byte, 0..=b' ' | b'*' | b']') || byte == b'.' && is_of_tracer;
        let name_start = named.iter().rposition(ends_type)? + 1;
        let name = &declaration[name_start..named.len()];
        if name.is_empty() {
            return None;
        }

        let mut flags = FieldFlags::default();
        let mut type_name = String::with_capacity(declaration.len());
        let has_bytes = append_type(&declaration[..name_start], &mut type_name, &mut flags);
        for token in brackets.split_ascii_whitespace() {
            // A space is kept only where it parts two words, as in `[sizeof(struct in6_addr)]`.
            if type_name.bytes().last().is_some_and(is_word_byte)
                && is_word_byte(token.as_bytes()[0])
            {
                type_name.push(' ');
            }
            type_name.push_str(token);
        }
        flags.set(FieldFlags::ARRAY, first_bracket.is_some());
        flags.set(FieldFlags::STRING, first_bracket.is_some() && has_bytes);

        let inside = brackets.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let array_len = inside.and_then(array_length).unwrap_or(0);
        let layout = Layout { flags, ..Layout::default() };
        Some(Self { name: name.to_owned(), type_name, array_len, layout })
    }

    /// The type of the field, or of one element if it is an array: `char` for `__data_loc char[]`.
    pub fn element_type(&self) -> &str {
        let name = self.type_name.split('[').next().unwrap_or_default();
        name.trim_start_matches("__data_loc").trim_start_matches("__rel_loc").trim()
    }

    /// For a probe's array of strings, `__data_loc char[][N]`, the `N`. Each string has a word that
    /// locates it: see [`Layout::string`].
    pub fn string_count(&self) -> Option<u32> {
        let count = self.type_name.strip_suffix(']')?.strip_prefix("__data_loc char[][")?;
        count.parse().ok().filter(|count| *count > 0 && *count == self.layout.size / 4)
    }

    /// The size of the field, or of one element if it is an array. It follows from the format's
    /// numbers where they give it, and otherwise from the type, if that is a pointer or an integer.
    pub fn element_size(&self, machine: Machine) -> Option<u32> {
        let element = self.element_type();
        self.stated_element_size().or_else(|| match element {
            // A mask of CPUs is an array of longs.
            _ if element.ends_with('*') || element == "cpumask_t" => Some(machine.long_size.into()),
            _ => Some(Scalar::named(element)?.on(machine.long_size).size.into()),
        })
    }

    /// The same by the format's numbers alone.
    pub(crate) fn stated_element_size(&self) -> Option<u32> {
        let Layout { size, flags, .. } = self.layout;
        match self.layout.is_array() {
            _ if flags.has(FieldFlags::DYNAMIC) => None,
            true => {
                (size > 0 && size.checked_rem(self.array_len)? == 0).then(|| size / self.array_len)
            }
            false => Some(size),
        }
    }
}

/// The value of what stands between an array's brackets, if it is a number or arithmetic on numbers.
fn array_length(inside: &str) -> Option<u32> {
    let value = match text::leading_c_number(inside.trim_ascii().as_bytes()) {
        Some((value, b"")) => value,
        // The size of a type is not known without the machine.
        _ if inside.contains("sizeof") || !inside.contains(|c: char| c.is_ascii_digit()) => {
            return None;
        }
        _ => {
            let text = format!("\"\", {inside}");
            let syntax = Syntax::parse(text.as_bytes()).ok()?;
            let [length] = syntax.exactly(syntax.arguments)?;
            syntax.fold(length, 8)?.0
        }
    };
    u32::try_from(value).ok()
}

/// Appends the tokens of `source` with single spaces between them, and notes what they say in
/// `flags`. Returns whether they name a byte.
fn append_type(source: &str, type_name: &mut String, flags: &mut FieldFlags) -> bool {
    let (bytes, mut at, mut has_bytes) = (source.as_bytes(), 0, false);
    while let Some(&first) = bytes.get(at) {
        let start = at;
        at += 1;
        if first.is_ascii_whitespace() {
            continue;
        }
        if first != b'*' {
            at +=
                bytes[at..].iter().take_while(|&&b| b != b'*' && !b.is_ascii_whitespace()).count();
        }
        let token = &source[start..at];
        match token {
            "*" => flags.set(FieldFlags::POINTER, true),
            "__data_loc" => flags.set(FieldFlags::DYNAMIC, true),
            "__rel_loc" => flags.0 |= FieldFlags::DYNAMIC.0 | FieldFlags::RELATIVE.0,
            _ => {
                let contains =
                    |word: &[u8]| token.as_bytes().windows(word.len()).any(|w| w == word);
                flags.set(FieldFlags::LONG, contains(b"long"));
                has_bytes |= contains(b"char") || contains(b"u8") || contains(b"s8");
            }
        }
        if !type_name.is_empty() && first != b'[' {
            type_name.push(' ');
        }
        type_name.push_str(token);
    }
    has_bytes
}

/// Reads `key`, a number that fits C's `int`, and a semicolon.
#[inline]
fn attribute<'a>(text: &'a [u8], key: &[u8]) -> Option<(u32, &'a [u8])> {
    let digits = text.trim_ascii_start().strip_prefix(key)?.trim_ascii_start();
    let (value, rest) = text::leading_c_number(digits)?;
    Some((i32::try_from(value).ok()? as u32, rest.trim_ascii_start().strip_prefix(b";")?))
}
