//! The `format` file of an event, and the `header_page` file, which has the same lines.

mod common;
mod field;
mod header_page;

pub use common::{CommonFields, UsualHeader};
pub use field::Field;
pub use header_page::HeaderPage;
pub use tep_bytes::{FieldFlags, Layout};

use crate::syntax::has_no_arguments;
use crate::text::{self, excerpt, is_blank, take_line};

/// Why a `format` file could not be read. A bad print format is not among the causes: such an event
/// is still usable, and prints its raw fields.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The first line is not `name: NAME`.
    #[error("expected \"name: NAME\", found {0:?}")]
    Name(String),
    /// The name is not followed by `ID: NUMBER`.
    #[error("expected \"ID: NUMBER\", found {0:?}")]
    Id(String),
    /// A line of the field list is not understood.
    #[error("bad line in the field list: {0:?}")]
    Field(String),
    /// The text ends before the field list does.
    #[error("the text ends inside the field list")]
    Cut,
}

/// One kind of event: its name, its fields and how the kernel prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EventFormat {
    /// The group that it belongs to, such as `sched`.
    pub system: String,
    /// Its name within the system.
    pub name: String,
    /// The number that its records carry in `common_type`.
    pub id: i32,
    /// The fields that all events share, then its own.
    pub fields: Vec<Field>,
    /// How many of [`Self::fields`] are common.
    pub common_count: usize,
    /// What follows `print fmt:`, if the file has that line. The oldest kernels give the tracer's own
    /// events no arguments, and mean the fields in order; those are filled in.
    pub print_text: Option<Box<[u8]>>,
}

impl EventFormat {
    /// Reads a `format` file.
    pub fn parse(system: &str, text: &[u8]) -> Result<Self, FormatError> {
        let mut rest = text::without_bom(text::until_nul(text)).trim_ascii_start();
        let crlf = memchr::memchr(b'\n', rest).is_some_and(|end| rest[..end].ends_with(b"\r"));

        let line = take_line(&mut rest).unwrap_or_default();
        let name = value_of(line, b"name")
            .filter(|name| !name.is_empty())
            .ok_or_else(|| FormatError::Name(excerpt(line)))?;
        if let Some(blank) = name.iter().position(u8::is_ascii_whitespace) {
            return Err(FormatError::Id(excerpt(name[blank..].trim_ascii_start())));
        }

        let line = take_line(&mut rest).unwrap_or_default();
        let id = value_of(line, b"ID")
            .and_then(text::leading_c_number)
            .and_then(|(id, rest)| i32::try_from(id).ok().filter(|_| rest.is_empty()))
            .ok_or_else(|| FormatError::Id(excerpt(line)))?;

        let line = take_line(&mut rest).ok_or(FormatError::Cut)?;
        if value_of(line, b"format") != Some(b"") {
            return Err(FormatError::Field(excerpt(line)));
        }
        let mut fields = Vec::with_capacity(16);
        read_fields(&mut rest, system, &mut fields)?;
        let common_count = fields.len();
        read_fields(&mut rest, system, &mut fields)?;
        if let Some(last) = fields.last_mut() {
            last.layout.trailing = last.layout.size == 0;
        }
        fields.shrink_to_fit();

        let mut print_text = value_of(rest, b"print fmt")
            .map(|text| if crlf { without_carriage_returns(text) } else { text.into() });
        if let Some(text) = &mut print_text {
            if system == "ftrace" && has_no_arguments(text) {
                *text = with_fields_as_arguments(text, &fields[common_count..]);
            }
        }
        let name = String::from_utf8_lossy(name).into_owned();
        Ok(Self { system: system.to_owned(), name, id, fields, common_count, print_text })
    }

    /// The fields that all events share.
    pub fn common_fields(&self) -> &[Field] {
        &self.fields[..self.common_count]
    }

    /// The fields after the common ones.
    pub fn own_fields(&self) -> &[Field] {
        &self.fields[self.common_count..]
    }

    /// The position in [`Self::fields`] of the first field with this name.
    pub fn field_index(&self, name: &[u8]) -> Option<usize> {
        self.fields.iter().position(|field| field.name.as_bytes() == name)
    }

    /// The position of the field that a print format means by `name`. The kernel prefixes the names
    /// of dynamic fields in its own struct, so a plain field and a dynamic one may share a name.
    pub fn printed_field_index(&self, name: &[u8], wants_dynamic: bool) -> Option<usize> {
        let prefixed =
            name.strip_prefix(b"__data_loc_").or_else(|| name.strip_prefix(b"__rel_loc_"));
        let (bare, wants_dynamic) = (prefixed.unwrap_or(name), wants_dynamic || prefixed.is_some());
        let is_meant = |field: &Field| {
            field.name.as_bytes() == bare
                && field.layout.flags.has(FieldFlags::DYNAMIC) == wants_dynamic
        };
        self.fields.iter().position(is_meant).or_else(|| self.field_index(name))
    }

    /// The first field with this name, common or not.
    pub fn field(&self, name: &[u8]) -> Option<&Field> {
        self.field_index(name).map(|index| &self.fields[index])
    }

    /// Whether this is the tracer's own event of that name, such as `print` or `bprint`.
    pub fn is_ftrace(&self, name: &str) -> bool {
        self.system == "ftrace" && self.name == name
    }
}

/// The text after `key:`, trimmed.
fn value_of<'a>(line: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    let after_key = line.trim_ascii_start().strip_prefix(key)?.trim_ascii_start();
    Some(after_key.strip_prefix(b":")?.trim_ascii())
}

/// Reads field lines up to a blank line, which it takes, or the print format, which it leaves.
fn read_fields(rest: &mut &[u8], system: &str, fields: &mut Vec<Field>) -> Result<(), FormatError> {
    while !rest.trim_ascii_start().starts_with(b"print fmt") {
        let whole = *rest;
        let line = take_line(rest).ok_or(FormatError::Cut)?;
        if is_blank(line) {
            // The indentation of a field line that was cut off is no blank line.
            return if line.len() == whole.len() { Err(FormatError::Cut) } else { Ok(()) };
        }
        fields.push(
            Field::parse(line, system == "ftrace")
                .ok_or_else(|| FormatError::Field(excerpt(line)))?,
        );
    }
    Ok(())
}

fn with_fields_as_arguments(format: &[u8], fields: &[Field]) -> Box<[u8]> {
    let arguments = fields.iter().flat_map(|field| b", REC->".iter().chain(field.name.as_bytes()));
    format.iter().chain(arguments).copied().collect()
}

fn without_carriage_returns(text: &[u8]) -> Box<[u8]> {
    let ends_line = |at: usize| text[at..].starts_with(b"\r\n");
    (0..text.len()).filter(|&at| !ends_line(at)).map(|at| text[at]).collect()
}
