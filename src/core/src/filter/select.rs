//! The selectors of a filter: `SYSTEM/EVENT`, or one name that is tried against both.

use super::pattern::Patterns;
use super::{ErrorKind, FilterError, Regex};
use crate::limits::MAX_FILTER_WORK;
use crate::text::excerpt;

/// The positions of the events that the selectors in `text[start..]` name, each once. An event
/// is given as its system and its name.
pub(super) fn events<'e, R: Regex>(
    text: &[u8],
    mut start: usize,
    events: impl ExactSizeIterator<Item = (&'e str, &'e str)> + Clone,
    patterns: &mut Patterns<R>,
) -> Result<Vec<usize>, FilterError> {
    if text.len().saturating_mul(events.len()) > MAX_FILTER_WORK {
        return Err(FilterError::new(ErrorKind::TooMuchWork, start..text.len()));
    }
    let (mut selected, mut taken) = (Vec::new(), vec![false; events.len()]);
    for selector in text[start..].split(|&byte| byte == b',') {
        let first = start + selector.len() - selector.trim_ascii_start().len();
        start += selector.len() + 1;
        let selector = selector.trim_ascii();
        let error = |kind| FilterError::new(kind, first..first + selector.len());

        let mut names = selector
            .split(|&byte| byte == b'/')
            .map(<[u8]>::trim_ascii)
            .filter(|name| !name.is_empty())
            .map(|name| patterns.compile(&[b"^", name, b"$"].concat()))
            .map(|compiled| compiled.map_err(|cause| error(ErrorKind::BadSelector(cause))));
        let first_name = names.next().ok_or_else(|| error(ErrorKind::NoSelector))??;
        let second_name = names.next().transpose()?;

        let mut found = false;
        for (position, (system, name)) in events.clone().enumerate() {
            let (system, name) = (system.as_bytes(), name.as_bytes());
            let matches = match &second_name {
                Some(second_name) => first_name.is_match(system) && second_name.is_match(name),
                None => first_name.is_match(system) || first_name.is_match(name),
            };
            found |= matches;
            if matches && !std::mem::replace(&mut taken[position], true) {
                selected.push(position);
            }
        }
        if !found {
            return Err(error(ErrorKind::NoSuchEvent(excerpt(selector))));
        }
    }
    Ok(selected)
}
