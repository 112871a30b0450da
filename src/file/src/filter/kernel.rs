//! A rule in the grammar of the kernel's own filters, where it means the same there.

use tep_core::filter::{Arithmetic, Node, Operand, Rule, Source, Term, Test, TextOperator};
use tep_core::format::{EventFormat, FieldFlags};

/// The kernel takes a page of text, and strings of up to 255 bytes.
const MOST_NODES: usize = 64;
const LONGEST: usize = 3500;
const LONGEST_TEXT: usize = 100;

/// Empty if it passes every event. `format` is the kernel's own.
pub(super) fn translate<R>(rule: &Rule<R>, format: &EventFormat) -> Option<String> {
    match rule.nodes() {
        [Node::Constant(true)] => Some(String::new()),
        nodes if nodes.len() <= MOST_NODES => {
            node(rule, nodes.len() - 1, format).filter(|it| it.len() <= LONGEST)
        }
        _ => None,
    }
}

fn node<R>(rule: &Rule<R>, position: usize, format: &EventFormat) -> Option<String> {
    let inner = |position| node(rule, position, format);
    Some(match rule.nodes()[position] {
        Node::Constant(_) => return None,
        Node::Test(position) => test(rule.test(position), format)?,
        Node::Not(only) => format!("!({})", inner(only)?),
        Node::And(left, right) => format!("({}) && ({})", inner(left)?, inner(right)?),
        Node::Or(left, right) => format!("({}) || ({})", inner(left)?, inner(right)?),
    })
}

fn test<R>(test: &Test<R>, format: &EventFormat) -> Option<String> {
    match test {
        Test::Number {
            operand: Operand { first: Term::Source(source), steps, .. },
            comparison,
            literal,
            ..
        } if steps.is_empty() => with_number(source, comparison.symbol(), literal.bits(), format),
        Test::NonZero(Operand { first: Term::Source(source), steps, .. }) => match steps[..] {
            [] => with_number(source, "!=", 0, format),
            [(Arithmetic::And, Term::Number(mask))] => with_number(source, "&", mask, format),
            _ => None,
        },
        Test::Text { source, operator, text, .. } => {
            let name = match source {
                Source::Field(index, layout) if layout.flags.has(FieldFlags::STRING) => {
                    &format.fields[*index].name
                }
                Source::Comm(_) => "COMM",
                _ => return None,
            };
            let text = std::str::from_utf8(text)
                .ok()
                .filter(|it| it.len() <= LONGEST_TEXT && !it.contains(['"', '\\']))?;
            // The kernel gives a leading `!` or digit of a glob a meaning of its own.
            let is_plain_glob = !text.starts_with(|it: char| it == '!' || it.is_ascii_digit())
                && !text.contains('[');
            match operator {
                TextOperator::Equal => Some(format!("{name} == \"{text}\"")),
                TextOperator::NotEqual => Some(format!("{name} != \"{text}\"")),
                TextOperator::Glob if is_plain_glob => Some(format!("{name} ~ \"{text}\"")),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The kernel cuts a number to the field's type, so only one that fits is passed on.
fn with_number(source: &Source, operator: &str, bits: u64, format: &EventFormat) -> Option<String> {
    let (name, size, is_signed, is_as_declared) = match source {
        Source::Field(index, layout) if !layout.is_array() => {
            let (field, is_signed) = (&format.fields[*index], layout.flags.has(FieldFlags::SIGNED));
            (&*field.name, layout.size, is_signed, field.layout == *layout)
        }
        Source::Cpu => ("CPU", 4, true, true),
        _ => return None,
    };
    let (number, limit) = (i128::from(bits as i64), 1i128 << (8 * size.min(8)));
    let range = if is_signed { -limit / 2..limit / 2 } else { 0..limit };
    // An address is equal to itself whether it was written with a sign or not.
    let number = if size == 8 && !is_signed && !operator.contains(['<', '>']) {
        bits.into()
    } else {
        number
    };
    if !matches!(size, 1 | 2 | 4 | 8) || !range.contains(&number) {
        return None;
    } else if is_as_declared {
        return Some(format!("{name} {operator} {number}"));
    }
    // We give a system call's argument its declared type, and the kernel has the whole register,
    // whose other bits may be anything. So the comparison is spelt out as tests of bits.
    let at_least = |least: i128| match (least >= range.end, is_signed) {
        (true, _) => format!("{name} & 0"),
        (_, false) => bits_at_least(name, least as u64, 8 * size),
        (_, true) => {
            let (rest, joint) = (
                bits_at_least(name, least as u64, 8 * size - 1),
                if least < 0 { "||" } else { "&&" },
            );
            format!("!({name} & {}) {joint} ({rest})", limit / 2)
        }
    };
    let (at_least, above) = (at_least(number), at_least(number + 1));
    Some(match operator {
        "&" => format!("{name} & {}", number & (limit - 1)),
        ">=" => at_least,
        ">" => above,
        "<" => format!("!({at_least})"),
        "<=" => format!("!({above})"),
        "==" => format!("({at_least}) && !({above})"),
        _ => format!("!({at_least}) || ({above})"),
    })
}

/// Whether the lowest `width` bits of a field are at least those of `least`.
fn bits_at_least(name: &str, least: u64, width: u32) -> String {
    let (mut lower, mut zeros) = (None::<String>, 0u64);
    // Any bit where `least` has none settles it, whatever the lower bits are.
    let or_any =
        |lower, zeros| if zeros == 0 { lower } else { format!("{name} & {zeros} || ({lower})") };
    for bit in (0..width).map(|place| 1 << place) {
        if least & bit == 0 {
            zeros |= bit;
        } else {
            let rest = lower.map_or(String::new(), |it| format!(" && ({})", or_any(it, zeros)));
            (lower, zeros) = (Some(format!("{name} & {bit}{rest}")), 0);
        }
    }
    lower.map_or_else(|| format!("!({name} & 0)"), |lower| or_any(lower, zeros))
}
