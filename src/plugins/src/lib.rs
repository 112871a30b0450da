//! What the 13 standard plugins print. The `plugin_*.so` files and the `tep` command both run this
//! code, each through its own [`Host`].
//!
//! Look an event up with [`handler`], [bind](Handler::bind) the handler to the event's format once,
//! and [print](Binding::print) each record with the binding. No record makes a handler panic or read
//! outside it.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod call_stacks;
mod function;
mod functions;
mod futex;
mod handler;
mod host;
mod hrtimer;
mod kvm;
mod kvm_exits;
mod line;
mod mac80211;
mod memory;
mod sched;
mod table;

pub use call_stacks::{CallStacks, MAX_CALL_DEPTH, MAX_CPUS, enter_call};
pub use functions::{Parameter, PrintFunction, Returns};
pub use handler::{Binding, Effect, Handler, Outcome};
pub use host::{Format, Host, Options, Record, Symbol, TableKind, TableQuery};
pub use tep_bytes::{FieldFlags, Layout};
pub use tep_decoders::Arg;

/// One plugin: the events that it prints, and the functions that it offers to print formats.
#[derive(Debug)]
pub struct Plugin {
    /// The `NAME` in `plugin_NAME.so`.
    pub name: &'static str,
    /// Its event handlers.
    pub handlers: &'static [Handler],
    /// Its print functions.
    pub functions: &'static [PrintFunction],
}

macro_rules! plugins {
    ($($item:ident = $name:literal, $handlers:expr, $functions:expr;)*) => {
        $(
            #[doc = concat!("The ", $name, " plugin.")]
            pub static $item: Plugin =
                Plugin { name: $name, handlers: $handlers, functions: $functions };
        )*
        /// All the standard plugins.
        pub static PLUGINS: &[&Plugin] = &[$(&$item),*];
    };
}

plugins! {
    CFG80211 = "cfg80211", &[], functions::CFG80211;
    FUNCTION = "function", function::HANDLERS, &[];
    FUTEX = "futex", futex::HANDLERS, &[];
    HRTIMER = "hrtimer", hrtimer::HANDLERS, &[];
    JBD2 = "jbd2", &[], functions::JBD2;
    KMEM = "kmem", memory::KMEM, &[];
    KVM = "kvm", kvm::HANDLERS, functions::KVM;
    MAC80211 = "mac80211", mac80211::HANDLERS, &[];
    NET = "net", &[], functions::NET;
    SCHED_SWITCH = "sched_switch", sched::HANDLERS, &[];
    SCSI = "scsi", &[], functions::SCSI;
    TLB = "tlb", memory::TLB, &[];
    XEN = "xen", &[], functions::XEN;
}

/// The handler for an event, if a standard plugin has one.
pub fn handler(system: &[u8], event: &[u8]) -> Option<&'static Handler> {
    let mut handlers = PLUGINS.iter().flat_map(|plugin| plugin.handlers);
    handlers.find(|found| found.event.to_bytes() == event && found.system.to_bytes() == system)
}

/// The print function of this name, if a standard plugin has one.
pub fn print_function(name: &[u8]) -> Option<&'static PrintFunction> {
    PLUGINS.iter().flat_map(|plugin| plugin.functions).find(|found| found.name.to_bytes() == name)
}
