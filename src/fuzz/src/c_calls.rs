//! Sequences of C calls. The calls themselves are in `c_calls/`, compiled against the headers.

use crate::input::parts;

#[repr(C)]
struct Slice(*const u8, usize);

unsafe extern "C" {
    fn run_c_calls(parts: *const Slice);
}

/// Chooses the plugin that `tep_plugin_loader` and `tep_plugin_unloader` stand for.
#[unsafe(no_mangle)]
extern "C" fn select_plugin(index: usize) {
    tep_plugin_shell::fuzzing::select(index);
}

/// The script, and one for each `enum part`.
const PARTS: usize = 15;

/// Each call may take as long as one input of another target, so there are few of them.
const MAX_SCRIPT: usize = 400;

/// Input: a script, then the parts that `enum part` lists.
pub fn c_calls(input: &[u8]) {
    let mut slices = parts::<PARTS>(input).map(|part| Slice(part.as_ptr(), part.len()));
    slices[0].1 = slices[0].1.min(MAX_SCRIPT);
    // SAFETY: there are as many slices as it reads, and no other thread runs a target.
    unsafe { run_c_calls(slices.as_ptr()) };
}
