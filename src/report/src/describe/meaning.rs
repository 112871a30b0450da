//! How a print format shows one field, in words.

use tep_core::format::{EventFormat, Field};
use tep_core::print::{ConversionUse, Usage};
use tep_core::printf::Extension;
use tep_core::syntax::{Node, NodeId, Syntax};

pub(super) const KERNEL_SYMBOL: &str = "kernel symbol";
pub(super) const KERNEL_STRING: &str = "kernel string, by its address";
pub(super) const DEVICE: &str = "device number (major: bits 20 and up; minor: the rest)";

/// The ways in which field number `index` is shown, each once.
pub(super) fn of(
    index: usize,
    format: &EventFormat,
    syntax: &Syntax<'_>,
    usage: &Usage,
) -> Vec<String> {
    let field = &format.fields[index];
    let mentions = Mentions { syntax, name: field.name.as_bytes() };
    if format.is_ftrace("bprint") && field.name != "ip" {
        let part = if field.name == "fmt" { KERNEL_STRING } else { "the arguments of fmt" };
        return vec![part.into()];
    }

    let tables = usage.tables.iter().filter(|used| used.field == index);
    let names = tables.map(|used| used.table.delimiter().map_or("symbolic name", |_| "flags"));
    let mut ways: Vec<String> = names.map(String::from).chain(mentions.helpers(usage)).collect();
    // The `%s` that prints the result of a table or a helper is not worth a mention.
    let is_explained = !ways.is_empty();
    let conversions = usage.conversions.iter().filter(|used| used.field == index);
    let conversions =
        conversions.filter(|used| !is_explained || used.is_whole_field || used.spec.letter != b's');
    ways.extend(conversions.map(|used| conversion(used, field)));
    if ways.is_empty() {
        ways.push(if mentions.any() { "used in an expression" } else { "not printed" }.into());
    }
    let is_first = |(at, way): &(usize, &String)| !ways[..*at].contains(way);
    ways.iter().enumerate().filter(is_first).map(|(_, way)| way.clone()).collect()
}

fn conversion(used: &ConversionUse, field: &Field) -> String {
    let is_array = field.layout.is_array();
    let way = match used.spec.letter {
        b'p' => return pointer(&used.extension),
        b's' if is_array => return "text".into(),
        b's' if used.is_whole_field => KERNEL_STRING,
        b's' => return "text that depends on it".into(),
        b'c' if !used.is_whole_field && !is_array => {
            return "a character that depends on it".into();
        }
        b'c' => "character",
        b'x' | b'X' => "hexadecimal",
        b'o' => "octal",
        b'd' | b'i' => "signed decimal",
        _ => "unsigned decimal",
    };
    match (used.is_whole_field, is_array) {
        (true, _) => way.into(),
        (false, true) => format!("elements in {way}"),
        (false, false) => format!("{way}, after a computation"),
    }
}

fn pointer(letters: &[u8]) -> String {
    let way = match (Extension::of(letters), letters) {
        (Extension::Address, _) => "address",
        (Extension::Symbol | Extension::SymbolOffset | Extension::ReturnAddress, _) => {
            KERNEL_SYMBOL
        }
        (Extension::Error, _) => "error name",
        (_, [b'I' | b'i', b'4', ..]) => "IPv4 address",
        (_, [b'I' | b'i', b'6', ..]) => "IPv6 address",
        (_, [b'I' | b'i', ..]) => "socket address",
        (_, [b'M' | b'm', ..]) => "MAC address",
        (_, [b'U', ..]) => "UUID",
        (_, [b'a', ..]) => "physical address",
        (_, [b'b', ..]) => "bitmap",
        (_, [b'h', ..]) => "hexadecimal bytes",
        (_, [b'E', ..]) => "escaped text",
        (_, [b't', ..]) => "date and time",
        (_, [b'4', ..]) => "four-character code",
        _ => return format!("%p{}", letters.escape_ascii()),
    };
    way.into()
}

/// The places where a print format names one field.
struct Mentions<'a> {
    syntax: &'a Syntax<'a>,
    name: &'a [u8],
}

impl Mentions<'_> {
    /// Whether this is `REC->name`, or an accessor such as `__get_str(name)`.
    fn is_field(&self, node: Node) -> bool {
        let syntax = self.syntax;
        match node {
            Node::Field(name) => syntax.text(name) == self.name,
            Node::Call(function, arguments) if syntax.text(function).starts_with(b"__get_") => {
                let only = syntax.exactly(arguments).map(|[only]| syntax.node(only));
                matches!(only, Some(Node::Name(name)) if syntax.text(name) == self.name)
            }
            _ => false,
        }
    }

    fn is_cast_field(&self, id: NodeId) -> bool {
        self.is_field(self.syntax.node(self.syntax.without_casts(id)))
    }

    fn any(&self) -> bool {
        self.syntax.nodes().any(|node| self.is_field(node))
    }

    /// What the functions that are given the field make of it.
    fn helpers(&self, usage: &Usage) -> impl Iterator<Item = String> {
        self.syntax.nodes().filter_map(move |node| {
            let Node::Call(function, arguments) = node else { return None };
            let function = String::from_utf8_lossy(self.syntax.text(function));
            let mut arguments = self.syntax.items(arguments);
            let is_first = arguments.next().is_some_and(|first| self.is_cast_field(first));
            let is_later = arguments.any(|later| self.is_cast_field(later));
            let way = match function.as_ref() {
                "__get_cpumask" | "__get_rel_cpumask" if self.is_field(node) => "list of CPUs",
                "__get_bitmask" | "__get_rel_bitmask" if self.is_field(node) => "bitmap",
                "__get_stacktrace" if self.is_field(node) => "stack of kernel symbols",
                "__print_hex" | "__print_hex_str" if is_first => "hexadecimal bytes",
                "__print_hex_dump" if is_later => "hexadecimal dump",
                "__print_array" if is_first => "array in hexadecimal",
                name if name.starts_with("__") || !(is_first || is_later) => return None,
                name if usage.unknown_helpers.contains(name) => {
                    return Some(format!("argument of {name}(), which is not available"));
                }
                name if name.starts_with("trace_") => return None,
                name => return Some(format!("decoded by {name}()")),
            };
            Some(way.into())
        })
    }
}
