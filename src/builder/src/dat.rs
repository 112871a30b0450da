//! Writes trace.dat, with its parts in the order that trace-cmd gives them.

use std::io::Write;

use super::{Kernel, Out};

/// The version and the compression of a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variant {
    /// Version 6.
    V6,
    /// Version 7, not compressed.
    Plain,
    /// Version 7 with zstd.
    Zstd,
    /// Version 7 with zlib.
    Zlib,
}

/// Every variant.
pub const VARIANTS: [Variant; 4] = [Variant::V6, Variant::Plain, Variant::Zstd, Variant::Zlib];

/// Something that a CPU recorded.
#[derive(Clone)]
pub enum Item {
    /// A time and a record.
    Event(u64, Vec<u8>),
    /// A gap before the next event, which then starts a page.
    Lost(Option<u64>),
}

/// A ring buffer.
#[derive(Clone)]
pub struct Buffer {
    /// Empty for the top buffer.
    pub name: &'static str,
    /// The size of its pages in bytes.
    pub page_size: usize,
    /// What each CPU recorded, from CPU 0 up.
    pub cpus: Vec<Vec<Item>>,
}

/// The content of a trace.dat.
#[derive(Clone)]
pub struct Dat {
    /// How it is stored.
    pub variant: Variant,
    /// The formats and tables.
    pub kernel: Kernel,
    /// The name of the clock.
    pub clock: &'static str,
    /// How many bytes of pages are compressed at once.
    pub chunk_size: usize,
    /// Further options, by id.
    pub options: Vec<(u16, Vec<u8>)>,
    /// Further sections of version 7, by id.
    pub sections: Vec<(u16, Vec<u8>)>,
    /// The buffers, the top one first.
    pub buffers: Vec<Buffer>,
    /// A latency tracer's text, in place of the buffers.
    pub latency: Option<String>,
}

impl Dat {
    /// A file whose CPUs have ticks at the given times. A tick's number is its place on its CPU.
    pub fn new(variant: Variant, kernel: Kernel, times: &[&[u64]]) -> Self {
        let (options, sections, buffers) = Default::default();
        Self {
            variant,
            kernel,
            clock: "local",
            chunk_size: 8192,
            options,
            sections,
            buffers,
            latency: None,
        }
        .buffer("", 4096, times)
    }

    /// Adds a buffer with ticks, as in [`Self::new`].
    pub fn buffer(mut self, name: &'static str, page_size: usize, times: &[&[u64]]) -> Self {
        let tick = |(time, n): (&u64, u64)| Item::Event(*time, self.kernel.tick(n));
        let cpus = times.iter().map(|times| times.iter().zip(0..).map(tick).collect()).collect();
        self.buffers.push(Buffer { name, page_size, cpus });
        self
    }

    /// Adds an option.
    pub fn option(mut self, id: u16, write: impl FnOnce(&mut Out) -> &mut Out) -> Self {
        self.options.push((id, write(&mut self.kernel.out()).done()));
        self
    }

    /// The file.
    pub fn bytes(&self) -> Vec<u8> {
        if self.variant == Variant::V6 { self.version_6() } else { self.version_7() }
    }

    fn cpu_count(&self) -> u64 {
        self.buffers[0].cpus.len() as u64
    }

    /// One CPU's ring-buffer pages, back to back.
    pub fn pages(&self, items: &[Item], page_size: usize) -> Vec<u8> {
        let (long, mut out) = (self.kernel.long_size, self.kernel.out());
        let word = |kind: u64, delta: u64| match self.kernel.big_endian {
            true => kind << 27 | delta,
            false => delta << 5 | kind,
        };
        let mut items = items.iter().peekable();
        while items.peek().is_some() {
            let lost = items.next_if(|item| matches!(item, Item::Lost(_)));
            let (mut data, mut start, mut last) = (out.fresh(), None, None);
            while let Some(Item::Event(time, record)) = items.peek() {
                if data.bytes.len() + record.len() + 48 > page_size {
                    break;
                }
                start.get_or_insert(*time);
                let mut delta = time - last.replace(*time).unwrap_or(*time);
                if delta >> 27 != 0 {
                    data.numbers(4, &[word(30, delta % (1 << 27)), delta >> 27]);
                    delta = 0;
                }
                match record.len().div_ceil(4) as u64 {
                    words @ 1..=28 => data.number(4, word(words, delta)),
                    words => data.numbers(4, &[word(0, delta), 4 * words + 4]),
                };
                data.raw(record).align(4);
                items.next();
            }
            let mut commit = data.size();
            if let Some(Item::Lost(count)) = lost {
                commit |= 1 << 31 | u64::from(count.is_some()) << 30;
                data.number(long, count.unwrap_or(0));
            }
            out.number(8, start.unwrap_or(0)).number(long, commit).raw(data.bytes).align(page_size);
        }
        out.bytes
    }

    /// The options that precede the data.
    fn write_options(&self, out: &mut Out) {
        for buffer in &self.buffers {
            if !buffer.name.is_empty() {
                out.number(2, 2).counted(4, format!("\nBuffer: {}\n\n\0", buffer.name));
            }
            for (cpu, items) in buffer.cpus.iter().enumerate() {
                let count = items.iter().filter(|item| matches!(item, Item::Event(..))).count();
                out.number(2, 2)
                    .counted(4, format!("CPU: {cpu}\nentries: 0\nread events: {count}\n\0"));
            }
        }
        for (id, data) in &self.options {
            out.number(2, (*id).into()).counted(4, data);
        }
    }

    fn version_6(&self) -> Vec<u8> {
        let mut out = self.kernel.preamble("6");
        out.raw(self.kernel.parts().concat()).number(4, self.cpu_count()).name("options  ");
        self.write_options(&mut out);
        let mut pointers = vec![None];
        for buffer in &self.buffers[1..] {
            pointers.push(Some(out.size() + 6));
            let option = out.fresh().number(8, 0).name(buffer.name).done();
            out.number(2, 3).counted(4, option);
        }
        if let Some(text) = &self.latency {
            return out.number(2, 0).name("latency  ").raw(text).done();
        }
        out.number(2, 4).counted(4, []).number(2, 0);
        for (buffer, pointer) in self.buffers.iter().zip(pointers) {
            pointer.inspect(|pointer| out.patch(*pointer, out.size()));
            let table = out.name("flyrecord").size();
            out.raw(vec![0; 16 * buffer.cpus.len()])
                .counted(8, format!("[{}] other\n", self.clock));
            for (items, entry) in buffer.cpus.iter().zip((table..).step_by(16)) {
                let (offset, pages) = (out.align(4096).size(), self.pages(items, 4096));
                out.patch(entry, offset);
                out.patch(entry + 8, pages.len() as u64);
                out.raw(pages);
            }
        }
        out.bytes
    }

    /// A compressed block, with its two sizes.
    fn block(&self, content: &[u8]) -> Vec<u8> {
        let packed = if self.variant == Variant::Zstd {
            zstd::bulk::compress(content, 1).unwrap()
        } else {
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
            encoder.write_all(content).unwrap();
            encoder.finish().unwrap()
        };
        self.kernel
            .out()
            .numbers(4, &[packed.len() as u64, content.len() as u64])
            .raw(packed)
            .done()
    }

    fn chunks(&self, content: &[u8], chunk_size: usize) -> Vec<u8> {
        if self.variant == Variant::Plain {
            return content.to_vec();
        }
        let blocks: Vec<_> = content.chunks(chunk_size).map(|chunk| self.block(chunk)).collect();
        self.kernel.out().number(4, blocks.len() as u64).raw(blocks.concat()).done()
    }

    /// Writes a section's header, and returns the offset of its size.
    fn section_header(&self, out: &mut Out, id: u16) -> u64 {
        let compressed = self.variant != Variant::Plain && id != 0;
        out.numbers(2, &[id.into(), compressed.into()]).number(4, 2).number(8, 0).size() - 8
    }

    /// Writes a section, and returns its offset.
    fn section(&self, out: &mut Out, id: u16, content: &[u8]) -> u64 {
        let size = self.section_header(out, id);
        let compressed = self.variant != Variant::Plain && id != 0;
        out.raw(if compressed { self.block(content) } else { content.to_vec() });
        out.patch(size, out.size() - size - 8);
        size - 8
    }

    fn version_7(&self) -> Vec<u8> {
        let mut out = self.kernel.preamble("7");
        let name = format!("{:?}", self.variant).to_lowercase().replace("plain", "none");
        let mut link = out.name(&name).name("").number(8, 0).size() - 8;
        let mut add_options = |out: &mut Out, list: &mut Out| {
            let offset = self.section(out, 0, &list.number(2, 0).counted(4, [0; 8]).done());
            out.patch(std::mem::replace(&mut link, out.size() - 8), offset);
        };

        let mut list = out.fresh();
        for (id, content) in (16..).zip(self.kernel.parts()).chain(self.sections.clone()) {
            list.number(2, id.into()).number(4, 8).number(8, self.section(&mut out, id, &content));
        }
        list.number(2, 8).number(4, 4).number(4, self.cpu_count());
        list.number(2, 4).counted(4, format!("[{}] other\n\0", self.clock));
        self.write_options(&mut list);
        add_options(&mut out, &mut list);

        for buffer in &self.buffers {
            let id = if self.latency.is_some() { 22 } else { 3 };
            let (size, mut option) = (self.section_header(&mut out, id), out.fresh());
            option.number(8, size - 8).name(buffer.name).name(self.clock);
            if let Some(text) = &self.latency {
                out.raw(self.chunks(text.as_bytes(), 4096));
            } else {
                let cpus = || buffer.cpus.iter().zip(0..).filter(|(items, _)| !items.is_empty());
                option.numbers(4, &[buffer.page_size as u64, cpus().count() as u64]);
                for (items, cpu) in cpus() {
                    let data = self.chunks(&self.pages(items, buffer.page_size), self.chunk_size);
                    let offset = out.align(buffer.page_size).size();
                    option.number(4, cpu).numbers(8, &[offset, data.len() as u64]);
                    out.raw(data);
                }
            }
            out.patch(size, out.size() - size - 8);
            add_options(&mut out, list.number(2, id.into()).counted(4, option.bytes));
        }
        self.section(&mut out, 15, b"a\0section\0");
        out.bytes
    }
}
