//! The grammar of expressions.

use super::lexer::{Kind, unescape};
use super::parser::{Parsed, Parser};
use super::{Node, NodeId, Span};
use crate::arithmetic::{BinaryOp, UnaryOp};
use crate::scalar::Literal;

impl Parser<'_> {
    // Each rule parses its first operand, and then calls a function for the rest. So the frames of
    // those functions are not on the stack while that operand's parentheses are parsed.

    pub(super) fn expression(&mut self) -> Parsed {
        let first = self.assignment()?;
        if self.at(b',') { self.commas_after(first) } else { Ok(first) }
    }

    #[inline(never)]
    fn commas_after(&mut self, mut left: NodeId) -> Parsed {
        while self.take(b',') {
            let right = self.nested(Self::assignment)?;
            left = self.add(Node::Comma(left, right), [Some(left), Some(right)])?;
        }
        Ok(left)
    }

    #[inline]
    pub(super) fn assignment(&mut self) -> Parsed {
        let target = self.conditional()?;
        match self.token.kind {
            Kind::Mark(b'=') => self.assignment_to(target, None),
            Kind::Update(operator) => self.assignment_to(target, Some(operator)),
            _ => Ok(target),
        }
    }

    #[inline(never)]
    fn assignment_to(&mut self, target: NodeId, operator: Option<BinaryOp>) -> Parsed {
        self.advance();
        let value = self.inside(Self::assignment)?;
        self.add(Node::Assign(operator, target, value), [Some(target), Some(value)])
    }

    #[inline]
    pub(super) fn conditional(&mut self) -> Parsed {
        let mut test = self.unary()?;
        if matches!(self.token.kind, Kind::Operator(_)) {
            test = self.binary_after(test, u8::MAX)?;
        }
        if self.at(b'?') { self.alternatives_after(test) } else { Ok(test) }
    }

    #[inline(never)]
    fn alternatives_after(&mut self, test: NodeId) -> Parsed {
        self.advance();
        let then = if self.at(b':') { None } else { Some(self.nested(Self::expression)?) };
        self.expect(b':')?;
        let otherwise = self.nested(Self::conditional)?;
        self.add(Node::Conditional(test, then, otherwise), [Some(test), then, Some(otherwise)])
    }

    /// Extends `left` with the operators that bind more tightly than `bound`.
    #[inline(never)]
    fn binary_after(&mut self, mut left: NodeId, bound: u8) -> Parsed {
        while let Kind::Operator(operator) = self.token.kind {
            if operator.looseness() >= bound {
                break;
            }
            self.advance();
            let mut right = self.unary()?;
            if matches!(self.token.kind, Kind::Operator(_)) {
                right = self.nested(|parser| parser.binary_after(right, operator.looseness()))?;
            }
            left = self.add(Node::Binary(operator, left, right), [Some(left), Some(right)])?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let make: fn(NodeId) -> Node = match self.token.kind {
            Kind::Mark(b'(') => return self.parenthesised(),
            Kind::Word if self.word() == b"sizeof" => return self.inside(Self::size_of),
            Kind::Operator(BinaryOp::Add | BinaryOp::Subtract) if self.at_increment() => {
                return self.unexpected("an operator other than `++` and `--`");
            }
            Kind::Mark(b'!') => |operand| Node::Unary(UnaryOp::Not, operand),
            Kind::Mark(b'~') => |operand| Node::Unary(UnaryOp::Complement, operand),
            Kind::Operator(BinaryOp::Subtract) => |operand| Node::Unary(UnaryOp::Negate, operand),
            Kind::Operator(BinaryOp::Add) => |operand| Node::Unary(UnaryOp::Plus, operand),
            Kind::Operator(BinaryOp::Multiply) => Node::Dereference,
            Kind::Operator(BinaryOp::BitAnd) => Node::AddressOf,
            _ => {
                let primary = self.primary()?;
                return self.postfix(primary);
            }
        };
        self.advance();
        let operand = self.nested(Self::unary)?;
        self.add(make(operand), [Some(operand)])
    }

    /// Whether this is `++name` or `--name`. Before a number or a bracket, two signs are two operators
    /// that a macro put side by side.
    fn at_increment(&self) -> bool {
        let second = self.after(self.token);
        second.kind == self.token.kind
            && second.span.start == self.token.span.end
            && self.after(second).kind == Kind::Word
    }

    /// A cast, a compound literal, a statement expression or an expression in parentheses.
    fn parenthesised(&mut self) -> Parsed {
        self.advance();
        if self.at_cast_type() {
            return self.nested(Self::cast);
        }
        let inner = if self.at(b'{') { self.block()? } else { self.nested(Self::expression)? };
        self.expect(b')')?;
        self.postfix(inner)
    }

    #[inline(never)]
    fn cast(&mut self) -> Parsed {
        let start = self.token.span.start;
        let target = self.type_name()?;
        let text = Span { start, end: self.previous_end };
        self.expect(b')')?;
        let is_literal = self.at(b'{');
        let operand = if is_literal { self.initializer()? } else { self.unary()? };
        let cast = self.add(Node::Cast(target, text, operand), [Some(target), Some(operand)])?;
        if is_literal { self.postfix(cast) } else { Ok(cast) }
    }

    #[inline(never)]
    fn size_of(&mut self) -> Parsed {
        self.advance();
        let operand = if self.at(b'(') && self.starts_type(self.after(self.token)) {
            self.advance();
            let operand = self.type_name()?;
            self.expect(b')')?;
            operand
        } else {
            self.unary()?
        };
        self.add(Node::SizeOf(operand), [Some(operand)])
    }

    #[inline(never)]
    fn primary(&mut self) -> Parsed {
        let text = self.text(self.token.span);
        let node = match self.token.kind {
            Kind::Number if Literal::parse(text).is_some() => Node::Number(self.advance()),
            Kind::String => Node::String(self.string_run()?),
            Kind::Word if text == b"_Generic" => return self.generic(),
            Kind::Word if text == b"__extension__" => {
                self.advance();
                return self.nested(Self::unary);
            }
            Kind::Word => {
                let name = self.advance();
                if self.take(b'(') {
                    let arguments = self.list(b')', Self::call_argument)?;
                    return self.add(Node::Call(name, arguments.list), [arguments.tallest]);
                }
                Node::Name(name)
            }
            Kind::Character => {
                let mut bytes = Vec::new();
                unescape(&text[1..text.len() - 1], &mut bytes);
                let [byte] = bytes[..] else { return self.unexpected("one character") };
                self.advance();
                Node::Character(byte)
            }
            _ => return self.unexpected("an expression"),
        };
        self.add(node, [])
    }

    #[inline(never)]
    fn postfix(&mut self, mut base: NodeId) -> Parsed {
        loop {
            base = match self.token.kind {
                Kind::Arrow => self.arrow(base)?,
                Kind::Mark(b'.') if self.after(self.token).kind == Kind::Word => {
                    self.advance();
                    let name = self.advance();
                    self.add(Node::Member(base, name), [Some(base)])?
                }
                Kind::Mark(b'[') => {
                    self.advance();
                    let index = self.inside(Self::expression)?;
                    self.expect(b']')?;
                    self.add(Node::Index(base, index), [Some(base), Some(index)])?
                }
                _ => return Ok(base),
            };
        }
    }

    fn arrow(&mut self, base: NodeId) -> Parsed {
        self.advance();
        let name = self.name()?;
        let node = *self.node(base);
        if matches!(node, Node::Name(record) if self.text(record) == b"REC") {
            *self.node(base) = Node::Field(name);
            return Ok(base);
        }
        let object = self.add(Node::Dereference(base), [Some(base)])?;
        self.add(Node::Member(object, name), [Some(object)])
    }

    /// The helpers that look like functions are macros, and take types and braces too.
    fn call_argument(&mut self) -> Parsed {
        if self.starts_type(self.token) { self.type_name() } else { self.initializer() }
    }

    pub(super) fn initializer(&mut self) -> Parsed {
        if !self.take(b'{') {
            return self.assignment();
        }
        let items = self.list(b'}', Self::designated_initializer)?;
        self.add(Node::Braces(items.list), [items.tallest])
    }

    fn designated_initializer(&mut self) -> Parsed {
        if self.take(b'.') {
            let name = self.name()?;
            self.expect(b'=')?;
            let value = self.initializer()?;
            self.add(Node::NamedMember(name, value), [Some(value)])
        } else if self.take(b'[') {
            let index = self.conditional()?;
            self.expect(b']')?;
            self.expect(b'=')?;
            let value = self.initializer()?;
            self.add(Node::IndexedElement(index, value), [Some(index), Some(value)])
        } else {
            self.initializer()
        }
    }

    #[inline(never)]
    fn generic(&mut self) -> Parsed {
        self.advance();
        self.expect(b'(')?;
        let subject = self.inside(Self::assignment)?;
        self.expect(b',')?;
        let choices = self.list(b')', |parser| {
            let target =
                if parser.take_word(b"default") { None } else { Some(parser.type_name()?) };
            parser.expect(b':')?;
            let value = parser.assignment()?;
            parser.add(Node::Choice(target, value), [target, Some(value)])
        })?;
        self.add(Node::Generic(subject, choices.list), [Some(subject), choices.tallest])
    }
}
