//! Event filters in libtraceevent's grammar, such as `sched_switch: prev_pid > 100 && COMM =~ "sh"`.
//!
//! [`Filter::parse`] makes a [`Rule`] for each event that the text selects. The caller supplies the
//! [`Regex`] engine, which plain patterns never reach. Nothing here recurses, so a long list of
//! alternatives is as safe as a short one.

mod error;
mod glob;
mod grouping;
mod lexer;
mod number;
mod parse;
mod pattern;
mod posix;
mod regex_cost;
mod rule;
mod select;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod vocabulary;

pub use error::{ErrorKind, FilterError};
pub use glob::glob_matches;
pub use grouping::{Readings, readings};
pub use number::{Arithmetic, Comparison, Literal};
pub use pattern::Regex;
pub use posix::{RegexError, translate_regex};
pub use rule::{Names, Rule, Verdict};
pub use tree::{Node, Operand, Source, Term, Test, TextOperator};
pub use vocabulary::{NameOperator, NameTest, Vocabulary};

use crate::format::EventFormat;
use crate::limits::MAX_FILTER_WORK;
use crate::memory::{self, Watch};
use crate::text::without_bom;
use pattern::Patterns;

/// What one filter string asks of each event that it selects.
#[derive(Debug)]
#[non_exhaustive]
pub struct Filter<R> {
    /// The rule for each selected event, with the event's position in the list that was given, in
    /// the order of the selectors.
    pub rules: Vec<(usize, Rule<R>)>,
    /// The field names that none of the selected events has. A test of such a field is false.
    pub unknown_fields: Vec<UnknownField>,
}

/// A name in a filter that is no field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownField {
    /// The name.
    pub name: String,
    /// The byte of the filter string at which it starts.
    pub position: usize,
}

impl<R: Regex> Filter<R> {
    /// Reads `SELECTOR[,SELECTOR...][:EXPRESSION]` for those of `events` that it selects.
    pub fn parse(text: &[u8], events: &[&EventFormat]) -> Result<Self, FilterError> {
        Self::parse_with(text, events, None)
    }

    /// The positions of the events that `text` selects among `names`, each of which is a system and
    /// a name. Only these events' formats are needed to [parse](Self::parse) it.
    pub fn select(text: &[u8], names: &[(&str, &str)]) -> Result<Vec<usize>, FilterError> {
        let selectors = &text[..memchr::memchr(b':', text).unwrap_or(text.len())];
        let start = text.len() - without_bom(text).len();
        select::events::<R>(selectors, start, names.iter().copied(), &mut Patterns::default())
    }

    /// As [`parse`](Self::parse), with names for the values of fields.
    pub fn parse_with(
        text: &[u8],
        events: &[&EventFormat],
        mut vocabulary: Option<Vocabulary<'_>>,
    ) -> Result<Self, FilterError> {
        let (watch, start) = (Watch::start(), text.len() - without_bom(text).len());
        let no_memory = |_| FilterError::new(ErrorKind::OutOfMemory, 0..text.len());
        let colon = memchr::memchr(b':', text);
        let mut patterns = Patterns::default();
        let selectors = &text[..colon.unwrap_or(text.len())];
        let names = events.iter().map(|event| (&*event.system, &*event.name));
        let selected = select::events(selectors, start, names, &mut patterns)?;
        let mut rules = memory::with_capacity(selected.len()).map_err(no_memory)?;
        let Some(colon) = colon else {
            for event in selected {
                rules.push((event, Rule::constant(true)));
                watch.check().map_err(no_memory)?;
            }
            return Ok(Self { rules, unknown_fields: Vec::new() });
        };
        if (text.len() - colon).saturating_mul(selected.len()) > MAX_FILTER_WORK {
            return Err(FilterError::new(ErrorKind::TooMuchWork, colon + 1..text.len()));
        }

        let mut unknown_to_all: Option<Vec<std::ops::Range<usize>>> = None;
        for event in selected {
            let mut own = vocabulary
                .as_mut()
                .map(|all| move |test: NameTest<'_>| all(NameTest { event, ..test }));
            let own = own.as_mut().map(|own| own as Vocabulary<'_>);
            let (rule, unknown) = parse::rule(text, colon + 1, events[event], &mut patterns, own)?;
            rules.push((event, rule));
            watch.check().map_err(no_memory)?;
            match &mut unknown_to_all {
                Some(all) => all
                    .retain(|name| unknown.binary_search_by_key(&name.start, |u| u.start).is_ok()),
                None => unknown_to_all = Some(unknown),
            }
        }
        let unknown_fields = unknown_to_all.into_iter().flatten().map(|name| UnknownField {
            position: name.start,
            name: String::from_utf8_lossy(&text[name]).into_owned(),
        });
        Ok(Self { rules, unknown_fields: unknown_fields.collect() })
    }
}

impl<R: Regex> Rule<R> {
    /// Reads an expression, without selectors, for one event.
    pub fn parse(expression: &[u8], event: &EventFormat) -> Result<Self, FilterError> {
        parse::rule(expression, 0, event, &mut Patterns::default(), None).map(|(rule, _)| rule)
    }
}
