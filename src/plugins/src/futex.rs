//! The futex plugin: names the operation, and shows the arguments that futex(2) gives it.

use crate::handler::{Handler, Need, Outcome, number};
use crate::line::Line;

const ARGUMENTS: &[Need] = &[
    number(c"uaddr"),
    number(c"op"),
    number(c"val"),
    number(c"utime"),
    number(c"uaddr2"),
    number(c"val3"),
];

pub(crate) const HANDLERS: &[Handler] =
    &[Handler::new(c"syscalls", c"sys_enter_futex", ARGUMENTS, futex)];

const PRIVATE_FLAG: u64 = 128;
const CLOCK_REALTIME: u64 = 256;

/// What an argument means to an operation.
#[derive(Clone, Copy)]
enum Use {
    /// `val` is the value that the futex should hold.
    Expected,
    /// `val` is a number of waiters or of a signal.
    Count,
    Timeout,
    /// `utime` is a second number of waiters.
    SecondCount,
    SecondFutex,
    ThirdValue,
}

/// The numbers are those of `<linux/futex.h>`, and the arguments those of futex(2).
fn operation(command: u64) -> Option<(&'static str, &'static [Use])> {
    use Use::*;
    Some(match command {
        0 => ("WAIT", &[Expected, Timeout]),
        1 => ("WAKE", &[Count]),
        2 => ("FD", &[Count]),
        3 => ("REQUEUE", &[Count, SecondCount, SecondFutex]),
        4 => ("CMP_REQUEUE", &[Count, SecondCount, SecondFutex, ThirdValue]),
        5 => ("WAKE_OP", &[Count, SecondCount, SecondFutex, ThirdValue]),
        6 => ("LOCK_PI", &[Timeout]),
        7 => ("UNLOCK_PI", &[]),
        8 => ("TRYLOCK_PI", &[]),
        9 => ("WAIT_BITSET", &[Expected, Timeout, ThirdValue]),
        10 => ("WAKE_BITSET", &[Count, ThirdValue]),
        11 => ("WAIT_REQUEUE_PI", &[Expected, Timeout, SecondFutex, ThirdValue]),
        12 => ("CMP_REQUEUE_PI", &[Count, SecondCount, SecondFutex, ThirdValue]),
        _ => return None,
    })
}

fn futex(line: &mut Line<'_, '_>) -> Outcome {
    let [uaddr, op, val, utime, uaddr2, val3] = line.fields().map(|field| line.unsigned(field));
    let Some((name, uses)) = operation(op & !(PRIVATE_FLAG | CLOCK_REALTIME)) else {
        return Outcome::PrintFormat;
    };
    line.text("op=FUTEX_").text(name);
    if op & PRIVATE_FLAG != 0 {
        line.text("|FUTEX_PRIVATE_FLAG");
    }
    if op & CLOCK_REALTIME != 0 {
        line.text("|FUTEX_CLOCK_REALTIME");
    }
    line.text(" uaddr=0x").padded_hex(uaddr, 8);
    for argument in uses {
        match argument {
            Use::Expected => line.text(" val=0x").padded_hex(val, 8),
            Use::Count => line.text(" val=").decimal(val),
            Use::Timeout => line.text(" utime=0x").padded_hex(utime, 8),
            Use::SecondCount => line.text(" val2=").decimal(utime),
            Use::SecondFutex => line.text(" uaddr2=0x").padded_hex(uaddr2, 8),
            Use::ThirdValue => line.text(" val3=0x").padded_hex(val3, 8),
        };
    }
    Outcome::Done
}
