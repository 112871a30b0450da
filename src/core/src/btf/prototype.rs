//! A function's parameters as text, in libtraceevent's spelling.

use super::arguments::put_separator;
use super::raw::{Kind, Type};
use super::{Btf, MAX_DEPTH, TypeId};
use crate::limits::MAX_RECORD_TEXT;
use crate::sink::{Scratch, Sink};

impl Btf {
    /// Prints the type and name of each parameter of a function, and returns their number. `None`,
    /// with nothing printed, if the function is not known or its types are damaged.
    pub fn put_parameters(&self, function: &[u8], out: &mut impl Sink) -> Option<usize> {
        let prototype = self.prototype(function)?;
        let mut text = Scratch::default();
        for (position, parameter) in prototype.items().enumerate() {
            put_separator(position, &mut text);
            self.put_type(parameter[1], &mut text)?;
            text.put(self.sections.name(parameter[0]));
            if text.text().len() > MAX_RECORD_TEXT {
                return None;
            }
        }
        out.put(&text.finish().ok()?);
        Some(prototype.items().len())
    }

    /// Prints all qualifiers, then the innermost type, then all stars.
    fn put_type(&self, mut id: TypeId, out: &mut Scratch) -> Option<()> {
        let (mut stars, mut after_star) = (0, false);
        for _ in 0..MAX_DEPTH {
            let found = self.sections.get(id)?;
            match found.kind {
                Kind::Pointer => stars += 1,
                Kind::Const => out.put(b"const "),
                Kind::Volatile => out.put(b"volatile "),
                Kind::Restrict | Kind::TypeTag => {}
                _ => {
                    if found.kind != Kind::Void || after_star {
                        self.put_innermost_type(&found, out);
                    }
                    out.fill(b'*', stars);
                    return Some(());
                }
            }
            (id, after_star) = (found.target(), found.kind == Kind::Pointer);
        }
        None
    }

    fn put_innermost_type(&self, found: &Type<'_>, out: &mut Scratch) {
        let own_name = self.sections.name(found.name);
        let (keyword, name): (&[u8], &[u8]) = match found.kind {
            Kind::Void => (b"", b"void"),
            Kind::Int => {
                let name: &[u8] = match found.size() {
                    1 => b"char",
                    2 => b"short",
                    4 => b"int",
                    8 => b"long long",
                    _ => b"__int128",
                };
                (if found.is_signed() { b"" } else { b"unsigned " }, name)
            }
            Kind::Union => (b"union ", own_name),
            Kind::Forward if found.flag => (b"union ", own_name),
            Kind::Struct | Kind::Forward => (b"struct ", own_name),
            Kind::Enum | Kind::Enum64 => (b"enum ", own_name),
            _ => (b"", own_name),
        };
        out.put(keyword);
        if !name.is_empty() {
            out.put(name);
            out.put_byte(b' ');
        }
    }
}
