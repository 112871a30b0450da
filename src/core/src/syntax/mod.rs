//! The C of a print format: `"format", arguments`, after the preprocessor.

mod declarations;
mod expressions;
mod fold;
mod lexer;
mod odd_names;
mod parser;
mod statements;
mod tree;

use std::borrow::Cow;

pub use tree::{List, Node, NodeId, Span};

use crate::format::EventFormat;
use crate::limits::{MAX_NESTING, MAX_PRINT_FORMAT_LEN};
use crate::printf::Template;
use lexer::Kind;
use parser::Parser;

/// Why a print format is not understood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SyntaxError {
    /// The format file has no `print fmt:` line, or an empty one.
    #[error("there is no print format")]
    Missing,
    /// A token is out of place.
    #[error("print format: expected {expected}, found {found:?}")]
    Unexpected {
        /// What could have stood there.
        expected: &'static str,
        /// The text from there on.
        found: String,
    },
    /// The format string has more conversions than there are arguments.
    #[error("print format: {wanted} arguments are needed, and {given} are given")]
    TooFewArguments {
        /// How many the format string takes.
        wanted: usize,
        /// How many follow it.
        given: usize,
    },
    /// It nests deeper than [`MAX_NESTING`].
    #[error("print format: nesting is deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    /// It is longer than [`MAX_PRINT_FORMAT_LEN`].
    #[error("print format: it is longer than the limit of {MAX_PRINT_FORMAT_LEN} bytes")]
    TooLong,
}

/// How many quotes are tried as the end of a format string that has bare quotes inside.
const MAX_ENDINGS: usize = 32;

/// A parsed print format.
#[derive(Debug)]
pub struct Syntax<'a> {
    text: &'a [u8],
    slots: Vec<tree::Slot>,
    /// The format string, without its quotes and with its escapes.
    pub format: Cow<'a, [u8]>,
    /// The arguments after it.
    pub arguments: List,
    /// Each `%.*s` has no argument for its precision, and stands for `%s`.
    pub(crate) lacks_precisions: bool,
}

impl<'a> Syntax<'a> {
    /// Parses the print format of an event.
    pub fn of(event: &'a EventFormat) -> Result<Self, SyntaxError> {
        let text = event.print_text.as_deref().ok_or(SyntaxError::Missing)?;
        let Some(masked) = odd_names::masked(text, event) else { return Self::parse(text) };
        let Syntax { slots, format, arguments, lacks_precisions, .. } = Syntax::parse(&masked)?;
        Ok(Self { text, slots, format: format.into_owned().into(), arguments, lacks_precisions })
    }

    /// Parses the text after `print fmt:`.
    pub fn parse(text: &'a [u8]) -> Result<Self, SyntaxError> {
        if text.len() > MAX_PRINT_FORMAT_LEN {
            return Err(SyntaxError::TooLong);
        }
        if text.is_empty() {
            return Err(SyntaxError::Missing);
        }
        Self::parse_as_c(text).or_else(|error| match error {
            SyntaxError::TooDeep => Err(error),
            _ => Self::parse_with_bare_quotes(text).ok_or(error),
        })
    }

    fn parse_as_c(text: &'a [u8]) -> Result<Self, SyntaxError> {
        let mut parser = Parser::new(text, 0);
        let literals = parser.string_run().map_err(|error| *error)?;
        let format = joined(&text[literals.start as usize..literals.end as usize]);
        parser.finish(format).map_err(|error| *error)
    }

    /// The kernel pastes the format string between quotes without escaping it. It then ends at the
    /// first quote that arguments follow.
    fn parse_with_bare_quotes(text: &'a [u8]) -> Option<Self> {
        let inside = text.strip_prefix(b"\"")?;
        memchr::memchr_iter(b'"', inside)
            .filter(|&end| {
                matches!(lexer::token_at(inside, end + 1).kind, Kind::End | Kind::Mark(b','))
            })
            .take(MAX_ENDINGS)
            .find_map(|end| Parser::new(text, end + 2).finish(inside[..end].into()).ok())
    }

    fn check_argument_count(&mut self) -> Result<(), SyntaxError> {
        let wanted = Template::argument_count(&self.format);
        let given = self.items(self.arguments).count();
        if given >= wanted {
            return Ok(());
        }
        // Until 2025, the kernel wrote `%.*s` with one argument for the strings of synthetic events.
        let strings = self.format.windows(4).filter(|&text| text == b"%.*s").count();
        self.lacks_precisions = given + strings == wanted;
        self.lacks_precisions.then_some(()).ok_or(SyntaxError::TooFewArguments { wanted, given })
    }

    pub(crate) fn node_count(&self) -> usize {
        self.slots.len()
    }

    /// The node with this id.
    #[inline]
    pub fn node(&self, id: NodeId) -> Node {
        self.slots[id.index()].node
    }

    /// Every node, in no particular order.
    pub fn nodes(&self) -> impl Iterator<Item = Node> + '_ {
        self.slots.iter().map(|slot| slot.node)
    }

    /// The nodes of a list.
    #[inline]
    pub fn items(&self, list: List) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(list.0, |id| self.slots[id.index()].next)
    }

    /// The nodes of a list that has exactly `N`.
    pub fn exactly<const N: usize>(&self, list: List) -> Option<[NodeId; N]> {
        let mut items = self.items(list);
        let mut all = [list.0?; N];
        for item in &mut all {
            *item = items.next()?;
        }
        items.next().is_none().then_some(all)
    }

    /// The text of a span.
    #[inline]
    pub fn text(&self, span: Span) -> &'a [u8] {
        &self.text[span.start as usize..span.end as usize]
    }

    /// The text of a [`Node::String`], without its quotes and with its escapes.
    pub fn escaped_string(&self, span: Span) -> Cow<'a, [u8]> {
        joined(self.text(span))
    }

    /// The bytes that a [`Node::String`] stands for.
    pub fn string(&self, span: Span) -> Vec<u8> {
        let mut text = Vec::new();
        lexer::string_parts(self.text(span)).for_each(|part| lexer::unescape(part, &mut text));
        text
    }

    /// What stands behind any casts.
    pub fn without_casts(&self, mut id: NodeId) -> NodeId {
        while let Node::Cast(_, _, operand) = self.node(id) {
            id = operand;
        }
        id
    }
}

/// Whether a print format is its format string and nothing else.
pub(crate) fn has_no_arguments(text: &[u8]) -> bool {
    let mut token = lexer::token_at(text, 0);
    while token.kind == Kind::String {
        token = lexer::token_at(text, token.span.end as usize);
    }
    token.kind == Kind::End && !text.is_empty()
}

fn joined(run: &[u8]) -> Cow<'_, [u8]> {
    let mut parts = lexer::string_parts(run);
    let mut text = Cow::from(parts.next().unwrap_or_default());
    parts.for_each(|part| text.to_mut().extend_from_slice(part));
    text
}
