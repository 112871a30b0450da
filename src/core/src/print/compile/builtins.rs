//! Functions with a numeric result that C, gcc or plain arithmetic defines.

use super::Compiler;
use super::types::Type;
use super::value::{Typed, Value};
use crate::arithmetic::{BinaryOp, Int};
use crate::machine::ByteOrder;
use crate::print::number::{Intrinsic, Number};
use crate::scalar::{Rank, Scalar};
use crate::syntax::NodeId;

impl Compiler<'_> {
    /// gcc's own functions, and the kernel's names for its byte swaps. `None` for any other name.
    #[inline(never)]
    pub(super) fn compiler_builtin(&mut self, name: &[u8], arguments: &[NodeId]) -> Option<Typed> {
        let name = name
            .strip_prefix(b"__builtin_")
            .or_else(|| name.starts_with(b"__fswab").then_some(name))?;
        Some(match (name, arguments) {
            (b"expect" | b"expect_with_probability", &[value, ..]) => {
                let value = self.read(value);
                self.convert(value, Type::Scalar(Scalar::LONG))
            }
            (b"constant_p", &[value]) => {
                let value = self.without_effects(|compiler| compiler.read(value).value);
                let is_constant = matches!(value, Value::Number(Number::Constant(_)));
                Typed::int(Number::Constant(is_constant.into()))
            }
            (b"choose_expr", &[test, then, otherwise]) => match self.test(test).constant() {
                Some(test) => self.expression(if test != 0 { then } else { otherwise }),
                None => Typed::unknown(),
            },
            (b"types_compatible_p", &[a, b]) => {
                let (a, b) = (self.type_of(a), self.type_of(b));
                let is_known = a != Type::Unknown && b != Type::Unknown;
                let same = Number::Constant(self.are_compatible(&a, &b).into());
                Typed::int(if is_known { same } else { Number::UNKNOWN })
            }
            (b"strlen", &[text]) => {
                let text = self.read(text).value;
                let len = self.constant_string(&text)?.len();
                Typed::number(Number::Constant(len as u64), Scalar::UNSIGNED_LONG)
            }
            (b"bswap16" | b"__fswab16", &[value]) => self.swap(value, 2),
            (b"bswap32" | b"__fswab32", &[value]) => self.swap(value, 4),
            (b"bswap64" | b"__fswab64", &[value]) => self.swap(value, 8),
            (b"abs", &[value]) => self.absolute(value, Rank::Int),
            (b"labs", &[value]) => self.absolute(value, Rank::Long),
            (b"llabs", &[value]) => self.absolute(value, Rank::LongLong),
            (name, &[value]) => {
                let (stem, rank) = match name {
                    [stem @ .., b'l', b'l'] => (stem, Rank::LongLong),
                    [stem @ .., b'l'] => (stem, Rank::Long),
                    _ => (name, Rank::Int),
                };
                let function = match stem {
                    b"clz" => Intrinsic::LeadingZeros,
                    b"ctz" => Intrinsic::TrailingZeros,
                    b"ffs" => Intrinsic::FirstSet,
                    b"popcount" => Intrinsic::CountOnes,
                    b"parity" => Intrinsic::Parity,
                    _ => return None,
                };
                Typed::int(self.intrinsic(function, value, rank))
            }
            _ => return None,
        })
    }

    /// The kernel's inline functions whose name says all that they do. `None` for any other name.
    #[inline(never)]
    pub(super) fn kernel_builtin(&mut self, name: &[u8], arguments: &[NodeId]) -> Option<Typed> {
        let &[value] = arguments else { return None };
        Some(match name {
            b"__le16_to_cpup" => self.read_ordered(value, 2, ByteOrder::Little)?,
            b"__le32_to_cpup" => self.read_ordered(value, 4, ByteOrder::Little)?,
            b"__le64_to_cpup" => self.read_ordered(value, 8, ByteOrder::Little)?,
            b"__be16_to_cpup" => self.read_ordered(value, 2, ByteOrder::Big)?,
            b"__be32_to_cpup" => self.read_ordered(value, 4, ByteOrder::Big)?,
            b"__be64_to_cpup" => self.read_ordered(value, 8, ByteOrder::Big)?,
            b"ffs" => Typed::int(self.intrinsic(Intrinsic::FirstSet, value, Rank::Int)),
            b"fls" => Typed::int(self.intrinsic(Intrinsic::LastSet, value, Rank::Int)),
            b"fls64" => Typed::int(self.intrinsic(Intrinsic::LastSet, value, Rank::LongLong)),
            b"__ffs" | b"variable__ffs" | b"generic___ffs" => Typed::number(
                self.intrinsic(Intrinsic::TrailingZeros, value, Rank::Long),
                Scalar::UNSIGNED_LONG,
            ),
            b"ERR_PTR" | b"PTR_ERR" => {
                let (value, long) = (self.read(value), Type::Scalar(Scalar::LONG));
                self.convert(
                    value,
                    if name == b"ERR_PTR" { Type::pointer_to(Type::Void) } else { long },
                )
            }
            b"ktime_to_ns" => self.in_units(value, 1),
            b"ktime_to_us" => self.in_units(value, 1000),
            b"ktime_to_ms" => self.in_units(value, 1_000_000),
            _ => return None,
        })
    }

    /// The conversions from jiffies, if HZ is known. They come before a plugin's, which cannot know it.
    #[inline(never)]
    pub(super) fn jiffies_builtin(&mut self, name: &[u8], arguments: &[NodeId]) -> Option<Typed> {
        let (long, int) = (self.address(), Int::unsigned(4));
        let (from, per_second, to) = match name {
            b"jiffies_to_msecs" => (long, 1000, int),
            b"jiffies_to_usecs" => (long, 1_000_000, int),
            b"jiffies64_to_msecs" => (Int::U64, 1000, Int::U64),
            b"jiffies64_to_nsecs" => (Int::U64, 1_000_000_000, Int::U64),
            // USER_HZ, which `sysconf(_SC_CLK_TCK)` gives.
            b"jiffies_to_clock_t" => (long, 100, Int::signed(long.size)),
            _ => return None,
        };
        let (&[jiffies], hz) = (arguments, u64::from(self.definitions.kernel().hz()?)) else {
            return None;
        };
        let by = |value: Number, operator, n| value.binary(operator, Int::U64, Number::Constant(n));
        let jiffies = self.integer(jiffies, from).convert(from, Int::U64);
        let time = if per_second % hz == 0 {
            by(jiffies, BinaryOp::Multiply, per_second / hz)
        } else {
            // Only `jiffies_to_msecs` rounds up.
            let rounding = if name == b"jiffies_to_msecs" { hz - 1 } else { 0 };
            let scaled = by(by(jiffies, BinaryOp::Multiply, per_second), BinaryOp::Add, rounding);
            by(scaled, BinaryOp::Divide, hz)
        };
        Some(Typed::number(time.convert(Int::U64, to), Scalar::of(to)))
    }

    fn intrinsic(&mut self, function: Intrinsic, value: NodeId, rank: Rank) -> Number {
        let int = Scalar::new(rank, false).on(self.machine.long_size);
        self.integer(value, int).intrinsic(function, int)
    }

    fn swap(&mut self, value: NodeId, size: u8) -> Typed {
        let scalar = Scalar::of(Int::unsigned(size));
        Typed::number(self.intrinsic(Intrinsic::SwapBytes, value, scalar.rank), scalar)
    }

    fn absolute(&mut self, value: NodeId, rank: Rank) -> Typed {
        let magnitude =
            Typed::number(self.intrinsic(Intrinsic::Absolute, value, rank), Scalar::U64);
        self.convert(magnitude, Type::Scalar(Scalar::new(rank, true)))
    }

    fn read_ordered(&mut self, pointer: NodeId, size: u8, order: ByteOrder) -> Option<Typed> {
        let Value::Pointer(place) = self.read(pointer).value else { return None };
        let int = Int::unsigned(size);
        let value = self.read_integer(place, int);
        let value = if order == self.machine.order {
            value
        } else {
            value.intrinsic(Intrinsic::SwapBytes, int)
        };
        Some(Typed::number(value, Scalar::of(int)))
    }

    fn in_units(&mut self, nanoseconds: NodeId, unit: u64) -> Typed {
        let int = Int::signed(8);
        let value =
            self.integer(nanoseconds, int).binary(BinaryOp::Divide, int, Number::Constant(unit));
        Typed::number(value, Scalar::of(int))
    }
}
