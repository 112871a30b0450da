//! Enum constants that kernels leave unresolved in formats.

use super::Compiler;
use crate::text::leading_c_number;

/// A line `NAME VALUE` for each built-in constant, in groups that say what their evidence is.
const BUILT_IN: &[u8] = include_bytes!("constants.txt");

impl Compiler<'_> {
    /// The value that BTF gives a name, or else the built-in one.
    #[inline(never)]
    pub(super) fn enum_constant(&mut self, name: &[u8]) -> Option<i128> {
        match name {
            b"false" => return Some(0),
            b"true" => return Some(1),
            b"HZ" => return self.definitions.kernel().hz().map(i128::from),
            _ => {}
        }
        if let Some(constant) = self.types.constant(name) {
            self.guessed_signs += usize::from(constant.is_sign_guessed);
            return Some(constant.value);
        }
        // The search is counted, so that a format cannot ask for very many.
        self.spend(16).ok()?;
        built_in(name).map(i128::from)
    }
}

fn built_in(name: &[u8]) -> Option<u64> {
    let line = [b"\n", name, b" "].concat();
    let value = &BUILT_IN[memchr::memmem::find(BUILT_IN, &line)? + line.len()..];
    leading_c_number(value).map(|(value, _)| value)
}
