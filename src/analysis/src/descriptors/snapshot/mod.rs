//! A listing of `/proc/*/fd`, which names the descriptors that are older than the recording.

mod listing;
mod quoting;

use std::collections::{BTreeMap, BTreeSet};

use self::listing::{Fact, Listing};
use super::Error;

#[derive(Clone, Debug, Default)]
pub(super) struct Process {
    /// With the working directory under `AT_FDCWD`.
    pub names: Agreed<Vec<u8>>,
    pub cloexec: Agreed<bool>,
    pub threads: BTreeSet<i32>,
}

/// What the lines say of each number, unless they contradict each other. A descriptor may have
/// changed between two commands, and a path with a newline can pass for any line.
#[derive(Clone, Debug, Default)]
pub(super) struct Agreed<T>(BTreeMap<i32, Option<T>>);

impl<T: PartialEq> Agreed<T> {
    fn add(&mut self, number: i32, value: T) {
        let agrees = self.0.get(&number).is_none_or(|known| known.as_ref() == Some(&value));
        self.0.insert(number, agrees.then_some(value));
    }

    pub fn get(&self, number: i32) -> Option<&T> {
        self.0.get(&number)?.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (i32, &T)> {
        self.0.iter().filter_map(|(number, value)| Some((*number, value.as_ref()?)))
    }
}

/// The descriptors that were open just before a recording.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub(super) processes: BTreeMap<i32, Process>,
}

impl Snapshot {
    /// Reads what `ls -l` prints for `/proc/*/fd`, or `ls -ld` for `/proc/*/fd/*`, `/proc/*/cwd` and
    /// `/proc/*/task/*`, and what `grep flags:` prints for `/proc/*/fdinfo/*`, in any mixture.
    pub fn parse(text: &[u8]) -> Result<Self, Error> {
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        let mut listing = Listing::default();
        for (line, number) in text.split(|&byte| byte == b'\n').zip(1..) {
            listing.add_line(line).map_err(|cause| {
                let line = String::from_utf8_lossy(&line[..line.len().min(100)]);
                Error::Snapshot(format!("line {number} {cause}: {line:?}"))
            })?;
        }
        let mut processes = BTreeMap::<i32, Process>::new();
        let mut process_of = Agreed::default();
        for (pid, fact) in listing.facts {
            let Some(pid) = pid else { continue };
            let process = processes.entry(pid).or_default();
            process_of.add(pid, pid);
            match fact {
                Fact::Thread(thread) => {
                    process.threads.insert(thread);
                    process_of.add(thread, pid);
                }
                Fact::Name(fd, name) => process.names.add(fd, name),
                Fact::Cloexec(fd, closes) => process.cloexec.add(fd, closes),
            }
        }
        if processes.values().all(|process| process.names.0.is_empty()) {
            return Err(Error::Snapshot(
                "it lists no descriptor, as `ls -l /proc/*/fd` does".into(),
            ));
        }
        for process in processes.values_mut() {
            // Without one of its threads, the list would pass for complete.
            if process.threads.iter().any(|thread| process_of.get(*thread).is_none()) {
                process.threads.clear();
            }
        }
        Ok(Self { processes })
    }
}
