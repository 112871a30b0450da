//! Kernel events, which Perfetto takes in bundles of one CPU.

use super::wire::{Message, Origin};

/// Perfetto refuses a whole file that has a higher CPU.
pub(super) const HIGHEST_CPU: u32 = 1023;
const FTRACE_EVENTS: u32 = 1;
const CPU: u32 = 1;
const EVENT: u32 = 2;
const LOST_EVENTS: u32 = 3;
const LARGEST: usize = 64 << 10;

/// The events of each CPU that are not in a packet yet.
#[derive(Default)]
pub(super) struct Bundles(Vec<Message>);

/// Where and when an event happened.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub time: u64,
    pub cpu: u32,
    pub pid: i32,
}

impl Bundles {
    /// `fill` appends the fields of the payload that has the number `payload`.
    #[inline]
    pub fn add(
        &mut self,
        at: Place,
        payload: u32,
        fill: impl FnOnce(&mut Message) -> &mut Message,
    ) -> usize {
        let cpu = at.cpu.min(HIGHEST_CPU) as usize;
        if self.0.len() <= cpu {
            self.0.resize_with(cpu + 1, Message::default);
        }
        let before = self.0[cpu].0.len();
        let event = self.0[cpu].message(EVENT, |event| {
            event.number(1, at.time).number(2, u64::from(at.pid as u32)).message(payload, fill)
        });
        event.0.len() - before
    }

    /// Moves all events into packets.
    pub fn flush(&mut self, origin: Origin, out: &mut Message) {
        for (events, cpu) in self.0.iter_mut().zip(0..) {
            for piece in super::wire::pieces(&events.0, LARGEST) {
                put_bundle(origin, cpu, out, |bundle| bundle.raw(piece));
            }
            events.0.clear();
        }
    }
}

/// Tells Perfetto that a CPU has lost events, which its UI then warns of.
pub(super) fn put_loss(origin: Origin, cpu: u32, out: &mut Message) {
    put_bundle(origin, cpu.min(HIGHEST_CPU), out, |bundle| bundle.number(LOST_EVENTS, 1));
}

pub(super) fn put_bundle(
    origin: Origin,
    cpu: u32,
    out: &mut Message,
    fill: impl FnOnce(&mut Message) -> &mut Message,
) {
    origin.packet(out, |packet| {
        packet.message(FTRACE_EVENTS, |bundle| fill(bundle.number(CPU, cpu.into())))
    });
}
