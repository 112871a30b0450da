//! The call depth of function-tracer records, guessed from each record's caller.
//!
//! A stack holds, for each depth, a hash of the name of the function last seen there, or 0. A hash
//! is one atomic word, so threads share a stack without a lock.

use alloc::vec::Vec;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

/// The most CPUs that Linux supports. Records of any other CPU have no stack.
pub const MAX_CPUS: usize = 8192;

/// The length of a stack. A kernel's stack has no room for more frames.
pub const MAX_CALL_DEPTH: usize = 1024;

/// Notes a call on one CPU's stack, which starts as zeros, and returns the depth of its caller.
///
/// A caller that is not on the stack is put at depth 0. Deeper entries stay, so that after an
/// interrupt the interrupted calls are found again.
#[inline]
pub fn enter_call(stack: &[AtomicUsize], caller: &[u8], callee: Option<&[u8]>) -> usize {
    let caller = hash(caller);
    let set = |depth: usize, name| stack.get(depth).map(|slot| slot.store(name, Relaxed));
    let mut names = stack.iter().map(|slot| slot.load(Relaxed)).take_while(|&name| name != 0);
    let depth = names.position(|name| name == caller).unwrap_or_else(|| {
        set(0, caller);
        0
    });
    if let Some(callee) = callee {
        set(depth + 1, hash(callee));
    }
    depth
}

/// Never 0. Names are compared rather than addresses, as libtraceevent's plugin does.
#[inline]
fn hash(name: &[u8]) -> usize {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    let (mut hash, mut rest) = (mix(0, name.len() as u64), name);
    while let Some((&word, after @ [_, ..])) = rest.split_first_chunk() {
        (hash, rest) = (mix(hash, u64::from_ne_bytes(word)), after);
    }
    let last = match name.last_chunk() {
        Some(&word) => u64::from_ne_bytes(word),
        None => name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    mix(hash, last) as usize | 1
}

/// The stacks of one trace, for a host that has them to itself.
#[derive(Debug, Default)]
pub struct CallStacks {
    cpus: Vec<Vec<AtomicUsize>>,
}

impl CallStacks {
    /// Stacks that have seen no call.
    pub const fn new() -> Self {
        Self { cpus: Vec::new() }
    }

    /// Calls [`enter_call`] on the stack of `cpu`.
    pub fn enter(&mut self, cpu: i32, caller: &[u8], callee: Option<&[u8]>) -> usize {
        let Ok(cpu @ ..MAX_CPUS) = usize::try_from(cpu) else { return 0 };
        if self.cpus.len() <= cpu {
            self.cpus.resize_with(cpu + 1, Vec::new);
        }
        let stack = &mut self.cpus[cpu];
        stack.resize_with(MAX_CALL_DEPTH, AtomicUsize::default);
        enter_call(stack, caller, callee)
    }
}
