//! The sched_switch plugin: short forms of switches and wake-ups, which also teach task names.

use crate::handler::{Effect, Handler, Need, Outcome, array, number};
use crate::host::{Field, Format};
use crate::line::Line;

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
    Handler::new(c"sched", c"sched_switch", SWITCH, switch).changing(Effect::TaskNames),
    Handler::new(c"sched", c"sched_wakeup", WAKEUP, wakeup).changing(Effect::TaskNames),
    Handler::new(c"sched", c"sched_wakeup_new", WAKEUP, wakeup).changing(Effect::TaskNames),
];

/// The letter for each bit of a task's state, or 0. The bits differ between kernel versions.
#[derive(Clone, Debug)]
pub(crate) struct StateLetters([u8; 32]);

impl StateLetters {
    /// Takes the letters from the event's print format, or else those of Linux 4.14 and later.
    pub fn of(format: &dyn Format) -> Self {
        let (mut letters, mut understood) = ([0; 32], true);
        format.flags(c"prev_state", &mut |mask, name| match (mask, name.first()) {
            (Some(mask), Some(&letter)) => {
                if let Some(slot @ 0) = letters.get_mut(mask.trailing_zeros() as usize) {
                    *slot = letter;
                }
            }
            _ => understood = false,
        });
        if !understood || letters == [0; 32] {
            letters = [0; 32];
            letters[..8].copy_from_slice(b"SDTtXZPI");
        }
        Self(letters)
    }
}

fn switch(line: &mut Line<'_, '_>) -> Outcome {
    let [prev_comm, prev_pid, prev_prio, prev_state, next_comm, next_pid, next_prio] =
        line.fields();
    task(line, prev_comm, prev_pid, prev_prio);
    line.text(" ");
    if prev_state.is_some() {
        state(line, line.unsigned(prev_state) as u32);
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
fn task(line: &mut Line<'_, '_>, comm: Option<Field>, pid: Option<Field>, prio: Option<Field>) {
    // Deadline tasks have priority -1, and the oldest formats do not say which fields are signed.
    let (pid, prio) = (line.signed(pid), line.signed(prio));
    if comm.is_some() {
        let name = line.string(comm);
        line.host.register_task(pid as i32, name);
        line.bytes(name).text(":");
    }
    line.signed_decimal(pid).text(" [").signed_decimal(prio).text("]");
}

fn state(line: &mut Line<'_, '_>, mut bits: u32) {
    let mut running = true;
    while bits != 0 {
        if let Some(&letter @ 1..) = line.binding.states.0.get(bits.trailing_zeros() as usize) {
            if !running {
                line.text("|");
            }
            line.bytes(&[letter]);
            running = false;
        }
        bits &= bits - 1;
    }
    if running {
        line.text("R");
    }
}
