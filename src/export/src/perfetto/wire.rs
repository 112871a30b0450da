//! Protocol buffers, written in place. A described event's field numbers are known only at run time,
//! so this uses prost's encoders and not its derived messages.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use prost::encoding::{WireType, decode_varint, double, encode_key, encode_varint};

use crate::layout::as_utf8;

/// The field of a trace that holds a packet.
const PACKET: u32 = 1;
/// Perfetto asks that a packet of compressed packets stays under 512 KB.
const MOST_COMPRESSED: usize = 400 << 10;

/// The fields of a message.
#[derive(Default)]
pub(super) struct Message(pub Vec<u8>);

impl Message {
    /// A negative number has its sign extended.
    #[inline]
    pub fn number(&mut self, field: u32, number: u64) -> &mut Self {
        encode_key(field, WireType::Varint, &mut self.0);
        encode_varint(number, &mut self.0);
        self
    }

    pub fn float(&mut self, field: u32, number: f64) -> &mut Self {
        double::encode(field, &number, &mut self.0);
        self
    }

    #[inline]
    pub fn bytes(&mut self, field: u32, bytes: &[u8]) -> &mut Self {
        encode_key(field, WireType::LengthDelimited, &mut self.0);
        encode_varint(bytes.len() as u64, &mut self.0);
        self.0.extend_from_slice(bytes);
        self
    }

    /// Appends fields that are encoded already.
    #[inline]
    pub fn raw(&mut self, fields: &[u8]) -> &mut Self {
        self.0.extend_from_slice(fields);
        self
    }

    /// A string has to be UTF-8.
    #[inline]
    pub fn text(&mut self, field: u32, text: &[u8]) -> &mut Self {
        if text.is_ascii() { self.bytes(field, text) } else { self.bytes(field, &as_utf8(text)) }
    }

    /// A field whose content `fill` appends.
    #[inline]
    pub fn message(&mut self, field: u32, fill: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        encode_key(field, WireType::LengthDelimited, &mut self.0);
        // Most lengths fit in one byte.
        let place = self.0.len();
        self.0.push(0);
        match fill(self).0.len() - place - 1 {
            len @ ..0x80 => self.0[place] = len as u8,
            len => self.insert_length(place, len),
        }
        self
    }

    fn insert_length(&mut self, place: usize, len: usize) {
        let (mut digits, size) = ([0; 10], prost::length_delimiter_len(len));
        encode_varint(len as u64, &mut &mut digits[..]);
        self.0.splice(place..=place, digits[..size].iter().copied());
    }
}

/// Where packets come from. Each trace is a machine of its own, and each of its counters has a
/// sequence of its own.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub machine: u32,
    pub sequence: u32,
}

impl Origin {
    /// Appends a packet, with the fields that `fill` adds.
    #[inline]
    pub fn packet(self, out: &mut Message, fill: impl FnOnce(&mut Message) -> &mut Message) {
        const SEQUENCE: u32 = 10;
        const MACHINE: u32 = 98;
        out.message(PACKET, |packet| {
            fill(packet).number(SEQUENCE, u64::from(self.machine << 16 | (self.sequence + 1)));
            if self.machine == 0 { packet } else { packet.number(MACHINE, self.machine.into()) }
        });
    }

    /// The same, for a packet that Perfetto sorts in by its time.
    #[inline]
    pub fn packet_at(
        self,
        time: u64,
        out: &mut Message,
        fill: impl FnOnce(&mut Message) -> &mut Message,
    ) {
        const TIME: u32 = 8;
        self.packet(out, |packet| fill(packet.number(TIME, time)));
    }
}

/// Packs whole packets into packets of compressed ones.
pub(super) struct Compressor(ZlibEncoder<Vec<u8>>);

impl Default for Compressor {
    fn default() -> Self {
        Self(ZlibEncoder::new(Vec::new(), Compression::fast()))
    }
}

impl Compressor {
    pub fn compress(&mut self, packets: &[u8], out: &mut Message) {
        const COMPRESSED_PACKETS: u32 = 50;
        for piece in pieces(packets, MOST_COMPRESSED) {
            let packed = self.0.write_all(piece).and_then(|()| self.0.reset(Vec::new()));
            let packed = packed.expect("writing to memory cannot fail");
            out.message(PACKET, |packet| packet.bytes(COMPRESSED_PACKETS, &packed));
        }
    }
}

/// Splits messages, each with a key of one byte, after the one with which a piece reaches `size`.
pub(super) fn pieces(mut messages: &[u8], size: usize) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let mut rest = if messages.len() <= size { &[] } else { messages };
        while let Some(mut after_key) = rest.get(1..).filter(|_| messages.len() - rest.len() < size)
        {
            let len = decode_varint(&mut after_key).ok()?;
            rest = &after_key[len as usize..];
        }
        let piece = &messages[..messages.len() - rest.len()];
        messages = rest;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}
