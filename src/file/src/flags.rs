//! The state of the CPU when an event was recorded.

/// An event's `common_flags`; from [`Event::flags`](crate::Event::flags). The first columns of the
/// kernel's latency format, such as `dNh`, show them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub(crate) u8);

impl Flags {
    /// The field as it was recorded.
    pub fn bits(self) -> u8 {
        self.0
    }

    /// Whether interrupts were disabled.
    pub fn irqs_disabled(self) -> bool {
        self.0 & 0x01 != 0
    }

    /// Whether the running task had been asked to give up the CPU.
    pub fn needs_reschedule(self) -> bool {
        self.0 & 0x04 != 0
    }

    /// Whether the CPU was handling a hard interrupt.
    pub fn in_hard_irq(self) -> bool {
        self.0 & 0x08 != 0
    }

    /// Whether the CPU was handling a soft interrupt, which a hard one may have interrupted.
    pub fn in_soft_irq(self) -> bool {
        self.0 & 0x10 != 0
    }

    /// Whether the CPU was handling a non-maskable interrupt.
    pub fn in_nmi(self) -> bool {
        self.0 & 0x40 != 0
    }
}
