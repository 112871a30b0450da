//! Finding event types by name.

use crate::{Error, EventType, Suggestions};

/// An event's name as a user gives it: `name`, `system:name` or `system/name`. `system:*` is every
/// event of a system.
///
/// ```
/// use tep_file::NamePattern;
///
/// assert!(NamePattern::new("sched:*").matches("sched", "sched_switch"));
/// assert!(!NamePattern::new("sched").matches("sched", "sched_switch"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NamePattern<'a>(&'a str);

impl<'a> NamePattern<'a> {
    /// Any text is a pattern, though it may match nothing.
    pub fn new(text: &'a str) -> Self {
        Self(text)
    }

    /// Whether it matches the event `name` of `system`.
    pub fn matches(self, system: &str, name: &str) -> bool {
        let in_system =
            |(its_system, its_name)| its_system == system && [name, "*"].contains(&its_name);
        self.0 == name || self.0.split_once([':', '/']).is_some_and(in_system)
    }

    /// Whether it matches an event type.
    pub fn matches_type(self, kind: &EventType) -> bool {
        self.matches(kind.system(), kind.name())
    }

    /// The error that says it matches none of the events `known`, each written `system:name`.
    pub fn unknown_among(self, known: impl IntoIterator<Item = String>) -> Error {
        let nearest = Suggestions::new(self.0, known).into();
        Error::UnknownEvent { name: self.0.to_owned(), nearest }
    }
}
