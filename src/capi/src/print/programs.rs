//! The compiled program of each event, made on its first print and again when the facts change.

use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use tep_core::print::Program;

use super::HandleHost;
use crate::event::tep_print_parse;

struct Compiled {
    generation: u64,
    program: Program,
}

/// An event's newest program, or NULL.
#[derive(Default)]
pub(crate) struct ProgramSlot(AtomicPtr<Compiled>);

/// Owns every program of a handle. One that is out of date is kept, because another thread, or a
/// caller of the callback that changed the facts, may still be running it.
#[derive(Default)]
pub(crate) struct Programs {
    generation: u64,
    all: Mutex<Vec<Arc<Compiled>>>,
    depend_on_symbols: AtomicBool,
}

impl Programs {
    /// Makes every event compile again before it is next printed.
    pub(crate) fn invalidate(&mut self) {
        self.generation += 1;
        *self.depend_on_symbols.get_mut() = false;
    }

    /// Few formats name a symbol, and a caller may add symbols between any two records.
    pub(crate) fn symbols_changed(&mut self) {
        if *self.depend_on_symbols.get_mut() {
            self.invalidate();
        }
    }
}

impl HandleHost {
    /// The program of an event of this handle.
    #[inline(always)]
    pub(crate) fn program<'a>(&self, event: &'a tep_print_parse) -> &'a Program {
        // SAFETY: the slot holds NULL or a program that lives as long as the handle and its events.
        match unsafe { event.program.0.load(Ordering::Acquire).as_ref() } {
            Some(compiled) if compiled.generation == self.handle().programs.generation => {
                &compiled.program
            }
            _ => self.compile(event),
        }
    }

    /// Threads that race here each compile, and each result is right.
    #[cold]
    #[inline(never)]
    fn compile<'a>(&self, event: &'a tep_print_parse) -> &'a Program {
        let program = Program::compile(&event.format, self);
        let programs = &self.handle().programs;
        programs.depend_on_symbols.fetch_or(program.usage().consulted_symbols, Ordering::Relaxed);
        let compiled = Arc::new(Compiled { generation: programs.generation, program });
        let pointer = Arc::as_ptr(&compiled);
        programs.all.lock().unwrap_or_else(PoisonError::into_inner).push(compiled);
        event.program.0.store(pointer.cast_mut(), Ordering::Release);
        // SAFETY: the handle now owns it.
        unsafe { &(*pointer).program }
    }
}
