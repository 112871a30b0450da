//! The description of one event's format.

use tep_core::Kernel;
use tep_core::format::{EventFormat, Field, FieldFlags};
use tep_core::print::{Program, TableUse};
use tep_core::syntax::Syntax;
use tep_file::{EventType, Schema, unstable};

use super::meaning::{self, DEVICE, KERNEL_STRING, KERNEL_SYMBOL};
use crate::report::plugins::WithPlugins;
use crate::table::Table;

pub(super) struct Explanation<'a> {
    kind: &'a EventType,
    format: &'a EventFormat,
    kernel: &'a Kernel,
    program: Program,
    syntax: Option<Syntax<'a>>,
    /// How each of the event's own fields is shown.
    meanings: Vec<Vec<String>>,
}

impl<'a> Explanation<'a> {
    /// `None` if `kind` has no format.
    pub fn of(schema: &'a Schema, kind: &'a EventType) -> Option<Self> {
        let (format, kernel) = (unstable::format(kind)?, unstable::kernel(schema));
        let (program, syntax) =
            (Program::compile(format, &WithPlugins(kernel)), Syntax::of(format).ok());
        let meaning = |(index, field)| match &syntax {
            Some(_) if schema.meaning(field).is_ok_and(|it| it.is_device()) => vec![DEVICE.into()],
            Some(syntax) => meaning::of(index, format, syntax, program.usage()),
            None => vec!["raw value".into()],
        };
        let meanings = (format.common_count..).zip(kind.fields()).map(meaning).collect();
        Some(Self { kind, format, kernel, program, syntax, meanings })
    }

    /// `sample` is the section with a record, if the format is from a trace.
    pub fn write(&self, sample: Option<&str>, out: &mut String) {
        *out += &format!("{} (id {})\n", self.kind, self.format.id);
        self.write_fields(out);
        super::glossary::write(self.kind, out);
        self.write_tables(out);
        if let Some(syntax) = &self.syntax {
            *out +=
                &format!("\nFormat string\n  \"{}\"\n", String::from_utf8_lossy(&syntax.format));
        }
        *out += sample.unwrap_or_default();
        let mut table = Table::new([false]);
        self.unresolved(sample.is_some()).iter().for_each(|line| table.row([line]));
        table.write("Not resolved", out);
    }

    fn own_fields(&self) -> impl Iterator<Item = (&Field, &Vec<String>)> {
        self.format.own_fields().iter().zip(&self.meanings)
    }

    fn write_fields(&self, out: &mut String) {
        if self.meanings.is_empty() {
            return out.push_str("\nFields: only the common ones\n");
        }
        let mut table = Table::new([false, false, true, true, false, false]);
        table.row([&"name", &"type", &"offset", &"size", &"signed", &"printed as"]);
        for (Field { name, type_name, layout, .. }, ways) in self.own_fields() {
            let varies = layout.trailing || layout.flags.has(FieldFlags::DYNAMIC);
            let size = if varies { "varies".to_owned() } else { layout.size.to_string() };
            let signed = if layout.flags.has(FieldFlags::SIGNED) { "yes" } else { "no" };
            table.row([name, type_name, &layout.offset, &size, &signed, &ways.join("; ")]);
        }
        table.write("Fields", out);
    }

    fn write_tables(&self, out: &mut String) {
        let mut written = Vec::new();
        for used in &self.program.usage().tables {
            let text = self.table_text(used);
            if !written.contains(&text) {
                *out += &text;
                written.push(text);
            }
        }
    }

    fn table_text(&self, used: &TableUse) -> String {
        let field = &self.format.fields[used.field].name;
        let subject = if used.is_whole_field() { "" } else { "a value computed from " };
        let title = match used.table.delimiter() {
            Some(delimiter) => {
                format!("Flags of {subject}{field}, joined by \"{}\"", delimiter.escape_ascii())
            }
            None => format!("Names of {subject}{field}"),
        };
        let mut table = Table::new([true, false]);
        for entry in used.table.entries() {
            let key = match used.table.delimiter() {
                Some(_) => format!("{:#x}", entry.key),
                None => (entry.key as i64).to_string(),
            };
            table.row([&key, &String::from_utf8_lossy(entry.name())]);
        }
        let mut text = String::new();
        table.write(&title, &mut text);
        text
    }

    /// What the print format needs and does not have.
    fn unresolved(&self, is_from_trace: bool) -> Vec<String> {
        let usage = self.program.usage();
        let mut lines = Vec::new();
        let mut list = |what: &str, names: Vec<&str>| {
            if !names.is_empty() {
                lines.push(format!("{what}: {}", names.join(", ")));
            }
        };
        let shown_as = |way: &str| {
            let fields = self.own_fields().filter(|(_, ways)| ways.iter().any(|it| it == way));
            fields.map(|(field, _)| field.name.as_str()).collect()
        };
        let undefined = match self.kernel.types() {
            Some(_) => "Names that neither the format nor the file's BTF defines",
            None => "Names that the format does not define, and there is no BTF",
        };
        list(undefined, usage.unknown_names.iter().map(String::as_str).collect());
        list(
            "Kernel functions that print as a call with its arguments",
            usage.unknown_helpers.iter().map(String::as_str).collect(),
        );
        if is_from_trace && self.kernel.symbols.is_empty() {
            list("Addresses, since the file has no kernel symbols", shown_as(KERNEL_SYMBOL));
        }
        if is_from_trace && self.kernel.strings.is_empty() {
            list("Addresses, since the file has no kernel strings", shown_as(KERNEL_STRING));
        }
        if usage.prints_unknown {
            lines.push("A value that cannot be computed from the record prints as ?".into());
        }
        lines.extend(self.program.error().map(|error| format!("Only raw fields print ({error})")));
        lines
    }
}
