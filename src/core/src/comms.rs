//! The names of tasks, as a trace lists them.

use crate::text::{self, LineError};

/// The pid and the name in each line of tracefs's `saved_cmdlines`. A name that the kernel cut
/// short may end in a space, which is kept.
pub fn saved_cmdlines(text: &[u8]) -> impl Iterator<Item = Result<(i32, &[u8]), LineError>> {
    text::numbered_lines(text).map(|(number, line)| {
        text::leading_number(line.trim_ascii_start(), 10)
            .filter(|(_, name)| name.first().is_none_or(u8::is_ascii_whitespace))
            .and_then(|(pid, name)| Some((i32::try_from(pid).ok()?, name.trim_ascii_start())))
            .ok_or_else(|| LineError::new(number, line, "a pid and a name"))
    })
}
