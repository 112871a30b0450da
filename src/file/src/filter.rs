//! Filter expressions, applied to a trace's events.

use std::borrow::Cow;
use std::sync::Arc;

use tep_core::filter::{self, ErrorKind, Names, RegexError, Rule, Verdict, translate_regex};
use tep_core::format::EventFormat;

use crate::error::nearest;
use crate::{Error, Event, EventType, Result, Trace};

#[derive(Debug)]
struct Regex(regex::bytes::Regex);

impl filter::Regex for Regex {
    fn compile(pattern: &[u8]) -> Result<Self, RegexError> {
        let compiled = regex::bytes::Regex::new(&translate_regex(pattern)?);
        compiled.map(Self).map_err(|error| RegexError::Engine(error.to_string()))
    }

    fn is_match(&self, text: &[u8]) -> bool {
        self.0.is_match(text)
    }
}

/// One filter, such as `sched_switch: prev_pid > 100`, bound to the events of one trace.
#[derive(Clone, Debug)]
pub struct Filter {
    /// The rule of each event type that the filter covers, by the type's index.
    rules: Arc<[Option<Rule<Regex>>]>,
}

impl Filter {
    /// Fails on bad syntax, and on an event or field that the trace does not have.
    pub fn parse(trace: &Trace, text: &[u8]) -> Result<Self> {
        let types = trace.event_types();
        let formats: Vec<_> = types.iter().map(format_or_stand_in).collect();
        let formats: Vec<_> = formats.iter().collect();
        let parsed = filter::Filter::parse(text, &formats).map_err(|error| match error.kind {
            ErrorKind::NoSuchEvent(name) => trace.catalog.unknown_event(&name),
            _ => Error::Filter {
                filter: String::from_utf8_lossy(text).into(),
                cause: error.to_string(),
            },
        })?;
        if let Some(unknown) = parsed.unknown_fields.into_iter().next() {
            let fields = parsed.rules.iter().flat_map(|(position, _)| &formats[*position].fields);
            let names = fields.map(|field| field.name.as_str()).chain(["COMM", "CPU"]);
            return Err(Error::UnknownField {
                nearest: nearest(&unknown.name, names),
                name: unknown.name,
            });
        }
        let mut rules: Vec<_> = trace.catalog.all().iter().map(|_| None).collect();
        for (position, rule) in parsed.rules {
            rules[types[position].index()] = Some(rule);
        }
        Ok(Self { rules: rules.into() })
    }

    /// Whether `event` passes; `None` if the filter does not cover events of its type.
    #[inline]
    pub fn matches(&self, event: &Event) -> Option<bool> {
        let rule = self.rules.get(event.type_index as usize)?.as_ref()?;
        let (order, cpu) = (event.trace.machine.order, event.cpu().map_or(-1, |cpu| cpu as i32));
        Some(rule.matches(event.bytes(), order, cpu, &NamesOf(event)) == Verdict::Match)
    }
}

/// perf's counters have no format, and yet a filter can select them.
fn format_or_stand_in(kind: &EventType) -> EventFormat {
    kind.peek_format().unwrap_or_else(|| {
        let empty = EventFormat::parse(kind.system(), b"name: _\nID: 0\nformat:\n\n\n");
        let mut format = empty.expect("the text is constant");
        kind.name().clone_into(&mut format.name);
        format
    })
}

/// The names as they were at the time of one event.
struct NamesOf<'e, 't>(&'e Event<'t>);

impl Names for NamesOf<'_, '_> {
    fn test_comm(&self, _pid: i32, test: impl Fn(&[u8]) -> bool) -> bool {
        test(self.0.comm().unwrap_or(b"<...>"))
    }

    fn function(&self, address: u64) -> Option<Cow<'_, [u8]>> {
        self.0.trace.kernel().function(address)
    }
}
