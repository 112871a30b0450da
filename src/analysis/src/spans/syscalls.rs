//! The spans of system calls.
//!
//! With both `raw_syscalls` and `syscalls`, each call is recorded twice, in either order. It is then
//! one span, with the times of the raw events.

use foldhash::HashMap;

use super::ledger::{At, Ledger};
use super::scheduling::Scheduling;
use super::{Detail, Kind, Name, Span, Status};
use crate::descriptors::{Descriptor, Descriptors};

/// One of the two families of events, and a call's number.
pub(super) type CallId = (bool, i64);

struct Call {
    span: Span,
    number: i64,
    has_raw: bool,
    has_named: bool,
}

#[derive(Default)]
struct Thread {
    /// The call in progress. One that has ended stays here while its second exit may yet choose it.
    call: Option<Call>,
    last_exit: u64,
    /// After an exit, whether that was a raw one. The other family's may follow.
    after_exit: Option<bool>,
}

#[derive(Default)]
pub(super) struct Syscalls {
    threads: HashMap<i32, Thread>,
    /// Each call's name, and whether that is more than its number.
    names: HashMap<CallId, (Name, bool)>,
}

impl Syscalls {
    #[inline]
    fn name(&mut self, id: CallId, at: At, out: &mut Ledger) -> (Name, bool) {
        *self.names.entry(id).or_insert_with(|| match at.event.syscall_name() {
            Some(name) => (out.names.of(name.as_bytes()), true),
            None => (out.names.of(format!("syscall_{}", id.1).as_bytes()), false),
        })
    }

    pub fn enter(
        &mut self,
        id @ (is_raw, number): CallId,
        descriptors: &Descriptors,
        at: At,
        scheduling: &mut Scheduling,
        out: &mut Ledger,
    ) {
        let (name, is_known) = self.name(id, at, out);
        let file = file_name(descriptors.file.as_ref(), out);
        let detail = Detail::Syscall { number: Some(number), result: None, file };
        let span = Span {
            states: scheduling.totals(Kind::Syscalls, at),
            ..out.open(Kind::Syscalls, name, detail, at)
        };
        let thread = self.threads.entry(at.pid).or_default();
        thread.after_exit = None;
        let is_twin = |call: &&mut Call| {
            let has_own_family = if is_raw { call.has_raw } else { call.has_named };
            call.number == number && !has_own_family && !call.span.has_end
        };
        if let Some(call) = thread.call.as_mut().filter(is_twin) {
            let first = call.span;
            call.span = Span {
                name: if is_known { name } else { first.name },
                detail: if file.is_some() { detail } else { first.detail },
                is_chosen: first.is_chosen || span.is_chosen,
                ..if is_raw { span } else { first }
            };
            (call.has_raw, call.has_named) = (true, true);
            return;
        }
        let call = Call { span, number, has_raw: is_raw, has_named: !is_raw };
        if let Some(earlier) = thread.call.replace(call) {
            abandon(earlier, at.time, Status::Unfinished, out);
        }
    }

    pub fn exit(
        &mut self,
        (id @ (is_raw, number), result): (CallId, i64),
        descriptors: &Descriptors,
        at: At,
        scheduling: &mut Scheduling,
        out: &mut Ledger,
    ) {
        let thread = self.threads.entry(at.pid).or_default();
        let is_twin = thread.after_exit.take() == Some(!is_raw);
        thread.after_exit = (!is_twin).then_some(is_raw);
        let opened = file_name(descriptors.result.as_ref(), out);
        match thread.call.take() {
            Some(mut call) if call.span.has_end || call.has_raw && !is_raw => {
                call.span.is_chosen |= !is_raw && out.chooses(at);
                if call.span.has_end {
                    return out.give(call.span);
                }
                thread.call = Some(call);
                return;
            }
            // A raw exit may have another number than its entry, as after `rt_sigreturn`.
            Some(mut call) if is_raw || call.number == number => {
                scheduling.close(&mut call.span, at, out);
                if let Detail::Syscall { result: own, file, .. } = &mut call.span.detail {
                    (*own, *file) = (Some(result), opened.or(*file));
                }
                thread.last_exit = at.time;
                if is_raw && call.has_named && !is_twin && !call.span.is_chosen {
                    thread.call = Some(call);
                    return;
                }
                return out.give(call.span);
            }
            Some(other) => {
                abandon(other, at.time, Status::Unfinished, out);
                thread.last_exit = at.time;
            }
            None if is_twin => return,
            None => {}
        }
        let earliest = std::mem::replace(&mut thread.last_exit, at.time);
        let (name, _) = self.name(id, at, out);
        // A new task returns from the call that its parent made.
        let is_child = matches!(out.names.text(name), b"clone" | b"clone3" | b"fork" | b"vfork");
        if !(is_child && result == 0) {
            let detail =
                Detail::Syscall { number: Some(number), result: Some(result), file: opened };
            let span = out.open(Kind::Syscalls, name, detail, at);
            out.give_without_start(span, at.pid as u64, earliest);
        }
    }

    pub fn end_thread(&mut self, pid: i32, time: u64, out: &mut Ledger) {
        if let Some(call) = self.threads.remove(&pid).and_then(|thread| thread.call) {
            abandon(call, time, Status::Unfinished, out);
        }
    }

    pub fn abandon_all(&mut self, time: u64, status: Status, out: &mut Ledger) {
        for call in std::mem::take(&mut self.threads).into_values().flat_map(|thread| thread.call) {
            // These never return, and no switch has shown when the thread ended.
            if matches!(out.names.text(call.span.name), b"exit" | b"exit_group") {
                let start = call.span.start;
                abandon(call, start, Status::Unfinished, out);
                continue;
            }
            if !call.span.has_end {
                out.expect_end(Kind::Syscalls, call.span.pid as u64, status);
            }
            abandon(call, time, status, out);
        }
    }
}

fn abandon(call: Call, time: u64, status: Status, out: &mut Ledger) {
    match call.span.has_end {
        true => out.give(call.span),
        false => out.abandon(call.span, time, status),
    }
}

#[inline]
fn file_name(descriptor: Option<&Descriptor>, out: &mut Ledger) -> Option<Name> {
    Some(out.names.of(descriptor?.name().ok()?))
}
