//! The sched_switch plugin: short forms of switches and wake-ups, which also teach task names.

use tep_bytes::Layout;

use crate::handler::{Effect, Handler, Need, Outcome, array, number};
use crate::host::{TableKind, TableQuery};
use crate::line::Line;
use crate::table::{TableNeed, built_in};

const SWITCH: &[Need] = &[
    array(c"prev_comm").optional(),
    number(c"prev_pid"),
    number(c"prev_prio"),
    number(c"prev_state").optional(),
    array(c"next_comm").optional(),
    number(c"next_pid"),
    number(c"next_prio"),
];
const WAKEUP: &[Need] = &[
    array(c"comm").optional(),
    number(c"pid"),
    number(c"prio"),
    number(c"success").optional(),
    number(c"target_cpu").optional(),
];

pub(crate) const HANDLERS: &[Handler] = &[
    Handler::new(c"sched", c"sched_switch", SWITCH, switch)
        .with_tables(STATES)
        .changing(Effect::TaskNames),
    Handler::new(c"sched", c"sched_wakeup", WAKEUP, wakeup).changing(Effect::TaskNames),
    Handler::new(c"sched", c"sched_wakeup_new", WAKEUP, wakeup).changing(Effect::TaskNames),
];

/// The built-in letters serve a format that has no table. Evidence: they are the four on which the
/// formats of all observed kernels agree, from Linux 3.4 to 7.2. Higher bits have moved.
const STATES: &[TableNeed] = &[TableNeed {
    query: TableQuery { kind: TableKind::Flags, field: c"prev_state", given: None },
    built_in: &[built_in(1, "S"), built_in(2, "D"), built_in(4, "T"), built_in(8, "t")],
}];

fn switch(line: &mut Line<'_, '_>) -> Outcome {
    let [prev_comm, prev_pid, prev_prio, prev_state, next_comm, next_pid, next_prio] =
        line.fields();
    task(line, prev_comm, prev_pid, prev_prio);
    line.text(" ");
    if prev_state.is_some() {
        let bits = line.unsigned(prev_state) as u32;
        if !line.tables().first().is_some_and(|states| states.print_flags(bits, ["", "|"], line)) {
            line.text("R");
        }
    }
    line.text(" ==> ");
    task(line, next_comm, next_pid, next_prio);
    Outcome::Done
}

fn wakeup(line: &mut Line<'_, '_>) -> Outcome {
    let [comm, pid, prio, success, target_cpu] = line.fields();
    task(line, comm, pid, prio);
    if success.is_some() {
        let success = line.value(success);
        line.text(" success=").signed_decimal(success);
    }
    if target_cpu.is_some() {
        let cpu = line.value(target_cpu);
        let (sign, width) = if cpu < 0 { ("-", 2) } else { ("", 3) };
        line.text(" CPU:").text(sign).padded_decimal(cpu.unsigned_abs(), width);
    }
    Outcome::Done
}

/// `comm:pid [prio]`
#[inline]
fn task(
    line: &mut Line<'_, '_>,
    comm: &Option<Layout>,
    pid: &Option<Layout>,
    prio: &Option<Layout>,
) {
    // Deadline tasks have priority -1, and the oldest formats do not say which fields are signed.
    let (pid, prio) = (line.signed(pid), line.signed(prio));
    if comm.is_some() {
        let name = line.string(comm);
        line.host.register_task(pid as i32, name);
        line.bytes(name).text(":");
    }
    line.signed_decimal(pid).text(" [").signed_decimal(prio).text("]");
}
