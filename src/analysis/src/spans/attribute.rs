//! The named values of a span: the keys of its JSON line, and the columns of its table.

use std::borrow::Cow;

use super::block::{Operation, device_text};
use super::{Detail, Kind, Name, Span, Spans};

/// What an [`Attribute`] is for one span.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    /// A time, a duration or a sector.
    Unsigned(u64),
    /// Traced text, which need not be UTF-8.
    Text(Cow<'a, [u8]>),
}

impl Value<'_> {
    /// The same, without a borrow.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Bool(it) => Value::Bool(it),
            Self::Integer(it) => Value::Integer(it),
            Self::Unsigned(it) => Value::Unsigned(it),
            Self::Text(it) => Value::Text(it.into_owned().into()),
        }
    }
}

/// Which [`Value`] an attribute has, unless that is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// [`Value::Bool`]
    Bool,
    /// [`Value::Integer`]
    Integer,
    /// [`Value::Unsigned`]
    Unsigned,
    /// [`Value::Unsigned`], on the trace's clock.
    Time,
    /// [`Value::Unsigned`], in the clock's unit.
    Duration,
    /// [`Value::Text`]
    Text,
}

type Read = for<'a> fn(&'a Span, &'a Spans<'_>) -> Option<Value<'a>>;

/// A named value that the spans of a kind have.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    name: &'static str,
    value_type: ValueType,
    read: Read,
}

impl Attribute {
    /// Those of a kind: the [common](Self::COMMON) ones, the states if its spans are of one thread,
    /// and then [its own](Self::own).
    pub fn of(kind: Kind) -> impl Iterator<Item = Self> {
        let states = if kind.is_of_one_thread() { STATES } else { &[] };
        Self::COMMON.iter().chain(states).chain(Self::own(kind)).copied()
    }

    /// A span's name.
    pub const NAME: Self =
        Self::new("name", ValueType::Text, |span, spans| named(span.name, spans));

    /// Those of every kind.
    pub const COMMON: &[Self] = &[
        Self::new("start", ValueType::Time, |span, _| unsigned(span.start)),
        Self::new("duration", ValueType::Duration, |span, _| unsigned(span.duration())),
        Self::NAME,
        Self::new("pid", ValueType::Integer, |span, _| integer(span.pid)),
        Self::new("comm", ValueType::Text, |span, _| text(span.comm.get()?)),
        Self::new("cpu", ValueType::Integer, |span, _| integer(span.cpu?)),
    ];

    /// Those that only some kinds have.
    pub fn own(kind: Kind) -> &'static [Self] {
        match kind {
            Kind::Wakeups => WAKEUPS,
            Kind::Cpu => CPU,
            Kind::Syscalls => SYSCALLS,
            Kind::Irqs => IRQS,
            Kind::Block => BLOCK,
            Kind::Functions => FUNCTIONS,
            Kind::Markers => MARKERS,
            Kind::Work => &[],
        }
    }

    const fn new(name: &'static str, value_type: ValueType, read: Read) -> Self {
        Self { name, value_type, read }
    }

    /// Its key in JSON, and its column's name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The type of its values.
    pub fn value_type(self) -> ValueType {
        self.value_type
    }

    /// Whether it is a time or a duration.
    pub fn is_time(self) -> bool {
        matches!(self.value_type, ValueType::Time | ValueType::Duration)
    }

    /// Its value for a span that `spans` gave.
    #[inline]
    pub fn value<'a>(self, span: &'a Span, spans: &'a Spans) -> Value<'a> {
        (self.read)(span, spans).unwrap_or(Value::Null)
    }
}

/// A member of one variant of a span's [`Detail`].
macro_rules! detail {
    ($span:ident, $variant:ident.$member:ident) => {
        match &$span.detail {
            Detail::$variant { $member, .. } => $member,
            _ => return None,
        }
    };
}

const STATES: &[Attribute] = &[
    Attribute::new("running", ValueType::Duration, |span, _| unsigned(span.states?.running)),
    Attribute::new("runnable", ValueType::Duration, |span, _| unsigned(span.states?.runnable)),
    Attribute::new("sleeping", ValueType::Duration, |span, _| unsigned(span.states?.sleeping)),
    Attribute::new("uninterruptible", ValueType::Duration, |span, _| {
        unsigned(span.states?.uninterruptible)
    }),
];

const DEPTH: Attribute = Attribute::new("depth", ValueType::Integer, |span, _| integer(span.depth));
const SELF: Attribute =
    Attribute::new("self", ValueType::Duration, |span, _| unsigned(span.own_time()));

const WAKEUPS: &[Attribute] = &[
    Attribute::new("waker_pid", ValueType::Integer, |span, _| {
        integer(*detail!(span, Wakeup.waker))
    }),
    Attribute::new("waker_comm", ValueType::Text, |span, _| {
        text(detail!(span, Wakeup.waker_comm).get()?)
    }),
    Attribute::new("waker_cpu", ValueType::Integer, |span, _| {
        integer((*detail!(span, Wakeup.waker_cpu))?)
    }),
    Attribute::new("in_interrupt", ValueType::Bool, |span, _| {
        Some(Value::Bool(*detail!(span, Wakeup.in_interrupt)))
    }),
];

const CPU: &[Attribute] = &[Attribute::new("end_state", ValueType::Text, |span, spans| {
    named((*detail!(span, Cpu.end_state))?, spans)
})];

const SYSCALLS: &[Attribute] = &[
    Attribute::new("number", ValueType::Integer, |span, _| {
        integer((*detail!(span, Syscall.number))?)
    }),
    Attribute::new("result", ValueType::Integer, |span, _| {
        integer((*detail!(span, Syscall.result))?)
    }),
    Attribute::new("errno", ValueType::Text, |span, spans| {
        errno((*detail!(span, Syscall.result))?, spans)
    }),
    Attribute::new("file", ValueType::Text, |span, spans| {
        named((*detail!(span, Syscall.file))?, spans)
    }),
];

const IRQS: &[Attribute] = &[
    Attribute::new("soft", ValueType::Bool, |span, _| {
        Some(Value::Bool(*detail!(span, Irq.is_soft)))
    }),
    Attribute::new("number", ValueType::Integer, |span, _| integer(*detail!(span, Irq.number))),
    DEPTH,
    SELF,
];

const BLOCK: &[Attribute] = &[
    Attribute::new("device", ValueType::Text, |span, _| {
        Some(Value::Text(device_text(*detail!(span, Block.device)).into_bytes().into()))
    }),
    Attribute::new("operation", ValueType::Text, |span, spans| {
        text(Operation::of(spans.name(*detail!(span, Block.flags))).name().as_bytes())
    }),
    Attribute::new("flags", ValueType::Text, |span, spans| {
        named(*detail!(span, Block.flags), spans)
    }),
    Attribute::new("sector", ValueType::Unsigned, |span, _| unsigned(*detail!(span, Block.sector))),
    Attribute::new("sectors", ValueType::Integer, |span, _| integer(*detail!(span, Block.sectors))),
    Attribute::new("errno", ValueType::Text, |span, spans| {
        errno((*detail!(span, Block.error))?.into(), spans)
    }),
];

const FUNCTIONS: &[Attribute] =
    &[DEPTH, SELF, Attribute::new("asleep", ValueType::Duration, |span, _| unsigned(span.off_cpu))];

const MARKERS: &[Attribute] = &[
    Attribute::new("process", ValueType::Integer, |span, _| {
        integer((*detail!(span, Marker.process))?)
    }),
    Attribute::new("id", ValueType::Integer, |span, _| integer((*detail!(span, Marker.id))?)),
    DEPTH,
    SELF,
];

fn unsigned<'a>(number: u64) -> Option<Value<'a>> {
    Some(Value::Unsigned(number))
}

fn integer<'a>(number: impl Into<i64>) -> Option<Value<'a>> {
    Some(Value::Integer(number.into()))
}

fn text(text: &[u8]) -> Option<Value<'_>> {
    Some(Value::Text(text.into()))
}

fn named<'a>(name: Name, spans: &'a Spans) -> Option<Value<'a>> {
    text(spans.name(name))
}

/// The error that a result stands for, by its name or else its number.
fn errno<'a>(result: i64, spans: &'a Spans) -> Option<Value<'a>> {
    const MAX_ERRNO: i64 = 4095;
    (-MAX_ERRNO..0).contains(&result).then(|| match spans.schema.error_name(result) {
        Some(name) => Value::Text(name.as_bytes().into()),
        None => Value::Text((-result).to_string().into_bytes().into()),
    })
}
