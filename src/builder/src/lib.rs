//! Writers of small trace files, and of the events that go in them, for the tests of other crates.
//! They share no code with the readers that they test.

#![forbid(unsafe_code)]

pub mod dat;
pub mod elf;
pub mod perf;
pub mod script;

/// Bytes being put together for a machine.
#[derive(Clone)]
pub struct Out {
    /// What has been written so far.
    pub bytes: Vec<u8>,
    /// The byte order of numbers.
    pub big_endian: bool,
}

impl Out {
    /// An empty one.
    pub fn new(big_endian: bool) -> Self {
        Self { bytes: Vec::new(), big_endian }
    }

    /// Another, empty one for the same machine.
    pub fn fresh(&self) -> Self {
        Self::new(self.big_endian)
    }

    /// How many bytes it has.
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// Appends bytes as they are.
    pub fn raw(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.bytes.extend(bytes.as_ref());
        self
    }

    /// Appends a number of `size` bytes.
    pub fn number(&mut self, size: usize, value: u64) -> &mut Self {
        match self.big_endian {
            true => self.raw(&value.to_be_bytes()[8 - size..]),
            false => self.raw(&value.to_le_bytes()[..size]),
        }
    }

    /// Appends numbers of `size` bytes each.
    pub fn numbers(&mut self, size: usize, values: &[u64]) -> &mut Self {
        values.iter().fold(self, |out, value| out.number(size, *value))
    }

    /// Appends text and a NUL.
    pub fn name(&mut self, name: &str) -> &mut Self {
        self.raw(name).raw([0])
    }

    /// A length of `size` bytes, and then the content.
    pub fn counted(&mut self, size: usize, content: impl AsRef<[u8]>) -> &mut Self {
        self.number(size, content.as_ref().len() as u64).raw(content)
    }

    /// Pads with zeros to a multiple of `to`.
    pub fn align(&mut self, to: usize) -> &mut Self {
        self.bytes.resize(self.bytes.len().next_multiple_of(to), 0);
        self
    }

    /// Overwrites the 8 bytes at `offset`.
    pub fn patch(&mut self, offset: u64, value: u64) {
        let bytes = self.fresh().number(8, value).done();
        self.bytes[offset as usize..][..8].copy_from_slice(&bytes);
    }

    /// Takes the bytes out.
    pub fn done(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }
}

/// The id of the event `test:tick`.
pub const TICK: u16 = 100;
/// The task of every [`record`], which is called `worker`.
pub const PID: i32 = 42;

/// A `format` file. Each field is its declaration, size and sign; they lie back to back.
pub fn format(name: &str, id: u16, fields: &[(&str, usize, bool)], print: &str) -> String {
    let common = [
        ("unsigned short common_type", 2, false),
        ("unsigned char common_flags", 1, false),
        ("unsigned char common_preempt_count", 1, false),
        ("int common_pid", 4, true),
    ];
    let (mut text, mut offset) = (format!("name: {name}\nID: {id}\nformat:\n"), 0);
    for group in [&common[..], fields] {
        for &(declaration, size, signed) in group {
            let signed = u8::from(signed);
            text += &format!(
                "\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"
            );
            offset += size;
        }
        text += "\n";
    }
    text + "print fmt: " + print + "\n"
}

/// The start of a record: its common fields.
pub fn record(big_endian: bool, id: u16) -> Out {
    let mut out = Out::new(big_endian);
    out.number(2, id.into()).number(2, 0).number(4, PID as u64);
    out
}

/// What both kinds of file say about the kernel.
#[derive(Clone)]
pub struct Kernel {
    /// Its byte order.
    pub big_endian: bool,
    /// The size of its `long`.
    pub long_size: usize,
    /// The formats of the system `ftrace`.
    pub ftrace_formats: Vec<String>,
    /// The formats of the system `test`.
    pub formats: Vec<String>,
    /// Further systems, with their formats.
    pub systems: Vec<(&'static str, Vec<String>)>,
    /// The text of `/proc/kallsyms`.
    pub kallsyms: String,
    /// The text of `printk_formats`.
    pub printk: String,
    /// The text of `saved_cmdlines`.
    pub cmdlines: String,
}

impl Kernel {
    /// A kernel with one event, `test:tick`, that has one number, `n`.
    pub fn new(big_endian: bool, long_size: usize) -> Self {
        Self {
            big_endian,
            long_size,
            ftrace_formats: Vec::new(),
            formats: vec![format("tick", TICK, &[("int n", 4, true)], r#""n=%d", REC->n"#)],
            systems: Vec::new(),
            kallsyms: String::new(),
            printk: String::new(),
            cmdlines: format!("{PID} worker\n"),
        }
    }

    /// Empty bytes in its byte order.
    pub fn out(&self) -> Out {
        Out::new(self.big_endian)
    }

    /// A record of `test:tick`.
    pub fn tick(&self, n: u64) -> Vec<u8> {
        record(self.big_endian, TICK).number(4, n).done()
    }

    /// The magic bytes and what follows them. The recorder's long size need not be the kernel's.
    fn preamble(&self, version: &str) -> Out {
        let mut out = self.out();
        out.raw(b"\x17\x08\x44tracing").name(version).raw([self.big_endian.into(), 4]);
        out.number(4, 4096);
        out
    }

    /// The six parts of the metadata, in their order.
    fn parts(&self) -> [Vec<u8>; 6] {
        let (long, data) = (self.long_size, 8 + self.long_size);
        let header_page = format!(
            "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n\
             \tfield: local_t commit;\toffset:8;\tsize:{long};\tsigned:1;\n\
             \tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n\
             \tfield: char data;\toffset:{data};\tsize:{};\tsigned:0;\n",
            4096 - data
        );
        let list = |formats: &[String]| {
            let mut out = self.out();
            out.number(4, formats.len() as u64);
            formats.iter().fold(&mut out, |out, format| out.counted(8, format)).done()
        };
        let mut systems = self.out();
        systems.number(4, 1 + self.systems.len() as u64).name("test").raw(list(&self.formats));
        for (name, formats) in &self.systems {
            systems.name(name).raw(list(formats));
        }
        let mut out = self.out();
        [
            out.name("header_page")
                .counted(8, header_page)
                .name("header_event")
                .counted(8, "#\n")
                .done(),
            list(&self.ftrace_formats),
            systems.done(),
            out.counted(4, &self.kallsyms).done(),
            out.counted(4, &self.printk).done(),
            out.counted(8, &self.cmdlines).done(),
        ]
    }
}
