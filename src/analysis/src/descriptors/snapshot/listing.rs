//! The lines that `ls` and `grep` print about `/proc`.

use super::quoting::{unquote, without_colours};
use crate::descriptors::table::AT_FDCWD;

/// What a line says about a process.
pub(super) enum Fact {
    Thread(i32),
    /// With the working directory under `AT_FDCWD`.
    Name(i32, Vec<u8>),
    Cloexec(i32, bool),
}

/// The marks that `ls -F` puts after a name.
const MARKS: &[u8] = b"/*=|";

#[derive(Default)]
pub(super) struct Listing {
    /// Each with its process. That is `None` for `/proc/self`, which was `ls` itself.
    pub facts: Vec<(Option<i32>, Fact)>,
    /// The heading that lines come under.
    folder: String,
    /// Whether the listing shows `./`, and so marks its names.
    has_marks: bool,
    /// Outside a terminal `ls` prints a newline in a path as it is. While the last fact is such a
    /// path, which the next line may continue, this counts the line ends since.
    line_ends: Option<usize>,
}

impl Listing {
    /// Fails with what is wrong with the line.
    pub fn add_line(&mut self, line: &[u8]) -> Result<(), &'static str> {
        let line_ends = self.line_ends.take();
        if line.trim_ascii().is_empty() {
            self.line_ends = line_ends.map(|count| count + 1);
            return Ok(());
        }
        if self.add_entry(line.trim_ascii(), line_ends.is_some()).is_some() {
            return Ok(());
        }
        if let (Some(count), Some((_, Fact::Name(_, name)))) = (line_ends, self.facts.last_mut()) {
            name.extend(
                std::iter::repeat_n(b'\n', count).chain(line.trim_ascii_end().iter().copied()),
            );
            self.line_ends = Some(1);
            return Ok(());
        }
        let is_long = String::from_utf8_lossy(line).split_whitespace().take(3).any(is_mode);
        Err(if is_long && self.folder.is_empty() {
            "does not name its process, as `ls -ld /proc/PID/fd/*` does"
        } else {
            "is not from a listing of /proc"
        })
    }

    /// `None` if the line is not one of a listing. If it `may_continue` a path, it must look like one
    /// in every way.
    fn add_entry(&mut self, line: &[u8], may_continue: bool) -> Option<()> {
        const O_CLOEXEC: u32 = 0o2_000_000;
        let find_arrow = |line: &[u8]| line.windows(4).position(|window| window == b" -> ");
        let is_coloured = line[..find_arrow(line).unwrap_or(line.len())].contains(&0x1b);
        let line = if is_coloured { without_colours(line) } else { line.to_vec() };
        let arrow = find_arrow(&line);
        let left = String::from_utf8_lossy(&line[..arrow.unwrap_or(line.len())]);
        let left = left.replace(['"', '\''], "");
        let words: Vec<_> = left.split_whitespace().collect();
        // `ls -i` and `ls -s` put numbers before the mode.
        let is_long = words.iter().take(3).any(|word| is_mode(word));
        let (path, flags) = match words[..] {
            [] => return arrow.is_none().then_some(()),
            [program, ..] if matches!(program.rsplit('/').next(), Some("ls:" | "grep:")) => {
                return Some(());
            }
            [heading] if heading.starts_with("/proc/") && heading.ends_with(':') => {
                self.folder = heading.trim_end_matches([':', '/']).into();
                return Some(());
            }
            [path, flags] if path.ends_with(":flags:") => {
                (path.trim_end_matches(":flags:").into(), Some(u32::from_str_radix(flags, 8).ok()?))
            }
            // The word for "total" depends on the language.
            [_, "0"] if arrow.is_none() && !may_continue => return Some(()),
            [.., dots @ ("." | ".." | "./" | "../")] if is_long => {
                self.has_marks = dots.ends_with('/');
                return Some(());
            }
            _ if may_continue && !is_long => return None,
            [.., path] if path.starts_with("/proc/") => (path.into(), None),
            [.., name] => (format!("{}/{name}", self.folder), None),
        };
        let parts: Vec<_> = path.strip_prefix("/proc/")?.trim_end_matches('/').split('/').collect();
        let pid = match parts[0] {
            "self" | "thread-self" => None,
            pid => Some(pid.parse().ok()?),
        };
        let (thread, rest) = match &parts[1..] {
            ["task", thread, rest @ ..] => (Some(thread.parse().ok()?), rest),
            rest => (None, rest),
        };
        let fd = |word: &str| word.parse().ok().filter(|fd| *fd >= 0);
        let target = arrow.map(|arrow| &line[arrow + 4..]);
        // A link that could not be read is listed without a target.
        let link = |fd| target.map(|target| Fact::Name(fd, self.name(target)));
        let fact = match rest {
            [] => None,
            ["cwd"] => link(AT_FDCWD),
            ["fd", number] => link(fd(number)?),
            ["fdinfo", number] => Some(Fact::Cloexec(fd(number)?, flags? & O_CLOEXEC != 0)),
            _ => return None,
        };
        let is_bare_path = fact.is_some() && target.is_some_and(|target| target.starts_with(b"/"));
        self.line_ends = (is_long && is_bare_path).then_some(1);
        self.facts.extend(thread.map(Fact::Thread).into_iter().chain(fact).map(|fact| (pid, fact)));
        Some(())
    }

    /// No link's target starts with a quote, or ends in a mark unless it is a path.
    fn name(&self, target: &[u8]) -> Vec<u8> {
        if let Some((name, [] | [_])) = unquote(target) {
            return name;
        }
        match target {
            [name @ .., mark] if !name.is_empty() && MARKS.contains(mark) => {
                let is_mark = self.has_marks || *mark == b'/' || !name.starts_with(b"/");
                if is_mark { name } else { target }.to_vec()
            }
            _ => target.to_vec(),
        }
    }
}

/// Whether `word` is the mode of a link or a folder, such as `lr-x------`.
fn is_mode(word: &str) -> bool {
    let rights = word.strip_prefix(['l', 'd']).and_then(|rest| rest.get(..9));
    rights.is_some_and(|rights| rights.chars().all(|right| "rwx-?".contains(right)))
}
