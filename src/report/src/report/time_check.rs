//! `--ts-check`: times that go backwards on a CPU.

use std::collections::HashMap;

use tep_file::Event;

use super::context::Context;

pub(super) struct TimeCheck {
    warn: fn(&str),
    /// The time of the latest line of each buffer and CPU.
    latest: HashMap<(usize, Option<u32>), u64>,
}

impl TimeCheck {
    pub fn new(warn: fn(&str)) -> Self {
        Self { warn, latest: HashMap::new() }
    }

    pub fn see(&mut self, event: &Event<'_>, context: &Context<'_>) {
        let time = event.time();
        let before = self.latest.insert((event.buffer(), event.cpu()), time);
        let Some(before) = before.filter(|before| *before > time) else { return };
        let step = before - time;
        let [before, time] = [before, time].map(|it| it.wrapping_sub(context.origin) as i64);
        let (prefix, cpu) = (context.prefixes[event.buffer()].trim_start(), event.cpu());
        let cpu = cpu.map_or("?".into(), |cpu| cpu.to_string());
        (self.warn)(&format!(
            "{prefix}WARNING: Record on cpu {cpu} went backwards: {before} to {time} delta: -{step}\n\n"
        ));
    }
}
