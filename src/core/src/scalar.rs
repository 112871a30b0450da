//! The integer types that C's keywords and the kernel's common typedefs name.

use crate::arithmetic::Int;
use crate::text::leading_c_number;

/// C's integer types, without their sign. Two of one size are still distinct to `_Generic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Bool,
    /// `char` with neither `signed` nor `unsigned`.
    PlainChar,
    Char,
    Short,
    Int,
    /// `size_t` and its kin, until [`Scalar::settled`] says which of its neighbours that is.
    Size,
    Long,
    LongLong,
}

/// An integer type whose size may still depend on the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub(crate) rank: Rank,
    pub(crate) signed: bool,
}

impl Scalar {
    pub(crate) const BOOL: Self = Self::new(Rank::Bool, false);
    /// Unsigned, as on every architecture since Linux 6.2.
    pub(crate) const CHAR: Self = Self::new(Rank::PlainChar, false);
    pub(crate) const INT: Self = Self::new(Rank::Int, true);
    pub(crate) const LONG: Self = Self::new(Rank::Long, true);
    pub(crate) const SIZE: Self = Self::new(Rank::Size, false);
    pub(crate) const UNSIGNED_LONG: Self = Self::new(Rank::Long, false);
    pub(crate) const U64: Self = Self::new(Rank::LongLong, false);

    pub(crate) const fn new(rank: Rank, signed: bool) -> Self {
        Self { rank, signed }
    }

    /// The type that the kernel's `u8` to `s64` stand for.
    pub(crate) fn of(int: Int) -> Self {
        let rank = match int.size {
            1 => Rank::Char,
            2 => Rank::Short,
            4 => Rank::Int,
            _ => Rank::LongLong,
        };
        Self::new(rank, int.signed)
    }

    /// The same type by one of C's own names.
    pub(crate) fn settled(self, long_size: u8) -> Self {
        match self.rank {
            Rank::Size => {
                Self::new(if long_size == 4 { Rank::Int } else { Rank::Long }, self.signed)
            }
            _ => self,
        }
    }

    /// Its size and sign on a machine whose `long` has `long_size` bytes.
    #[inline]
    pub fn on(self, long_size: u8) -> Int {
        let size = match self.rank {
            Rank::Bool | Rank::PlainChar | Rank::Char => 1,
            Rank::Short => 2,
            Rank::Int => 4,
            Rank::Size | Rank::Long => long_size,
            Rank::LongLong => 8,
        };
        Int { size, signed: self.signed }
    }

    /// The type that a declaration such as `const unsigned long` or `u32` names.
    pub fn named(declaration: &str) -> Option<Self> {
        let mut keywords = Keywords::default();
        for word in declaration.split(' ').map(str::as_bytes) {
            if !keywords.add(word) && !is_qualifier(word) {
                return typedef(word).filter(|_| !declaration.contains('*'));
            }
        }
        keywords.scalar()
    }
}

/// Whether the word may stand in a declaration without changing its type.
#[inline]
pub(crate) fn is_qualifier(word: &[u8]) -> bool {
    matches!(
        word,
        b"const"
            | b"volatile"
            | b"restrict"
            | b"static"
            | b"register"
            | b"__force"
            | b"__user"
            | b"__iomem"
            | b"__rcu"
            | b"__const"
            | b"__volatile__"
            | b"__restrict"
    )
}

/// The keywords of one declaration, in any order.
#[derive(Default)]
pub(crate) struct Keywords {
    rank: Option<Rank>,
    signed: Option<bool>,
}

impl Keywords {
    /// Returns whether `word` is one of them.
    #[inline]
    pub(crate) fn add(&mut self, word: &[u8]) -> bool {
        match word {
            b"unsigned" => self.signed = Some(false),
            b"signed" | b"__signed__" => self.signed = Some(true),
            b"char" => self.rank = Some(Rank::Char),
            b"short" => self.rank = Some(Rank::Short),
            b"int" => self.rank = self.rank.or(Some(Rank::Int)),
            b"long" if self.rank == Some(Rank::Long) => self.rank = Some(Rank::LongLong),
            b"long" => self.rank = Some(Rank::Long),
            _ => return false,
        }
        true
    }

    pub(crate) fn scalar(&self) -> Option<Scalar> {
        match (self.rank, self.signed) {
            (None, None) => None,
            (Some(Rank::Char), None) => Some(Scalar::CHAR),
            (rank, signed) => Some(Scalar::new(rank.unwrap_or(Rank::Int), signed.unwrap_or(true))),
        }
    }
}

/// Typedefs that are the same in every configuration of every architecture. Others come from the
/// event's own fields or from BTF.
///
/// Evidence: C's `<stdint.h>`, the user-space headers `<linux/types.h>` and
/// `<asm-generic/posix_types.h>`, and the sizes of fields of these types in the formats of Linux 3.4
/// to 7.2, which a corpus check compares.
#[inline]
pub(crate) fn typedef(name: &[u8]) -> Option<Scalar> {
    let (rank, signed) = match name.strip_prefix(b"__").unwrap_or(name) {
        b"bool" | b"_Bool" => (Rank::Bool, false),
        b"u8" | b"uint8_t" | b"u_char" | b"u_int8_t" => (Rank::Char, false),
        b"s8" | b"int8_t" => (Rank::Char, true),
        b"u16" | b"le16" | b"be16" | b"sum16" | b"uint16_t" | b"ushort" | b"u_short"
        | b"umode_t" => (Rank::Short, false),
        b"s16" | b"int16_t" => (Rank::Short, true),
        b"u32" | b"le32" | b"be32" | b"wsum" | b"uint32_t" | b"uint" | b"u_int" | b"gfp_t"
        | b"dev_t" | b"uid_t" | b"gid_t" | b"fmode_t" | b"blk_opf_t" | b"poll_t"
        | b"vm_fault_t" => (Rank::Int, false),
        b"s32" | b"int32_t" | b"pid_t" | b"clockid_t" | b"key_t" | b"kernel_rwf_t" => {
            (Rank::Int, true)
        }
        b"ulong" | b"u_long" | b"uintptr_t" | b"pgoff_t" => (Rank::Long, false),
        b"size_t" => (Rank::Size, false),
        b"ssize_t" | b"ptrdiff_t" => (Rank::Size, true),
        b"intptr_t" | b"off_t" => (Rank::Long, true),
        b"u64" | b"le64" | b"be64" | b"uint64_t" => (Rank::LongLong, false),
        b"s64" | b"int64_t" | b"loff_t" | b"ktime_t" | b"time64_t" => (Rank::LongLong, true),
        _ => return None,
    };
    Some(Scalar::new(rank, signed))
}

/// Whether a typedef has 64 bits in every 64-bit kernel, and 32 or 64 in the others, as they were
/// configured. The evidence is that of [`typedef`].
pub(crate) fn is_at_least_long(name: &[u8]) -> bool {
    matches!(name, b"dma_addr_t" | b"phys_addr_t" | b"resource_size_t" | b"sector_t" | b"blkcnt_t")
}

/// An integer constant, whose type follows from its value, its base and its suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Literal {
    pub(crate) value: u64,
    least_rank: Rank,
    unsigned: bool,
    decimal: bool,
}

impl Literal {
    #[inline]
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        let (value, suffix) = leading_c_number(text)?;
        let (mut longs, mut unsigned) = (0, false);
        for letter in suffix {
            match letter {
                b'u' | b'U' if !unsigned => unsigned = true,
                b'l' | b'L' => longs += 1,
                _ => return None,
            }
        }
        let least_rank = *[Rank::Int, Rank::Long, Rank::LongLong].get(longs)?;
        Some(Self { value, least_rank, unsigned, decimal: text[0] != b'0' })
    }

    /// The first type that holds the value, among those that its spelling allows.
    #[inline]
    pub(crate) fn scalar(self, long_size: u8) -> Scalar {
        for rank in [Rank::Int, Rank::Long, Rank::LongLong] {
            let largest = Scalar::new(rank, false).on(long_size).wrap(u64::MAX);
            if rank < self.least_rank || self.value > largest {
                continue;
            }
            if !self.unsigned && self.value <= largest / 2 {
                return Scalar::new(rank, true);
            }
            if self.unsigned || !self.decimal {
                return Scalar::new(rank, false);
            }
        }
        Scalar::U64
    }
}
