//! The spans of the function graph, and those of work items, which are functions too.

use foldhash::HashMap;

use super::decode::Function;
use super::frames::Frames;
use super::ledger::{At, Ledger};
use super::scheduling::Scheduling;
use super::{Detail, Kind, Name, Span};

#[derive(Default)]
pub(super) struct Functions {
    pub frames: Frames,
    names: HashMap<u64, Name>,
}

impl Functions {
    #[inline]
    fn open(&mut self, function: Function, at: At, out: &mut Ledger) -> Span {
        let name = function.address.map_or(Name::UNKNOWN, |address| {
            *self.names.entry(address).or_insert_with(|| {
                let symbol = at.event.schema().symbol(address);
                let name = symbol.map_or_else(|| format!("{address:#x}").into(), |it| it.name);
                out.names.of(name.as_bytes())
            })
        });
        let detail = match (function.kind, function.tag.0) {
            (Kind::Work, address) => Detail::Work { address },
            (_, address) => Detail::Function { address },
        };
        out.open(function.kind, name, detail, at)
    }

    pub fn enter(&mut self, function: Function, at: At, states: &mut Scheduling, out: &mut Ledger) {
        let span =
            Span { states: states.totals(function.kind, at), ..self.open(function, at, out) };
        self.frames.push(at.thread(), span, function.tag, out);
    }

    pub fn exit(&mut self, function: Function, at: At, states: &mut Scheduling, out: &mut Ledger) {
        let (thread, tag) = (at.thread(), function.tag);
        // Whatever else is open at this depth or deeper has missed its return.
        while let Some(frame) = self.frames.of(thread).last().filter(|it| it.tag.1 >= tag.1) {
            if frame.tag == tag {
                self.frames.pop(thread, out, |span, out| states.close(span, at, out));
                return;
            }
            self.frames.abandon_innermost(thread, at.time, out);
        }
        let around = self.frames.of(thread);
        let (depth, earliest) = (around.len() as u32, around.last().map_or(0, |it| it.span.start));
        let span = Span { depth, ..self.open(function, at, out) };
        out.give_without_start(span, thread as u64, earliest);
    }
}
