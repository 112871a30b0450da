//! Filter expressions, applied to a trace's events.

use std::borrow::Cow;
use std::sync::Arc;

use tep_core::filter::{self, ErrorKind, Names, RegexError, Rule, Verdict, translate_regex};
use tep_core::format::EventFormat;

use crate::{Error, Event, EventType, Result, Schema, Suggestions, TypeMap};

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

/// A test of single events, in the grammar of libtraceevent and of `trace-cmd report -F`:
/// `EVENT[,EVENT...][: EXPRESSION]`. It applies to the events of the schema that it was made for.
///
/// ```
/// use tep_file::{Filter, Record, Trace};
///
/// let trace = Trace::open("../../capi-tests/fixtures/markers.dat")?;
/// let goes_idle = Filter::new(trace.schema(), "sched_switch: next_pid == 0")?;
/// for record in trace.records() {
///     match record? {
///         Record::Event(event) if goes_idle.matches(&event) => println!("{}", event.time()),
///         _ => {}
///     }
/// }
/// # Ok::<(), tep_file::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Filter {
    rules: Arc<TypeMap<Option<Rule<Regex>>>>,
}

impl Filter {
    /// Fails on bad syntax, and on an event or field that the schema does not have.
    pub fn new(schema: &Schema, text: &str) -> Result<Self> {
        let types = schema.event_types();
        let formats: Vec<_> = types.iter().map(format_or_stand_in).collect();
        let formats: Vec<_> = formats.iter().collect();
        let parsed =
            filter::Filter::parse(text.as_bytes(), &formats).map_err(|error| match error.kind {
                ErrorKind::NoSuchEvent(name) => schema.catalog.unknown_event(&name),
                _ => Error::Filter { filter: text.into(), cause: error.to_string() },
            })?;
        if let Some(unknown) = parsed.unknown_fields.into_iter().next() {
            let fields = parsed.rules.iter().flat_map(|(position, _)| &formats[*position].fields);
            let names = fields.map(|field| field.name.as_str()).chain(["COMM", "CPU"]);
            return Err(Error::UnknownField {
                nearest: Suggestions::new(&unknown.name, names).into(),
                name: unknown.name,
            });
        }
        let mut rules = TypeMap::new(schema, |_| None);
        for (position, rule) in parsed.rules {
            rules[&types[position]] = Some(rule);
        }
        Ok(Self { rules: rules.into() })
    }

    /// Whether the filter names this type of event.
    pub fn covers(&self, kind: &EventType) -> bool {
        self.rules.get(kind).is_some_and(Option::is_some)
    }

    /// Whether the filter names the event's type, and the event passes its expression.
    #[inline]
    pub fn matches(&self, event: &Event) -> bool {
        self.matches_with_comm(event, || event.comm())
    }

    /// The same, for a pass that follows task names itself. If the expression has `COMM`, `comm`
    /// is asked for it in place of [`Event::comm`].
    #[inline]
    pub fn matches_with_comm<'n>(
        &self,
        event: &Event,
        comm: impl Fn() -> Option<&'n [u8]>,
    ) -> bool {
        let Some(Some(rule)) = self.rules.get(event.event_type()) else { return false };
        let (order, cpu) = (event.schema.machine.order, event.cpu().map_or(-1, |cpu| cpu as i32));
        rule.matches(event.bytes(), order, cpu, &EventNames { schema: event.schema, comm: &comm })
            == Verdict::Match
    }
}

/// perf's counters have no format. An empty one lets a filter select them by name.
fn format_or_stand_in(kind: &EventType) -> EventFormat {
    kind.peek_format().unwrap_or_else(|| {
        let empty = EventFormat::parse(kind.system(), b"name: _\nID: 0\nformat:\n\n\n");
        let mut format = empty.expect("the text is constant");
        kind.name().clone_into(&mut format.name);
        format
    })
}

/// What a rule may ask about one event besides its bytes.
struct EventNames<'e, 'n> {
    schema: &'e Schema,
    comm: &'e dyn Fn() -> Option<&'n [u8]>,
}

impl Names for EventNames<'_, '_> {
    fn test_comm(&self, _pid: i32, test: impl Fn(&[u8]) -> bool) -> bool {
        test((self.comm)().unwrap_or(b"<...>"))
    }

    fn function(&self, address: u64) -> Option<Cow<'_, [u8]>> {
        self.schema.kernel().symbols.find(address).map(|symbol| symbol.name.into())
    }
}
