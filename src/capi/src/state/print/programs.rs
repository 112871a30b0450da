//! The compiled program of each event, made on its first print and again when the facts change.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use tep_core::memory::{self, Lazy, OutOfMemory};
use tep_core::print::{Definitions, Function, Host, Program};
use tep_core::{Kernel, Sink};

use super::OUT_OF_MEMORY;
use crate::ffi::Seq;
use crate::state::event::Event;
use crate::state::handle::{Handle, HandleRef};
use crate::state::host::CallbackHost;

struct Compiled {
    /// Shared with any call that runs it while a callback could discard it.
    program: Arc<Program>,
    calls_functions: bool,
    /// 1 + the index of the event that was compiled before this one, or 0.
    earlier: AtomicUsize,
}

#[derive(Default)]
pub(crate) struct Programs {
    /// By the index of the event.
    slots: Vec<Lazy<Compiled>>,
    /// 1 + the index of the event that was compiled last, or 0. Few of a handle's events are ever
    /// printed, so discarding follows these links.
    newest: AtomicUsize,
    name_symbols: AtomicBool,
}

impl Programs {
    pub(crate) fn make_room_for(&mut self, events: usize) -> Result<(), OutOfMemory> {
        while self.slots.len() < events {
            memory::push(&mut self.slots, Lazy::default())?;
        }
        Ok(())
    }

    /// Frees every program. Each event is compiled again when it is next printed.
    pub(crate) fn discard(&mut self) {
        let mut link = std::mem::take(self.newest.get_mut());
        while let Some(index) = link.checked_sub(1) {
            link = std::mem::take(&mut self.slots[index])
                .get()
                .map_or(0, |old| old.earlier.load(Relaxed));
        }
        *self.name_symbols.get_mut() = false;
    }

    /// Few formats name a symbol, and a caller may add symbols between any two records.
    pub(crate) fn discard_if_they_name_symbols(&mut self) {
        if *self.name_symbols.get_mut() {
            self.discard();
        }
    }
}

/// A handle's definitions, which note whether a print function was among those used.
struct HandleDefinitions<'a> {
    handle: &'a Handle,
    has_functions: Cell<bool>,
}

impl Definitions for HandleDefinitions<'_> {
    fn kernel(&self) -> &Kernel {
        &self.handle.kernel
    }

    fn function(&self, name: &[u8]) -> Option<Function> {
        self.handle.print_functions.find(name).inspect(|_| self.has_functions.set(true))
    }
}

impl Handle {
    #[inline]
    fn compiled(&self, event: &Event) -> Option<&Compiled> {
        self.programs.slots.get(event.index())?.get()
    }

    /// Threads that race here each compile, and the first to finish wins. `None` if memory ran out.
    fn compile(&self, event: &Event) -> Option<()> {
        let format = &event.format;
        let _loan = Event::loan_for_print_format(format).ok()?;
        let compiled = memory::make(|| {
            let definitions = HandleDefinitions { handle: self, has_functions: Cell::new(false) };
            let program = Arc::new(Program::compile(format, &definitions));
            let calls_functions = definitions.has_functions.get();
            Box::new(Compiled { program, calls_functions, earlier: AtomicUsize::new(0) })
        });
        let Programs { slots, newest, name_symbols } = &self.programs;
        let is_first = slots.get(event.index())?.set(compiled.ok()?).is_ok();
        let compiled = slots[event.index()].get()?;
        if is_first {
            name_symbols.fetch_or(compiled.program.usage().consulted_symbols, Relaxed);
            compiled.earlier.store(newest.swap(event.index() + 1, Relaxed), Relaxed);
        }
        Some(())
    }
}

impl HandleRef<'_> {
    /// Gives `run` the program of one of the handle's events, and the host to run it in.
    #[inline(always)] // With the two in `Line`, saves 20 instructions of a report line.
    pub(super) fn with_program(
        &mut self,
        event: &Event,
        out: &mut Seq<'_>,
        run: impl FnOnce(&Program, &dyn Host, &mut Seq<'_>),
    ) {
        let (handle, compiled) = loop {
            if let Some(compiled) = self.get().compiled(event) {
                break (self.get(), compiled);
            }
            if self.compile(event).is_none() {
                return out.put(OUT_OF_MEMORY);
            }
        };
        if compiled.calls_functions || handle.resolver.is_some() {
            self.run_with_callbacks(compiled.program.clone(), out, run);
        } else {
            run(&compiled.program, &handle.kernel, out);
        }
    }

    /// The report may run the caller's logger, which may discard the program again.
    #[cold]
    #[inline(never)]
    fn compile(&mut self, event: &Event) -> Option<()> {
        self.get().compile(event).map(|()| self.report_folder())
    }

    #[inline(never)]
    fn run_with_callbacks(
        &mut self,
        program: Arc<Program>,
        out: &mut Seq<'_>,
        run: impl FnOnce(&Program, &dyn Host, &mut Seq<'_>),
    ) {
        run(&program, &CallbackHost::new(self), out);
    }
}
