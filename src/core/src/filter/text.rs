//! The text of a rule, in libtraceevent's spelling. It parses to the same rule again.

use super::lexer::find_quote;
use super::number::Check;
use super::{Literal, NameOperator, Node, Operand, Rule, Source, Term, Test, TextOperator};
use crate::Sink;
use crate::format::EventFormat;
use crate::printf::{put_prefixed_hex, put_signed, put_unsigned};

enum Piece {
    Node(usize),
    Fixed(&'static str),
}

impl<R> Rule<R> {
    /// The rule as an expression. `event` is the one that it was parsed for.
    pub fn to_text(&self, event: &EventFormat) -> Vec<u8> {
        use Piece::Fixed;
        let mut out = Vec::new();
        let mut pending = vec![Piece::Node(self.nodes().len() - 1)];
        while let Some(piece) = pending.pop() {
            let joined = |left, operator, right| {
                [Fixed(")"), Piece::Node(right), Fixed(operator), Piece::Node(left), Fixed("(")]
            };
            match piece {
                Fixed(text) => out.put(text.as_bytes()),
                Piece::Node(position) => match self.nodes()[position] {
                    Node::Constant(true) => out.put(b"TRUE"),
                    Node::Constant(false) => out.put(b"FALSE"),
                    Node::Test(test) => put_test(self.test(test), event, &mut out),
                    Node::Not(inner) => {
                        pending.extend([Fixed(")"), Piece::Node(inner), Fixed("!(")]);
                    }
                    Node::And(left, right) => pending.extend(joined(left, ") && (", right)),
                    Node::Or(left, right) => pending.extend(joined(left, ") || (", right)),
                },
            }
        }
        out
    }
}

fn put_test<R>(test: &Test<R>, event: &EventFormat, out: &mut Vec<u8>) {
    match test {
        Test::NonZero(operand) => put_operand(operand, false, event, out),
        Test::Number { operand, comparison, literal, check } => {
            put_operand(operand, true, event, out);
            put_operator(comparison.symbol(), out);
            let signed = literal.bits() as i64;
            if Check::new(operand.kind, *comparison, Literal::decimal(signed)) == *check {
                put_signed(signed, out);
            } else {
                put_prefixed_hex(literal.bits(), out);
            }
        }
        Test::Text { source, operator, text, .. } => {
            put_source(source, event, out);
            let symbol = match operator {
                _ if matches!(source, Source::Named { operator: NameOperator::Has, .. }) => "&",
                TextOperator::Equal => "==",
                TextOperator::NotEqual => "!=",
                TextOperator::Regex => "=~",
                TextOperator::NotRegex => "!~",
                TextOperator::Glob => "~",
            };
            put_operator(symbol, out);
            let quote = if find_quote(text, b'"').is_some() { b"'" } else { b"\"" };
            out.put(&[quote, &text[..], quote].concat());
        }
    }
}

/// Arithmetic is in parentheses wherever an operator follows it.
fn put_operand(operand: &Operand, followed: bool, event: &EventFormat, out: &mut Vec<u8>) {
    let enclosed = operand.steps.len().saturating_sub((!followed).into());
    out.resize(out.len() + enclosed, b'(');
    match operand.first {
        Term::Source(source) => put_source(&source, event, out),
        // The grammar allows no sign before the first term.
        Term::Number(number) => put_unsigned(number, out),
    }
    for (position, (operator, term)) in operand.steps.iter().enumerate() {
        put_operator(operator.symbol(), out);
        match term {
            Term::Source(source) => put_source(source, event, out),
            Term::Number(number) => put_signed(*number as i64, out),
        }
        if position < enclosed {
            out.push(b')');
        }
    }
}

fn put_operator(symbol: &str, out: &mut Vec<u8>) {
    out.push(b' ');
    out.put(symbol.as_bytes());
    out.push(b' ');
}

fn put_source(source: &Source, event: &EventFormat, out: &mut Vec<u8>) {
    out.put(match source {
        Source::Field(index, _) | Source::Named { field: index, .. } => {
            event.fields[*index].name.as_bytes()
        }
        Source::Comm(_) => b"COMM",
        Source::Cpu => b"CPU",
    });
}
