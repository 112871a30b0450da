//! When an event fires and what its fields mean, from `glossary.txt`.

use std::sync::LazyLock;

use tep_file::EventType;

use crate::table::Table;

/// Names, separated by commas, and their text.
type Line = (&'static str, &'static str);

struct Entry {
    system: &'static str,
    event: Line,
    /// Its own come before those of its system.
    fields: Vec<Line>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    for section in include_str!("glossary.txt").split("\n[").skip(1) {
        let (system, body) = section.split_once("]\n").unwrap_or_default();
        let (mut own, mut shared) = (Vec::<Entry>::new(), Vec::new());
        for line @ (names, text) in body.lines().filter_map(|line| line.split_once(": ")) {
            match (names.strip_prefix("  "), own.last_mut()) {
                (None, _) => own.push(Entry { system, event: line, fields: Vec::new() }),
                (Some(names), Some(entry)) => entry.fields.push((names, text)),
                (Some(names), None) => shared.push((names, text)),
            }
        }
        own.iter_mut().for_each(|entry| entry.fields.extend(&shared));
        entries.append(&mut own);
    }
    entries
});

fn has(names: &str, name: &str) -> bool {
    names.split(", ").any(|it| it.strip_suffix('*').map_or(it == name, |it| name.starts_with(it)))
}

impl Entry {
    fn of(kind: &EventType) -> Option<&'static Self> {
        ENTRIES.iter().find(|it| it.system == kind.system() && has(it.event.0, kind.name()))
    }

    /// A line with the very name comes before a pattern.
    fn field(&self, name: &str) -> Option<&'static str> {
        let lines = self.fields.iter().filter(|(names, _)| has(names, name));
        lines.min_by_key(|(names, _)| names.ends_with('*')).map(|(_, text)| *text)
    }
}

/// Appends the section on what the event means.
pub(super) fn write(kind: &EventType, out: &mut String) {
    let Some(entry) = Entry::of(kind) else {
        return out.push_str("\nMeaning: tep has no entry for this event\n");
    };
    let mut table = Table::new([false, false]);
    for field in kind.fields() {
        table.row([&field.name(), &entry.field(field.name()).unwrap_or("(no entry)")]);
    }
    let title = format!("Meaning (model-written): {}", entry.event.1);
    match kind.fields() {
        [] => *out += &format!("\n{title}\n"),
        _ => table.write(&title, out),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_of_the_file_is_read() {
        let lines = include_str!("glossary.txt").lines();
        let mut rest = lines.filter(|line| !line.is_empty() && !line.starts_with(['#', '[']));
        let is_read = |line: &str| {
            let mut all = ENTRIES.iter().flat_map(|it| it.fields.iter().chain([&it.event]));
            all.any(|(names, text)| line.trim_start() == format!("{names}: {text}"))
        };
        assert_eq!(rest.find(|line| !is_read(line)), None);
        assert!(ENTRIES.len() >= 100);
    }

    /// Each entry's event and fields exist, and each field of that event in any kernel has a text.
    #[test]
    #[ignore = "needs the corpus"]
    fn the_entries_agree_with_the_corpus() {
        let shared = std::env::var("SHARED").expect("SHARED names the folder with the corpus");
        let folders = std::fs::read_dir(format!("{shared}/corpus")).unwrap().flatten();
        let files = folders.flat_map(|it| std::fs::read_dir(it.path())).flatten().flatten();
        let is_wanted = |name: &str| name == "wide.dat" || name.ends_with("-v6.dat");
        let files = files.filter(|file| file.file_name().to_str().is_some_and(is_wanted));
        let traces: Vec<_> = files.map(|it| tep_file::Trace::open(it.path()).unwrap()).collect();
        let kinds = || traces.iter().flat_map(tep_file::Trace::event_types);
        let mut faults = std::collections::BTreeSet::new();
        for entry in &*ENTRIES {
            let own =
                || kinds().filter(|it| Entry::of(it).is_some_and(|it| std::ptr::eq(it, entry)));
            if own().next().is_none() {
                faults.insert(format!("no kernel has {}:{}", entry.system, entry.event.0));
            }
            for field in
                own().flat_map(EventType::fields).filter(|it| entry.field(it.name()).is_none())
            {
                faults.insert(format!("{} lacks {}", entry.event.0, field.name()));
            }
            let of_system =
                || kinds().filter(|it| it.system() == entry.system).flat_map(EventType::fields);
            for name in entry.fields.iter().flat_map(|(names, _)| names.split(", ")) {
                if !of_system().any(|field| has(name, field.name())) {
                    faults.insert(format!("no event of {} has {name}", entry.system));
                }
            }
        }
        assert!(faults.is_empty(), "{faults:#?}");
    }
}
