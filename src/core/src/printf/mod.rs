//! printf: the conversions of the C library and the `%p` extensions of the kernel.

mod digits;
pub(crate) mod pointer;
mod spec;
mod template;

pub use digits::{
    put_fixed_point, put_hex, put_hex_byte, put_hex_digits, put_left_aligned_unsigned,
    put_padded_hex, put_padded_unsigned, put_prefixed_hex, put_signed, put_unsigned,
};
pub use pointer::{Extension, error_name, put_address};
pub use spec::{Length, Spec};
pub use template::{Piece, Template, unescape_format};
