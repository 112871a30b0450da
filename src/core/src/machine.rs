//! The traced machine's byte order and word size.

pub use tep_bytes::{ByteOrder, sign_extend};

/// What decoding needs to know about the machine that was traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Machine {
    /// The order of the bytes in its numbers.
    pub order: ByteOrder,
    /// The size of its `long` and of its pointers: 4 or 8.
    pub long_size: u8,
}

impl Machine {
    /// The machine that runs this code.
    pub const HOST: Self = Self { order: ByteOrder::HOST, long_size: size_of::<usize>() as u8 };
}
