//! libtraceevent as the host of a handler.

use core::ffi::{c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};

use tep_ctypes::trace_seq_fail::TRACE_SEQ__GOOD;
use tep_ctypes::{tep_event, tep_handle, tep_record, trace_seq};
use tep_plugins::{Host, Options, Symbol};

use crate::abi::{self, text};
use crate::state::State;

/// A `trace_seq` to append to.
pub struct Output(*mut trace_seq);

impl Output {
    /// # Safety
    /// `seq` is initialised, and only this thread uses it while the result lives.
    pub unsafe fn new(seq: *mut trace_seq) -> Self {
        Self(seq)
    }

    /// Copies `text` straight into the public buffer, if that has room.
    #[inline]
    fn put(&mut self, text: &[u8]) {
        // SAFETY: only this thread uses the sequence, and a good one's `buffer` has `buffer_size`
        // bytes.
        unsafe {
            let seq = &mut *self.0;
            let free = seq.buffer_size.saturating_sub(seq.len) as usize;
            if seq.state != TRACE_SEQ__GOOD || text.len() + 1 >= free {
                return self.put_by_library(text);
            }
            let end = seq.buffer.cast::<u8>().add(seq.len as usize);
            seq.len += text.len() as u32;
            // Programs read the buffer as a string without terminating it.
            end.add(text.len()).write(0);
            end.copy_from_nonoverlapping(text.as_ptr(), text.len());
        }
    }

    /// Only the library may grow the buffer, which it does when asked to add a byte to a full one.
    #[cold]
    #[inline(never)]
    fn put_by_library(&mut self, text: &[u8]) {
        for &byte in text {
            // SAFETY: the sequence is initialised, and only this thread uses it.
            if unsafe { abi::trace_seq_putc(self.0, byte) } <= 0 {
                break;
            }
        }
    }
}

impl core::fmt::Write for Output {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.put(text.as_bytes());
        Ok(())
    }
}

/// Calls `use_it` with `name` as a C string, cut to the length of the kernel's longest symbol.
#[inline]
fn with_c_string(name: &[u8], use_it: impl FnOnce(*const c_char)) {
    const LONGEST: usize = 512;
    let mut copy = MaybeUninit::<[u8; LONGEST + 1]>::uninit();
    let (start, len) = (copy.as_mut_ptr().cast::<u8>(), name.len().min(LONGEST));
    // SAFETY: `start` has room for `len` bytes and a NUL.
    unsafe {
        start.copy_from_nonoverlapping(name.as_ptr(), len);
        start.add(len).write(0);
    }
    use_it(start.cast());
}

/// The arguments of one call of an event handler.
pub struct Call<'t> {
    output: Output,
    tep: *mut tep_handle,
    /// A borrow from the handler's frame, which ties the names that are lent to this call.
    event: &'t *mut tep_event,
    record: *mut tep_record,
    state: &'t State,
    /// A name that the program has lent, or NULL.
    guest_function: *const c_char,
}

impl<'t> Call<'t> {
    /// # Safety
    /// The pointers are those that the library gives a handler, and `'t` ends before that returns.
    pub unsafe fn new(
        seq: *mut trace_seq,
        record: *mut tep_record,
        event: &'t *mut tep_event,
        state: &'t State,
    ) -> Self {
        // SAFETY: `seq` is initialised and lent to this thread, and `*event` is live.
        let (output, tep) = unsafe { (Output::new(seq), (**event).tep) };
        Self { output, tep, event, record, state, guest_function: null() }
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        if !self.guest_function.is_null() {
            // SAFETY: the program's hook lent `guest_function`, and the handler is done with it.
            unsafe { abi::shell_put_guest_function(self.guest_function) };
        }
    }
}

impl<'t> Host<'t> for Call<'t> {
    fn put(&mut self, text: &[u8]) {
        self.output.put(text);
    }

    fn put_time(&mut self, time: u64) {
        // SAFETY: `self.record` is live. A record of zeros is valid, and gets the members that the
        // library reads. `format` has one integer conversion.
        unsafe {
            let (data, size, cpu) = ((*self.record).data, (*self.record).size, (*self.record).cpu);
            let mut record = tep_record { ts: time, data, size, cpu, ..core::mem::zeroed() };
            let format = abi::shell_time_format();
            abi::tep_print_event(self.tep, self.output.0, &mut record, format, abi::TEP_PRINT_TIME);
        }
    }

    fn put_arguments(&mut self, function: &[u8], values: &[u8], width: usize) {
        let count = values.len().checked_div(width).unwrap_or(0) as c_int;
        // SAFETY: `values` holds `count` numbers, which the library only reads.
        with_c_string(function, |name| unsafe {
            abi::tep_btf_print_args(
                self.tep,
                self.output.0,
                values.as_ptr(),
                count,
                width as c_int,
                name,
            );
        });
    }

    fn symbol(&self, address: u64) -> Option<Symbol<'t>> {
        let (mut name, mut start) = (null(), 0);
        // SAFETY: `self.tep` is live, and keeps `name` beyond this handler's return.
        unsafe {
            abi::tep_find_function_info(self.tep, address, &mut name, &mut start, null_mut());
            (!name.is_null()).then(|| Symbol { name: text(self.event, name), start })
        }
    }

    fn guest_symbol(&mut self, address: u64) -> Option<Symbol<'t>> {
        if !self.guest_function.is_null() {
            return None;
        }
        let mut start = address;
        // SAFETY: the event and the record are live, and `name` is valid until `drop` returns it.
        unsafe {
            let name = abi::shell_get_guest_function(*self.event, self.record, &mut start);
            self.guest_function = name;
            (!name.is_null()).then(|| Symbol { name: text(self.event, name), start })
        }
    }

    fn long_size(&self) -> usize {
        // SAFETY: `self.tep` is live.
        match unsafe { abi::tep_get_long_size(self.tep) } {
            4 => 4,
            8 => 8,
            // Programs that trace the machine they run on need not set it.
            _ => size_of::<usize>(),
        }
    }

    fn options(&self) -> Options {
        crate::options::current()
    }

    fn register_task(&mut self, pid: i32, name: &[u8]) {
        // SAFETY: `self.tep` is live, and the library copies `name`.
        with_c_string(name, |name| unsafe {
            abi::tep_register_comm(self.tep, name, pid);
        });
    }

    fn enter_call(&mut self, cpu: i32, caller: &[u8], callee: Option<&[u8]>) -> usize {
        self.state.stack(cpu).map_or(0, |stack| tep_plugins::enter_call(stack, caller, callee))
    }
}
