//! Expressions that libtraceevent and C group differently.

use super::lexer::{Token, token_at};

/// The two readings of an expression, each with the parentheses that make it plain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Readings {
    /// From left to right, as in libtraceevent and trace-cmd.
    pub left_to_right: String,
    /// With `&&` first, as in C and in the kernel's filters.
    pub as_in_c: String,
}

/// The whole expression, or one in parentheses.
#[derive(Default)]
struct Group {
    start: usize,
    /// Where the operand after its latest `||` starts, until an `&&` follows that.
    after_or: Option<usize>,
    /// Whether C's reading has a parenthesis to close before the next `||`.
    is_open_in_c: bool,
}

/// The readings of a valid expression in which an `&&` follows an `||` of the same group. The two
/// agree on any other.
pub fn readings(expression: &str) -> Option<Readings> {
    let (mut left_to_right, mut as_in_c) = (Vec::new(), Vec::new());
    let (mut groups, mut end) = (vec![Group::default()], 0);
    let mut previous = Token::Open;
    while let Some(group) = groups.last_mut() {
        let (token, span) = token_at(expression.as_bytes(), end).ok()?;
        match previous {
            Token::Open => group.start = span.start,
            Token::Or => group.after_or = Some(span.start),
            _ => {}
        }
        let ends_operand = matches!(token, Token::Or | Token::Close | Token::End);
        if ends_operand && std::mem::take(&mut group.is_open_in_c) {
            as_in_c.push((end, ')'));
        }
        match token {
            Token::And => {
                if let Some(operand) = group.after_or.take() {
                    left_to_right.extend([(group.start, '('), (end, ')')]);
                    as_in_c.push((operand, '('));
                    group.is_open_in_c = true;
                }
            }
            Token::Open => groups.push(Group::default()),
            Token::Close | Token::End => _ = groups.pop(),
            _ => {}
        }
        (previous, end) = (token, span.end);
    }
    (!as_in_c.is_empty()).then(|| Readings {
        left_to_right: with_parentheses(expression, left_to_right),
        as_in_c: with_parentheses(expression, as_in_c),
    })
}

fn with_parentheses(expression: &str, mut places: Vec<(usize, char)>) -> String {
    places.sort_unstable();
    let (mut text, mut copied) = (String::new(), 0);
    for (place, parenthesis) in places {
        text += &expression[std::mem::replace(&mut copied, place)..place];
        text.push(parenthesis);
    }
    text + &expression[copied..]
}
