//! Putting a handler on an event, or holding it until the event is parsed.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use tep_core::memory::{self, OutOfMemory};
use tep_ctypes::tep_event_handler_func;
use tep_ctypes::tep_reg_handler::{self, *};

use super::event::{Event, EventTable};
use super::handle::Handle;

/// A function that prints an event, with its last argument.
#[derive(Clone, Copy)]
pub(crate) struct Handler {
    pub(crate) function: tep_event_handler_func,
    pub(crate) context: *mut c_void,
}

impl PartialEq for Handler {
    fn eq(&self, other: &Self) -> bool {
        let address = |handler: &Self| handler.function.map(|function| function as usize);
        address(self) == address(other) && self.context == other.context
    }
}

/// Which event a handler is for. What is absent matches anything.
#[derive(Clone, Copy)]
pub(crate) struct EventPattern<'a> {
    id: Option<c_int>,
    system: Option<&'a [u8]>,
    name: Option<&'a [u8]>,
}

impl<'a> EventPattern<'a> {
    /// A negative `id` is absent.
    pub(crate) fn new(id: c_int, system: Option<&'a [u8]>, name: Option<&'a [u8]>) -> Self {
        Self { id: (id >= 0).then_some(id), system, name }
    }

    fn covers(self, other: EventPattern<'_>) -> bool {
        (self.id.is_none() || self.id == other.id)
            && (self.name.is_none() || self.name == other.name)
            && (self.system.is_none() || self.system == other.system)
    }

    fn matches(self, event: &Event) -> bool {
        let format = &event.format;
        let (system, name) = (Some(format.system.as_bytes()), Some(format.name.as_bytes()));
        self.covers(EventPattern { id: Some(format.id), system, name })
    }

    /// The event that a lookup by the id, or else by the name, gives.
    fn find(self, events: &EventTable) -> Option<&Event> {
        let event = match self.id {
            Some(id) => events.by_id(id),
            None => events.by_name(self.system, self.name?),
        };
        event.filter(|event| self.matches(event))
    }

    /// The event that has `handler`. It need not be the one that a lookup gives, if a format with
    /// the same id or name has been parsed since.
    fn find_with(self, events: &EventTable, handler: Handler) -> Option<&Event> {
        let is_it = |event: &&Event| self.matches(event) && event.handler() == handler;
        self.find(events).filter(is_it).or_else(|| match self.name {
            Some(name) => events.named(name).find(is_it),
            None => events.iter().find(is_it),
        })
    }
}

struct Pending {
    id: Option<c_int>,
    system: Option<Vec<u8>>,
    name: Option<Vec<u8>>,
    handler: Handler,
}

impl Pending {
    fn pattern(&self) -> EventPattern<'_> {
        EventPattern { id: self.id, system: self.system.as_deref(), name: self.name.as_deref() }
    }
}

/// Handlers whose event has not been parsed, oldest first.
#[derive(Default)]
pub(super) struct PendingHandlers(Vec<Pending>);

impl PendingHandlers {
    /// Takes out the newest handler that matches a new event.
    pub(super) fn take_for(&mut self, event: &Event) -> Option<Handler> {
        let newest = self.0.iter().rposition(|pending| pending.pattern().matches(event))?;
        Some(self.0.remove(newest).handler)
    }
}

impl Handle {
    pub(crate) fn add_handler(
        &mut self,
        pattern: EventPattern<'_>,
        handler: Handler,
    ) -> Result<tep_reg_handler, OutOfMemory> {
        if let Some(index) = pattern.find(&self.events).map(Event::index) {
            self.events.set_handler(index, handler);
            return Ok(TEP_REGISTER_SUCCESS_OVERWRITE);
        }
        let copy = |text: Option<&[u8]>| text.map(|text| memory::concat(&[text])).transpose();
        let (system, name) = (copy(pattern.system)?, copy(pattern.name)?);
        memory::push(
            &mut self.pending_handlers.0,
            Pending { id: pattern.id, system, name, handler },
        )?;
        Ok(TEP_REGISTER_SUCCESS)
    }

    /// `None` if there is no such handler.
    pub(crate) fn remove_handler(
        &mut self,
        pattern: EventPattern<'_>,
        handler: Handler,
    ) -> Option<()> {
        if let Some(index) = pattern.find_with(&self.events, handler).map(Event::index) {
            self.events.set_handler(index, Handler { function: None, context: null_mut() });
            return Some(());
        }
        let pending = &mut self.pending_handlers.0;
        let is_it = |one: &Pending| one.handler == handler && pattern.covers(one.pattern());
        pending.remove(pending.iter().rposition(is_it)?);
        Some(())
    }
}
