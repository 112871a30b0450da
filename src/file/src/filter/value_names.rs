//! Tests of a field against the names of its values, such as `prev_state == "D"`.

use std::collections::BTreeMap;

use tep_core::filter::{NameOperator, NameTest};
use tep_core::format::{self, FieldFlags};

use super::formats::is_counter;
use crate::{Event, EventType, Meaning, NameTable, Schema, Suggestions};

/// A message lists this many names of a table at most.
const MOST_LISTED: usize = 16;
/// The flags of `open` are printed with this name if they have neither of the others. It is 0, so no
/// table has it.
const READ_ONLY: &str = "O_RDONLY";
const WRITING: [&str; 2] = ["O_WRONLY", "O_RDWR"];

/// What a rule asks about the names of one field's value.
#[derive(Debug)]
pub(super) struct NamedTest {
    /// The field's position in its format.
    field: usize,
    question: Question,
}

#[derive(Debug)]
enum Question {
    /// Whether the rule's own text or pattern matches the names, joined by `|`.
    Text,
    /// Whether the names are these, in any order.
    Is(Vec<String>),
    /// Whether one of these names applies.
    Has(Vec<String>),
}

impl NamedTest {
    pub fn answer(&self, event: &Event<'_>, matches: impl Fn(&[u8]) -> bool) -> Option<bool> {
        let meaning = meaning(event.schema, event.kind, self.field)?;
        let mut text = Vec::new();
        meaning.write_name(event, event.value(meaning.field()).ok()?, &mut text);
        let each = || text.split(|&byte| byte == b'|').map(<[u8]>::trim_ascii);
        let listed = || each().filter(|name| !name.is_empty());
        let is_read_only = || {
            !listed().any(|name| WRITING.map(str::as_bytes).contains(&name))
                && has_access_mode(&meaning)
        };
        let applies = |name: &str| {
            listed().any(|listed| listed == name.as_bytes()) || name == READ_ONLY && is_read_only()
        };
        Some(match &self.question {
            Question::Text => matches(&text),
            Question::Is(names) => {
                listed().all(|listed| names.iter().any(|name| name.as_bytes() == listed))
                    && names.iter().all(|name| applies(name))
            }
            Question::Has(names) => names.iter().any(|name| {
                let is_preempted =
                    |listed: &[u8]| listed.strip_suffix(b"+") == Some(name.as_bytes());
                applies(name)
                    || meaning.is_task_state() && listed().any(is_preempted)
                    || meaning.tables().any(|table| table.has_flag(event, name))
            }),
        })
    }
}

fn has_access_mode(meaning: &Meaning<'_>) -> bool {
    meaning.tables().flat_map(NameTable::entries).any(|(_, name)| name == WRITING[0])
}

fn meaning<'s>(schema: &'s Schema, kind: &'s EventType, field: usize) -> Option<Meaning<'s>> {
    let field = kind.common_fields().iter().chain(kind.fields()).nth(field)?;
    Some(Meaning::new(schema, kind, field))
}

/// Collects the named tests of one filter string.
pub(super) struct NamedTests<'s> {
    schema: &'s Schema,
    tests: Vec<NamedTest>,
    /// Why the text at a position can never be the field's value; `None` if it can in any event.
    mistakes: BTreeMap<usize, Option<String>>,
}

impl<'s> NamedTests<'s> {
    pub fn new(schema: &'s Schema) -> Self {
        Self { schema, tests: Vec::new(), mistakes: BTreeMap::new() }
    }

    /// The tests by their numbers, or the first mistake.
    pub fn finish(self) -> Result<Vec<NamedTest>, String> {
        self.mistakes.into_values().flatten().next().map_or(Ok(self.tests), Err)
    }

    /// Gives `test` a number if it is about names. `field` is the one of `kind` that it tests.
    pub fn take(
        &mut self,
        kind: &EventType,
        field: &format::Field,
        test: NameTest,
    ) -> Option<usize> {
        let schema = self.schema;
        let text = String::from_utf8_lossy(test.text);
        // The text of any number is its value in hex.
        let is_hex = text.starts_with("0x");
        let is_number = !field.layout.is_array() && !field.layout.trailing;
        let meaning = (is_number && !is_hex && !is_counter(kind))
            .then(|| meaning(schema, kind, test.field))
            .flatten();
        let (question, mistake) = match meaning.filter(Meaning::has_names) {
            Some(meaning) if meaning.is_symbol() || meaning.is_kernel_string() => {
                let is_whole_name = meaning.is_kernel_string() || text.contains('+');
                let takes = is_whole_name && test.operator != NameOperator::Has;
                ((takes && test.quote.is_some()).then_some(Question::Text), None)
            }
            Some(_) if test.operator == NameOperator::Matches => (Some(Question::Text), None),
            Some(meaning) => {
                let names = text.split('|').map(|name| name.trim().to_owned());
                let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
                let mistake = unknown_name(&names, &meaning, schema, kind)
                    .or_else(|| too_many_names(&names, &meaning, &test));
                let ask =
                    if test.operator == NameOperator::Has { Question::Has } else { Question::Is };
                (Some(ask(names)), mistake)
            }
            None if is_number && !is_hex && is_never_equal(field, &test, schema) => {
                let (name, cause) = (&field.name, "and the trace has no names for its values");
                (None, Some(format!("{name} is a number, {cause}, such as {text:?}")))
            }
            None => (None, None),
        };
        match mistake {
            Some(_) => _ = self.mistakes.entry(test.position).or_insert(mistake),
            None => _ = self.mistakes.insert(test.position, None),
        }
        self.tests.push(NamedTest { field: test.field, question: question? });
        Some(self.tests.len() - 1)
    }
}

/// Whether a number without names is compared with text that is no character, and no function that
/// it could point into.
fn is_never_equal(field: &format::Field, test: &NameTest, schema: &Schema) -> bool {
    let is_character = test.quote == Some(b'\'') && test.text.len() == 1;
    let flags = field.layout.flags;
    let is_wide = flags.has(FieldFlags::POINTER) || flags.has(FieldFlags::LONG);
    test.operator == NameOperator::Is
        && !is_character
        && !(is_wide && schema.kernel().symbols.address_of(test.text).is_some())
}

/// The message for `vec == "TIMER|RCU"`, which no value is.
fn too_many_names(names: &[String], meaning: &Meaning<'_>, test: &NameTest) -> Option<String> {
    let mut tables = meaning.tables();
    let is_one =
        |table: NameTable| !table.is_flags() && table.entries().all(|(_, it)| !it.contains('|'));
    let has_one_name = meaning.is_syscall()
        || meaning.is_syscall_result()
        || tables.next().is_some_and(is_one) && tables.next().is_none();
    let field = meaning.field().name();
    (has_one_name && test.operator == NameOperator::Is && names.len() > 1).then(|| {
        format!(
            "{field} has one name at a time; {field} & {:?} tests for any of them",
            names.join("|")
        )
    })
}

/// The message for the first of `names` that the field's tables lack.
fn unknown_name(
    names: &[String],
    meaning: &Meaning<'_>,
    schema: &Schema,
    kind: &EventType,
) -> Option<String> {
    let mut known = meaning.known_names();
    // An entry's name may itself be several flags, and may end in a blank.
    let has = |known: &[String], name: &str| {
        known.iter().flat_map(|entry| entry.split('|')).any(|it| it.trim() == name)
    };
    known.extend(has_access_mode(meaning).then(|| READ_ONLY.into()));
    let is_state = meaning.is_task_state();
    if is_state {
        known.splice(..0, ["R".into(), "R+".into()]);
    }
    let name = names
        .iter()
        .find(|name| !has(&known, name.strip_suffix('+').filter(|_| is_state).unwrap_or(name)))?;

    let field = meaning.field().name();
    if known.is_empty() && meaning.is_syscall() {
        return Some(format!(
            "the trace names no architecture whose system calls are known; compare {field} with \
             the number"
        ));
    }
    let is_in_format =
        memchr::memmem::find(kind.format_text(), format!("\"{name}\"").as_bytes()).is_some();
    if is_in_format && !schema.unresolved(kind).names.is_empty() {
        return Some(format!(
            "the trace does not say which value of {field} is {name:?}; compare with the number"
        ));
    }
    let nearest = Suggestions::new(name, &known);
    let hint = match known.len() {
        0 => String::new(),
        _ if !nearest.0.is_empty() => nearest.to_string(),
        1..=MOST_LISTED => format!("; it has {}", known.join(", ")),
        _ => format!("; it has {}, ...", known[..MOST_LISTED].join(", ")),
    };
    Some(format!("{field} has no value named {name:?}{hint}"))
}
