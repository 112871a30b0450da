//! Undoes what `ls` does to a name for a terminal's sake.

/// `line` without the escape sequences that colour it.
pub(super) fn without_colours(line: &[u8]) -> Vec<u8> {
    let mut pieces = line.split(|&byte| byte == 0x1b);
    let mut plain = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let end = piece.iter().position(u8::is_ascii_alphabetic).map_or(0, |letter| letter + 1);
        plain.extend(&piece[end..]);
    }
    plain
}

/// The name that `text` starts with, and what follows its last quote. It is in the quotes of a shell,
/// as in `'two'$'\n''lines'`, or in those of C. `None` if it is in neither.
pub(super) fn unquote(mut text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let (mut name, whole) = (Vec::new(), text.len());
    loop {
        text = match text {
            [b'\'', rest @ ..] => {
                let end = rest.iter().position(|&byte| byte == b'\'')?;
                name.extend(&rest[..end]);
                &rest[end + 1..]
            }
            [b'$', quote @ b'\'', rest @ ..] | [quote @ b'"', rest @ ..] => {
                unescape(rest, *quote, &mut name)?
            }
            [b'\\', b'\'', rest @ ..] => {
                name.push(b'\'');
                rest
            }
            _ => return (text.len() < whole).then_some((name, text)),
        };
    }
}

/// Appends `text` up to `quote`, with C's escapes undone, and gives what follows the quote.
fn unescape<'t>(mut text: &'t [u8], quote: u8, name: &mut Vec<u8>) -> Option<&'t [u8]> {
    loop {
        let (byte, len) = match *text {
            [] => return None,
            [byte, ..] if byte == quote => return Some(&text[1..]),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', letter, ..] => {
                let control = b"abtnvfr".iter().zip(7..).find(|(known, _)| **known == letter);
                (control.map_or(letter, |(_, code)| code), 2)
            }
            [byte, ..] => (byte, 1),
        };
        name.push(byte);
        text = &text[len..];
    }
}
