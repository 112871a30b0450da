//! Folded stacks, and the flame graph that is drawn from them; `docs/stat.md` is the contract.

use std::fmt::Write as _;
use std::io::{self, Write};

use inferno::flamegraph::{self, Options};
use tep_analysis::stacks::Stacks;

fn lines(stacks: &Stacks) -> impl Iterator<Item = String> {
    stacks.weights.iter().filter(|(_, weight)| **weight > 0).map(|(frames, weight)| {
        let frames: Vec<_> = frames.iter().map(|name| frame(name)).collect();
        format!("{} {weight}", frames.join(";"))
    })
}

pub(crate) fn write(stacks: &Stacks, out: impl Write) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    lines(stacks).try_for_each(|line| writeln!(out, "{line}"))?;
    out.flush()
}

pub(crate) fn draw(stacks: &Stacks, title: &str, out: impl Write) -> io::Result<()> {
    let (mut options, lines) = (Options::default(), lines(stacks).collect::<Vec<_>>());
    (options.title, options.count_name) = (title.into(), stacks.unit.into());
    // The same trace then gives the same file.
    options.deterministic = true;
    // With the root at the bottom, one deep stack would push all the rest off the first screen.
    options.direction = flamegraph::Direction::Inverted;
    options.text_truncate_direction = flamegraph::TextTruncateDirection::Right;
    let mut out = io::BufWriter::new(out);
    flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut out)?;
    out.flush()
}

/// A name in which whatever would be read as syntax, or is no text to XML, is `\xNN`.
fn frame(name: &[u8]) -> String {
    let mut text = String::from(if name.is_empty() { "[unknown]" } else { "" });
    let in_hex = |bytes: &[u8], text: &mut String| {
        bytes.iter().for_each(|it| _ = write!(text, "\\x{it:02x}"))
    };
    let mut rest = name;
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            let (own, is_first) = (&rest[..character.len_utf8()], rest.len() == name.len());
            rest = &rest[own.len()..];
            let is_syntax = match character {
                ';' | '\\' | '\u{fffe}' | '\u{ffff}' => true,
                // A comment, and a frame's annotation, as in `name_[k]`.
                '#' => is_first,
                '_' => matches!(rest, [b'[', _, b']']),
                // A line is trimmed, and a number at its end is a weight.
                ' ' => is_first || rest.iter().all(|it| matches!(it, b'0'..=b'9' | b'.' | b'+')),
                _ => character.is_control() || character.is_whitespace(),
            };
            if is_syntax { in_hex(own, &mut text) } else { text.push(character) }
        }
        in_hex(chunk.invalid(), &mut text);
        rest = &rest[chunk.invalid().len()..];
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_stays_one_frame() {
        for (name, expected) in [
            (&b"app saver"[..], "app saver"),
            (b"a;b\nc 1", r"a\x3bb\x0ac\x201"),
            (b"# x_[k]", r"\x23 x\x5f[k]"),
            (b" \xff\\\xc3\xa9 ", r"\x20\xff\x5cé\x20"),
            (b"", "[unknown]"),
        ] {
            assert_eq!(super::frame(name), expected);
        }
    }
}
