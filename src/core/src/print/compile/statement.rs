//! Statement expressions.
//!
//! They are run once, at compile time, on expressions instead of values. A variable holds the
//! expression for its value, and an assignment under a condition makes that a conditional.

use super::Compiler;
use super::operators::not;
use super::types::Type;
use super::value::{Typed, Value};
use crate::arithmetic::{BinaryOp, Int};
use crate::print::number::Number;
use crate::print::op::{Conversion, Op, Step};
use crate::syntax::{List, Node, NodeId};

struct Variable<'a> {
    name: &'a [u8],
    content: Typed,
}

#[derive(Clone)]
pub(super) struct Flow {
    /// The condition under which the current statement runs, within the enclosing `switch` or `do`.
    running: Number,
    /// Whether it depends on a condition that was met after this many variables were declared.
    /// Later variables exist only under that condition, so assigning to them needs no test.
    older_variables: usize,
}

pub(super) struct Scope<'a> {
    variables: Vec<Variable<'a>>,
    flow: Flow,
    /// The condition under which a `break` has left the enclosing `switch` or `do`.
    broken: Number,
    /// What `trace_seq_printf` has written.
    pub(super) scratch: Vec<Step>,
}

impl Default for Scope<'_> {
    fn default() -> Self {
        let flow = Flow { running: Number::Constant(1), older_variables: 0 };
        Self { variables: Vec::new(), flow, broken: Number::Constant(0), scratch: Vec::new() }
    }
}

impl Scope<'_> {
    fn position(&self, name: &[u8]) -> Option<usize> {
        self.variables.iter().rposition(|variable| variable.name == name)
    }

    pub(super) fn get(&self, name: &[u8]) -> Option<&Typed> {
        self.position(name).map(|position| &self.variables[position].content)
    }

    pub(super) fn has(&self, name: &[u8]) -> bool {
        self.position(name).is_some()
    }

    /// Whether the current statement is reached.
    fn reached(&self) -> Number {
        and(self.flow.running.clone(), not(self.broken.clone()))
    }

    /// Adds to the scratch text, if the current statement is reached.
    pub(super) fn write(&mut self, text: Op) {
        let conversion = Conversion::plain(Op::choice(self.reached(), text, Op::Nothing));
        self.scratch.extend(Step::all_for(b"", conversion));
    }
}

/// Conditions are only compared with 0, so `and` and `or` need not reduce their operands to 0 or 1.
fn and(a: Number, b: Number) -> Number {
    a.select(b, Number::Constant(0))
}

fn or(a: Number, b: Number) -> Number {
    a.select(Number::Constant(1), b)
}

/// The most variables that can be in scope at once.
const MAX_VARIABLES: usize = 1 << 10;

impl Scope<'_> {
    /// The condition under which the code that is being compiled runs.
    pub(super) fn running(&self) -> Number {
        self.flow.running.clone()
    }

    /// Starts on code that runs only if `test` is not 0. The result is for [`Self::leave`].
    pub(super) fn enter(&mut self, test: Number) -> Flow {
        let inner =
            Flow { running: and(self.running(), test), older_variables: self.variables.len() };
        std::mem::replace(&mut self.flow, inner)
    }

    pub(super) fn leave(&mut self, outer: Flow) {
        self.flow = outer;
    }
}

impl<'a> Compiler<'a> {
    /// Compiles code that runs only if `test` is not 0.
    pub(super) fn only_if<T>(&mut self, test: Number, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.enter(test);
        let result = body(self);
        self.scope.leave(outer);
        result
    }

    /// Compiles an operand of `sizeof` or `typeof`, which is not evaluated.
    pub(super) fn without_effects<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let (tables, named) = (self.usage.tables.len(), self.named_fields.len());
        let result = self.only_if(Number::Constant(0), body);
        self.usage.tables.truncate(tables);
        self.named_fields.truncate(named);
        result
    }

    #[inline(never)]
    pub(super) fn block(&mut self, statements: List) -> Typed {
        let outer_variables = self.scope.variables.len();
        let mut result = Typed::unknown();
        for statement in self.syntax.items(statements) {
            result = self.statement(statement);
        }
        self.scope.variables.truncate(outer_variables);
        if let Value::Scratch(first) = result.value {
            let written = self.scope.scratch.get(first..).unwrap_or_default().to_vec();
            result.value = self
                .spend(written.len())
                .map_or(Value::UNKNOWN, |()| Value::Text(Op::sequence(written)));
        }
        result
    }

    fn statement(&mut self, id: NodeId) -> Typed {
        match self.syntax.node(id) {
            Node::Declare(ty, name, initializer) => {
                self.declare(ty, self.syntax.text(name), initializer)
            }
            Node::If(test, then, otherwise) => self.if_statement(test, then, otherwise),
            Node::Switch(subject, body) => {
                self.breakable(|compiler| compiler.switch(subject, body))
            }
            Node::Once(body) => self.breakable(|compiler| drop(compiler.expression(body))),
            Node::Break => {
                self.scope.broken = or(self.scope.broken.clone(), self.scope.flow.running.clone())
            }
            _ => return self.read(id),
        }
        Typed::unknown()
    }

    #[inline(never)]
    fn if_statement(&mut self, test: NodeId, then: NodeId, otherwise: Option<NodeId>) {
        let test = self.test(test);
        self.only_if(test.clone(), |compiler| compiler.expression(then));
        if let Some(otherwise) = otherwise {
            self.only_if(not(test), |compiler| compiler.expression(otherwise));
        }
    }

    #[inline(never)]
    fn declare(&mut self, ty: NodeId, name: &'a [u8], initializer: Option<NodeId>) {
        let ty = self.type_of(ty);
        let content = match initializer {
            Some(initializer) => self.initialize(ty, initializer),
            None => Typed { value: Value::UNKNOWN, ty },
        };
        if self.scope.variables.len() >= MAX_VARIABLES {
            self.steps_left = 0;
            return;
        }
        self.scope.variables.push(Variable { name, content });
    }

    fn breakable(&mut self, body: impl FnOnce(&mut Self)) {
        let not_broken = not(std::mem::replace(&mut self.scope.broken, Number::Constant(0)));
        self.only_if(not_broken.clone(), body);
        self.scope.broken = not(not_broken);
    }

    #[inline(never)]
    fn switch(&mut self, subject: NodeId, body: List) {
        let subject = self.read(subject);
        let int = self.int_of(&subject.ty).promoted();
        let subject = self.int_from(subject, int);
        let statements: Vec<_> = self.syntax.items(body).collect();
        let labels: Vec<_> =
            statements.iter().map(|&id| self.case_test(id, &subject, int)).collect();
        let none_matches = not(any(&labels.iter().flatten().cloned().collect::<Vec<_>>()));

        let outer_variables = self.scope.variables.len();
        let mut entered = Number::Constant(0);
        for (id, label) in statements.into_iter().zip(labels) {
            match (self.syntax.node(id), label) {
                (_, Some(label)) => entered = or(entered, label),
                (Node::Default, _) => entered = or(entered, none_matches.clone()),
                // No case falls through a `break`. Starting afresh keeps the conditions of long switches short.
                (Node::Break, _) => {
                    (entered, self.scope.broken) = (Number::Constant(0), Number::Constant(0))
                }
                _ => drop(self.only_if(entered.clone(), |compiler| compiler.statement(id))),
            }
        }
        self.scope.variables.truncate(outer_variables);
    }

    fn case_test(&mut self, id: NodeId, subject: &Number, int: Int) -> Option<Number> {
        let Node::Case(first, last) = self.syntax.node(id) else { return None };
        let mut compare =
            |operator, bound| subject.clone().binary(operator, int, self.integer(bound, int));
        Some(match last {
            None => compare(BinaryOp::Equal, first),
            Some(last) => {
                and(compare(BinaryOp::GreaterOrEqual, first), compare(BinaryOp::LessOrEqual, last))
            }
        })
    }

    #[inline(never)]
    pub(super) fn assign(
        &mut self,
        operator: Option<BinaryOp>,
        target: NodeId,
        value: NodeId,
    ) -> Typed {
        let mut value = self.read(value);
        let mut root = target;
        while let Node::Member(inner, _) | Node::Index(inner, _) = self.syntax.node(root) {
            root = inner;
        }
        let Node::Name(name) = self.syntax.node(root) else { return value };
        let Some(position) = self.scope.position(self.syntax.text(name)) else { return value };
        let happens = match position < self.scope.flow.older_variables {
            true => self.scope.reached(),
            false => not(self.scope.broken.clone()),
        };
        if root != target {
            // A change to a part of a variable is followed only if that part is all of it.
            let whole = match (operator, self.syntax.node(target)) {
                (None, Node::Member(base, name)) if base == root => {
                    let ty = self.scope.variables[position].content.ty.clone();
                    self.whole_union(ty, self.syntax.text(name), value.clone())
                }
                _ => None,
            };
            let whole = whole.map_or(Number::UNKNOWN, |it| happens.select(it, Number::UNKNOWN));
            self.scope.variables[position].content.value = Value::Number(whole);
            return value;
        }

        let old = self.load(self.scope.variables[position].content.clone());
        if let Some(operator) = operator {
            value = self.binary(operator, old.clone(), value);
        }
        let value = self.convert(value, old.ty.clone());
        let content = match (value.value.clone(), old.value) {
            (Value::Number(new), Value::Number(old)) if matches!(value.ty, Type::Scalar(_)) => {
                Value::Number(happens.select(new, old))
            }
            (new, old) => Value::choice(happens, new, old),
        };
        self.scope.variables[position].content = Typed { value: content, ty: value.ty.clone() };
        value
    }
}

/// Whether any test holds, as a balanced tree.
fn any(tests: &[Number]) -> Number {
    match tests {
        [] => Number::Constant(0),
        [only] => only.clone(),
        _ => or(any(&tests[..tests.len() / 2]), any(&tests[tests.len() / 2..])),
    }
}
