//! The spans that programs mark.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::frames::Frames;
use super::ledger::{At, Ledger};
use super::scheduling::Scheduling;
use super::{Detail, Kind, Marker, Name, Span, Status};

/// The process, name and id of an `S` marker.
type Key = (i32, Name, i64);

#[derive(Default)]
pub(super) struct Markers {
    /// Those of `B` markers.
    pub frames: Frames,
    /// Those of `S` markers. If several have one key, `F` ends the latest.
    started: HashMap<Key, Vec<Span>>,
}

impl Markers {
    pub fn mark(&mut self, text: &[u8], at: At, states: &mut Scheduling, out: &mut Ledger) {
        let open = |process, name, id, out: &mut Ledger| {
            out.open(Kind::Markers, name, Detail::Marker { process, id }, at)
        };
        match Marker::parse(text) {
            Marker::Begin { process, name } => {
                let span = open(Some(process), out.names.of(name), None, out);
                let span = Span { states: states.totals(Kind::Markers, at), ..span };
                self.frames.push(at.thread(), span, (0, 0), out);
            }
            Marker::End { process } => {
                let was_open =
                    self.frames.pop(at.thread(), out, |span, out| states.close(span, at, out));
                if !was_open {
                    let span = open(process, Name::UNKNOWN, None, out);
                    out.give_without_start(span, at.thread() as u64, 0);
                }
            }
            Marker::Start { process, name, id } => {
                let span = open(Some(process), out.names.of(name), Some(id), out);
                self.started.entry((process, span.name, id)).or_default().push(span);
            }
            Marker::Finish { process, name, id } => {
                let key = (process, out.names.of(name), id);
                if let Some(mut span) = self.take_started(key) {
                    out.close(&mut span, at);
                    return out.give(span);
                }
                let span = open(Some(process), key.1, Some(id), out);
                out.give_without_start(span, FixedState::default().hash_one(key), 0);
            }
            _ => {}
        }
    }

    fn take_started(&mut self, key: Key) -> Option<Span> {
        let Entry::Occupied(mut spans) = self.started.entry(key) else { return None };
        let span = spans.get_mut().pop();
        if spans.get().is_empty() {
            spans.remove();
        }
        span
    }

    pub fn abandon_all(&mut self, time: u64, status: Status, out: &mut Ledger) {
        self.frames.abandon(None, time, status, out);
        for (key, spans) in std::mem::take(&mut self.started) {
            for span in spans {
                out.expect_end(Kind::Markers, FixedState::default().hash_one(key), status);
                out.abandon(span, time, status);
            }
        }
    }
}
