//! The call depth of function-tracer records, guessed from each record's caller.

use alloc::vec::Vec;

/// Far above what Linux supports. It bounds the memory that a damaged record can ask for.
const MAX_CPUS: usize = 1 << 16;

/// For each CPU, the function last seen at each depth. A trace needs one of these.
#[derive(Clone, Debug, Default)]
pub struct CallStacks {
    cpus: Vec<Stack>,
}

#[derive(Clone, Debug, Default)]
struct Stack {
    /// Copies, since a function resolver only lends its names. Those from `depth` on are spare
    /// buffers.
    names: Vec<Vec<u8>>,
    depth: usize,
}

impl CallStacks {
    /// Stacks that have seen no call.
    pub const fn new() -> Self {
        Self { cpus: Vec::new() }
    }

    /// Notes a call and returns the depth of its caller. A caller that is not on the CPU's stack
    /// starts a new one. Without memory, the depth is 0.
    pub fn enter(&mut self, cpu: i32, caller: &[u8], callee: Option<&[u8]>) -> usize {
        let cpu = usize::try_from(cpu).ok().filter(|&cpu| cpu < MAX_CPUS);
        let Some(stack) = cpu.and_then(|cpu| grown(&mut self.cpus, cpu)) else { return 0 };
        let known = stack.names.iter().take(stack.depth).position(|name| name == caller);
        let depth = known.unwrap_or_else(|| {
            stack.depth = 0;
            stack.set(0, caller);
            0
        });
        if let Some(callee) = callee {
            stack.set(depth + 1, callee);
        }
        depth
    }
}

impl Stack {
    fn set(&mut self, depth: usize, name: &[u8]) {
        let Some(slot) = grown(&mut self.names, depth) else { return };
        slot.clear();
        if slot.try_reserve(name.len()).is_ok() {
            slot.extend_from_slice(name);
            self.depth = self.depth.max(depth + 1);
        }
    }
}

/// The item at `index`, after adding empty ones up to it.
#[inline]
fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> Option<&mut T> {
    if index >= items.len() {
        items.try_reserve(index + 1 - items.len()).ok()?;
        items.resize_with(index + 1, T::default);
    }
    items.get_mut(index)
}
