//! The call depth of function-tracer records, guessed from each record's caller.

use alloc::vec::Vec;

/// Far above what Linux supports. It bounds the memory that a damaged record can ask for.
const MAX_CPUS: usize = 1 << 16;

/// Copies of names, since a function resolver only lends them.
type Stack = Vec<Vec<u8>>;

/// For each CPU, the function last seen at each depth. A trace needs one of these.
#[derive(Clone, Debug, Default)]
pub struct CallStacks {
    cpus: Vec<Stack>,
}

impl CallStacks {
    /// Stacks that have seen no call.
    pub const fn new() -> Self {
        Self { cpus: Vec::new() }
    }

    /// Notes a call and returns the depth of its caller. A caller that is not on the CPU's stack
    /// is put at depth 0. Deeper entries stay, so that after an interrupt the interrupted
    /// calls are found again. Without memory, the depth is 0.
    pub fn enter(&mut self, cpu: i32, caller: &[u8], callee: Option<&[u8]>) -> usize {
        let cpu = usize::try_from(cpu).ok().filter(|&cpu| cpu < MAX_CPUS);
        let Some(stack) = cpu.and_then(|cpu| grown(&mut self.cpus, cpu)) else { return 0 };
        let depth = stack.iter().position(|name| same(name, caller)).unwrap_or_else(|| {
            set(stack, 0, caller);
            0
        });
        if let Some(callee) = callee {
            set(stack, depth + 1, callee);
        }
        depth
    }
}

/// Equality that seldom needs `memcmp` to say no.
#[inline]
fn same(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && left.last() == right.last() && left == right
}

#[inline]
fn set(stack: &mut Stack, depth: usize, name: &[u8]) {
    let Some(slot) = grown(stack, depth) else { return };
    slot.clear();
    if slot.try_reserve(name.len()).is_ok() {
        slot.extend_from_slice(name);
    }
}

/// The item at `index`, after adding empty ones up to it.
#[inline]
fn grown<T>(items: &mut Vec<Vec<T>>, index: usize) -> Option<&mut Vec<T>> {
    if index >= items.len() {
        items.try_reserve(index + 1 - items.len()).ok()?;
        items.resize_with(index + 1, Vec::new);
    }
    items.get_mut(index)
}
