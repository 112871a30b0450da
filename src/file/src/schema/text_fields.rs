//! Which arrays of bytes are strings. Their type does not say: the kernel declares binary data as
//! `char`, and some strings as `u8`. How the print format shows them does.

use tep_core::format::EventFormat;
use tep_core::printf::{Spec, Template, unescape_format};
use tep_core::syntax::{Node, NodeId, Syntax};

/// The names of the fields that a print format shows as strings, and as anything else.
#[derive(Default)]
pub(crate) struct ArrayUses<'f> {
    as_text: Vec<&'f [u8]>,
    as_data: Vec<&'f [u8]>,
    /// The strings that it shows with a precision or on a condition, and so may have no NUL.
    counted: Vec<&'f [u8]>,
}

impl<'f> ArrayUses<'f> {
    pub fn of(format: &'f EventFormat) -> Self {
        let mut uses = Self::default();
        let Ok(syntax) = Syntax::of(format) else { return uses };
        let mut arguments = syntax.items(syntax.arguments);
        for piece in Template::parse(&unescape_format(&syntax.format)).pieces {
            let stars = [Spec::STAR_WIDTH, Spec::STAR_PRECISION].map(|star| piece.spec.has(star));
            let Some(argument) = arguments.nth(stars.iter().filter(|star| **star).count()) else {
                break;
            };
            let known = uses.as_text.len();
            uses.note(&syntax, argument, piece.spec.letter == b's');
            if stars[1] || matches!(syntax.node(argument), Node::Conditional(..)) {
                uses.counted.extend(&uses.as_text[known..]);
            }
        }
        uses
    }

    /// Whether a field is a string, if the print format says.
    pub fn is_text(&self, name: &str) -> Option<bool> {
        let [text, data] =
            [&self.as_text, &self.as_data].map(|names| names.contains(&name.as_bytes()));
        (text || data).then_some(!data)
    }

    /// Whether a string may end without a NUL, and so take no bytes when it is empty.
    pub fn is_counted(&self, name: &str) -> bool {
        self.counted.contains(&name.as_bytes())
    }

    /// The recursion is safe, because the parser limits the depth of the tree.
    fn note(&mut self, syntax: &Syntax<'f>, id: NodeId, as_text: bool) {
        match syntax.node(id) {
            Node::Field(name) | Node::Name(name) => {
                if as_text { &mut self.as_text } else { &mut self.as_data }.push(syntax.text(name));
            }
            Node::Cast(_, _, inner) | Node::AddressOf(inner) => self.note(syntax, inner, as_text),
            Node::Index(array, _) | Node::Dereference(array) => self.note(syntax, array, false),
            Node::Conditional(_, then, otherwise) => {
                then.into_iter().chain([otherwise]).for_each(|id| self.note(syntax, id, as_text));
            }
            Node::Call(name, arguments) => {
                let as_text = match syntax.text(name) {
                    b"__get_str" | b"__get_rel_str" => true,
                    b"__get_dynamic_array" | b"__get_rel_dynamic_array" => as_text,
                    name if name.starts_with(b"__print_") || name.ends_with(b"mask") => false,
                    _ => return,
                };
                syntax.items(arguments).for_each(|id| self.note(syntax, id, as_text));
            }
            _ => {}
        }
    }
}
