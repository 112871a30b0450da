//! Turning a `format` file into an event.

use std::ffi::{c_int, c_uint, c_ulong};
use std::ptr::{NonNull, null_mut};

use tep_core::format::{EventFormat, Field, FieldFlags, FormatError};
use tep_core::memory::{self, OutOfMemory, Watch};
use tep_core::sink::ShortText;
use tep_core::syntax::SyntaxError;
use tep_ctypes::tep_errno::{self, *};
use tep_ctypes::tep_event_flag::*;
use tep_ctypes::{tep_event, tep_flag, tep_format, tep_format_field, tep_handle, tep_print_fmt};

use super::arguments::{self, TreeError};
use super::table::OwnedEvent;
use super::{Event, EventTable, FieldIndex};
use crate::ffi::memory::Loan;
use crate::state::handle::{Handle, HandleRef};

/// The most that reading a format's fields allocates in all, for each byte of the file.
const HEAP_PER_BYTE: usize = 16;

/// What became of a format.
enum Parsed {
    Refused(FormatError),
    /// An event was added. With its name comes a fault in its print format that is worth a warning.
    Added(*mut tep_event, Option<(String, SyntaxError)>),
}

impl HandleRef<'_> {
    /// Adds an event, and warns of what is wrong with its format.
    ///
    /// # Safety
    /// No other thread uses the handle.
    pub(crate) unsafe fn parse_event(
        &mut self,
        system: &[u8],
        text: &[u8],
    ) -> Result<*mut tep_event, tep_errno> {
        let (tep, quiet) = (self.as_ptr(), self.get().has_flag(tep_flag::TEP_NO_PARSING_WARNINGS));
        // SAFETY: no other thread uses the handle.
        let parsed = unsafe { self.get_mut() }.add_event(tep, system, text);
        let system = system.escape_ascii();
        match parsed.map_err(|OutOfMemory| TEP_ERRNO__MEM_ALLOC_FAILED)? {
            Parsed::Refused(error) => {
                if !quiet {
                    self.warn(format_args!("[{system}] bad event format: {error}"));
                }
                Err(match error {
                    FormatError::Name(_) => TEP_ERRNO__MEM_ALLOC_FAILED,
                    FormatError::Id(_) => TEP_ERRNO__READ_ID_FAILED,
                    _ => TEP_ERRNO__READ_FORMAT_FAILED,
                })
            }
            Parsed::Added(event, fault) => {
                if let Some((name, error)) = fault.filter(|_| !quiet) {
                    self.warn(format_args!("[{system}:{name}] {error}"));
                }
                Ok(event)
            }
        }
    }
}

impl Handle {
    /// If memory runs out, no event is added.
    fn add_event(
        &mut self,
        tep: *mut tep_handle,
        system: &[u8],
        text: &[u8],
    ) -> Result<Parsed, OutOfMemory> {
        let (_loan, watch) =
            (Loan::of((system.len() + text.len()).saturating_mul(HEAP_PER_BYTE))?, Watch::start());
        let format =
            match memory::make(|| EventFormat::parse(&String::from_utf8_lossy(system), text))? {
                Ok(format) => format,
                Err(error) => return Ok(Parsed::Refused(error)),
            };
        self.events.make_room(format.id)?;
        self.programs.make_room_for(self.events.len() + 1)?;

        let _loan = Event::loan_for_print_format(&format)?;
        let long_size = self.kernel.machine.long_size;
        let owned =
            OwnedEvent::new(build(tep, format, long_size, &mut self.events).ok_or(OutOfMemory)?);
        let (event, public) = (owned.get(), owned.get().as_ptr());
        // SAFETY: `public` is the C struct of `event`, and nothing else knows either yet.
        let fault =
            match unsafe { arguments::attach(public, event, long_size, &mut self.events.arena) } {
                Ok(()) => None,
                Err(TreeError::Syntax(error)) => Some((event.format.name.clone(), error)),
                Err(TreeError::OutOfMemory) => return Err(OutOfMemory),
            };
        watch.check()?;

        if fault.is_some() {
            // SAFETY: `public` is in the arena, and nothing else knows it yet.
            unsafe { (*public).flags |= TEP_EVENT_FL_FAILED as c_int };
        }
        let (index, handler) = (event.index, self.pending_handlers.take_for(event));
        self.events.add(owned);
        if let Some(handler) = handler {
            self.events.set_handler(index, handler);
        }
        // A handler prints the event, so its print format does not matter.
        Ok(Parsed::Added(public, fault.filter(|_| handler.is_none())))
    }
}

/// Makes the next event of `table` and its C structs, but for the print format. `None` if memory ran out.
fn build(
    tep: *mut tep_handle,
    format: EventFormat,
    long_size: u8,
    table: &mut EventTable,
) -> Option<Event> {
    let (index, earlier_namesake) = (table.len(), table.newest_namesake(format.name.as_bytes()));
    let (common_count, count, arena) = (format.common_count, format.fields.len(), &mut table.arena);
    let public = arena.reserve::<tep_event>(1)?;
    let fields = arena.reserve::<tep_format_field>(count)?;
    let field_before = |at, end| if at < end { fields.wrapping_add(at) } else { null_mut() };

    for (at, field) in format.fields.iter().enumerate() {
        let name = arena.string(field.name.as_bytes())?;
        let c_field = tep_format_field {
            next: field_before(at + 1, if at < common_count { common_count } else { count }),
            event: public,
            r#type: arena.string(field.type_name.as_bytes())?,
            name,
            alias: name,
            offset: field.layout.offset as c_int,
            size: field.layout.size as c_int,
            arraylen: field.array_len,
            elementsize: element_size(field, long_size),
            flags: field.layout.flags.0 as c_ulong,
        };
        // SAFETY: `fields` has room for every field.
        unsafe { fields.add(at).write(c_field) };
    }

    let c_event = tep_event {
        tep,
        name: arena.string(format.name.as_bytes())?,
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
        system: arena.string(format.system.as_bytes())?,
        handler: None,
        context: null_mut(),
    };
    // SAFETY: `public` is unused room for one event.
    unsafe { public.write(c_event) };
    Some(Event {
        public: NonNull::new(public)?,
        fields,
        field_index: FieldIndex::new(&format),
        short_name: ShortText::new(format.name.as_bytes()),
        format,
        index,
        earlier_namesake,
    })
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
