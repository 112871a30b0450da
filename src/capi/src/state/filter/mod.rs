//! Filters: a rule for each event, beside what C sees of it.

mod error;
mod rules;
mod tree;

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::Arc;

use rules::{Entry, Rules};
use tep_core::ByteOrder;
use tep_core::filter::{self, Names, Rule, Verdict};
use tep_core::limits::MAX_FILTER_OPERATORS;
use tep_core::memory::{self, OutOfMemory, Watch};
use tep_ctypes::tep_errno::{self, *};
use tep_ctypes::{TEP_FILTER_ERROR_BUFSZ, tep_event_filter, tep_handle};

use super::handle::{Handle, HandleRef};
use super::host::CallbackHost;
use crate::ffi::memory::Loan;
use crate::ffi::regex::LibcRegex;
use crate::ffi::{CText, Call, Opaque, Record, copy_truncated, stdio};

/// What `tep_filter_alloc` allocates. C sees its first member. It holds a reference to its handle.
#[repr(C)]
pub(crate) struct Filter {
    public: tep_event_filter,
    rules: Rules,
}

impl Opaque for tep_event_filter {
    type State = Filter;
}

/// Rules that have been made for a filter, and are not yet in it.
pub(crate) struct NewRules(Vec<Entry>);

/// Why a filter string was refused: a number, and a message if that does not say it all.
pub(crate) struct Refusal(tep_errno, Vec<u8>);

impl From<OutOfMemory> for Refusal {
    fn from(_: OutOfMemory) -> Self {
        Self(TEP_ERRNO__MEM_ALLOC_FAILED, Vec::new())
    }
}

/// Covers the making of one rule. Past the limit on operators, only copies of the text grow.
fn loan_for_expression(text: &[u8]) -> Result<(Loan, Loan), OutOfMemory> {
    Ok((
        Loan::for_text(text.len().min(4 * MAX_FILTER_OPERATORS))?,
        Loan::of(text.len().saturating_mul(16))?,
    ))
}

impl Filter {
    pub(crate) fn new(tep: *mut tep_handle) -> Self {
        let error_buffer = [0; TEP_FILTER_ERROR_BUFSZ];
        let public = tep_event_filter { tep, filters: 0, event_filters: null_mut(), error_buffer };
        Self { public, rules: Rules::default() }
    }

    pub(crate) fn tep(&self) -> *mut tep_handle {
        self.public.tep
    }

    #[inline]
    fn handle<'c>(&self, call: &'c Call) -> Option<&'c Handle> {
        // SAFETY: `tep` is NULL, or a handle that the filter keeps live.
        unsafe { call.get(self.public.tep) }
    }

    /// Makes the rules that a filter string asks for.
    pub(crate) fn parse(&self, call: &Call, text: &[u8]) -> Result<NewRules, Refusal> {
        let Some(handle) = self.handle(call) else {
            return Err(Refusal(TEP_ERRNO__EVENT_NOT_FOUND, Vec::new()));
        };
        let events = memory::collect(handle.events.in_id_order()?)?;
        let formats = memory::collect(events.iter().map(|event| &event.format))?;
        // Selecting keeps a few words for each event.
        let _loans = (Loan::of(64 * events.len())?, loan_for_expression(text)?);
        let parsed = memory::make(|| {
            filter::Filter::parse(text, &formats).map_err(|error| error::describe(&error, text))
        })?;
        let rules = parsed.map_err(|(number, message)| Refusal(number, message))?.rules;
        let mut entries = memory::with_capacity(rules.len())?;
        for (event, rule) in rules {
            entries.push(Entry::new(handle, events[event], rule, entries.len())?);
        }
        if handle.settings().test_filters {
            for entry in entries.iter().rev() {
                stdio::print(&[
                    b" '",
                    entry.event().format.name.as_bytes(),
                    b": ",
                    &entry.text()?,
                    b"'\n",
                ]);
            }
        }
        Ok(NewRules(entries))
    }

    /// Adds the rules, in place of any for the same events; or notes why there are none.
    pub(crate) fn add(&mut self, parsed: Result<NewRules, Refusal>) -> tep_errno {
        let added = parsed.and_then(|NewRules(entries)| Ok(self.rules.add(entries)?));
        self.rules.publish(&mut self.public);
        let Refusal(number, message) =
            added.err().unwrap_or(Refusal(TEP_ERRNO__SUCCESS, Vec::new()));
        let buffer = &mut self.public.error_buffer;
        // SAFETY: `buffer` has the stated size, which is not 0.
        unsafe { copy_truncated(&message, buffer.as_mut_ptr(), buffer.len()) };
        number
    }

    /// What was wrong with the last filter string, if more is known than its number.
    pub(crate) fn message(&self) -> Option<&[u8]> {
        // SAFETY: the error buffer always has a NUL.
        let text = unsafe { CText::owned_by(self.public.error_buffer.as_ptr(), self) }?;
        Some(text.bytes()).filter(|text| !text.is_empty())
    }

    /// Makes the rules of `source` again for this filter's handle, and says whether all could be.
    pub(crate) fn translate(
        &self,
        call: &Call,
        source: &Self,
    ) -> Result<(NewRules, bool), OutOfMemory> {
        let originals = source.rules.entries();
        let mut copies = memory::with_capacity(originals.len())?;
        for (original, handle) in originals.iter().zip(self.handle(call).into_iter().cycle()) {
            let format = &original.event().format;
            let event = match original.event() {
                own if own.tep() == self.tep() => Some(own),
                _ => handle.events.by_name(Some(format.system.as_bytes()), format.name.as_bytes()),
            };
            let (Some(event), text) = (event, original.text()?) else { continue };
            let _loan = loan_for_expression(&text)?;
            if let Some(rule) = memory::make(|| Rule::parse(&text, &event.format).ok())? {
                copies.push(Entry::new(handle, event, rule, copies.len())?);
            }
        }
        let complete = copies.len() == originals.len();
        Ok((NewRules(copies), complete))
    }

    /// Puts the rules in place of all that the filter has.
    pub(crate) fn replace(&mut self, NewRules(entries): NewRules) -> Result<(), OutOfMemory> {
        let mut rules = Rules::default();
        rules.add(entries)?;
        self.rules = rules;
        self.rules.publish(&mut self.public);
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        self.rules = Rules::default();
        self.rules.publish(&mut self.public);
    }

    /// Returns whether the event had a rule.
    pub(crate) fn remove(&mut self, id: c_int) -> bool {
        let removed = self.rules.remove(id);
        self.rules.publish(&mut self.public);
        removed
    }

    pub(crate) fn covers(&self, id: c_int) -> bool {
        self.rules.find(id).is_some()
    }

    /// The rule for an event as text. `None` if there is none, or no memory.
    pub(crate) fn text(&self, id: c_int) -> Option<Vec<u8>> {
        self.rules.find(id)?.text().ok()
    }

    /// Whether the two have rules for the same ids, each with the same text.
    pub(crate) fn is_same(&self, other: &Self) -> Result<bool, OutOfMemory> {
        let (own, others) = (self.rules.entries(), other.rules.entries());
        for (a, b) in own.iter().zip(others) {
            if a.id != b.id || a.text()? != b.text()? {
                return Ok(false);
            }
        }
        Ok(own.len() == others.len())
    }
}

/// Tests a record against the rule for its event. `None` if it has none.
///
/// # Safety
/// `filter` is NULL or a live filter.
#[inline]
pub(crate) unsafe fn match_record(
    call: &mut Call,
    filter: *mut tep_event_filter,
    record: Option<Record<'_>>,
) -> Option<tep_errno> {
    // SAFETY: `filter` is NULL or live.
    let Some(filter) =
        unsafe { call.get(filter) }.filter(|filter| !filter.rules.entries().is_empty())
    else {
        return Some(TEP_ERRNO__NO_FILTER);
    };
    let (handle, record) = (filter.handle(call)?, record?);
    let rule = &filter
        .rules
        .find(handle.events.common.read_event_id(record.data(), handle.order())?)?
        .rule;
    if handle.resolver.is_none() || !rule.looks_up_functions() {
        return Some(run(rule, record, handle.order(), handle));
    }
    let (rule, tep) = (rule.clone(), filter.tep());
    // SAFETY: `tep` is a handle that the filter keeps live.
    Some(run_with_resolver(unsafe { HandleRef::new(call, tep)? }, rule, record))
}

/// A resolver may change the filter, so this keeps the rule alive itself.
#[cold]
fn run_with_resolver(
    mut handle: HandleRef<'_>,
    rule: Arc<Rule<LibcRegex>>,
    record: Record<'_>,
) -> tep_errno {
    let order = handle.get().order();
    run(&rule, record, order, &CallbackHost::new(&mut handle))
}

/// Apart from its caller, so that a record with no rule costs a few instructions.
#[inline(never)]
fn run(
    rule: &Rule<LibcRegex>,
    record: Record<'_>,
    order: ByteOrder,
    names: &impl Names,
) -> tep_errno {
    // A test that lacked memory gives a miss, which is no answer.
    match (Watch::start(), rule.matches(record.data(), order, record.cpu(), names)) {
        (watch, _) if watch.check().is_err() => TEP_ERRNO__MEM_ALLOC_FAILED,
        (_, Verdict::Match) => TEP_ERRNO__SUCCESS,
        (_, Verdict::Miss) => TEP_ERRNO__FILTER_MISS,
        (_, Verdict::Unanswered) => TEP_ERRNO__NOT_A_NUMBER,
    }
}
