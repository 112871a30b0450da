//! Runs one plugin of `tep-plugins` inside libtraceevent, through its public C interface.
//!
//! This crate is built once and linked into each `plugin_*.so`. There `entry.c` names one of the
//! `tep_standard_*` symbols, and the linker drops the other plugins. So every static here belongs to
//! one plugin.

#![no_std]

mod abi;
mod events;
mod format;
mod functions;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod host;
mod lazy;
mod options;
mod runtime;
mod state;

use core::ffi::c_int;

use tep_ctypes::tep_handle;
use tep_plugins::Plugin;

/// A plugin, and the parts of this crate that it needs. The linker drops the other parts.
struct Parts {
    plugin: &'static Plugin,
    events: Option<Part>,
    functions: Option<Part>,
    options: Option<Part>,
}

/// Each function takes a live handle that no other thread uses.
struct Part {
    /// Returns whether the library took everything.
    register: unsafe fn(*mut tep_handle) -> bool,
    unregister: unsafe fn(*mut tep_handle),
}

impl Parts {
    const fn of(plugin: &'static Plugin) -> Self {
        const fn needed(is_needed: bool, part: Part) -> Option<Part> {
            if is_needed { Some(part) } else { None }
        }
        let events = Part { register: events::register, unregister: events::unregister };
        let functions = Part { register: functions::register, unregister: functions::unregister };
        let options = Part { register: options::register, unregister: options::unregister };
        Self {
            plugin,
            events: needed(!plugin.handlers.is_empty(), events),
            functions: needed(!plugin.functions.is_empty(), functions),
            options: needed(matches!(plugin.name.as_bytes(), b"function"), options),
        }
    }

    fn each(&self) -> impl Iterator<Item = &Part> {
        [&self.options, &self.functions, &self.events].into_iter().flatten()
    }
}

macro_rules! name_plugins {
    ($($symbol:ident = $plugin:ident,)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(non_upper_case_globals)]
        static $symbol: &Parts = &Parts::of(&tep_plugins::$plugin);
    )*
        #[cfg(feature = "fuzzing")]
        static ALL: &[&Parts] = &[$($symbol),*];
    };
}

name_plugins! {
    tep_standard_cfg80211 = CFG80211,
    tep_standard_function = FUNCTION,
    tep_standard_futex = FUTEX,
    tep_standard_hrtimer = HRTIMER,
    tep_standard_jbd2 = JBD2,
    tep_standard_kmem = KMEM,
    tep_standard_kvm = KVM,
    tep_standard_mac80211 = MAC80211,
    tep_standard_net = NET,
    tep_standard_sched_switch = SCHED_SWITCH,
    tep_standard_scsi = SCSI,
    tep_standard_tlb = TLB,
    tep_standard_xen = XEN,
}

fn parts() -> &'static Parts {
    // SAFETY: entry.c returns the value of one of the statics above.
    unsafe { &*abi::shell_plugin().cast() }
}

/// The plugin that this file is.
fn plugin() -> &'static Plugin {
    parts().plugin
}

/// Registers the plugin's handlers, print functions and options. Returns -1 if memory ran out.
///
/// # Safety
/// `tep` is a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_loader(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is live, and no other thread uses it.
    let refused = parts().each().filter(|part| !unsafe { (part.register)(tep) }).count();
    if refused == 0 { 0 } else { -1 }
}

/// Undoes one call of the loader.
///
/// # Safety
/// `tep` is a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_unloader(tep: *mut tep_handle) -> c_int {
    // SAFETY: `tep` is live, and no other thread uses it.
    parts().each().for_each(|part| unsafe { (part.unregister)(tep) });
    0
}
