//! Names for the members of a payload. One that a reader objects to would cost the whole trace.

use std::collections::HashSet;

use crate::plan::UniqueNames;

/// With the `_` that goes before every name, these are keywords.
const KEYWORDS: [&str; 3] = ["Bool", "Complex", "Imaginary"];

#[derive(Default)]
pub(super) struct Identifiers {
    unique: UniqueNames,
    given: HashSet<String>,
}

impl Identifiers {
    /// A name for a member that is declared after those which have one.
    pub fn claim(&mut self, wanted: &str) -> String {
        self.claim_with(wanted, false)
    }

    /// A name for a member that may be declared before them.
    pub fn claim_anywhere(&mut self, wanted: &str) -> String {
        self.claim_with(wanted, true)
    }

    fn claim_with(&mut self, wanted: &str, may_come_first: bool) -> String {
        let wanted = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        loop {
            let name = self.unique.claim(&wanted);
            // babeltrace2 2.0 takes `x` for a duplicate if it comes after `_x`.
            let is_duplicate = self.given.contains(&format!("_{name}"))
                || may_come_first
                    && name.strip_prefix('_').is_some_and(|it| self.given.contains(it));
            if !is_duplicate && !KEYWORDS.contains(&&*name) {
                self.given.insert(name.clone());
                return name;
            }
        }
    }
}
