//! The spans of hard and soft interrupts.

use foldhash::HashMap;

use super::decode::{Irq, IrqSource, text};
use super::frames::Frames;
use super::ledger::{At, Ledger};
use super::{Detail, Kind, Name, Span};

/// Real interrupts nest three or four deep. More are open only if their exits were not recorded.
const DEEPEST: usize = 16;

#[derive(Default)]
pub(super) struct Irqs {
    pub frames: Frames,
    /// The latest name of each line and vector.
    names: HashMap<(IrqSource, u32), Name>,
}

impl Irqs {
    fn open(&mut self, irq: Irq, at: At, out: &mut Ledger) -> Span {
        let Irq { source, number, name: field } = irq;
        let known = self.names.entry((source, number)).or_insert_with(|| {
            let name = match source {
                IrqSource::Handler => format!("irq {number}"),
                IrqSource::Vector => {
                    let event = at.event.event_type().name();
                    event.rsplit_once('_').map_or(event, |(vector, _)| vector).to_owned()
                }
                IrqSource::Soft => {
                    let name = field.and_then(|field| at.event.names(field).pop());
                    name.map_or_else(|| format!("softirq {number}"), String::from)
                }
            };
            out.names.of(name.as_bytes())
        });
        // Several handlers can share a line.
        let handler =
            field.filter(|_| source == IrqSource::Handler).and_then(|it| text(at.event, it));
        if let Some(handler) = handler.filter(|handler| *handler != out.names.text(*known)) {
            *known = out.names.of(handler);
        }
        out.open(Kind::Irqs, *known, Detail::Irq { is_soft: source == IrqSource::Soft, number }, at)
    }

    /// Gives up the open spans inside `irq`. Returns whether that is open itself.
    fn unwind_to(&mut self, irq: Irq, cpu: i32, time: u64, out: &mut Ledger) -> bool {
        let inside = self.frames.of(cpu).iter().rev().position(|frame| frame.tag == tag(irq));
        (0..inside.unwrap_or(0)).for_each(|_| self.frames.abandon_innermost(cpu, time, out));
        inside.is_some()
    }

    pub fn enter(&mut self, irq: Irq, at: At, out: &mut Ledger) {
        let Some(cpu) = at.event.cpu().map(|cpu| cpu as i32) else { return };
        if self.unwind_to(irq, cpu, at.time, out) || self.frames.of(cpu).len() >= DEEPEST {
            self.frames.abandon_innermost(cpu, at.time, out);
        }
        let span = self.open(irq, at, out);
        self.frames.push(cpu, span, tag(irq), out);
    }

    pub fn exit(&mut self, irq: Irq, at: At, out: &mut Ledger) {
        let Some(cpu) = at.event.cpu().map(|cpu| cpu as i32) else { return };
        if self.unwind_to(irq, cpu, at.time, out) {
            self.frames.pop(cpu, out, |span, out| out.close(span, at));
            return;
        }
        let earliest = self.frames.of(cpu).last().map_or(0, |frame| frame.span.start);
        let span = self.open(irq, at, out);
        out.give_without_start(span, cpu as u64, earliest);
    }
}

fn tag(irq: Irq) -> (u64, i32) {
    (irq.number.into(), irq.source as i32)
}
