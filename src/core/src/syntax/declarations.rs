//! The grammar of types and declarations.
//!
//! A format does not say which names are typedefs, so that is judged from what follows them.

use super::lexer::{Kind, Token};
use super::parser::{ListBuilder, Parsed, Parser};
use super::{Node, NodeId, Span};
use crate::arithmetic::BinaryOp;
use crate::btf::TypeTag;
use crate::scalar::{Keywords, is_qualifier, typedef};

const STAR: Kind = Kind::Operator(BinaryOp::Multiply);

fn is_type_word(word: &[u8]) -> bool {
    matches!(
        word,
        b"void"
            | b"struct"
            | b"union"
            | b"enum"
            | b"typeof"
            | b"__typeof__"
            | b"__typeof"
            | b"__typeof_unqual__"
            | b"__auto_type"
            | b"auto"
            | b"__attribute__"
    ) || Keywords::default().add(word)
        || is_qualifier(word)
}

impl Parser<'_> {
    /// Whether `token` starts a type, where an expression could stand too.
    #[inline]
    pub(super) fn starts_type(&self, token: Token) -> bool {
        if token.kind != Kind::Word {
            return false;
        }
        let word = self.text(token.span);
        if word == b"REC" {
            return false;
        }
        if is_type_word(word) {
            return true;
        }
        let mut next = self.after(token);
        let is_pointer = next.kind == STAR;
        while next.kind == STAR || (next.kind == Kind::Word && is_qualifier(self.text(next.span))) {
            next = self.after(next);
        }
        match next.kind {
            Kind::Mark(b')' | b',') => is_pointer || typedef(word).is_some(),
            Kind::Mark(b'[') => typedef(word).is_some(),
            // `name (*)` cannot be a call.
            Kind::Mark(b'(') => {
                let star = self.after(next);
                star.kind == STAR && matches!(self.after(star).kind, Kind::Mark(b')'))
            }
            _ => false,
        }
    }

    /// Whether the `(` just taken opens a cast.
    #[inline]
    pub(super) fn at_cast_type(&self) -> bool {
        if self.token.kind != Kind::Word || self.word() == b"REC" {
            return false;
        }
        if self.starts_type(self.token) {
            return true;
        }
        let close = self.after(self.token);
        close.kind == Kind::Mark(b')')
            && match self.after(close).kind {
                Kind::Word | Kind::Number | Kind::String | Kind::Character => true,
                Kind::Mark(b'(' | b'{' | b'~' | b'!') => true,
                Kind::Operator(
                    BinaryOp::Subtract | BinaryOp::Add | BinaryOp::Multiply | BinaryOp::BitAnd,
                ) => self.word().ends_with(b"_t"),
                _ => false,
            }
    }

    /// Whether a statement that starts here is a declaration.
    pub(super) fn at_declaration(&self) -> bool {
        if self.token.kind != Kind::Word || self.word() == b"sizeof" {
            return false;
        }
        let mut next = self.after(self.token);
        if is_type_word(self.word()) || typedef(self.word()).is_some() || next.kind == Kind::Word {
            return true;
        }
        while next.kind == STAR {
            next = self.after(next);
        }
        next.kind == Kind::Word && self.after(next).kind == Kind::Mark(b'=')
    }

    pub(super) fn type_name(&mut self) -> Parsed {
        let base = self.base_type()?;
        Ok(self.declarator(base, false)?.0)
    }

    /// What follows the base type: `*name[2]`, `(*name)[2]` or `(*name)(int)`. Returns the whole type,
    /// and the name if there is to be one.
    fn declarator(&mut self, base: NodeId, is_named: bool) -> Parsed<(NodeId, Span)> {
        let base = self.pointers(base)?;
        let is_grouped = self.at(b'(') && self.after(self.token).kind == STAR;
        let mut stars = 0;
        if is_grouped {
            self.advance();
            while self.token.kind == STAR {
                self.advance();
                self.skip_qualifiers()?;
                stars += 1;
            }
        }
        let name = if is_named { self.name()? } else { Span::default() };
        if is_grouped {
            self.expect(b')')?;
        }
        let mut declared = if is_grouped && self.at(b'(') {
            // Only the address of a function is ever used.
            self.skip_brackets()?;
            self.add(Node::VoidType, [])?
        } else {
            self.array_suffixes(base)?
        };
        for _ in 0..stars {
            declared = self.add(Node::PointerType(declared), [Some(declared)])?;
        }
        Ok((declared, name))
    }

    /// Appends a node for each name that a declaration declares.
    pub(super) fn declaration(&mut self, statements: &mut ListBuilder) -> Parsed<()> {
        let base = self.base_type()?;
        loop {
            let (declared, name) = self.declarator(base, true)?;
            self.skip_qualifiers()?;
            let value = if self.take(b'=') { Some(self.initializer()?) } else { None };
            let node = self.add(Node::Declare(declared, name, value), [Some(declared), value])?;
            self.append(statements, node);
            if !self.take(b',') {
                return self.expect(b';');
            }
        }
    }

    fn skip_qualifiers(&mut self) -> Parsed<()> {
        loop {
            if self.take_word(b"__attribute__") {
                self.skip_brackets()?;
            } else if is_qualifier(self.word()) {
                self.advance();
            } else {
                return Ok(());
            }
        }
    }

    fn base_type(&mut self) -> Parsed {
        let mut keywords = Keywords::default();
        self.skip_qualifiers()?;
        while keywords.add(self.word()) {
            self.advance();
            self.skip_qualifiers()?;
        }
        if let Some(scalar) = keywords.scalar() {
            return self.add(Node::ScalarType(scalar), []);
        }
        let name = self.name()?;
        let node = match self.text(name) {
            b"void" => Node::VoidType,
            b"__auto_type" | b"auto" => Node::AutoType,
            b"struct" => self.tagged_type(TypeTag::Struct)?,
            b"union" => self.tagged_type(TypeTag::Union)?,
            b"enum" => self.tagged_type(TypeTag::Enum)?,
            b"typeof" | b"__typeof__" | b"__typeof" | b"__typeof_unqual__" => {
                return self.type_of();
            }
            word => typedef(word).map_or(Node::NamedType(TypeTag::Typedef, name), Node::ScalarType),
        };
        self.add(node, [])
    }

    fn type_of(&mut self) -> Parsed {
        self.expect(b'(')?;
        let is_type = self.starts_type(self.token);
        let subject = self.inside(if is_type { Self::type_name } else { Self::expression })?;
        self.expect(b')')?;
        self.add(Node::TypeOf(subject), [Some(subject)])
    }

    fn tagged_type(&mut self, tag: TypeTag) -> Parsed<Node> {
        if !self.at(b'{') {
            return Ok(Node::NamedType(tag, self.name()?));
        }
        let first = self.after(self.token);
        let empty = first.kind == Kind::Mark(b'}')
            || self.text(first.span) == b"_Static_assert"
            || self.after(first).kind == Kind::Mark(b':');
        self.skip_brackets()?;
        Ok(Node::InlineStruct { empty })
    }

    fn pointers(&mut self, mut target: NodeId) -> Parsed {
        self.skip_qualifiers()?;
        while self.token.kind == STAR {
            self.advance();
            self.skip_qualifiers()?;
            target = self.add(Node::PointerType(target), [Some(target)])?;
        }
        Ok(target)
    }

    fn array_suffixes(&mut self, element: NodeId) -> Parsed {
        if !self.take(b'[') {
            return Ok(element);
        }
        let len = if self.at(b']') { None } else { Some(self.inside(Self::conditional)?) };
        self.expect(b']')?;
        let element = self.inside(|parser| parser.array_suffixes(element))?;
        self.add(Node::ArrayType(element, len), [Some(element), len])
    }
}
