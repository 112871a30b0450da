//! The patterns of the kernel's `~` operator.

/// Whether `pattern` matches the whole of `text`, with case. It may have `*`, `?`, `[a-z]`, `[!a-z]`
/// and `\`. A `!` that comes first inverts the answer, as it does in the kernel's filters.
pub(super) fn is_match(pattern: &[u8], text: &[u8]) -> bool {
    match pattern.strip_prefix(b"!") {
        Some(rest) => !glob_matches(rest, text),
        None => glob_matches(pattern, text),
    }
}

/// Whether `pattern` matches the whole of `text`, as in the shell.
pub fn glob_matches(mut pattern: &[u8], mut text: &[u8]) -> bool {
    // Only the last star ever needs to take more.
    let mut last_star = None;
    while let [byte, later @ ..] = text {
        if let [b'*', rest @ ..] = pattern {
            (pattern, last_star) = (rest, Some((rest, later)));
        } else if let Some(rest) = after_element(pattern, *byte) {
            (pattern, text) = (rest, later);
        } else if let Some((rest, retry)) = last_star {
            (pattern, text) = (rest, retry);
            last_star = retry.get(1..).map(|later| (rest, later));
        } else {
            return false;
        }
    }
    pattern.iter().all(|&byte| byte == b'*')
}

/// The rest of the pattern, if its first element matches `byte`.
fn after_element(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (matches, rest) = match pattern {
        [] => return None,
        [b'?', rest @ ..] => (true, rest),
        [b'\\', literal, rest @ ..] => (*literal == byte, rest),
        [b'[', rest @ ..] => class(rest, byte).unwrap_or((byte == b'[', rest)),
        [literal, rest @ ..] => (*literal == byte, rest),
    };
    matches.then_some(rest)
}

/// Whether the class that `pattern` starts inside has `byte`, and what follows it. `None` if the
/// class is not closed.
fn class(pattern: &[u8], byte: u8) -> Option<(bool, &[u8])> {
    let inverted = pattern.starts_with(b"!");
    let pattern = &pattern[inverted.into()..];
    let end = 1 + memchr::memchr(b']', pattern.get(1..)?)?;
    let (mut members, mut found) = (&pattern[..end], false);
    while let [low, b'-', high, rest @ ..] | [low @ high, rest @ ..] = members {
        found |= (*low..=*high).contains(&byte);
        members = rest;
    }
    Some((found != inverted, &pattern[end + 1..]))
}
