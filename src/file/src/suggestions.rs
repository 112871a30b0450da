//! The names that a user may have meant.

use std::fmt;

/// The few known names that are most like one that was not found. They display as the end of a
/// message, which is empty if no name is near.
///
/// ```
/// let known = ["sched:sched_switch", "irq:softirq_entry"];
/// let message = format!("no such event{}", tep_file::Suggestions::new("sched_swich", known));
/// assert_eq!(message, "no such event; nearest: sched:sched_switch");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suggestions(pub(crate) Vec<String>);

impl Suggestions {
    /// Letter case is ignored. A known name's `system:` counts only if `wanted` has one.
    pub fn new(wanted: &str, known: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let wanted = wanted.to_lowercase().replace('/', ":");
        let likeness = |name: &str| {
            let last = name.rsplit(':').next().unwrap_or(name);
            let name = if wanted.contains(':') { name } else { last }.to_lowercase();
            let bonus = if name.contains(&wanted) { 0.4 } else { 0.0 };
            strsim::normalized_damerau_levenshtein(&wanted, &name) + bonus
        };
        let mut scored: Vec<(f64, String)> =
            known.into_iter().map(Into::into).map(|name| (likeness(&name), name)).collect();
        scored.retain(|(score, _)| *score >= 0.5);
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        scored.dedup_by(|a, b| a.1 == b.1);
        Self(scored.into_iter().take(3).map(|(_, name)| name).collect())
    }
}

/// The likeliest comes first.
impl From<Suggestions> for Vec<String> {
    fn from(suggestions: Suggestions) -> Self {
        suggestions.0
    }
}

impl fmt::Display for Suggestions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, "; nearest: {}", self.0.join(", ")) }
    }
}
