//! The handle: what it holds, and its life.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering};

use tep_core::format::HeaderPage;
use tep_core::{ByteOrder, Kernel, Machine};

use crate::event::{EventTable, PendingHandlers};
use crate::ffi::guard;
use crate::plugin::PluginPaths;
use crate::print::{LineFormats, PrintFunctions, Programs};
use crate::symbols::Resolver;

/// Everything that is known about one trace. Its members are private.
///
/// Any number of threads may look up, filter, print and register task names on one handle. Calls
/// that parse or set something need the handle to themselves.
pub struct tep_handle {
    references: AtomicI32,
    pub(crate) flags: AtomicI32,
    pub(crate) settings: Settings,
    pub(crate) kernel: Kernel,
    pub(crate) events: EventTable,
    pub(crate) pending_handlers: PendingHandlers,
    pub(crate) print_functions: PrintFunctions,
    pub(crate) resolver: Option<Resolver>,
    pub(crate) programs: Programs,
    pub(crate) line_formats: LineFormats,
    pub(crate) plugin_paths: PluginPaths,
}

/// What the caller said about the trace, as it said it.
pub(crate) struct Settings {
    pub(crate) cpus: c_int,
    pub(crate) long_size: c_int,
    pub(crate) page_size: c_int,
    pub(crate) file_order: ByteOrder,
    pub(crate) local_order: ByteOrder,
    pub(crate) header_page: HeaderPage,
    pub(crate) old_format: bool,
    pub(crate) test_filters: bool,
}

impl Settings {
    /// Callers may leave the long size unset; the page header or this machine's then stands in.
    fn machine(&self) -> Machine {
        let long_size = [self.long_size as u32, self.header_page.commit.size]
            .into_iter()
            .find(|size| matches!(size, 4 | 8))
            .map_or(Machine::HOST.long_size, |size| size as u8);
        let same = self.file_order == self.local_order;
        Machine { order: if same { ByteOrder::HOST } else { ByteOrder::HOST.swapped() }, long_size }
    }
}

impl tep_handle {
    /// The handle, to read. No such borrow may be held across a callback, which could change it.
    ///
    /// # Safety
    /// `tep` is NULL or a live handle, which nothing changes during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn get<'a>(tep: *const Self) -> Option<&'a Self> {
        // SAFETY: the caller's promise.
        unsafe { tep.as_ref() }
    }

    /// The handle, to change.
    ///
    /// # Safety
    /// `tep` is NULL or a live handle, which nothing else uses during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn get_mut<'a>(tep: *mut Self) -> Option<&'a mut Self> {
        // SAFETY: the caller's promise.
        unsafe { tep.as_mut() }
    }

    /// Changes the settings, and with them the machine that programs are compiled for.
    pub(crate) fn configure(&mut self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.settings);
        let machine = self.settings.machine();
        if machine != self.kernel.machine {
            self.kernel.machine = machine;
            self.programs.invalidate();
        }
    }

    #[inline(always)]
    pub(crate) fn order(&self) -> ByteOrder {
        self.kernel.machine.order
    }
}

/// Creates a handle with one reference, for a trace of this machine's byte order.
///
/// Returns the handle, or NULL on failure.
#[unsafe(no_mangle)]
pub extern "C" fn tep_alloc() -> *mut tep_handle {
    guard(std::ptr::null_mut(), || {
        Some(Box::into_raw(Box::new(tep_handle {
            references: AtomicI32::new(1),
            flags: AtomicI32::new(0),
            settings: Settings {
                cpus: 0,
                long_size: 0,
                page_size: 0,
                file_order: ByteOrder::HOST,
                local_order: ByteOrder::HOST,
                header_page: HeaderPage::default(),
                old_format: false,
                test_filters: false,
            },
            kernel: Kernel::new(Machine::HOST),
            events: EventTable::default(),
            pending_handlers: PendingHandlers::default(),
            print_functions: PrintFunctions::default(),
            resolver: None,
            programs: Programs::default(),
            line_formats: LineFormats::default(),
            plugin_paths: PluginPaths::default(),
        })))
    })
}

/// Adds a reference to a handle.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_ref(tep: *mut tep_handle) {
    // SAFETY: the caller's promise.
    if let Some(handle) = unsafe { tep_handle::get(tep) } {
        handle.references.fetch_add(1, Ordering::Relaxed);
    }
}

/// Drops a reference to a handle. With the last one go the handle, its events and fields, and every
/// string that it handed out.
///
/// # Safety
/// `tep` is NULL or a live handle, of which the caller owns a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_unref(tep: *mut tep_handle) {
    // SAFETY: the caller's promise; after the last reference nothing else uses the handle.
    guard((), || unsafe {
        let last = tep_handle::get(tep)?.references.fetch_sub(1, Ordering::AcqRel) == 1;
        last.then(|| drop(Box::from_raw(tep)))
    });
}

/// Drops a reference to a handle, as `tep_unref` does.
///
/// # Safety
/// `tep` is NULL or a live handle, of which the caller owns a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_free(tep: *mut tep_handle) {
    // SAFETY: the caller's promise.
    unsafe { tep_unref(tep) }
}

/// Returns the number of references to a handle, or 0 for NULL.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_get_ref(tep: *mut tep_handle) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { tep_handle::get(tep) }.map_or(0, |handle| handle.references.load(Ordering::Relaxed))
}
