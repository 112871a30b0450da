//! The stream files, and the packets in them.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tep_file::{Info, Lost};

use super::metadata::{COUNTED_GAP, UNCOUNTED_GAP};
use crate::output::append_to;

const MAGIC: u32 = 0xc1fc_1fc1;
/// The packet header and the packet context.
const PREAMBLE_SIZE: usize = 64;
const PACKET_SIZE: usize = 256 << 10;
/// With very many streams, packets are written early to stay below this.
const MOST_HELD: usize = 32 << 20;
/// Readers keep a file open for each stream.
const MOST_EXTRA_STREAMS: usize = 512;

/// A buffer and a CPU.
pub(super) type Place = (usize, Option<u32>);

/// The clock's offset, which readers need to be positive and well within 63 bits.
pub(super) fn epoch_offset(info: &Info) -> u64 {
    info.epoch_offset.filter(|offset| (0..1 << 62).contains(offset)).unwrap_or(0) as u64
}

/// The file of the `count`th stream of a place.
fn file_name((buffer, cpu): Place, count: usize) -> String {
    let cpu = cpu.map_or("any".into(), |cpu| cpu.to_string());
    let suffix = if count > 1 { format!("_{count}") } else { String::new() };
    format!("stream_{buffer}_{cpu}{suffix}")
}

/// Whether `file` starts with a packet of the buffer and the CPU that its name says.
pub(crate) fn is_own_stream(name: &str, mut file: impl Read) -> bool {
    let mut preamble = [[0; 4]; PREAMBLE_SIZE / 4];
    let is_read = file.read_exact(preamble.as_flattened_mut()).is_ok();
    let [magic, .., cpu, buffer] = preamble.map(u32::from_le_bytes);
    let place = (buffer as usize, (cpu != u32::MAX).then_some(cpu));
    let count = name.split('_').nth(3).and_then(|count| count.parse().ok()).unwrap_or(1);
    is_read && magic == MAGIC && name == file_name(place, count)
}

struct Stream {
    path: PathBuf,
    number: u64,
    place: Place,
    /// The packet being filled, with room for its preamble; empty if there is none.
    packet: Vec<u8>,
    begin: u64,
    end: u64,
    discarded: u64,
    has_packets: bool,
}

pub(super) struct Streams<'a> {
    folder: &'a Path,
    streams: Vec<Stream>,
    /// Time must not step back within a stream, so a CPU whose clock does gets further ones.
    by_place: foldhash::HashMap<Place, Vec<usize>>,
    /// The bytes added since all packets were last written.
    added: usize,
    /// Readers count time in 63 bits.
    latest: u64,
}

impl<'a> Streams<'a> {
    pub fn new(folder: &'a Path, info: &Info) -> Self {
        let latest = i64::MAX as u64 - 1_000_000_000 - epoch_offset(info);
        Self { folder, streams: Vec::new(), by_place: Default::default(), added: 0, latest }
    }

    #[inline]
    pub fn add(&mut self, place: Place, time: u64, id: u32, payload: &[u8]) -> io::Result<()> {
        let time = time.min(self.latest);
        let stream = self.stream_for(place, time)?;
        stream.add(time, id, payload);
        if stream.packet.len() >= PACKET_SIZE {
            stream.write_packet()?;
        }
        self.added += payload.len() + 12;
        if self.added >= MOST_HELD { self.finish() } else { Ok(()) }
    }

    /// Readers place a loss between the ends of two packets whose running totals differ.
    pub fn add_gap(&mut self, lost: &Lost) -> io::Result<()> {
        let time = lost.time.min(self.latest);
        let stream = self.stream_for((lost.buffer, lost.cpu), time)?;
        if stream.packet.is_empty() && !stream.has_packets {
            stream.start_packet(if lost.since == 0 { time } else { lost.since.min(time) });
        }
        stream.write_packet()?;
        // Readers take a total of all ones for none.
        let count = lost.count.unwrap_or(1);
        stream.discarded = stream.discarded.saturating_add(count).min(i64::MAX as u64);
        let payload = [lost.since, count].map(u64::to_le_bytes).concat();
        match lost.count {
            Some(_) => stream.add(time, COUNTED_GAP, &payload),
            None => stream.add(time, UNCOUNTED_GAP, &payload[..8]),
        }
        stream.write_packet()
    }

    /// Writes every packet that has been started.
    pub fn finish(&mut self) -> io::Result<()> {
        self.added = 0;
        self.streams
            .iter_mut()
            .try_for_each(|stream| stream.write_packet().map(|()| stream.packet = Vec::new()))
    }

    #[inline]
    fn stream_for(&mut self, place: Place, time: u64) -> io::Result<&mut Stream> {
        let own = self.by_place.get(&place).map_or(&[][..], Vec::as_slice);
        match own.iter().find(|&&index| self.streams[index].end <= time) {
            Some(&index) => Ok(&mut self.streams[index]),
            None => self.add_stream(place),
        }
    }

    #[cold]
    fn add_stream(&mut self, place: Place) -> io::Result<&mut Stream> {
        let number = self.streams.len();
        if number - self.by_place.len() >= MOST_EXTRA_STREAMS {
            return Err(io::Error::other("the trace's time steps back too often for CTF"));
        }
        let own = self.by_place.entry(place).or_default();
        own.push(number);
        self.streams.push(Stream {
            path: self.folder.join(file_name(place, own.len())),
            number: number as u64,
            place,
            packet: Vec::new(),
            begin: 0,
            end: 0,
            discarded: 0,
            has_packets: false,
        });
        Ok(&mut self.streams[number])
    }
}

impl Stream {
    fn start_packet(&mut self, time: u64) {
        self.packet.resize(PREAMBLE_SIZE, 0);
        (self.begin, self.end) = (time, time);
    }

    #[inline]
    fn add(&mut self, time: u64, id: u32, payload: &[u8]) {
        if self.packet.is_empty() {
            self.start_packet(time);
        }
        self.end = time;
        self.packet.extend_from_slice(&id.to_le_bytes());
        self.packet.extend_from_slice(&time.to_le_bytes());
        self.packet.extend_from_slice(payload);
    }

    fn write_packet(&mut self) -> io::Result<()> {
        if self.packet.is_empty() {
            return Ok(());
        }
        let bits = 8 * self.packet.len() as u64;
        let (buffer, cpu) = (self.place.0 as u64, self.place.1.unwrap_or(u32::MAX));
        let cpu_and_buffer = u64::from(cpu) | buffer << 32;
        let words = [
            MAGIC.into(),
            self.number,
            self.begin,
            self.end,
            bits,
            bits,
            self.discarded,
            cpu_and_buffer,
        ];
        self.packet[..PREAMBLE_SIZE].copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
        append_to(&self.path)?.write_all(&self.packet)?;
        self.packet.clear();
        self.has_packets = true;
        Ok(())
    }
}
