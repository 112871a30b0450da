//! Finding event types by name.

use tep_core::filter::glob_matches;

use crate::{Error, EventType, Suggestions};

/// An event's name as a user gives it: `name`, `system:name` or `system/name`. Either part may be a
/// glob, with `*`, `?` and `[a-z]`. One of perf's counters also goes by its plain name, without its
/// unit, terms and modifiers.
///
/// ```
/// use tep_file::NamePattern;
///
/// assert!(NamePattern::new("sched:*").matches("sched", "sched_switch"));
/// assert!(NamePattern::new("block_rq_*").matches("block", "block_rq_issue"));
/// assert!(NamePattern::new("cycles").matches("", "cpu_core/cycles/P"));
/// assert!(!NamePattern::new("sched").matches("sched", "sched_switch"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NamePattern<'a>(&'a str);

impl<'a> NamePattern<'a> {
    /// Any text is a pattern, though it may match nothing.
    pub fn new(text: &'a str) -> Self {
        Self(text)
    }

    /// Whether it matches the event `name` of `system`. perf's counters have an empty system.
    pub fn matches(self, system: &str, name: &str) -> bool {
        let glob = |pattern: &str, text: &str| glob_matches(pattern.as_bytes(), text.as_bytes());
        let in_system = |(its_system, its_name)| glob(its_system, system) && glob(its_name, name);
        self.0 == name
            || glob(self.0, name)
            || self.0.split_once([':', '/']).is_some_and(in_system)
            || system.is_empty() && glob(self.0, plain_names(name).1)
    }

    /// Whether it matches an event type.
    pub fn matches_type(self, kind: &EventType) -> bool {
        self.matches(kind.system(), kind.name())
    }

    /// The error that says it matches none of the events `known`, each written `system:name`.
    pub fn unknown_among(self, known: impl IntoIterator<Item = String>) -> Error {
        let (known, system): (Vec<_>, _) = (known.into_iter().collect(), format!("{}:", self.0));
        let nearest = match known.iter().any(|name| name.starts_with(&system)) {
            true => vec![system + "*"],
            false => Suggestions::new(self.0, known).into(),
        };
        Error::UnknownEvent { name: self.0.to_owned(), nearest }
    }
}

/// The unit and the plain name in perf's name for a counter: `cycles:u`, `cpu-clock/period=9/` or
/// `cpu_core/cycles/P`. The unit is empty if the name has none.
pub(crate) fn plain_names(counter: &str) -> (&str, &str) {
    let first_word = |text| str::split(text, ['/', ':', ',']).next().unwrap_or_default();
    let head = first_word(counter);
    let term = counter[head.len()..].strip_prefix('/').map(first_word);
    match term.filter(|term| !term.is_empty() && !term.contains('=')) {
        Some(term) => (head, term),
        None => ("", head),
    }
}
