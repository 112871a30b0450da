//! A listing of `/proc/*/fd`, which names the descriptors that are older than the recording.

use std::collections::{BTreeMap, BTreeSet};

use super::Error;
use super::table::AT_FDCWD;

#[derive(Clone, Debug, Default)]
pub(super) struct Process {
    /// With the working directory under `AT_FDCWD`.
    pub names: BTreeMap<i32, Vec<u8>>,
    pub cloexec: BTreeMap<i32, bool>,
    pub threads: BTreeSet<i32>,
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
        let (mut snapshot, mut folder) = (Self::default(), String::new());
        for (line, number) in text.split(|&byte| byte == b'\n').zip(1..) {
            snapshot.add_line(line.trim_ascii(), &mut folder).ok_or_else(|| {
                let line = String::from_utf8_lossy(&line[..line.len().min(100)]);
                Error::Snapshot(format!("line {number} is not from a listing of /proc: {line:?}"))
            })?;
        }
        if snapshot.processes.values().all(|process| process.names.is_empty()) {
            return Err(Error::Snapshot(
                "it lists no descriptor, as `ls -l /proc/*/fd` does".into(),
            ));
        }
        Ok(snapshot)
    }

    /// `folder` is the heading that the line comes under.
    fn add_line(&mut self, line: &[u8], folder: &mut String) -> Option<()> {
        const O_CLOEXEC: u32 = 0o2_000_000;
        let arrow = line.windows(4).position(|window| window == b" -> ");
        let left = String::from_utf8_lossy(&line[..arrow.unwrap_or(line.len())]);
        let words: Vec<_> = left.split_whitespace().collect();
        let (path, flags) = match words[..] {
            [] | ["ls:" | "grep:", ..] => return Some(()),
            [heading] if heading.starts_with("/proc/") && heading.ends_with(':') => {
                *folder = heading.trim_end_matches([':', '/']).into();
                return Some(());
            }
            [path, flags] if path.ends_with(":flags:") => {
                (path.trim_end_matches(":flags:").into(), Some(u32::from_str_radix(flags, 8).ok()?))
            }
            // The word for "total" depends on the language.
            [_, "0"] if arrow.is_none() => return Some(()),
            [.., path] if path.starts_with("/proc/") => (path.into(), None),
            [.., name] => (format!("{folder}/{name}"), None),
        };
        let parts: Vec<_> = path.strip_prefix("/proc/")?.split('/').collect();
        if matches!(parts[0], "self" | "thread-self") {
            return Some(());
        }
        let process = self.processes.entry(parts[0].parse().ok()?).or_default();
        let mut rest = &parts[1..];
        if let ["task", thread, after @ ..] = rest {
            process.threads.insert(thread.parse().ok()?);
            rest = after;
        }
        let fd = |word: &str| word.parse().ok().filter(|fd| *fd >= 0);
        let fd = match rest {
            [] => return Some(()),
            ["cwd"] => AT_FDCWD,
            ["fd", number] => fd(number)?,
            ["fdinfo", number] => {
                process.cloexec.insert(fd(number)?, flags? & O_CLOEXEC != 0);
                return Some(());
            }
            _ => return None,
        };
        // A link that could not be read is listed without a target.
        process.names.extend(arrow.map(|arrow| (fd, line[arrow + 4..].to_vec())));
        Some(())
    }
}
