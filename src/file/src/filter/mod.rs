//! Filter expressions, applied to a trace's events.

mod formats;
mod kernel;
mod value_names;

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use tep_core::filter::{
    self, ErrorKind, FilterError, Names, Node, RegexError, Rule, Source, Test, Verdict,
    translate_regex,
};

use self::formats::{counter_record, format_of, is_counter, selector_names};
use self::value_names::{NamedTest, NamedTests};
use crate::schema::TypeKey;
use crate::{Error, Event, EventType, Result, Schema, Suggestions};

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
/// It takes the [names](Event::names) of values too, as in `prev_state == "D"` and
/// `flags & "O_CREAT"`. A system call's argument compares as its declared type.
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
    /// An event passes if it passes any rule of its type.
    rules: HashMap<TypeKey, Vec<Arc<TypeRule>>>,
}

#[derive(Debug)]
struct TypeRule {
    rule: Rule<Regex>,
    named_tests: Arc<[NamedTest]>,
}

impl Filter {
    /// Fails on bad syntax; on an event, a field or a value's name that the schema does not have; and
    /// on `a || b && c`, which trace-cmd and C group differently.
    pub fn new(schema: &Schema, given: &str) -> Result<Self> {
        let refuse = |cause| Error::Filter { filter: given.into(), cause };
        let (text, types) = resolve(schema, given)?;
        let formats: Vec<_> = types.iter().map(|kind| format_of(kind, schema.machine)).collect();
        let formats: Vec<_> = formats.iter().collect();

        let mut named_tests = NamedTests::new(schema);
        let parsed = filter::Filter::parse_with(
            text.as_bytes(),
            &formats,
            Some(&mut |test| {
                named_tests.take(types[test.event], &formats[test.event].fields[test.field], test)
            }),
        );
        let named_tests: Arc<[_]> = named_tests.finish().map_err(refuse)?.into();
        let parsed = parsed.map_err(|error| describe(schema, given, error))?;
        if let Some(unknown) = parsed.unknown_fields.into_iter().next() {
            let fields = formats.iter().flat_map(|format| &format.fields);
            let names = fields.map(|field| field.name.as_str()).chain(["COMM", "CPU"]);
            return Err(Error::UnknownField {
                nearest: Suggestions::new(&unknown.name, names).into(),
                name: unknown.name,
            });
        }
        if let Some(readings) = text.split_once(':').and_then(|(_, it)| filter::readings(it.trim()))
        {
            let (theirs, in_c) = (readings.left_to_right, readings.as_in_c);
            return Err(refuse(format!(
                "&& after || needs parentheses: trace-cmd reads it as `{theirs}`, and C as `{in_c}`"
            )));
        }
        let rules = parsed.rules.into_iter().map(|(position, rule)| {
            let rule = TypeRule { rule, named_tests: Arc::clone(&named_tests) };
            (types[position].key, vec![Arc::new(rule)])
        });
        Ok(Self { rules: rules.collect() })
    }

    /// The filter that an event passes if it passes either. An event costs only the rules of its own
    /// type, however many filters are joined.
    #[must_use]
    pub fn or(mut self, other: Self) -> Self {
        for (key, rules) in other.rules {
            self.rules.entry(key).or_default().extend(rules);
        }
        self
    }

    /// Whether the filter names this type of event.
    pub fn covers(&self, kind: &EventType) -> bool {
        self.rules.contains_key(&kind.key)
    }

    /// The types that a filter names. Its expression is not looked at.
    pub fn events_of<'s>(schema: &'s Schema, filter: &str) -> Result<Vec<&'s EventType>> {
        Ok(resolve(schema, filter)?.1)
    }

    /// What it tests in a type that it [covers](Self::covers), for that event's `filter` file in
    /// tracefs; empty if every event passes. `None` if the kernel cannot make the same test.
    pub fn for_kernel(&self, kind: &EventType) -> Option<String> {
        let (rules, format) = (self.rules.get(&kind.key)?, kind.peek_format()?);
        let texts = rules
            .iter()
            .map(|it| kernel::translate(&it.rule, &format))
            .collect::<Option<Vec<_>>>()?;
        Some(match &texts[..] {
            _ if texts.iter().any(String::is_empty) => String::new(),
            [only] => only.clone(),
            _ => format!("({})", texts.join(") || (")),
        })
    }

    /// What the filter tests in this type of event, in libtraceevent's spelling. `None` if it does
    /// not name the type.
    pub fn expression(&self, kind: &EventType) -> Option<Vec<u8>> {
        let (rules, format) = (self.rules.get(&kind.key)?, format_of(kind, kind.machine));
        let texts: Vec<_> = rules.iter().map(|it| it.rule.to_text(&format)).collect();
        Some(match texts.as_slice() {
            [only] => only.clone(),
            _ => [b"(", &*texts.join(&b") || ("[..]), b")"].concat(),
        })
    }

    pub(crate) fn has_comm(&self) -> bool {
        self.rules.values().flatten().any(|it| {
            it.rule.nodes().iter().any(|node| {
                matches!(node, Node::Test(test) if matches!(it.rule.test(*test), Test::Text { source: Source::Comm(_), .. }))
            })
        })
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
        self.rules.get(&event.kind.key).is_some_and(|rules| any_matches(rules, event, &comm))
    }
}

fn any_matches<'n>(
    rules: &[Arc<TypeRule>],
    event: &Event,
    comm: &dyn Fn() -> Option<&'n [u8]>,
) -> bool {
    let (order, cpu) = (event.schema.machine.order, event.cpu().map_or(-1, |cpu| cpu as i32));
    let stand_in = is_counter(event.kind).then(|| counter_record(event, order));
    let record = stand_in.as_deref().unwrap_or(event.bytes());
    rules.iter().any(|it| {
        let names = EventNames { event, comm, named_tests: &it.named_tests };
        it.rule.matches(record, order, cpu, &names) == Verdict::Match
    })
}

/// The positions of the types that a filter names. A selector that matches none as a regular
/// expression is rewritten as the glob that was probably meant: `block_rq_*`.
fn select(filter: &mut String, types: &[EventType]) -> Result<Vec<usize>, FilterError> {
    let names: Vec<_> = types.iter().map(selector_names).collect();
    let select = |text: &str| filter::Filter::<Regex>::select(text.as_bytes(), &names);
    select(filter).or_else(|error| {
        if !matches!(error.kind, ErrorKind::NoSuchEvent(_)) {
            return Err(error);
        }
        let end = filter.find(':').unwrap_or(filter.len());
        let mut selectors = Vec::new();
        for given in filter[..end].split(',') {
            let as_glob = given.replace('*', ".*").replace('?', ".");
            let found = select(given).map(|_| given.to_owned());
            selectors
                .push(found.or_else(|error| select(&as_glob).map(|_| as_glob).or(Err(error)))?);
        }
        filter.replace_range(..end, &selectors.join(","));
        select(filter)
    })
}

/// Turns each `system:event` among the selectors, as other options take it, into the grammar's
/// `system/event`. No expression starts with a name and then a colon, a comma or its end.
fn with_slashes(filter: &str, types: &[EventType]) -> String {
    let mut text = filter.to_owned();
    while let Some((selectors, rest)) = text.split_once(':') {
        let name = rest.split([':', ',']).next().unwrap_or_default().trim_end();
        let is_name = name.chars().all(|it| it.is_ascii_alphanumeric() || "_-.*?".contains(it));
        let system = selectors.rsplit(',').next().unwrap_or_default().trim();
        let is_system = || types.iter().any(|kind| kind.system() == system);
        if !is_name || !is_system() || matches!(name, "" | "TRUE" | "FALSE") {
            break;
        }
        let colon = selectors.len();
        text.replace_range(colon..=colon, "/");
    }
    text
}

/// What a rule may ask about one event besides its bytes.
struct EventNames<'e, 'n> {
    event: &'e Event<'e>,
    comm: &'e dyn Fn() -> Option<&'n [u8]>,
    named_tests: &'e [NamedTest],
}

impl Names for EventNames<'_, '_> {
    fn test_comm(&self, _pid: i32, test: impl Fn(&[u8]) -> bool) -> bool {
        test((self.comm)().unwrap_or(b"<...>"))
    }

    fn function(&self, address: u64) -> Option<Cow<'_, [u8]>> {
        self.event.kernel().symbols.find(address).map(|symbol| symbol.name.into())
    }

    fn test_named(&self, number: usize, matches: impl Fn(&[u8]) -> bool) -> Option<bool> {
        self.named_tests[number].answer(self.event, matches)
    }
}

/// The filter in the core's grammar, and the types that it names.
fn resolve<'s>(schema: &'s Schema, given: &str) -> Result<(String, Vec<&'s EventType>)> {
    let all = schema.event_types();
    let mut text = with_slashes(given, all);
    let selected = select(&mut text, all).map_err(|error| describe(schema, given, error))?;
    Ok((text, selected.into_iter().map(|position| &all[position]).collect()))
}

fn describe(schema: &Schema, given: &str, error: FilterError) -> Error {
    let cause = match error.kind {
        ErrorKind::NoSuchEvent(name) if name.contains(['=', '<', '>', '~', '&']) => {
            format!("it must start with its events, or with `.*` for all: `.*: {given}`")
        }
        ErrorKind::NoSuchEvent(name) => return schema.catalog.unknown_event(&name),
        _ => error.to_string(),
    };
    Error::Filter { filter: given.into(), cause }
}
