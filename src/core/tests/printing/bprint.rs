//! The three ways in which kernels pack the arguments of `trace_printk`.

use crate::harness::{BIG_64, LITTLE_32, LITTLE_64, MACHINES, Sample};
use tep_core::Machine;
use tep_core::print::Program;

enum Argument {
    Number(usize, i128),
    Text(&'static [u8]),
}
use Argument::{Number, Text};

/// The kernel does not clear the gaps between arguments.
const STALE: u8 = 0xa5;

fn print(machine: Machine, format: &str, arguments: &[Argument]) -> String {
    let long = machine.long_size.into();
    let mut sample = Sample::new(machine)
        .unsigned("unsigned long ip", long, 1)
        .unsigned("const char * fmt", long, 2)
        .bytes("u32 buf[]", b"");
    for argument in arguments {
        let (bytes, alignment) = match *argument {
            Number(size, value) => (sample.encode(size, value), size.min(4)),
            Text(text) => ([text, b"\0"].concat(), 1),
        };
        sample.record.resize(sample.record.len().next_multiple_of(alignment), STALE);
        sample.record.extend(bytes);
    }
    sample.record.resize(sample.record.len().next_multiple_of(4), STALE);
    sample.kernel.strings.add(2, format.as_bytes()).unwrap();

    let mut event = sample.event("ftrace", r#""%ps: %s", (void *)REC->ip, REC->fmt"#);
    event.name = "bprint".into();
    let mut text = Vec::new();
    Program::compile(&event, &sample.kernel).print(&sample.record, &sample.kernel, &mut text);
    text["0x1: ".len()..].escape_ascii().to_string()
}

#[test]
fn narrow_integers_take_their_own_size_or_four_bytes() {
    for machine in MACHINES {
        for (short, byte) in [(2, 1), (4, 4)] {
            let all = [
                Number(short, 1),
                Number(short, -2),
                Number(byte, 3),
                Number(byte, 0xf4),
                Number(4, 5),
                Text(b"hello"),
            ];
            assert_eq!(print(machine, "%hd %hd %hhx %hhx %d %s", &all), "1 -2 3 f4 5 hello");
            assert_eq!(print(machine, "%hd", &[Number(short, 300)]), "300");
            assert_eq!(print(machine, "%hhu %s", &[Number(byte, 7), Text(b"hello")]), "7 hello");
            assert_eq!(print(machine, "%c%hu", &[Number(1, 65), Number(short, 9)]), "A9");
        }
    }
}

#[test]
fn the_text_of_a_pointer_may_have_any_bytes() {
    for machine in MACHINES {
        for text in [&b"caf\xe9.txt"[..], b"a\x01b\x02c\x03d\x04", b"eth0", b"a", b""] {
            let all = [Text(text), Number(4, 77), Number(4, 0x42)];
            let printed = print(machine, "%pd %d %x", &all);
            // On 32 bits, an empty text and its stale padding look like a pointer.
            assert!(printed.ends_with(" 77 42"), "{printed}");
            assert!(
                text.is_empty() || printed.starts_with(&text.escape_ascii().to_string()),
                "{printed}"
            );
        }
    }
}

#[test]
fn old_kernels_store_the_pointer() {
    let addresses = [
        (LITTLE_64, 0xffff_8800_1234_5600),
        (LITTLE_64, 0xffff_8800_1234_5678),
        (BIG_64, 0xc000_0000_1234_5678),
        (LITTLE_32, 0xc123_4500),
    ];
    for (machine, address) in addresses {
        let all = [Number(machine.long_size.into(), address), Number(4, 77), Number(2, 3)];
        assert_eq!(print(machine, "%pM %d %hu", &all), format!("{address:#x} 77 3"));
    }
}
