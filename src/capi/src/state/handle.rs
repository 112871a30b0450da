//! The handle: what it holds, and how a call that may run callbacks refers to it.

use std::ffi::c_int;
use std::fmt::Arguments;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicI32, Ordering};

use tep_core::facts::Facts;
use tep_core::{ByteOrder, Kernel, Machine};
use tep_ctypes::{tep_flag, tep_handle};

use super::comms::Comms;
use super::event::{Event, EventTable};
use super::handlers::PendingHandlers;
use super::host::Resolver;
use super::plugin::PluginPaths;
use super::print::{LineFormats, PrintFunctions, Programs};
use super::settings::Settings;
use crate::ffi::{Call, Opaque, log};

/// Everything that is known about one trace.
pub(crate) struct Handle {
    references: AtomicI32,
    pub(crate) flags: AtomicI32,
    settings: Settings,
    pub(crate) kernel: Kernel,
    pub(crate) comms: Comms,
    pub(crate) events: EventTable,
    pub(super) pending_handlers: PendingHandlers,
    pub(super) print_functions: PrintFunctions,
    pub(crate) resolver: Option<Resolver>,
    pub(super) programs: Programs,
    pub(super) line_formats: LineFormats,
    pub(crate) plugin_paths: PluginPaths,
}

impl Opaque for tep_handle {
    type State = Handle;
}

impl Handle {
    /// A handle with one reference, for a trace of this machine.
    pub(crate) fn new(facts: Option<Facts>) -> Self {
        let mut kernel = Kernel::new(Machine::HOST);
        kernel.facts = facts;
        Self {
            references: AtomicI32::new(1),
            flags: AtomicI32::new(0),
            settings: Settings::default(),
            kernel,
            comms: Comms::default(),
            events: EventTable::default(),
            pending_handlers: PendingHandlers::default(),
            print_functions: PrintFunctions::default(),
            resolver: None,
            programs: Programs::default(),
            line_formats: LineFormats::default(),
            plugin_paths: PluginPaths::default(),
        }
    }

    pub(crate) fn references(&self) -> c_int {
        self.references.load(Ordering::Relaxed)
    }

    pub(crate) fn add_reference(&self) {
        self.references.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    #[inline]
    pub(crate) fn order(&self) -> ByteOrder {
        self.kernel.machine.order
    }

    pub(super) fn has_flag(&self, flag: tep_flag) -> bool {
        self.flags.load(Ordering::Relaxed) & flag as c_int != 0
    }
}

/// A handle during one call. Its state is borrowed anew for each use, and running a callback needs
/// this value to itself, so no such borrow outlasts one.
pub(crate) struct HandleRef<'c> {
    call: &'c mut Call,
    tep: NonNull<tep_handle>,
}

impl<'c> HandleRef<'c> {
    /// `None` for NULL.
    ///
    /// # Safety
    /// `tep` is NULL or a handle that stays live for `'c`, and that no other thread changes.
    #[inline]
    pub(crate) unsafe fn new(call: &'c mut Call, tep: *mut tep_handle) -> Option<Self> {
        NonNull::new(tep).map(|tep| Self { call, tep })
    }

    #[inline]
    pub(crate) fn get(&self) -> &Handle {
        // SAFETY: `self.tep` is live and not NULL, and no other thread changes it.
        unsafe { self.call.get(self.tep.as_ptr()).unwrap_unchecked() }
    }

    /// # Safety
    /// No other thread uses the handle during the borrow.
    pub(crate) unsafe fn get_mut(&mut self) -> &mut Handle {
        // SAFETY: `self.tep` is live and not NULL, and no other thread uses it.
        unsafe { self.call.get_mut(self.tep.as_ptr()).unwrap_unchecked() }
    }

    pub(super) fn as_ptr(&self) -> *mut tep_handle {
        self.tep.as_ptr()
    }

    /// The call, to run foreign code with.
    pub(super) fn call(&mut self) -> &mut Call {
        self.call
    }

    pub(super) fn warn(&mut self, message: Arguments<'_>) {
        log::warning(self.call, message);
    }

    /// The event of a record. Unlike the rest of the handle, it may be held across a callback.
    #[inline]
    pub(super) fn event_of(&self, record: &[u8]) -> Option<&'c Event> {
        let event = NonNull::from(self.get().events.by_record(record, self.get().order())?);
        // SAFETY: an event neither changes nor moves while its handle is live, which is for `'c`.
        Some(unsafe { event.as_ref() })
    }

    /// Changes the settings, and with them the machine that programs are compiled for. Setting what
    /// is set already writes nothing: rasdaemon's threads do that before each record.
    ///
    /// # Safety
    /// If a value changes, no other thread uses the handle.
    #[inline]
    pub(crate) unsafe fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        let mut settings = self.get().settings;
        change(&mut settings);
        if settings == self.get().settings {
            return;
        }
        // SAFETY: a value has changed, so no other thread uses the handle.
        let handle = unsafe { self.get_mut() };
        handle.settings = settings;
        if settings.machine() != handle.kernel.machine {
            handle.kernel.machine = settings.machine();
            handle.reconsider_facts();
            handle.programs.discard();
        }
    }
}

/// Drops a reference to a handle, and frees it with the last one.
///
/// # Safety
/// `tep` is NULL or a live handle, of which the caller owns a reference.
pub(crate) unsafe fn release(call: &mut Call, tep: *mut tep_handle) {
    // SAFETY: `tep` is NULL or live, and after its last reference nothing else uses it.
    unsafe {
        if call.get(tep).is_some_and(|handle| handle.references.fetch_sub(1, Ordering::AcqRel) == 1)
        {
            drop(call.take(tep));
        }
    }
}
