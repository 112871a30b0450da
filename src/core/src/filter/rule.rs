//! A filter's rule for one event, and matching a record against it.

use std::borrow::Cow;

use super::{Node, Operand, Regex, Source, Term, Test, TextOperator, glob};
use crate::ByteOrder;
use crate::format::FieldFlags;
use crate::printf::put_prefixed_hex;
use crate::text::until_nul;

/// The names that a record does not carry.
pub trait Names {
    /// Applies `test` to the name of the task `pid`.
    fn test_comm(&self, pid: i32, test: impl Fn(&[u8]) -> bool) -> bool;
    /// The name of the function that holds `address`.
    fn function(&self, address: u64) -> Option<Cow<'_, [u8]>>;
    /// Answers the test to which a [`Vocabulary`](super::Vocabulary) gave `number`. If it has a
    /// pattern, `matches` applies that.
    fn test_named(&self, _number: usize, _matches: impl Fn(&[u8]) -> bool) -> Option<bool> {
        None
    }
}

/// What a rule says about a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It passes.
    Match,
    /// It does not.
    Miss,
    /// It does not, and a test had no answer: a field is outside the record or is not a number, or a
    /// divisor is 0.
    Unanswered,
}

/// The jumps that end matching. Both lie past the last test.
const MATCH: usize = usize::MAX;
const MISS: usize = usize::MAX - 1;

/// The test that comes next after each answer.
#[derive(Clone, Copy, Debug)]
struct Jumps {
    yes: usize,
    no: usize,
    /// Under an odd number of `!`. A test with no answer takes the way that counts against a match.
    negated: bool,
}

/// The condition that a filter sets for one event.
#[derive(Debug)]
pub struct Rule<R> {
    nodes: Vec<Node>,
    steps: Vec<(Test<R>, Jumps)>,
    start: usize,
    looks_up_functions: bool,
}

impl<R> Rule<R> {
    pub(super) fn constant(value: bool) -> Self {
        let (nodes, start) = (vec![Node::Constant(value)], if value { MATCH } else { MISS });
        Self { nodes, steps: Vec::new(), start, looks_up_functions: false }
    }

    /// Turns `&&`, `||` and `!` into jumps between the tests, which are in the order of the text.
    pub(super) fn new(nodes: Vec<Node>, tests: Vec<Test<R>>) -> Self {
        let mut first_test = Vec::with_capacity(nodes.len());
        for node in &nodes {
            first_test.push(match *node {
                Node::Constant(_) => MISS,
                Node::Test(test) => test,
                Node::Not(left) | Node::And(left, _) | Node::Or(left, _) => first_test[left],
            });
        }
        let root = Jumps { yes: MATCH, no: MISS, negated: false };
        let mut steps: Vec<_> = tests.into_iter().map(|test| (test, root)).collect();
        let mut jumps = vec![root; nodes.len()];
        for (position, node) in nodes.iter().enumerate().rev() {
            let own = jumps[position];
            match *node {
                Node::Constant(_) => {}
                Node::Test(test) => steps[test].1 = own,
                Node::Not(inner) => {
                    jumps[inner] = Jumps { yes: own.no, no: own.yes, negated: !own.negated };
                }
                Node::And(left, right) => {
                    (jumps[left], jumps[right]) = (Jumps { yes: first_test[right], ..own }, own);
                }
                Node::Or(left, right) => {
                    (jumps[left], jumps[right]) = (Jumps { no: first_test[right], ..own }, own);
                }
            }
        }
        let looks_up_functions = steps
            .iter()
            .any(|(test, _)| matches!(test, Test::Text { source, .. } if names_function(source)));
        Self { nodes, steps, start: 0, looks_up_functions }
    }

    /// Its nodes. The last is the root.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The test that a [`Node::Test`] refers to.
    pub fn test(&self, position: usize) -> &Test<R> {
        &self.steps[position].0
    }

    /// Whether matching may call [`Names::function`].
    #[inline]
    pub fn looks_up_functions(&self) -> bool {
        self.looks_up_functions
    }
}

impl<R: Regex> Rule<R> {
    /// Tests a record of the rule's event, which `cpu` made. Nothing outside `record` is read.
    #[inline]
    pub fn matches(
        &self,
        record: &[u8],
        order: ByteOrder,
        cpu: i32,
        names: &impl Names,
    ) -> Verdict {
        let record = Record { data: record, order, cpu };
        let (mut next, mut failure) = (self.start, Verdict::Miss);
        while let Some((test, jumps)) = self.steps.get(next) {
            let answer = record.answer(test, names).unwrap_or_else(|| {
                failure = Verdict::Unanswered;
                jumps.negated
            });
            next = if answer { jumps.yes } else { jumps.no };
        }
        if next == MATCH { Verdict::Match } else { failure }
    }
}

/// Whether the text of a source is the name of the function that it points into.
fn names_function(source: &Source) -> bool {
    let Source::Field(_, layout) = source else { return false };
    let wide = layout.flags.has(FieldFlags::POINTER) || layout.flags.has(FieldFlags::LONG);
    wide && !source.is_text()
}

struct Record<'a> {
    data: &'a [u8],
    order: ByteOrder,
    cpu: i32,
}

impl Record<'_> {
    #[inline]
    fn answer<R: Regex>(&self, test: &Test<R>, names: &impl Names) -> Option<bool> {
        match test {
            Test::NonZero(operand) => Some(self.compute(operand)? != 0),
            Test::Number { operand, check, .. } => Some(check.holds(self.compute(operand)?)),
            Test::Text { source, operator, text, pattern } => {
                let found =
                    self.text_passes(source, names, |subject| match (pattern, operator) {
                        (Some(pattern), _) => pattern.is_match(subject),
                        (None, TextOperator::Glob) => glob::is_match(text, subject),
                        (None, _) => subject == text,
                    })?;
                Some(found != matches!(operator, TextOperator::NotEqual | TextOperator::NotRegex))
            }
        }
    }

    #[inline]
    fn number(&self, source: &Source) -> Option<u64> {
        match source {
            Source::Field(_, layout) if !layout.flags.has(FieldFlags::DYNAMIC) => {
                layout.extended(self.data, self.order)
            }
            Source::Cpu => Some(i64::from(self.cpu) as u64),
            _ => None,
        }
    }

    #[inline]
    fn term(&self, term: &Term) -> Option<u64> {
        match term {
            Term::Source(source) => self.number(source),
            Term::Number(number) => Some(*number),
        }
    }

    // With `Layout::extended`, saves 5.6% of the instructions of filtering.
    #[inline(always)]
    fn compute(&self, operand: &Operand) -> Option<u64> {
        let mut value = self.term(&operand.first)?;
        for (operator, term) in &operand.steps {
            value = operator.apply(value, self.term(term)?, operand.kind.signed)?;
        }
        Some(value)
    }

    /// Applies `test` to the text of a source. That of a number is a function's name, or hex.
    #[inline(never)]
    fn text_passes(
        &self,
        source: &Source,
        names: &impl Names,
        test: impl Fn(&[u8]) -> bool,
    ) -> Option<bool> {
        match source {
            Source::Comm(pid) => {
                Some(names.test_comm(pid.extended(self.data, self.order)? as i32, test))
            }
            Source::Field(_, layout) if source.is_text() => {
                let text = until_nul(layout.bytes(self.data, self.order)?);
                // The kernel ends a marker with a newline that its writer need not have given.
                let line = text.strip_suffix(b"\n").filter(|_| layout.trailing);
                Some(test(text) || line.is_some_and(test))
            }
            Source::Named { number, .. } => names.test_named(*number, test),
            _ => {
                let value = self.number(source)?;
                if let Some(name) = names_function(source).then(|| names.function(value)).flatten()
                {
                    return Some(test(&name));
                }
                let mut hex = Vec::with_capacity(18);
                put_prefixed_hex(value, &mut hex);
                Some(test(&hex))
            }
        }
    }
}
