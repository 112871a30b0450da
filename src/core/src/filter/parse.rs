//! The parser of filter expressions.
//!
//! ```text
//! expression := unit (("&&" | "||") unit)*        one precedence, from left to right
//! unit       := "!"* ("(" expression ")" | test | "TRUE" | "FALSE")
//! test       := NAME COMPARE value | sum | "(" sum ")" COMPARE NUMBER
//! sum        := (NAME | NUMBER | "(" sum ")") OPERATOR (NAME | NUMBER)
//! ```
//!
//! Open parentheses are kept on a stack of their own, because the text of a rule with a thousand
//! alternatives opens a thousand.

use std::ops::Range;

use super::lexer::{Token, token_at};
use super::number::Check;
use super::pattern::Patterns;
use super::{
    Arithmetic, Comparison, ErrorKind, FilterError, Literal, NameOperator, NameTest, Node, Operand,
    Regex, Rule, Source, Term, Test, TextOperator, Vocabulary,
};
use crate::format::{EventFormat, Layout};
use crate::limits::MAX_FILTER_OPERATORS;
use crate::text::excerpt;

type Result<T> = std::result::Result<T, FilterError>;

/// Reads the expression that runs from `start` to the end of `text`. Also returns, in order, where
/// it has names that are no field of the event.
pub(super) fn rule<'a, R: Regex>(
    text: &'a [u8],
    start: usize,
    event: &'a EventFormat,
    patterns: &'a mut Patterns<R>,
    vocabulary: Option<Vocabulary<'a>>,
) -> Result<(Rule<R>, Vec<Range<usize>>)> {
    let (token, span) = token_at(text, start)?;
    let mut parser = Parser {
        text,
        event,
        patterns,
        vocabulary,
        token,
        span,
        operators: 0,
        nodes: Vec::new(),
        tests: Vec::new(),
        unknown: Vec::new(),
    };
    let rule = match parser.expression()? {
        Condition::Constant(value) => Rule::constant(value),
        Condition::Node(_) => Rule::new(parser.nodes, parser.tests),
    };
    Ok((rule, parser.unknown))
}

/// A condition that has been read.
#[derive(Clone, Copy)]
enum Condition {
    Constant(bool),
    Node(usize),
}

/// What a unit holds. Arithmetic may go on after a closing parenthesis.
enum Unit {
    Condition(Condition),
    /// `None` if it names an unknown field.
    Sum(Option<Operand>),
}

/// The whole expression, or one in parentheses, as far as it has been read.
#[derive(Default)]
struct Group {
    /// What came before the last `&&` (true) or `||` (false).
    left: Option<(Condition, bool)>,
    negations: usize,
    /// The numbers of nodes and tests before it.
    marks: (usize, usize),
}

enum Value {
    Number(Literal),
    Text { text: Vec<u8>, single_quoted: bool },
    Name(Option<Source>),
}

impl Value {
    /// The code of a character such as `'R'`.
    fn character(&self) -> Option<Literal> {
        match self {
            Self::Text { text, single_quoted: true } if text.len() == 1 => {
                Some(Literal::decimal(text[0].into()))
            }
            _ => None,
        }
    }
}

struct Parser<'a, R> {
    text: &'a [u8],
    event: &'a EventFormat,
    patterns: &'a mut Patterns<R>,
    vocabulary: Option<Vocabulary<'a>>,
    token: Token,
    span: Range<usize>,
    operators: usize,
    nodes: Vec<Node>,
    tests: Vec<Test<R>>,
    unknown: Vec<Range<usize>>,
}

impl<R: Regex> Parser<'_, R> {
    fn advance(&mut self) -> Result<()> {
        (self.token, self.span) = token_at(self.text, self.span.end)?;
        Ok(())
    }

    /// Takes an operator.
    fn take_operator(&mut self) -> Result<()> {
        self.operators += 1;
        if self.operators > MAX_FILTER_OPERATORS {
            return self.fail(ErrorKind::TooLarge);
        }
        self.advance()
    }

    fn fail<T>(&self, kind: ErrorKind) -> Result<T> {
        Err(FilterError::new(kind, self.span.clone()))
    }

    fn fail_in_test<T>(&self, expected: &'static str) -> Result<T> {
        match self.token {
            Token::Open => self.fail(ErrorKind::ParenthesisInTest),
            _ => self.fail(ErrorKind::Expected(expected)),
        }
    }

    fn expression(&mut self) -> Result<Condition> {
        let (mut group, mut outer) = (Group::default(), Vec::new());
        loop {
            let mut unit = self.open_unit(&mut group, &mut outer)?;
            loop {
                let alone = group.left.is_none() && group.negations == 0;
                let closes = self.token == Token::Close;
                if !(closes && alone) {
                    unit = Unit::Condition(self.join(&mut group, unit));
                }
                unit = match (&self.token, unit) {
                    (Token::Close, unit) => {
                        let Some(parent) = outer.pop() else {
                            return self.fail(ErrorKind::Unopened);
                        };
                        group = parent;
                        self.advance()?;
                        match unit {
                            Unit::Sum(sum) if self.continues_test() => self.test(sum)?,
                            unit => unit,
                        }
                    }
                    (Token::And | Token::Or, Unit::Condition(left)) => {
                        group.left = Some((left, self.token == Token::And));
                        self.take_operator()?;
                        break;
                    }
                    (Token::End, Unit::Condition(whole)) if outer.is_empty() => return Ok(whole),
                    (Token::End, _) => return self.fail(ErrorKind::Unclosed),
                    (Token::Open, _) => return self.fail(ErrorKind::ParenthesisAfterTest),
                    (Token::Compare(_) | Token::Compute(_), _) if self.follows_named_test() => {
                        let expected = r#"&& or ||; test flags as in a & "X|Y" or !(a & "X")"#;
                        return self.fail(ErrorKind::Expected(expected));
                    }
                    (Token::Compare(_) | Token::Compute(_), _) => {
                        let expected =
                            "&& or ||; arithmetic goes in parentheses, as in (a & 4) == 4";
                        return self.fail(ErrorKind::Expected(expected));
                    }
                    _ => return self.fail(ErrorKind::Expected("&& or ||")),
                };
            }
        }
    }

    fn continues_test(&self) -> bool {
        self.token.is_operator() && !matches!(self.token, Token::And | Token::Or | Token::Not)
    }

    /// Reads negations and opening parentheses, and the test that follows them.
    fn open_unit(&mut self, group: &mut Group, outer: &mut Vec<Group>) -> Result<Unit> {
        loop {
            match self.token {
                Token::Not => {
                    group.negations += 1;
                    self.take_operator()?;
                }
                Token::Open if outer.len() >= MAX_FILTER_OPERATORS => {
                    return self.fail(ErrorKind::TooLarge);
                }
                Token::Open => {
                    let marks = (self.nodes.len(), self.tests.len());
                    outer.push(std::mem::replace(group, Group { marks, ..Group::default() }));
                    self.advance()?;
                }
                Token::Name => break,
                Token::Number | Token::Quoted { .. } => {
                    let value = self.value()?;
                    self.advance()?;
                    return match (value, &self.token) {
                        (Value::Number(number), Token::Compute(_)) => {
                            self.test(Some(Operand::new(Term::Number(number.bits()))))
                        }
                        _ => self.fail_in_test("a field on the left of the operator"),
                    };
                }
                _ => return self.fail(ErrorKind::Expected("the name of a field")),
            }
        }
        let name = self.span.clone();
        self.advance()?;
        if self.continues_test() {
            let operand = self.source(name).map(Term::Source).map(Operand::new);
            return self.test(operand);
        }
        match &self.text[name] {
            b"TRUE" => Ok(Unit::Condition(Condition::Constant(true))),
            b"FALSE" => Ok(Unit::Condition(Condition::Constant(false))),
            _ => self.fail_in_test("an operator"),
        }
    }

    fn source(&mut self, name: Range<usize>) -> Option<Source> {
        let event = self.event;
        match (event.field_index(&self.text[name.clone()]), &self.text[name.clone()]) {
            (Some(index), _) => Some(Source::Field(index, event.fields[index].layout)),
            (None, b"COMM") => {
                let pid = event.field(b"common_pid");
                Some(Source::Comm(pid.map_or(Layout::default(), |field| field.layout)))
            }
            (None, b"CPU") => Some(Source::Cpu),
            (None, _) => {
                self.unknown.push(name);
                None
            }
        }
    }

    /// Reads an operator and its right side. A test of an unknown field is false.
    fn test(&mut self, left: Option<Operand>) -> Result<Unit> {
        let operator = self.token.clone();
        self.take_operator()?;
        if let Some(test) = self.named_test(left.as_ref(), &operator)? {
            self.advance()?;
            return Ok(Unit::Condition(self.add_test(test)));
        }
        let value = self.value()?;
        let unit = match (operator, left, value) {
            (Token::Compute(operator), left, value) => Unit::Sum(self.sum(left, operator, value)?),
            (_, _, Value::Name(Some(_))) => {
                return self.fail(ErrorKind::Expected("a number or a string, not a field"));
            }
            // Another of the selected events may have the field, and a value of this name.
            (_, None, Value::Name(None)) if self.vocabulary.is_some() => {
                Unit::Condition(Condition::Constant(false))
            }
            (_, _, Value::Name(None)) => return self.fail(ErrorKind::NotAValue),
            (Token::Regex { .. }, _, Value::Number(_)) => {
                return self.fail(ErrorKind::NumberAsRegex);
            }
            (_, None, _) => Unit::Condition(Condition::Constant(false)),
            (operator, Some(left), value) => {
                let test = self.comparison(left, operator, value)?;
                Unit::Condition(self.add_test(test))
            }
        };
        self.advance()?;
        Ok(unit)
    }

    /// The test that ends with the current token, if the vocabulary takes it over.
    fn named_test(&mut self, left: Option<&Operand>, token: &Token) -> Result<Option<Test<R>>> {
        let Some(vocabulary) = &mut self.vocabulary else { return Ok(None) };
        let Some(Source::Field(field, _)) = left.and_then(Operand::plain) else { return Ok(None) };
        let (operator, token) = match token {
            Token::Compare(Comparison::Equal | Comparison::NotEqual) => (NameOperator::Is, token),
            Token::Compute(Arithmetic::And) => {
                (NameOperator::Has, &Token::Compare(Comparison::Equal))
            }
            Token::Regex { .. } | Token::Glob => (NameOperator::Matches, token),
            _ => return Ok(None),
        };
        let written = &self.text[self.span.clone()];
        let (text, quote) = match &self.token {
            Token::Quoted { text, .. } => (&text[..], Some(written[0])),
            Token::Name if self.event.field_index(written).is_none() => (written, None),
            _ => return Ok(None),
        };
        let test = NameTest { event: 0, field, operator, text, quote, position: self.span.start };
        let Some(number) = vocabulary(test) else { return Ok(None) };
        let value = Value::Text { text: text.to_vec(), single_quoted: false };
        let named = Operand::new(Term::Source(Source::Named { number, field, operator }));
        self.comparison(named, token.clone(), value).map(Some)
    }

    fn follows_named_test(&self) -> bool {
        matches!(self.tests.last(), Some(Test::Text { source: Source::Named { .. }, .. }))
    }

    /// Reads a value, and stays on its last token so that a fault is shown there.
    fn value(&mut self) -> Result<Value> {
        let negative = self.token == Token::Compute(Arithmetic::Subtract);
        if negative || self.token == Token::Compute(Arithmetic::Add) {
            self.advance()?;
            if self.token != Token::Number {
                return self.fail_in_test("a number");
            }
        }
        match &mut self.token {
            Token::Number => match Literal::parse(&self.text[self.span.clone()], negative) {
                Some(literal) => Ok(Value::Number(literal)),
                None => self.fail(ErrorKind::BadNumber),
            },
            Token::Quoted { text, single } => {
                Ok(Value::Text { text: std::mem::take(text), single_quoted: *single })
            }
            Token::Name => Ok(Value::Name(self.source(self.span.clone()))),
            _ => self.fail_in_test("a value"),
        }
    }

    fn sum(
        &self,
        left: Option<Operand>,
        operator: Arithmetic,
        value: Value,
    ) -> Result<Option<Operand>> {
        let Some(left) = left else { return Ok(None) };
        let term = match (value.character(), value) {
            (Some(number), _) | (_, Value::Number(number)) => Some(Term::Number(number.bits())),
            (_, Value::Name(source)) => source.map(Term::Source),
            (_, Value::Text { .. }) => return self.fail(ErrorKind::TextInArithmetic),
        };
        Ok(term.map(|term| left.then(operator, term)))
    }

    fn comparison(&mut self, operand: Operand, operator: Token, value: Value) -> Result<Test<R>> {
        let is_text = operand.plain().is_some_and(|source| source.is_text());
        let character = value.character().filter(|_| !is_text);
        let (operator, text) = match (operator, character, value) {
            (Token::Compare(comparison), Some(literal), _)
            | (Token::Compare(comparison), _, Value::Number(literal)) => {
                let check = Check::new(operand.kind, comparison, literal);
                return Ok(Test::Number { operand, comparison, literal, check });
            }
            (operator, _, Value::Text { text, .. }) => (operator, text),
            _ => return self.fail(ErrorKind::NumberAsGlob),
        };
        let Some(source) = operand.plain() else { return self.fail(ErrorKind::ArithmeticAsText) };
        let operator = match operator {
            Token::Compare(Comparison::Equal) => TextOperator::Equal,
            Token::Compare(Comparison::NotEqual) => TextOperator::NotEqual,
            Token::Regex { negated: false } => TextOperator::Regex,
            Token::Regex { negated: true } => TextOperator::NotRegex,
            Token::Glob => TextOperator::Glob,
            _ => return self.fail(ErrorKind::OrderedText),
        };
        let pattern = match operator {
            TextOperator::Regex | TextOperator::NotRegex => match self.patterns.compile(&text) {
                Ok(pattern) => Some(pattern),
                Err(cause) => return self.fail(ErrorKind::BadRegex(excerpt(&text), cause)),
            },
            _ => None,
        };
        Ok(Test::Text { source, operator, text, pattern })
    }

    fn add(&mut self, node: Node) -> Condition {
        self.nodes.push(node);
        Condition::Node(self.nodes.len() - 1)
    }

    fn add_test(&mut self, test: Test<R>) -> Condition {
        self.tests.push(test);
        self.add(Node::Test(self.tests.len() - 1))
    }

    /// Applies the group's pending negations to `unit`, and joins it to what came before.
    fn join(&mut self, group: &mut Group, unit: Unit) -> Condition {
        let mut right = match unit {
            Unit::Condition(condition) => condition,
            Unit::Sum(Some(operand)) => self.add_test(Test::NonZero(operand)),
            Unit::Sum(None) => Condition::Constant(false),
        };
        for _ in 0..std::mem::take(&mut group.negations) {
            right = match right {
                Condition::Constant(value) => Condition::Constant(!value),
                Condition::Node(node) => self.add(Node::Not(node)),
            };
        }
        let Some((left, and)) = group.left.take() else { return right };
        match (left, right) {
            (Condition::Node(left), Condition::Node(right)) => {
                self.add(if and { Node::And(left, right) } else { Node::Or(left, right) })
            }
            (Condition::Constant(value), other) | (other, Condition::Constant(value))
                if value == and =>
            {
                other
            }
            _ => {
                self.nodes.truncate(group.marks.0);
                self.tests.truncate(group.marks.1);
                Condition::Constant(!and)
            }
        }
    }
}
