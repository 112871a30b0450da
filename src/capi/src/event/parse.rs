//! The exports that turn a `format` file into an event.

use std::ffi::{c_char, c_int, c_uint, c_ulong};
use std::ptr::{NonNull, null_mut};

use tep_core::format::{EventFormat, Field, FieldFlags, FormatError};
use tep_core::sink::ShortText;

use super::arena::Arena;
use super::{Event, tep_print_parse};
use crate::ffi::{c_bytes, c_slice, guard, store};
use crate::field::FieldIndex;
use crate::handle::tep_handle;
use crate::log;
use crate::print::ProgramSlot;
use crate::types::tep_errno::{self, *};
use crate::types::tep_event_flag::*;
use crate::types::{tep_event, tep_flag, tep_format, tep_format_field, tep_print_fmt};

/// Parses the text of an event's `format` file, and adds the event to the handle under the system
/// `sys`. The text is copied. Ids and names may repeat; lookups by id find the first such event.
///
/// Returns 0, also when only the print format is bad: the event then has `TEP_EVENT_FL_FAILED` and
/// prints its raw fields. Otherwise it adds nothing and returns `TEP_ERRNO__MEM_ALLOC_FAILED` for a
/// bad name, `TEP_ERRNO__READ_ID_FAILED` or `TEP_ERRNO__READ_FORMAT_FAILED`.
///
/// # Safety
/// `tep` is a live handle that no other thread uses, `buf` has `size` bytes, and `sys` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_event(
    tep: *mut tep_handle,
    buf: *const c_char,
    size: c_ulong,
    sys: *const c_char,
) -> tep_errno {
    // SAFETY: the caller's promise.
    unsafe { tep_parse_format(tep, null_mut(), buf, size, sys) }
}

/// Does what `tep_parse_event` does, and stores the new event in `*eventp`, or NULL on failure.
///
/// # Safety
/// As for `tep_parse_event`; `eventp` is NULL or writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_parse_format(
    tep: *mut tep_handle,
    eventp: *mut *mut tep_event,
    buf: *const c_char,
    size: c_ulong,
    sys: *const c_char,
) -> tep_errno {
    // SAFETY: the caller's promise. No borrow of the handle is held while a warning calls back.
    guard(TEP_ERRNO__PARSE_EVENT_FAILED, || unsafe {
        store(eventp, null_mut());
        let system = String::from_utf8_lossy(c_bytes(sys)?);
        let quiet = crate::settings::tep_test_flag(tep, tep_flag::TEP_NO_PARSING_WARNINGS as c_int);
        let format = match EventFormat::parse(&system, c_slice(buf.cast(), size)) {
            Ok(format) => format,
            Err(error) => {
                if !quiet {
                    log::warning(format_args!("[{system}] bad event format: {error}"));
                }
                return Some(errno_of(&error));
            }
        };

        let handle = tep_handle::get_mut(tep)?;
        let event = build(tep, format, handle.kernel.machine.long_size, &mut handle.events.arena);
        let (public, private) = (event.pointer(), event.private.as_ref());
        handle.events.add(event);
        let has_handler = handle.pending_handlers.attach(public);
        let understood = super::arguments::attach(
            public,
            private,
            handle.kernel.machine.long_size,
            &mut handle.events.arena,
        );
        store(eventp, public);

        if let Err(error) = understood {
            (*public).flags |= TEP_EVENT_FL_FAILED as c_int;
            if !quiet && !has_handler {
                log::warning(format_args!("[{system}:{}] {error}", private.format.name));
            }
        }
        Some(TEP_ERRNO__SUCCESS)
    })
}

fn errno_of(error: &FormatError) -> tep_errno {
    match error {
        FormatError::Name(_) => TEP_ERRNO__MEM_ALLOC_FAILED,
        FormatError::Id(_) => TEP_ERRNO__READ_ID_FAILED,
        _ => TEP_ERRNO__READ_FORMAT_FAILED,
    }
}

/// Makes the C structs of an event, but for its print format.
fn build(tep: *mut tep_handle, format: EventFormat, long_size: u8, arena: &mut Arena) -> Event {
    let (common_count, count) = (format.common_count, format.fields.len());
    let public = arena.reserve::<tep_event>(1);
    let fields = arena.reserve::<tep_format_field>(count);
    let field_before =
        |index, end| if index < end { fields.wrapping_add(index) } else { null_mut() };

    for (index, field) in format.fields.iter().enumerate() {
        let name = arena.string(field.name.as_bytes());
        let c_field = tep_format_field {
            next: field_before(index + 1, if index < common_count { common_count } else { count }),
            event: public,
            r#type: arena.string(field.type_name.as_bytes()),
            name,
            alias: name,
            offset: field.layout.offset as c_int,
            size: field.layout.size as c_int,
            arraylen: field.array_len,
            elementsize: element_size(field, long_size),
            flags: field.layout.flags.0 as c_ulong,
        };
        // SAFETY: the array has room for every field.
        unsafe { fields.add(index).write(c_field) };
    }

    let mut event = tep_event {
        tep,
        name: arena.string(format.name.as_bytes()),
        id: format.id,
        flags: if format.system == "ftrace" { TEP_EVENT_FL_ISFTRACE as c_int } else { 0 }
            | if format.is_ftrace("bprint") { TEP_EVENT_FL_ISBPRINT as c_int } else { 0 },
        format: tep_format {
            nr_common: common_count as c_int,
            nr_fields: (count - common_count) as c_int,
            common_fields: field_before(0, common_count),
            fields: field_before(common_count, count),
        },
        print_fmt: tep_print_fmt { format: null_mut(), args: null_mut(), print_cache: null_mut() },
        system: arena.string(format.system.as_bytes()),
        handler: None,
        context: null_mut(),
    };
    let (index, program) = (FieldIndex::new(&format.fields), ProgramSlot::default());
    let short_name = ShortText::new(format.name.as_bytes());
    let private = NonNull::from(Box::leak(Box::new(tep_print_parse {
        format,
        fields,
        index,
        short_name,
        program,
    })));
    event.print_fmt.print_cache = private.as_ptr();
    // SAFETY: the arena's places are not NULL, and this one fits an event.
    unsafe {
        public.write(event);
        Event { public: NonNull::new_unchecked(public), private }
    }
}

/// The value of `elementsize`. Programs branch on its being 0, so it is 0 exactly where
/// libtraceevent's is, even where the type says more.
fn element_size(field: &Field, long_size: u8) -> c_uint {
    let flags = field.layout.flags;
    if flags.has(FieldFlags::DYNAMIC) {
        return match field.element_type().rsplit(' ').next() {
            Some("char" | "u8" | "s8") => 1,
            Some("u16" | "s16") => 2,
            Some("u32" | "s32") => 4,
            Some("u64" | "s64") => 8,
            _ => 0,
        };
    }
    match field.array_len {
        _ if !flags.has(FieldFlags::ARRAY) => field.layout.size,
        0 if flags.has(FieldFlags::STRING) => 1,
        0 if flags.has(FieldFlags::LONG) => long_size.into(),
        len => field.layout.size.checked_div(len).unwrap_or(0),
    }
}
