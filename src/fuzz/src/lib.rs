//! What each fuzz target does with an input. The fuzzers and the replay of saved inputs share it.

mod budget;
mod c_calls;
mod files;
mod filter;
mod input;
mod page;
mod print;
mod tables;

use budget::{Budget, CALLS, FILE, PARSER};

type Target = (&'static str, fn(&[u8]), Budget);

const TARGETS: &[Target] = &[
    ("bprint", print::bprint, PARSER),
    ("btf", print::btf, PARSER),
    ("c_calls", c_calls::c_calls, CALLS),
    ("cmdlines", tables::cmdlines, PARSER),
    ("filter", filter::filter, PARSER),
    ("format", print::format, PARSER),
    ("header_page", page::header_page, PARSER),
    ("kallsyms", tables::kallsyms, PARSER),
    ("page", page::page, PARSER),
    ("perf_data", files::perf_data, FILE),
    ("printk_formats", tables::printk_formats, PARSER),
    ("trace_dat", files::trace_dat, FILE),
];

/// The names of the targets.
pub fn targets() -> impl Iterator<Item = &'static str> {
    TARGETS.iter().map(|target| target.0)
}

/// Runs a target on one input. A finding, which includes using too much time or memory, panics or
/// aborts.
pub fn run(target: &str, input: &[u8]) {
    let (_, body, budget) = TARGETS.iter().find(|known| known.0 == target).expect("a known target");
    budget.enforce(|| body(input));
}
