//! The tables of spans.

use tep_analysis::spans::ValueType;
use tep_analysis::stat::{Distribution, Group, Measure, Summary};

use super::{Units, attribute_text, rest, title};
use crate::counted;
use crate::table::Table;

fn heading(summary: &Summary) -> String {
    let note = summary.left_out.text().map(|note| format!("; {note}")).unwrap_or_default();
    format!("{}: {}{note}", title(summary.kind), counted(summary.durations.count(), "span"))
}

fn new_table(summary: &Summary, figures: impl IntoIterator<Item = String>) -> Table {
    let figures: Vec<_> = figures.into_iter().collect();
    let keys = summary.by.iter().map(|it| it.value_type() != ValueType::Text);
    let mut table = Table::new(keys.chain(figures.iter().map(|_| true)));
    table.push(summary.by.iter().map(|it| it.name().into()).chain(figures));
    table
}

fn key_cells(summary: &Summary, group: &Group, units: Units) -> Vec<String> {
    summary.by.iter().zip(&group.key).map(|(it, value)| attribute_text(*it, value, units)).collect()
}

fn figure(measure: Measure, group: &Group, units: Units) -> String {
    let value = measure.value(group);
    if measure.is_time() { units.duration(value) } else { value.to_string() }
}

fn rows(summary: &Summary, groups: &[&Group], units: Units) -> String {
    if groups.is_empty() {
        return format!("\n{}\n", heading(summary));
    }
    let (measures, mut text) = (Measure::of(summary.kind), String::new());
    let mut table = new_table(summary, measures.iter().map(|it| it.name()));
    for group in groups {
        let figures = measures.iter().map(|measure| figure(*measure, group, units));
        table.push(key_cells(summary, group, units).into_iter().chain(figures));
    }
    table.write(&heading(summary), &mut text);
    text
}

/// A blank line, a heading, and the first `top` groups in the order of `sort`.
pub fn table(summary: &Summary, sort: Option<Measure>, top: usize, units: Units) -> String {
    let groups = summary.sorted(sort);
    rows(summary, &groups[..top.min(groups.len())], units) + &rest(groups.len(), top)
}

/// A kind's part of the overview. `files` are the words that name the traces in a command.
pub fn overview_of(summary: &Summary, top: usize, files: &str, units: Units) -> String {
    let groups = summary.sorted(Some(Measure::first_of(summary.kind)));
    rows(summary, &groups[..top.min(groups.len())], units)
        + &format!("  more: tep stat {} {files} [--worst 3]\n", summary.kind)
}

/// A bar for each power of two.
pub fn histogram(durations: &Distribution, units: Units) -> String {
    const WIDTH: u64 = 40;
    let (counts, mut text) = (durations.by_bits(), String::new());
    let used = || (0..counts.len()).filter(|bits| counts[*bits] > 0);
    let most = counts.iter().copied().fold(1, u64::max);
    let mut table = Table::new([true, true, false]);
    for bits in used().next().into_iter().flat_map(|first| first..=used().next_back().unwrap_or(0))
    {
        let bar = "#".repeat((counts[bits] * WIDTH).div_ceil(most) as usize);
        table.row([&units.duration((1u128 << bits >> 1) as u64), &counts[bits], &bar]);
    }
    table.write("Durations, from", &mut text);
    text
}

/// Each group's figures in `before` and in `summary`, the largest change in `sort` first.
pub fn comparison(
    summary: &Summary,
    before: &Summary,
    sort: Option<Measure>,
    top: usize,
    units: Units,
) -> String {
    let mut measures =
        vec![Measure::Count, Measure::Percentile(50), Measure::Percentile(99), Measure::Max];
    let changed = sort.unwrap_or(Measure::Total);
    measures.retain(|it| *it != changed);
    measures.push(changed);
    let headings = measures.iter().map(|it| it.name()).chain(["change".into()]);
    let (mut table, pairs) = (new_table(summary, headings), summary.against(before, sort));
    for pair in pairs.iter().take(top) {
        let both = |measure: &Measure| {
            pair.map(|it| it.map_or("-".into(), |it| figure(*measure, it, units))).join(" > ")
        };
        let change = match pair.map(|it| it.map(|group| changed.value(group) as f64)) {
            [None, _] => "new".into(),
            [_, None] => "gone".into(),
            [Some(old), Some(new)] if old > 0.0 => format!("{:+.0}%", 100.0 * (new - old) / old),
            _ => "-".into(),
        };
        let key = pair.iter().flatten().take(1).flat_map(|it| key_cells(summary, it, units));
        table.push(key.chain(measures.iter().map(both)).chain([change]));
    }
    let mut text = String::new();
    table.write(&format!("before: {}\nnow:    {}", heading(before), heading(summary)), &mut text);
    text + &rest(pairs.len(), top)
}
