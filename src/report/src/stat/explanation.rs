//! Where the time of one span went.

use std::path::Path;

use tep_analysis::spans::{Attribute, Detail, Explanation, Kind, Share, Shares, Value};

use super::units::Unit;
use super::{Units, attribute_text, shell_word};
use crate::table::Table;
use crate::terminal::on_one_line;

/// A blank line, and the explanation of a span of the trace at `path`.
pub fn explanation(it: &Explanation, path: &Path, units: Units) -> String {
    let (span, unit) = (&it.span, units.unit_for(it.span.duration()));
    let [start, end] = [span.start, span.end].map(|time| units.time(time));
    let ratio = match span.duration() as f64 / it.median as f64 {
        ratio if !ratio.is_finite() => String::new(),
        ratio => format!(", {ratio:.*} times the median", usize::from(ratio < 9.95)),
    };
    let title = format!(
        "{} #{}   {}   {start} to {end}   {} {}{ratio}",
        on_one_line(&it.name),
        it.ordinal,
        task(span.comm.get().unwrap_or_default(), Some(span.pid)),
        unit.digits(span.duration(), 3),
        unit.0,
    );
    let mut text = String::new();
    match states(it, unit) {
        Some(table) => table.write(&title, &mut text),
        None => text = format!("\n{title}\n"),
    }
    let mut line = |label: &str, content: String| {
        if !content.is_empty() {
            text += &format!("  {label}: {content}\n");
        }
    };
    let cpus = it.cpus.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    if let Detail::Wakeup { waker, waker_comm, waker_cpu, .. } = span.detail {
        let waker = task(waker_comm.get().unwrap_or_default(), Some(waker));
        let place = waker_cpu.map(|cpu| format!(" on CPU {cpu}")).unwrap_or_default();
        line(
            "woken by",
            match &it.waking_interrupt {
                Some(interrupt) => {
                    format!("{}{place}, which interrupted {waker}", on_one_line(interrupt))
                }
                None => waker + &place,
            },
        );
        line(&format!("waited on CPU {cpus}, behind"), shares(&it.behind, unit));
    } else {
        line("details", details(it, units));
        if it.is_of_one_thread() && span.states.is_none() {
            line(
                "states",
                "unknown; they need every sched_switch and sched_waking of its thread".into(),
            );
        }
    }
    line("children", shares(&it.children, unit));
    line("calls", shares(&it.calls, unit));
    line("interrupts", shares(&it.interrupts, unit));
    // The other end of a request or of an S marker may be on any CPU.
    let is_placed = !cpus.is_empty() && (span.kind == Kind::Irqs || span.states.is_some());
    let place = if is_placed { format!(" --cpu {cpus}") } else { String::new() };
    line(
        "its records",
        format!("tep report {}{place} --since {start} --until {end}", shell_word(path)),
    );
    text
}

fn states(it: &Explanation, unit: Unit) -> Option<Table> {
    let own = it.span.states.filter(|_| it.span.kind != Kind::Wakeups)?.all();
    let mut table = Table::new([false, true, true, false]);
    table.row([&"", &"this", &"median"]);
    let rows = [
        ("running", "", &Shares::default()),
        ("runnable", "behind", &it.behind),
        ("asleep", "ended by", &it.sleep_ended_by),
        ("uninterruptible", "ended by", &it.uninterruptible_ended_by),
    ];
    for (index, (name, word, who)) in rows.into_iter().enumerate() {
        let typical = it.typical.map(|(_, states)| states.all()[index]);
        let who =
            Some(shares(who, unit)).filter(|it| !it.is_empty()).map(|it| format!("  {word} {it}"));
        let median = typical.map_or("-".into(), |it| unit.digits(it, 3));
        if name != "uninterruptible" || own[index] > 0 || typical > Some(0) {
            table.row([&name, &unit.digits(own[index], 3), &median, &who.unwrap_or_default()]);
        }
    }
    Some(table)
}

/// The attributes that no other line shows.
fn details(it: &Explanation, units: Units) -> String {
    let is_news = |(attribute, value): &&(Attribute, Value)| {
        let is_own = Attribute::own(it.span.kind).iter().any(|own| own.name() == attribute.name());
        is_own
            && *value != Value::Null
            && !matches!(attribute.name(), "depth" | "process" | "self" | "asleep")
    };
    let text = |(it, value): &(Attribute, Value)| {
        format!("{} {}", it.name(), attribute_text(*it, value, units))
    };
    it.attributes.iter().filter(is_news).map(text).collect::<Vec<_>>().join(", ")
}

fn task(name: &[u8], pid: Option<i32>) -> String {
    let name = if name.is_empty() { "<...>".into() } else { on_one_line(name) };
    pid.into_iter().fold(name, |name, pid| format!("{name}-{pid}"))
}

fn shares(shares: &Shares, unit: Unit) -> String {
    const MOST: usize = 5;
    let all = shares.sorted();
    let text = |Share { name, pid, count, time }: &Share| {
        let times =
            if *count > 1 && pid.is_none() { format!(" ({count} times)") } else { String::new() };
        format!("{} {}{times}", task(name, *pid), unit.digits(*time, 3))
    };
    let mut parts: Vec<_> = all.iter().take(MOST).map(text).collect();
    if all.len() > MOST {
        let time = all[MOST..].iter().map(|it| it.time).fold(0, u64::saturating_add);
        parts.push(format!("{} more {}", all.len() - MOST, unit.digits(time, 3)));
    }
    parts.join(", ")
}
