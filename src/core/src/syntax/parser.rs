//! The state of a parse, and the steps that all parts of the grammar share.

use std::borrow::Cow;
use std::num::NonZeroU32;

use super::lexer::{Kind, Token, token_at};
use super::tree::Slot;
use super::{List, Node, NodeId, Span, Syntax, SyntaxError};
use crate::limits::{CALL_LEVELS, CONSTRUCT_LEVELS, MAX_NESTING};
use crate::text::excerpt;

/// The error is boxed to keep results in registers.
pub(super) type Parsed<T = NodeId> = Result<T, Box<SyntaxError>>;

pub(super) struct Parser<'a> {
    text: &'a [u8],
    pub(super) token: Token,
    /// The end of the token before the current one.
    pub(super) previous_end: u32,
    slots: Vec<Slot>,
    depth: usize,
}

/// A [`List`] being made.
#[derive(Default)]
pub(super) struct ListBuilder {
    pub(super) list: List,
    last: Option<NodeId>,
    /// The tallest item.
    pub(super) tallest: Option<NodeId>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a [u8], at: usize) -> Self {
        let slots = Vec::with_capacity(text.len() / 6);
        Self { text, token: token_at(text, at), previous_end: at as u32, slots, depth: 0 }
    }

    /// Parses the arguments that follow the format string.
    pub(super) fn finish(mut self, format: Cow<'a, [u8]>) -> Parsed<Syntax<'a>> {
        let mut arguments = ListBuilder::default();
        // A format with no arguments may still end with a comma.
        while self.take(b',') && self.token.kind != Kind::End {
            let argument = self.assignment()?;
            self.append(&mut arguments, argument);
        }
        // Some kernels close the list with a parenthesis that nothing opened.
        let is_closed = self.at(b')') && arguments.last.is_some();
        if self.token.kind != Kind::End && !is_closed {
            return self.unexpected("a comma");
        }
        let mut syntax = Syntax {
            text: self.text,
            slots: self.slots,
            format,
            arguments: arguments.list,
            lacks_precisions: false,
        };
        syntax.check_argument_count()?;
        Ok(syntax)
    }

    /// Moves to the next token, and returns the one that it leaves.
    #[inline]
    pub(super) fn advance(&mut self) -> Span {
        let span = self.token.span;
        self.previous_end = span.end;
        self.token = self.after(self.token);
        span
    }

    #[inline]
    pub(super) fn after(&self, token: Token) -> Token {
        token_at(self.text, token.span.end as usize)
    }

    #[inline]
    pub(super) fn text(&self, span: Span) -> &'a [u8] {
        &self.text[span.start as usize..span.end as usize]
    }

    /// The current token if it is a word, else nothing.
    #[inline]
    pub(super) fn word(&self) -> &'a [u8] {
        if self.token.kind == Kind::Word { self.text(self.token.span) } else { b"" }
    }

    #[inline]
    pub(super) fn at(&self, mark: u8) -> bool {
        self.token.kind == Kind::Mark(mark)
    }

    #[inline]
    pub(super) fn take(&mut self, mark: u8) -> bool {
        self.at(mark).then(|| self.advance()).is_some()
    }

    pub(super) fn take_word(&mut self, word: &[u8]) -> bool {
        (self.word() == word).then(|| self.advance()).is_some()
    }

    #[inline]
    pub(super) fn expect(&mut self, mark: u8) -> Parsed<()> {
        if self.take(mark) {
            return Ok(());
        }
        self.unexpected(match mark {
            b'(' => "`(`",
            b')' => "`)`",
            b']' => "`]`",
            b'{' => "`{`",
            b'}' => "`}`",
            b':' => "`:`",
            b';' => "`;`",
            b'=' => "`=`",
            _ => "a separator",
        })
    }

    pub(super) fn name(&mut self) -> Parsed<Span> {
        if self.token.kind == Kind::Word { Ok(self.advance()) } else { self.unexpected("a name") }
    }

    pub(super) fn string_run(&mut self) -> Parsed<Span> {
        if self.token.kind != Kind::String {
            return self.unexpected("a string");
        }
        let mut run = self.advance();
        while self.token.kind == Kind::String {
            run.end = self.advance().end;
        }
        Ok(run)
    }

    #[cold]
    pub(super) fn unexpected<T>(&self, expected: &'static str) -> Parsed<T> {
        let found = excerpt(self.text.get(self.token.span.start as usize..).unwrap_or_default());
        Err(Box::new(SyntaxError::Unexpected { expected, found }))
    }

    /// Runs a rule that may come back to itself, within the limit on nesting.
    #[inline]
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.nested_by(1, rule)
    }

    /// The same for the inside of a call, a statement or another construct that is no operator.
    #[inline]
    pub(super) fn inside<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.nested_by(CONSTRUCT_LEVELS.into(), rule)
    }

    #[inline]
    fn nested_by<T>(
        &mut self,
        levels: usize,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.depth + levels > MAX_NESTING {
            return Err(too_deep());
        }
        self.depth += levels;
        let result = rule(self);
        self.depth -= levels;
        result
    }

    #[inline]
    fn slot(&mut self, id: NodeId) -> &mut Slot {
        &mut self.slots[id.index()]
    }

    pub(super) fn node(&mut self, id: NodeId) -> &mut Node {
        &mut self.slot(id).node
    }

    /// How many levels of [`MAX_NESTING`] a node counts as.
    #[inline]
    fn levels(&self, node: Node) -> u16 {
        use Node::*;
        match node {
            Number(_) | Character(_) | String(_) | Name(_) | Field(_) => 1,
            Unary(..) | Binary(..) | Conditional(..) | Comma(..) | Cast(..) => 1,
            VoidType | ScalarType(_) | NamedType(..) => 1,
            Call(name, _) if !self.text(name).starts_with(b"__builtin_") => CALL_LEVELS,
            _ => CONSTRUCT_LEVELS,
        }
    }

    /// Adds a node above `children`. Chains such as `a + b + c` grow the tree without recursion, so
    /// its height is bounded here, for the sake of everything that walks it.
    #[inline]
    pub(super) fn add<const N: usize>(
        &mut self,
        node: Node,
        children: [Option<NodeId>; N],
    ) -> Parsed {
        let below = children.map(|child| child.map_or(0, |child| self.slot(child).height));
        let height = below.into_iter().max().unwrap_or(0) + self.levels(node);
        if usize::from(height) > MAX_NESTING {
            return Err(too_deep());
        }
        let id = NodeId(NonZeroU32::MIN.saturating_add(self.slots.len() as u32));
        self.slots.push(Slot { node, next: None, height });
        Ok(id)
    }

    #[inline]
    pub(super) fn append(&mut self, builder: &mut ListBuilder, item: NodeId) {
        match builder.last.replace(item) {
            Some(last) => self.slot(last).next = Some(item),
            None => builder.list = List(Some(item)),
        }
        if builder.tallest.is_none_or(|tallest| self.slot(tallest).height < self.slot(item).height)
        {
            builder.tallest = Some(item);
        }
    }

    /// Parses items between commas up to `close`. A comma may follow the last.
    #[inline]
    pub(super) fn list(&mut self, close: u8, item: fn(&mut Self) -> Parsed) -> Parsed<ListBuilder> {
        let mut items = ListBuilder::default();
        while !self.at(close) {
            let item = self.inside(item)?;
            self.append(&mut items, item);
            if !self.take(b',') {
                break;
            }
        }
        self.expect(close)?;
        Ok(items)
    }

    /// Skips from an opening bracket to just after the one that closes it.
    pub(super) fn skip_brackets(&mut self) -> Parsed<()> {
        let mut open = 0usize;
        loop {
            match self.token.kind {
                Kind::Mark(b'(' | b'{' | b'[') => open += 1,
                Kind::Mark(b')' | b'}' | b']') if open > 0 => open -= 1,
                Kind::End | Kind::Bad => return self.unexpected("a closing bracket"),
                _ if open == 0 => return self.unexpected("an opening bracket"),
                _ => {}
            }
            self.advance();
            if open == 0 {
                return Ok(());
            }
        }
    }
}

#[cold]
fn too_deep() -> Box<SyntaxError> {
    Box::new(SyntaxError::TooDeep)
}
