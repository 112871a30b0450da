//! One value of an exported event: its name, its type and where it comes from.

use tep_analysis::descriptors::Descriptors;
use tep_file::{
    Array, Event, Field, FieldKind, Location, Meaning, NumberReader, Sample, Strings, Value,
};

/// The type of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Integer {
    pub size: u8,
    pub signed: bool,
    pub is_address: bool,
}

impl Integer {
    pub(crate) const I32: Self = Self { size: 4, signed: true, is_address: false };
    pub(crate) const U64: Self = Self { size: 8, signed: false, is_address: false };
    const ADDRESS: Self = Self { is_address: true, ..Self::U64 };
}

/// The type of a column. A length is that of every value, if they all have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Type {
    Number(Integer),
    Text,
    Bytes { len: Option<usize> },
    Numbers { element: Integer, len: Option<usize> },
    Texts,
}

impl Type {
    pub(crate) fn of(meaning: &Meaning) -> Self {
        let (field, is_address) = (meaning.field(), meaning.is_address());
        let integer = |size, signed| Integer { size, signed, is_address };
        let size = field.size().unwrap_or(8) as u8;
        match field.kind() {
            FieldKind::Unsigned => Self::Number(integer(size, false)),
            FieldKind::Signed => Self::Number(integer(size, true)),
            FieldKind::Text => Self::Text,
            FieldKind::Strings => Self::Texts,
            FieldKind::Array { element_size, signed, .. } => Self::Numbers {
                element: integer(element_size, signed),
                len: field.size().map(|size| size / usize::from(element_size)),
            },
            _ => Self::Bytes { len: field.size() },
        }
    }
}

/// A value of the column's [`Type`]. Numbers have their signs extended.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Cell<'a> {
    Null,
    Number(u64),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Array(Array<'a>),
    Addresses(&'a [u64]),
    /// Each is followed by a NUL: see [`names`].
    Names(&'a [u8]),
    Strings(Strings<'a>),
}

/// The elements of [`Cell::Names`], with `None` for a value that has no name.
pub fn names(joined: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    let all = joined.split_inclusive(|&byte| byte == 0);
    all.map(|name| (name.len() > 1).then(|| &name[..name.len() - 1]))
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum DescriptorPart {
    Number,
    Name,
    Unknown,
}

/// It may put its text together in the vector, which is empty.
type Member = for<'a> fn(&'a Sample, &'a mut Vec<u8>) -> Cell<'a>;

#[derive(Clone, Debug)]
pub(crate) enum Origin<'t> {
    Pid,
    Comm,
    Common(&'t Field),
    Field(&'t Field),
    /// The names of the value in the column before.
    Name(Meaning<'t>),
    Text,
    /// The bytes of an event that has no format.
    Raw,
    /// The bytes that follow the last field.
    Extra,
    /// By its place in [`Descriptors::ROLES`].
    Descriptor(usize, DescriptorPart),
    Sample(Member),
}

#[derive(Clone, Debug)]
pub(crate) struct Column<'t> {
    pub name: String,
    pub kind: Type,
    pub origin: Origin<'t>,
    /// For a field that is a number, as most are. It saves 11% of the time of `tep export json`, and
    /// 7% of Parquet's.
    pub number: Option<NumberReader>,
}

impl<'t> Column<'t> {
    pub fn new(name: String, kind: Type, origin: Origin<'t>) -> Self {
        let number = match origin {
            Origin::Common(field) | Origin::Field(field) => field.number_reader(),
            _ => None,
        };
        Self { name, kind, origin, number }
    }

    /// Text that has to be put together goes in `scratch`.
    #[inline]
    pub fn read<'a>(&self, row: Row<'a>, scratch: &'a mut Vec<u8>) -> Cell<'a> {
        match self.number.as_ref().and_then(|number| number.read(row.bytes)) {
            Some(number) => Cell::Number(number),
            None => self.origin.read(row, scratch),
        }
    }
}

/// An event with what is needed to read its columns.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub event: &'a Event<'a>,
    /// The event's, which are slow to find anew for each column.
    pub bytes: &'a [u8],
    pub descriptors: &'a Descriptors,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn new(event: &'a Event<'a>, descriptors: &'a Descriptors) -> Self {
        Self { event, bytes: event.bytes(), descriptors }
    }
}

/// What perf records beside a payload.
pub(crate) const SAMPLE_MEMBERS: [(&str, Type, Member); 13] = {
    fn number<'a>(value: Option<u64>) -> Cell<'a> {
        value.map_or(Cell::Null, Cell::Number)
    }
    fn text(value: Option<&[u8]>) -> Cell<'_> {
        value.map_or(Cell::Null, Cell::Text)
    }
    fn function(location: &Location) -> Option<&[u8]> {
        location.function().map(str::as_bytes)
    }
    fn frames<'a>(
        sample: &Sample,
        name: fn(&Location) -> Option<&[u8]>,
        joined: &'a mut Vec<u8>,
    ) -> Cell<'a> {
        for depth in 0..sample.call_chain.len() {
            joined
                .extend_from_slice(sample.locations.get(depth).and_then(name).unwrap_or_default());
            joined.push(0);
        }
        Cell::Names(joined)
    }
    let (address, count) = (Type::Number(Integer::ADDRESS), Type::Number(Integer::U64));
    let flag = Type::Number(Integer { size: 1, ..Integer::U64 });
    let chain = Type::Numbers { element: Integer::ADDRESS, len: None };
    [
        ("ip", address, |sample, _| number(sample.ip)),
        ("in_kernel", flag, |sample, _| Cell::Number(sample.in_kernel.into())),
        ("pid", Type::Number(Integer::I32), |sample, _| number(sample.pid.map(|pid| pid as u64))),
        ("address", address, |sample, _| number(sample.address)),
        ("id", count, |sample, _| number(sample.id)),
        ("period", count, |sample, _| number(sample.period)),
        ("call_chain", chain, |sample, _| Cell::Addresses(&sample.call_chain)),
        ("kernel_frames", count, |sample, _| Cell::Number(sample.kernel_frames as u64)),
        ("symbol", Type::Text, |sample, _| text(function(&sample.ip_location))),
        ("symbol_offset", count, |sample, _| number(sample.ip_location.offset())),
        ("binary", Type::Text, |sample, _| text(sample.ip_location.binary())),
        ("call_chain_symbols", Type::Texts, |sample, joined| frames(sample, function, joined)),
        ("call_chain_binaries", Type::Texts, |sample, joined| {
            frames(sample, Location::binary, joined)
        }),
    ]
};

impl Origin<'_> {
    /// Text that has to be put together goes in `scratch`.
    // Inlined together with `json::put_cell`, no `Cell` is built in memory. That saves 5% of the
    // instructions of `tep export json`.
    #[inline(always)]
    pub fn read<'a>(&self, row: Row<'a>, scratch: &'a mut Vec<u8>) -> Cell<'a> {
        let event = row.event;
        match self {
            Self::Common(field) | Self::Field(field) => match event.value(field) {
                Ok(Value::Unsigned(number)) => Cell::Number(number),
                Ok(Value::Signed(number)) => Cell::Number(number as u64),
                Ok(Value::Text([])) if field.is_unread(event) => Cell::Null,
                Ok(Value::Text(text)) => Cell::Text(text),
                Ok(Value::Bytes(bytes)) => Cell::Bytes(bytes),
                Ok(Value::Array(array)) => Cell::Array(array),
                Ok(Value::Strings(strings)) => Cell::Strings(strings),
                _ => Cell::Null,
            },
            Self::Pid => event.pid().map_or(Cell::Null, |pid| Cell::Number(pid as u64)),
            Self::Comm => event.comm().map_or(Cell::Null, Cell::Text),
            _ => self.derive(row, scratch),
        }
    }

    fn derive<'a>(&self, row: Row<'a>, scratch: &'a mut Vec<u8>) -> Cell<'a> {
        let Row { event, descriptors, .. } = row;
        scratch.clear();
        let cell = match self {
            Self::Name(meaning) => match event.bits(meaning.field()) {
                Some(number) => {
                    meaning.write_name(event, Value::Unsigned(number), scratch);
                    (!scratch.is_empty()).then_some(Cell::Text(scratch))
                }
                None => {
                    let Ok(Value::Array(array)) = event.value(meaning.field()) else {
                        return Cell::Null;
                    };
                    for element in array.iter() {
                        meaning.write_name(event, element, scratch);
                        scratch.push(0);
                    }
                    Some(Cell::Names(scratch))
                }
            },
            Self::Text => {
                event.write_text(scratch);
                Some(Cell::Text(scratch))
            }
            Self::Raw => (!event.bytes().is_empty()).then(|| Cell::Bytes(event.bytes())),
            Self::Extra => {
                let extra = event.event_type().undeclared_bytes(event.bytes());
                (!extra.is_empty()).then_some(Cell::Bytes(extra))
            }
            Self::Descriptor(role, part) => descriptors.all()[*role].and_then(|found| match part {
                DescriptorPart::Number => found.fd().map(|fd| Cell::Number(fd as u64)),
                DescriptorPart::Name => found.name().ok().map(Cell::Text),
                DescriptorPart::Unknown => {
                    found.name().err().map(|why| Cell::Text(why.code().as_bytes()))
                }
            }),
            Self::Sample(member) => event.sample().map(|sample| member(sample, scratch)),
            Self::Common(_) | Self::Field(_) | Self::Pid | Self::Comm => None,
        };
        cell.unwrap_or(Cell::Null)
    }
}
