//! The exports that make filters and match records against them.

mod error;
mod regex;
mod rules;
mod tree;

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;

use tep_core::ByteOrder;
use tep_core::filter::{Filter, Names, Rule, Verdict};

use self::regex::LibcRegex;
use self::rules::{Entry, Rules};
use crate::error::tep_strerror;
use crate::event::format_of;
use crate::ffi::{c_bytes, copy_truncated, guard, record_data, write_stdout};
use crate::handle::{tep_handle, tep_ref, tep_unref};
use crate::symbols::find_symbol;
use crate::types::tep_errno::{self, *};
use crate::types::{TEP_FILTER_ERROR_BUFSZ, tep_errno_int, tep_event_filter, tep_record};

/// Creates a filter with no rules, for the events of `tep`. It holds a reference to the handle.
///
/// Returns the filter, which `tep_filter_free` releases, or NULL on failure.
///
/// # Safety
/// `tep` is NULL or a live handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_alloc(tep: *mut tep_handle) -> *mut tep_event_filter {
    guard(null_mut(), || {
        let error_buffer = [0; TEP_FILTER_ERROR_BUFSZ];
        let public = tep_event_filter { tep, filters: 0, event_filters: null_mut(), error_buffer };
        // SAFETY: the caller's promise.
        unsafe { tep_ref(tep) };
        Some(Box::into_raw(Box::new(Rules::new(public))).cast())
    })
}

/// Frees a filter, and drops its reference to its handle.
///
/// # Safety
/// `filter` is NULL or a live filter that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_free(filter: *mut tep_event_filter) {
    // SAFETY: the caller's promise; a live filter came from a `Box` and owns a reference.
    guard((), || unsafe {
        let tep = Rules::get(filter)?.public.tep;
        drop(Box::from_raw(filter.cast::<Rules>()));
        tep_unref(tep);
        Some(())
    });
}

/// Removes every rule of a filter.
///
/// # Safety
/// `filter` is NULL or a live filter that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_reset(filter: *mut tep_event_filter) {
    // SAFETY: the caller's promise.
    guard((), || unsafe { Rules::get_mut(filter) }.map(|rules| rules.replace(Vec::new())));
}

/// Gives each event that `filter_str` selects a rule, in place of any that it has.
///
/// The string is `SELECTOR[,SELECTOR...][:EXPRESSION]`, as in
/// `sched/sched_switch: prev_pid > 100 && next_comm =~ "^ssh"`. A selector is `SYSTEM/EVENT`, or one
/// name that is tried against both; each name is a basic regular expression. Without an expression
/// every record of the events passes. A test of a field that an event lacks is false.
///
/// Returns 0, or a `tep_errno` that `tep_filter_strerror` explains. The rules are then unchanged.
///
/// # Safety
/// `filter` is a live filter that no other thread uses, and `filter_str` is a string. Either may be
/// NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_add_filter_str(
    filter: *mut tep_event_filter,
    filter_str: *const c_char,
) -> tep_errno {
    // SAFETY: the caller's promise. The filter keeps its handle, and so the events, alive.
    guard(TEP_ERRNO__MEM_ALLOC_FAILED, || unsafe {
        let Some(rules) = Rules::get_mut(filter) else { return Some(TEP_ERRNO__NO_FILTER) };
        let text = c_bytes(filter_str).unwrap_or_default();
        let handle = tep_handle::get(rules.public.tep);
        let events = handle.map_or(&[][..], |handle| handle.events.in_id_order());
        let formats: Vec<_> = events.iter().map(|&event| format_of(event)).collect();

        let buffer = &mut rules.public.error_buffer;
        buffer[0] = 0;
        let parsed = match Filter::parse(text, &formats) {
            Ok(filter) => filter.rules,
            Err(error) => {
                let (number, message) = error::describe(&error, text);
                copy_truncated(&message, buffer.as_mut_ptr(), buffer.len());
                return Some(number);
            }
        };
        let entries = parsed.into_iter().map(|(event, rule)| Entry::new(events[event], rule));
        let entries: Vec<_> = entries.collect::<Option<_>>()?;
        if handle?.settings.test_filters {
            for entry in entries.iter().rev() {
                let name = format_of(entry.event).name.as_bytes();
                write_stdout(&[b" '", name, b": ", &entry.text(), b"'\n"].concat());
            }
        }
        rules.add(entries);
        Some(TEP_ERRNO__SUCCESS)
    })
}

/// Copies to `buf` what was wrong with the last string given to `tep_filter_add_filter_str`, or, if
/// nothing more is known, the text of `err`. A text that does not fit is cut.
///
/// Returns 0, or -1 if `err` is not one of the library's error numbers or what was wrong is longer
/// than `buflen`.
///
/// # Safety
/// `filter` is NULL or a live filter. `buf` has room for `buflen` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_strerror(
    filter: *mut tep_event_filter,
    err: tep_errno_int,
    buf: *mut c_char,
    buflen: usize,
) -> c_int {
    // SAFETY: the caller's promise; the error buffer always has a NUL.
    guard(-1, || unsafe {
        crate::error::message(err)?;
        match Rules::get(filter).and_then(|rules| c_bytes(rules.public.error_buffer.as_ptr())) {
            Some(message @ [_, ..]) if !buf.is_null() && buflen > 0 => {
                copy_truncated(message, buf, buflen);
                (message.len() <= buflen).then_some(0)
            }
            _ => Some(tep_strerror(null_mut(), err, buf, buflen)),
        }
    })
}

/// Returns 1 if a filter has a rule for the event `event_id`, and otherwise 0.
///
/// # Safety
/// `filter` is NULL or a live filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_event_filtered(
    filter: *mut tep_event_filter,
    event_id: c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(0, || unsafe { Rules::get(filter)? }.find(event_id).map(|_| 1))
}

/// Removes the rule of a filter for the event `event_id`.
///
/// Returns 1, or 0 if there was none.
///
/// # Safety
/// `filter` is NULL or a live filter that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_remove_event(
    filter: *mut tep_event_filter,
    event_id: c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    guard(0, || Some(unsafe { Rules::get_mut(filter)? }.remove(event_id).into()))
}

/// A live handle. It is borrowed anew for each name, since a function resolver may change it.
struct HandleNames(*mut tep_handle);

impl Names for HandleNames {
    fn test_comm(&self, pid: i32, test: impl Fn(&[u8]) -> bool) -> bool {
        // SAFETY: the handle is live.
        unsafe { tep_handle::get(self.0) }.is_some_and(|handle| handle.kernel.test_comm(pid, test))
    }

    fn function(&self, address: u64) -> Option<std::borrow::Cow<'_, [u8]>> {
        // SAFETY: the handle is live.
        unsafe { find_symbol(self.0, address) }.map(|symbol| symbol.name.into())
    }
}

/// Apart from its export, so that a record with no rule costs a few instructions.
///
/// # Safety
/// `entry` is in a live filter of the live handle `tep`.
#[inline(never)]
unsafe fn run(
    entry: *const Entry,
    tep: *mut tep_handle,
    record: &[u8],
    order: ByteOrder,
    cpu: c_int,
) -> tep_errno {
    // SAFETY: the caller's promise. The entry is not used after a callback.
    let shared = unsafe { &(*entry).rule };
    // A function resolver may change the filter, so the rule is kept alive while one can run.
    let kept = shared.looks_up_functions().then(|| shared.clone());
    let rule: &Rule<LibcRegex> = kept.as_ref().unwrap_or(shared);
    match rule.matches(record, order, cpu, &HandleNames(tep)) {
        Verdict::Match => TEP_ERRNO__SUCCESS,
        Verdict::Miss => TEP_ERRNO__FILTER_MISS,
        Verdict::Unanswered => TEP_ERRNO__NOT_A_NUMBER,
    }
}

/// Tests a record against the rule for its event. Any number of threads may do so on one filter.
///
/// Returns `TEP_ERRNO__FILTER_MATCH` if it passes, `TEP_ERRNO__FILTER_MISS` if it does not,
/// `TEP_ERRNO__FILTER_NOT_FOUND` if its event has no rule, and `TEP_ERRNO__NO_FILTER` if the filter
/// has no rules at all. Returns `TEP_ERRNO__NOT_A_NUMBER` if it does not pass and a test had no
/// answer: a field is outside the record or is not a number, or a divisor is 0.
///
/// # Safety
/// `filter` is a live filter, and `record` is a valid record. Either may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_match(
    filter: *mut tep_event_filter,
    record: *mut tep_record,
) -> tep_errno {
    // SAFETY: the caller's promise. The filter keeps its handle alive.
    guard(TEP_ERRNO__FILTER_NOT_FOUND, || unsafe {
        let Some(rules) = Rules::get(filter).filter(|rules| !rules.entries().is_empty()) else {
            return Some(TEP_ERRNO__NO_FILTER);
        };
        let (handle, data) = (tep_handle::get(rules.public.tep)?, record_data(record)?);
        let entry = rules.find(handle.events.common.read_event_id(data, handle.order())?)?;
        Some(run(entry, rules.public.tep, data, handle.order(), (*record).cpu))
    })
}

/// Returns the rule of a filter for the event `event_id`, as an expression that parses to the same
/// rule again.
///
/// The caller releases the string with `free`. It is NULL if there is no such rule.
///
/// # Safety
/// `filter` is NULL or a live filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_make_string(
    filter: *mut tep_event_filter,
    event_id: c_int,
) -> *mut c_char {
    // SAFETY: the caller's promise; `strndup` reads no more than the text's length.
    guard(null_mut(), || unsafe {
        let text = Rules::get(filter)?.find(event_id)?.text();
        Some(libc::strndup(text.as_ptr().cast(), text.len()))
    })
}

/// Replaces the rules of `dest` with those of `source`. The two may belong to different handles:
/// events are found by system and name, and fields by name.
///
/// Returns 0, or -1 if a rule could not be copied. The other rules are copied even so.
///
/// # Safety
/// Each is NULL or a live filter. No other thread uses `dest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_copy(
    dest: *mut tep_event_filter,
    source: *mut tep_event_filter,
) -> c_int {
    // SAFETY: the caller's promise. The source is not borrowed while `dest`, which may be it, changes.
    guard(-1, || unsafe {
        let handle = tep_handle::get(Rules::get(dest)?.public.tep);
        let originals = Rules::get(source)?.entries();
        let copy = |entry: &Entry| {
            let (handle, format) = (handle?, format_of(entry.event));
            let event = if std::ptr::eq((*entry.event).tep, handle) {
                entry.event
            } else {
                handle.events.by_name(Some(format.system.as_bytes()), format.name.as_bytes())?
            };
            Entry::new(event, Rule::parse(&entry.text(), format_of(event)).ok()?)
        };
        let copies: Vec<_> = originals.iter().filter_map(copy).collect();
        let complete = copies.len() == originals.len();
        Rules::get_mut(dest)?.replace(copies);
        complete.then_some(0)
    })
}

/// Returns 1 if two filters have rules for the same event ids, and each has the same text in both.
/// Otherwise returns 0.
///
/// # Safety
/// Each is NULL or a live filter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_filter_compare(
    filter1: *mut tep_event_filter,
    filter2: *mut tep_event_filter,
) -> c_int {
    guard(0, || {
        // SAFETY: the caller's promise.
        let (first, second) = unsafe { (Rules::get(filter1)?, Rules::get(filter2)?) };
        let content = |entry: &Entry| (entry.id, entry.text());
        Some(first.entries().iter().map(content).eq(second.entries().iter().map(content)).into())
    })
}
