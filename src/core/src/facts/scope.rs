//! Which BTF the names in one event's format are looked up in.
//!
//! A module may reuse a name of the kernel's or of another module's. So the event's own module comes
//! first, and then the kernel. Other modules count only if nothing shows whose the event is, and then
//! only if they agree.

use std::cell::{Cell, OnceCell};
use std::cmp::Reverse;

use super::{Facts, File};
use crate::btf::{Btf, Constant, TypeId, TypeTag};
use crate::format::EventFormat;
use crate::kernel::Kernel;
use crate::sort;

/// Where an event is defined.
#[derive(Clone, Copy)]
struct Owner<'a> {
    /// The module's BTF; `None` for the kernel, and for a module whose BTF is not at hand.
    btf: Option<&'a Btf>,
    is_certain: bool,
}

const KERNEL: Owner<'_> = Owner { btf: None, is_certain: true };

/// The types and enum constants that one event's format can name.
pub(crate) struct TypeScope<'a> {
    kernel: &'a Kernel,
    event: &'a EventFormat,
    owner: OnceCell<Owner<'a>>,
    /// The module that a type was taken from. Ids mean something within one module only.
    source: Cell<Option<&'a Btf>>,
}

impl<'a> TypeScope<'a> {
    pub(crate) fn new(kernel: &'a Kernel, event: &'a EventFormat) -> Self {
        Self { kernel, event, owner: OnceCell::new(), source: Cell::new(None) }
    }

    /// The BTF that the ids from [`Self::named_type`] belong to.
    pub(crate) fn btf(&self) -> Option<&'a Btf> {
        self.source.get().or_else(|| self.kernel.types())
    }

    /// The value of an enum constant, unless those of that name disagree.
    pub(crate) fn constant(&self, name: &[u8]) -> Option<Constant> {
        let mut values = self.defining(|btf| btf.has_constant(name)).map(|btf| btf.constant(name));
        let first = values.next()??;
        values.all(|other| other.is_some_and(|it| it.value == first.value)).then_some(first)
    }

    /// The type with this name. One that several modules define may differ in any member, and so is
    /// not known.
    pub(crate) fn named_type(&self, tag: TypeTag, name: &[u8]) -> Option<TypeId> {
        let mut sources = self.defining(|btf| btf.has_type(tag, name));
        let btf = sources.next().filter(|_| sources.next().is_none())?;
        let id = btf.named_type(tag, name)?;
        if btf.is_split() {
            let source = self.source.get().unwrap_or(btf);
            self.source.set(Some(source));
            return std::ptr::eq(source, btf).then_some(id);
        }
        Some(id)
    }

    /// The owner or the kernel if `has` holds for it, and otherwise the modules that may count.
    fn defining(&self, has: impl Fn(&Btf) -> bool) -> impl Iterator<Item = &'a Btf> {
        let (kernel, facts) = (self.kernel, self.kernel.sound_facts());
        let owner =
            facts.map_or(KERNEL, |facts| *self.owner.get_or_init(|| self.find_owner(facts)));
        let nearest = owner.btf.into_iter().chain(kernel.types()).find(|btf| has(btf));
        let others = facts.filter(|_| nearest.is_none() && !owner.is_certain).into_iter().flat_map(
            move |facts| facts.modules.iter().filter_map(move |file| facts.module(file, kernel)),
        );
        nearest.into_iter().chain(others.filter(move |btf| has(btf)))
    }

    /// Tries what reads the fewest files first.
    fn find_owner(&self, facts: &'a Facts) -> Owner<'a> {
        if facts.modules.is_empty() {
            return KERNEL;
        }
        let system = self.event.system.replace('-', "_");
        let file_of = |module: &[u8]| facts.modules.iter().find(|it| it.name.as_bytes() == module);
        let load = |file: &'a File| facts.module(file, self.kernel);
        if let Some(module) = self.module_by_symbols(system.as_bytes()) {
            return Owner { btf: module.and_then(file_of).and_then(load), is_certain: true };
        }
        let namesake = file_of(system.as_bytes());
        if let Some(btf) = namesake.map(load) {
            return Owner { btf, is_certain: btf.is_none_or(|btf| self.has_tracepoint(btf)) };
        }
        if self.kernel.types().is_some_and(|btf| self.has_tracepoint(btf)) {
            return KERNEL;
        }
        // `kvmmmu` is in `kvm`, and `nfs4` in `nfsv4`.
        let shared = |file: &File| {
            file.name.bytes().zip(system.bytes()).take_while(|(ours, its)| ours == its).count()
        };
        let mut files: Vec<_> = facts.modules.iter().enumerate().collect();
        sort::by_key(&mut files, |&(position, file)| (Reverse(shared(file)), position));
        let btf = files
            .into_iter()
            .filter_map(|(_, file)| load(file))
            .find(|btf| self.has_tracepoint(btf));
        Owner { btf, is_certain: btf.is_some() }
    }

    /// The module whose symbols include the event's tracepoint; `Some(None)` for the kernel. Where
    /// several have one of that name, as `i915` and `xe` do, the event's system decides.
    fn module_by_symbols(&self, system: &[u8]) -> Option<Option<&'a [u8]>> {
        let name = [b"__traceiter_", self.event.name.as_bytes()].concat();
        let symbols = self.kernel.symbols.with_prefix(&name);
        let modules: Vec<_> =
            symbols.filter(|(rest, _)| rest.is_empty()).map(|(_, module)| module).collect();
        match modules[..] {
            [only] => Some(only),
            _ => modules.into_iter().find(|module| *module == Some(system)),
        }
    }

    /// A kernel with BPF has a typedef for each tracepoint.
    fn has_tracepoint(&self, btf: &Btf) -> bool {
        btf.has_type(TypeTag::Typedef, &[b"btf_trace_", self.event.name.as_bytes()].concat())
    }
}
