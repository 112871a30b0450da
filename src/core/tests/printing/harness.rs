//! Builds an event and its record side by side.

use tep_core::format::EventFormat;
use tep_core::print::Program;
use tep_core::{ByteOrder, Kernel, Machine};

pub const LITTLE_64: Machine = Machine { order: ByteOrder::Little, long_size: 8 };
pub const LITTLE_32: Machine = Machine { order: ByteOrder::Little, long_size: 4 };
pub const BIG_64: Machine = Machine { order: ByteOrder::Big, long_size: 8 };
pub const BIG_32: Machine = Machine { order: ByteOrder::Big, long_size: 4 };
pub const MACHINES: [Machine; 4] = [LITTLE_64, LITTLE_32, BIG_64, BIG_32];

pub struct Sample {
    pub kernel: Kernel,
    pub record: Vec<u8>,
    fields: String,
}

impl Sample {
    pub fn new(machine: Machine) -> Self {
        Self { kernel: Kernel::new(machine), record: vec![0; 8], fields: String::new() }
    }

    pub fn encode(&self, size: usize, value: i128) -> Vec<u8> {
        match self.kernel.machine.order {
            ByteOrder::Little => value.to_le_bytes()[..size].to_vec(),
            ByteOrder::Big => value.to_be_bytes()[16 - size..].to_vec(),
        }
    }

    fn field(mut self, declaration: &str, bytes: &[u8], signed: bool) -> Self {
        let (offset, size, signed) = (self.record.len(), bytes.len(), u8::from(signed));
        self.fields +=
            &format!("\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n");
        self.record.extend(bytes);
        self
    }

    pub fn bytes(self, declaration: &str, bytes: &[u8]) -> Self {
        self.field(declaration, bytes, false)
    }

    pub fn signed(self, declaration: &str, size: usize, value: i128) -> Self {
        let bytes = self.encode(size, value);
        self.field(declaration, &bytes, true)
    }

    pub fn unsigned(self, declaration: &str, size: usize, value: i128) -> Self {
        self.array(declaration, size, &[value])
    }

    pub fn array(self, declaration: &str, size: usize, values: &[i128]) -> Self {
        let bytes: Vec<u8> = values.iter().flat_map(|&value| self.encode(size, value)).collect();
        self.bytes(declaration, &bytes)
    }

    /// The data directly follows the word that locates it.
    pub fn dynamic(self, declaration: &str, data: &[u8]) -> Self {
        let location = data.len() << 16 | (self.record.len() + 4);
        let mut sample = self.unsigned(&format!("__data_loc {declaration}"), 4, location as i128);
        sample.record.extend(data);
        sample
    }

    pub fn long_size(&self) -> usize {
        self.kernel.machine.long_size.into()
    }

    pub fn event(&self, system: &str, print_format: &str) -> EventFormat {
        let common = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n";
        let text = format!(
            "name: e\nID: 1\nformat:\n{common}\n{}\nprint fmt: {print_format}\n",
            self.fields
        );
        EventFormat::parse(system, text.as_bytes()).unwrap()
    }

    pub fn compile(&self, print_format: &str) -> Program {
        Program::compile(&self.event("test", print_format), &self.kernel)
    }

    pub fn print(&self, print_format: &str) -> String {
        let mut text = Vec::new();
        self.compile(print_format).print(&self.record, &self.kernel, &mut text);
        String::from_utf8(text).unwrap()
    }

    /// Each pair is a print format and its text.
    #[track_caller]
    pub fn prints(&self, cases: &[(&str, &str)]) {
        for (print_format, expected) in cases {
            assert_eq!(
                self.print(print_format),
                *expected,
                "{print_format} on {:?}",
                self.kernel.machine
            );
        }
    }
}
