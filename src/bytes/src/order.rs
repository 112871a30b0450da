//! Byte orders, and checked reads that honour them.

/// The order of the bytes in a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    /// The order of the machine that runs this code.
    pub const HOST: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };

    /// The other order.
    pub fn swapped(self) -> Self {
        match self {
            Self::Little => Self::Big,
            Self::Big => Self::Little,
        }
    }

    /// Reads an unsigned number of 1, 2, 4 or 8 bytes. `None` for any other size, or if the number
    /// is not wholly inside `bytes`.
    #[inline]
    pub fn read(self, bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
        match size {
            4 => self.u32(bytes, offset).map(u64::from),
            8 => self.u64(bytes, offset),
            2 => self.u16(bytes, offset).map(u64::from),
            1 => bytes.get(offset).copied().map(u64::from),
            _ => None,
        }
    }

    /// Reads two bytes, if they are inside `bytes`.
    #[inline]
    pub fn u16(self, bytes: &[u8], offset: usize) -> Option<u16> {
        let value = u16::from_le_bytes(*bytes.get(offset..)?.first_chunk()?);
        Some(if self == Self::Big { value.swap_bytes() } else { value })
    }

    /// Reads four bytes, if they are inside `bytes`.
    #[inline]
    pub fn u32(self, bytes: &[u8], offset: usize) -> Option<u32> {
        let value = u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?);
        Some(if self == Self::Big { value.swap_bytes() } else { value })
    }

    /// Reads eight bytes, if they are inside `bytes`.
    #[inline]
    pub fn u64(self, bytes: &[u8], offset: usize) -> Option<u64> {
        let value = u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?);
        Some(if self == Self::Big { value.swap_bytes() } else { value })
    }
}

/// Extends the sign of the low `size` bytes of `value`; `size` is 1 to 8.
#[inline]
pub fn sign_extend(value: u64, size: usize) -> i64 {
    let unused = 64u32.wrapping_sub(8 * size as u32);
    (value.wrapping_shl(unused) as i64).wrapping_shr(unused)
}
