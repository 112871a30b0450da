//! The table of hottest functions.

use tep_analysis::spans::Value;
use tep_analysis::stat::{Hot, Profile, SampleKey};

use super::{rest, value_text};
use crate::counted;
use crate::table::Table;
use crate::terminal::on_one_line;

/// A blank line, a heading, and the first `top` of `groups`, which are those of `profile`. With a
/// profile from `before`, each share is shown as it was there too.
pub fn profile(
    (event, profile): (&str, &Profile),
    by: &[SampleKey],
    groups: &[(&[Value<'static>], &Hot)],
    before: Option<&Profile>,
    top: usize,
) -> String {
    let mut table = Table::new([true; 3].into_iter().chain(by.iter().map(|_| false)));
    table.push(
        ["self", "total", "count"]
            .into_iter()
            .chain(by.iter().map(|it| it.name()))
            .map(String::from),
    );
    let figures = |profile: &Profile, hot: &Hot| {
        let [own, total] = [hot.own, hot.total].map(|it| format!("{:.1}%", profile.percent(it)));
        [own, total, hot.count.to_string()]
    };
    for (key, hot) in groups.iter().take(top) {
        let mut cells = figures(profile, hot);
        if let Some(before) = before {
            let old = figures(before, &before.groups.get(*key).copied().unwrap_or_default());
            cells.iter_mut().zip(old).for_each(|(cell, old)| *cell = format!("{old} > {cell}"));
        }
        table.push(cells.into_iter().chain(key.iter().map(value_text)));
    }
    let earlier = before.map(|it| format!("{} > ", it.count)).unwrap_or_default();
    let (event, mut text) = (on_one_line(event.as_bytes()), String::new());
    table.write(
        &format!("Samples of {event}: {earlier}{}", counted(profile.count, "sample")),
        &mut text,
    );
    text + &rest(groups.len(), top)
}
