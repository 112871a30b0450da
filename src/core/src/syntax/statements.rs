//! The grammar of the statements inside `({ ... })`. There are no loops, so every format ends.

use super::Node;
use super::parser::{ListBuilder, Parsed, Parser};

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn block(&mut self) -> Parsed {
        let statements = self.statements_in_braces()?;
        self.add(Node::Block(statements.list), [statements.tallest])
    }

    fn statements_in_braces(&mut self) -> Parsed<ListBuilder> {
        let mut statements = ListBuilder::default();
        self.expect(b'{')?;
        while !self.take(b'}') {
            self.inside(|parser| parser.statement(&mut statements))?;
        }
        Ok(statements)
    }

    /// The body of an `if` or a `do`, as a block.
    fn body(&mut self) -> Parsed {
        let mut statements = ListBuilder::default();
        self.inside(|parser| parser.statement(&mut statements))?;
        self.add(Node::Block(statements.list), [statements.tallest])
    }

    fn condition(&mut self) -> Parsed {
        self.expect(b'(')?;
        let condition = self.expression()?;
        self.expect(b')')?;
        Ok(condition)
    }

    fn statement(&mut self, statements: &mut ListBuilder) -> Parsed<()> {
        let statement = match self.word() {
            b"if" => self.if_statement()?,
            b"switch" => {
                self.advance();
                let subject = self.condition()?;
                let body = self.statements_in_braces()?;
                self.add(Node::Switch(subject, body.list), [Some(subject), body.tallest])?
            }
            b"case" => self.case_label()?,
            b"default" => self.keyword_statement(Node::Default, b':')?,
            b"break" => self.keyword_statement(Node::Break, b';')?,
            b"do" => self.do_once()?,
            b"for" | b"while" | b"goto" | b"return" | b"continue" => {
                return self.unexpected("a statement other than a loop or a jump");
            }
            // Compile-time assertions expand to these, which compute nothing.
            b"extern" | b"_Static_assert" => return self.skip_statement(),
            b"__attribute__" if self.is_lone_attribute_or_prototype() => {
                return self.skip_statement();
            }
            _ if self.take(b';') => return Ok(()),
            _ if self.at(b'{') => self.block()?,
            _ if self.at_declaration() => return self.declaration(statements),
            _ => {
                let expression = self.expression()?;
                self.expect(b';')?;
                expression
            }
        };
        self.append(statements, statement);
        Ok(())
    }

    fn keyword_statement(&mut self, node: Node, end: u8) -> Parsed {
        self.advance();
        self.expect(end)?;
        self.add(node, [])
    }

    fn if_statement(&mut self) -> Parsed {
        self.advance();
        let test = self.condition()?;
        let then = self.body()?;
        let otherwise = if self.take_word(b"else") { Some(self.body()?) } else { None };
        self.add(Node::If(test, then, otherwise), [Some(test), Some(then), otherwise])
    }

    fn case_label(&mut self) -> Parsed {
        self.advance();
        let first = self.conditional()?;
        let is_range = self.take(b'.') && self.take(b'.') && self.take(b'.');
        let last = if is_range { Some(self.conditional()?) } else { None };
        self.expect(b':')?;
        self.add(Node::Case(first, last), [Some(first), last])
    }

    fn do_once(&mut self) -> Parsed {
        self.advance();
        let body = self.body()?;
        if !(self.take_word(b"while") && self.take(b'(') && self.text(self.token.span) == b"0") {
            return self.unexpected("`while (0)`");
        }
        self.advance();
        self.expect(b')')?;
        self.expect(b';')?;
        self.add(Node::Once(body), [Some(body)])
    }

    /// Takes a leading attribute. True for `fallthrough` and for the prototype in `BUILD_BUG_ON`.
    fn is_lone_attribute_or_prototype(&mut self) -> bool {
        self.advance();
        self.skip_brackets().is_err() || self.at(b';') || self.word() == b"extern"
    }

    fn skip_statement(&mut self) -> Parsed<()> {
        while !self.take(b';') {
            if self.at(b'(') {
                self.skip_brackets()?;
            } else {
                self.name()?;
            }
        }
        Ok(())
    }
}
