//! The `tep_filter_arg` tree of a rule.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use tep_core::filter::{
    Arithmetic, Comparison, Node, Operand, Rule, Source, Term, Test, TextOperator,
};

use tep_ctypes::tep_filter_arg_type::*;
use tep_ctypes::tep_filter_boolean_type::*;
use tep_ctypes::tep_filter_cmp_type::*;
use tep_ctypes::tep_filter_exp_type::*;
use tep_ctypes::tep_filter_op_type::*;
use tep_ctypes::tep_filter_value_type::*;
use tep_ctypes::*;

use crate::state::event::Event;

/// Owns the blocks of a tree in a list, so that a deep one is freed without recursion.
pub(super) struct Tree {
    pub(super) root: *mut tep_filter_arg,
    /// How many bytes it takes.
    pub(super) size: usize,
    blocks: Vec<*mut libc::c_void>,
}

impl Tree {
    /// `None` if memory ran out.
    pub(super) fn new<R>(rule: &Rule<R>, event: &Event) -> Option<Self> {
        let mut tree = Self { root: null_mut(), size: 0, blocks: Vec::new() };
        let mut made = Vec::with_capacity(rule.nodes().len());
        for node in rule.nodes() {
            tree.root = match *node {
                Node::Constant(passes) => tree.node(TEP_FILTER_ARG_BOOLEAN, |content| {
                    content.boolean.value = if passes { TEP_FILTER_TRUE } else { TEP_FILTER_FALSE };
                }),
                Node::Test(test) => tree.test(rule.test(test), event),
                Node::Not(inner) => tree.logic(TEP_FILTER_OP_NOT, null_mut(), made[inner]),
                Node::And(left, right) => tree.logic(TEP_FILTER_OP_AND, made[left], made[right]),
                Node::Or(left, right) => tree.logic(TEP_FILTER_OP_OR, made[left], made[right]),
            }?;
            made.push(tree.root);
        }
        Some(tree)
    }

    fn zeroed<T>(&mut self, count: usize) -> Option<*mut T> {
        // SAFETY: `calloc` has no precondition.
        let block = unsafe { libc::calloc(count, size_of::<T>()) };
        self.blocks.push(block);
        self.size += count * size_of::<T>();
        (!block.is_null()).then_some(block.cast())
    }

    fn node(
        &mut self,
        kind: tep_filter_arg_type,
        fill: impl FnOnce(&mut tep_filter_arg_union),
    ) -> Option<*mut tep_filter_arg> {
        let node = self.zeroed::<tep_filter_arg>(1)?;
        // SAFETY: the block is new, and zeros are a valid node.
        unsafe {
            (*node).r#type = kind;
            fill(&mut (*node).anonymous);
        }
        Some(node)
    }

    fn string(&mut self, text: &[u8]) -> Option<*mut c_char> {
        let string = self.zeroed::<c_char>(text.len() + 1)?;
        // SAFETY: the block is new and long enough.
        unsafe { string.copy_from_nonoverlapping(text.as_ptr().cast(), text.len()) };
        Some(string)
    }

    fn field(&mut self, source: &Source, event: &Event) -> Option<*mut tep_format_field> {
        let name: &'static CStr = match source {
            Source::Field(index, _) => return Some(event.field(*index)),
            Source::Comm(_) => c"COMM",
            Source::Cpu => c"CPU",
            // The C library parses without a vocabulary.
            Source::Named { .. } => return None,
        };
        let field = self.zeroed::<tep_format_field>(1)?;
        // SAFETY: the block is new.
        unsafe { (*field).name = name.as_ptr().cast_mut() };
        Some(field)
    }

    fn term(&mut self, term: &Term, event: &Event) -> Option<*mut tep_filter_arg> {
        match term {
            Term::Source(source) => {
                let field = self.field(source, event)?;
                self.node(TEP_FILTER_ARG_FIELD, |content| content.field.field = field)
            }
            Term::Number(number) => self.node(TEP_FILTER_ARG_VALUE, |content| {
                content.value.r#type = TEP_FILTER_NUMBER;
                content.value.anonymous.val = *number;
            }),
        }
    }

    fn logic(
        &mut self,
        r#type: tep_filter_op_type,
        left: *mut tep_filter_arg,
        right: *mut tep_filter_arg,
    ) -> Option<*mut tep_filter_arg> {
        let op = tep_filter_arg_op { r#type, left, right };
        self.node(TEP_FILTER_ARG_OP, |content| content.op = op)
    }

    fn operand(&mut self, operand: &Operand, event: &Event) -> Option<*mut tep_filter_arg> {
        let mut left = self.term(&operand.first, event)?;
        for (operator, term) in &operand.steps {
            let (r#type, right) = (arithmetic(*operator), self.term(term, event)?);
            let exp = tep_filter_arg_exp { r#type, left, right };
            left = self.node(TEP_FILTER_ARG_EXP, |content| content.exp = exp)?;
        }
        Some(left)
    }

    fn test<R>(&mut self, test: &Test<R>, event: &Event) -> Option<*mut tep_filter_arg> {
        match test {
            Test::NonZero(operand) => self.operand(operand, event),
            Test::Number { operand, comparison: operator, literal, .. } => {
                let num = tep_filter_arg_num {
                    r#type: comparison(*operator),
                    left: self.operand(operand, event)?,
                    right: self.term(&Term::Number(literal.bits()), event)?,
                };
                self.node(TEP_FILTER_ARG_NUM, |content| content.num = num)
            }
            Test::Text { source, operator, text, .. } => {
                let string = self.string(text)?;
                let kind = match operator {
                    TextOperator::Equal => TEP_FILTER_CMP_MATCH,
                    TextOperator::NotEqual => TEP_FILTER_CMP_NOT_MATCH,
                    TextOperator::Regex => TEP_FILTER_CMP_REGEX,
                    TextOperator::NotRegex => TEP_FILTER_CMP_NOT_REGEX,
                    TextOperator::Glob => return self.glob(source, string, event),
                };
                let field = self.field(source, event)?;
                self.node(TEP_FILTER_ARG_STR, |content| {
                    content.str.r#type = kind;
                    content.str.field = field;
                    content.str.val = string;
                })
            }
        }
    }

    fn glob(
        &mut self,
        source: &Source,
        pattern: *mut c_char,
        event: &Event,
    ) -> Option<*mut tep_filter_arg> {
        let left = self.term(&Term::Source(*source), event)?;
        let right = self.node(TEP_FILTER_ARG_VALUE, |content| {
            content.value.r#type = TEP_FILTER_STRING;
            content.value.anonymous.str = pattern;
        })?;
        let exp = tep_filter_arg_exp { r#type: TEP_FILTER_EXP_NOT, left, right };
        self.node(TEP_FILTER_ARG_EXP, |content| content.exp = exp)
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // SAFETY: each block is NULL or from `calloc`, and is listed once.
        self.blocks.iter().for_each(|&block| unsafe { libc::free(block) });
    }
}

fn comparison(operator: Comparison) -> tep_filter_cmp_type {
    match operator {
        Comparison::Equal => TEP_FILTER_CMP_EQ,
        Comparison::NotEqual => TEP_FILTER_CMP_NE,
        Comparison::Greater => TEP_FILTER_CMP_GT,
        Comparison::Less => TEP_FILTER_CMP_LT,
        Comparison::AtLeast => TEP_FILTER_CMP_GE,
        Comparison::AtMost => TEP_FILTER_CMP_LE,
    }
}

fn arithmetic(operator: Arithmetic) -> tep_filter_exp_type {
    match operator {
        Arithmetic::Add => TEP_FILTER_EXP_ADD,
        Arithmetic::Subtract => TEP_FILTER_EXP_SUB,
        Arithmetic::Multiply => TEP_FILTER_EXP_MUL,
        Arithmetic::Divide => TEP_FILTER_EXP_DIV,
        Arithmetic::Remainder => TEP_FILTER_EXP_MOD,
        Arithmetic::ShiftRight => TEP_FILTER_EXP_RSHIFT,
        Arithmetic::ShiftLeft => TEP_FILTER_EXP_LSHIFT,
        Arithmetic::And => TEP_FILTER_EXP_AND,
        Arithmetic::Or => TEP_FILTER_EXP_OR,
        Arithmetic::Xor => TEP_FILTER_EXP_XOR,
    }
}
