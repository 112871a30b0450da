//! Runs one plugin of `tep-plugins` inside libtraceevent, through its public C interface.
//!
//! This crate is built once and linked into each `plugin_*.so`. There `entry.c` names one of the
//! `tep_standard_*` symbols, and the linker drops the other plugins. So every static here belongs to
//! one plugin.

#![no_std]

extern crate alloc;

mod abi;
mod events;
mod format;
mod functions;
mod host;
mod lock;
mod options;
mod runtime;

use core::ffi::c_int;

use tep_plugins::Plugin;

macro_rules! name_plugins {
    ($($symbol:ident = $plugin:ident,)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(non_upper_case_globals)]
        static $symbol: &Plugin = &tep_plugins::$plugin;
    )*};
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

/// The plugin that this file is.
fn plugin() -> &'static Plugin {
    // SAFETY: entry.c returns the value of one of the statics above.
    unsafe { &*abi::shell_plugin().cast() }
}

fn has_options() -> bool {
    plugin().name == "function"
}

/// Registers the plugin's handlers, print functions and options. Returns -1 if memory ran out.
///
/// # Safety
/// `tep` is a live handle.
#[unsafe(no_mangle)]
unsafe extern "C" fn tep_plugin_loader(tep: *mut abi::Handle) -> c_int {
    if has_options() {
        options::add();
    }
    // SAFETY: the caller's promise.
    unsafe {
        functions::register(tep);
        if events::register(tep).is_some() { 0 } else { -1 }
    }
}

/// Undoes one call of the loader.
///
/// # Safety
/// `tep` is a live handle with which no thread is printing.
#[unsafe(no_mangle)]
unsafe extern "C" fn tep_plugin_unloader(tep: *mut abi::Handle) -> c_int {
    if has_options() {
        options::remove();
    }
    // SAFETY: the caller's promise.
    unsafe {
        functions::unregister(tep);
        events::unregister(tep);
    }
    0
}
