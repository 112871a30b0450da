//! A stretch of the report that can be printed without the rest, and so on any thread.

use std::ops::Range;

use tep_file::Converted;

use super::line::{Line, LinePrinter};

/// A thread with this much text writes it before it prints more.
const MOST_TEXT: usize = 1 << 20;

pub(super) enum Step<'s, 't> {
    /// Whole lines, in the batch's text.
    Text(Range<usize>),
    Line(Line<'s, 't>),
}

#[derive(Default)]
pub(super) struct Batch<'s, 't> {
    pub steps: Vec<Step<'s, 't>>,
    /// What had to be printed in order.
    pub text: Vec<u8>,
    pub printer: LinePrinter,
    /// How many of the steps have been printed.
    done: usize,
}

impl Batch<'_, '_> {
    /// Prints the steps that remain, or as many as fill `out`. After the last, the batch is empty.
    pub fn print(&mut self, out: &mut Vec<u8>) -> Converted {
        for (step, number) in self.steps[self.done..].iter().zip(self.done + 1..) {
            match step {
                Step::Line(line) => self.printer.print(line, &self.text, out),
                Step::Text(range) => out.extend_from_slice(&self.text[range.clone()]),
            }
            if out.len() > MOST_TEXT {
                self.done = number;
                return Converted::Part;
            }
        }
        self.steps.clear();
        self.text.clear();
        self.done = 0;
        Converted::All
    }
}
