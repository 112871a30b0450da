//! Random typed expressions, evaluated by the core and by gcc.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use crate::harness::{BIG_32, BIG_64, LITTLE_32, LITTLE_64, Sample};
use tep_core::Machine;

const EXPRESSIONS: usize = 1500;
const RECORDS: usize = 4;

/// Name, size (0 for a long's) and whether it is signed.
const TYPES: [(&str, usize, bool); 13] = [
    ("s8", 1, true),
    ("u8", 1, false),
    ("char", 1, false),
    ("short", 2, true),
    ("u16", 2, false),
    ("int", 4, true),
    ("unsigned int", 4, false),
    ("long", 0, true),
    ("unsigned long", 0, false),
    ("size_t", 0, false),
    ("s64", 8, true),
    ("unsigned long long", 8, false),
    ("u32", 4, false),
];

const PRELUDE: &str = "#include <stdbool.h>\n#include <stdio.h>\n\
    typedef signed char s8; typedef unsigned char u8; typedef unsigned short u16;\n\
    typedef unsigned u32; typedef long long s64;\n";

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// Often at the edge of a type's range.
    fn value(&mut self) -> u64 {
        match self.below(4) {
            0 => self.below(5) as u64,
            1 => (1u64 << [7, 8, 15, 16, 31, 32, 63, 0][self.below(8)])
                .wrapping_sub(self.below(3) as u64),
            _ => self.next() >> (self.below(8) * 8),
        }
    }

    fn type_name(&mut self) -> &'static str {
        TYPES[self.below(TYPES.len())].0
    }

    /// Most operators get no parentheses, so that precedence is tested too. Divisors and shift
    /// counts are kept where C defines the result.
    fn expression(&mut self, depth: usize) -> String {
        if depth == 0 {
            let suffix = self.pick(&["", "", "U", "L", "UL", "LL", "ULL"]);
            return match self.below(6) {
                0 => format!("{}{suffix}", self.value() >> 1),
                1 => format!("{:#x}{suffix}", self.value()),
                _ => format!("REC->f{}", self.below(TYPES.len())),
            };
        }
        let shallower = self.below(depth);
        let (a, b, c) =
            (self.expression(depth - 1), self.expression(shallower), self.expression(0));
        let (ty, n) = (self.type_name(), depth);
        match self.below(17) {
            0..=4 => {
                let operators =
                    ["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"];
                format!("{a} {} {b}", self.pick(&operators))
            }
            5 => format!("({a}) {} {b}", self.pick(&["+", "-", "*"])),
            6 => format!("{} {a}", self.pick(&["-", "~", "!", "+"])),
            7 => format!("({})({a})", if self.below(8) == 0 { "bool" } else { ty }),
            8 => format!("({ty}){a}"),
            9 => format!(
                "{a} {} {}((({b}) & 0x3f) + 2)",
                self.pick(&["/", "%"]),
                self.pick(&["", "-"])
            ),
            10 => format!("(({a}) {} (({b}) & 31))", self.pick(&["<<", ">>"])),
            11 => format!("{a} ? {b} : {c}"),
            12 => format!(
                "({{ typeof({a}) x{n} = {a}; {ty} y{n} = {b}; x{n} < y{n} ? x{n} : y{n}; }})"
            ),
            13 => format!("({{ {ty} v{n} = {c}; if ({b}) v{n} += {a}; else v{n} ^= 5; v{n}; }})"),
            14 => format!(
                "({{ {ty} w{n} = 1; switch (({a}) & 7) {{ case 0: w{n} = {b}; case 1 ... 2: if ({c}) break; \
                 w{n} *= 3; break; default: w{n} -= 9; case 5: w{n} += 2; }} w{n}; }})"
            ),
            15 => format!(
                "_Generic({a}, int: {b}, unsigned long: 2u, long long: -3, u8: 4, default: {c})"
            ),
            _ => {
                let builtins = [
                    "bswap16",
                    "bswap32",
                    "bswap64",
                    "popcountl",
                    "ffsll",
                    "parity",
                    "clz",
                    "ctzl",
                ];
                format!("__builtin_{}(({a}) | 64)", self.pick(&builtins))
            }
        }
    }
}

/// Shows the value, the size and the sign of an expression.
fn print_format(expression: &str) -> String {
    format!(
        "\"%llx %d %d\", (unsigned long long)({expression}), (int)sizeof({expression}), (typeof({expression}))-1 < 0"
    )
}

fn run_with_gcc(machine_flag: &str, records: &[[u64; TYPES.len()]], formats: &[String]) -> String {
    let mut source = format!("{PRELUDE}struct record {{");
    TYPES.iter().enumerate().for_each(|(at, (name, ..))| write!(source, "{name} f{at};").unwrap());
    source += "} records[] = {";
    for values in records {
        write!(source, "{{{}}},", values.map(|value| format!("{value}ULL")).join(",")).unwrap();
    }
    writeln!(source, "}};\nint main(void) {{ for (struct record *REC = records; REC < records + {RECORDS}; REC++) {{").unwrap();
    formats.iter().for_each(|format| writeln!(source, "printf({format}); puts(\"\");").unwrap());
    source += "} }\n";

    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("expressions{machine_flag}"));
    std::fs::write(program.with_extension("c"), source).unwrap();
    // The kernel is built with the last two.
    let flags = [machine_flag, "-w", "-fwrapv", "-funsigned-char", "-o"];
    let built =
        Command::new("gcc").args(flags).args([&program, &program.with_extension("c")]).status();
    assert!(
        built.is_ok_and(|status| status.success()),
        "this test needs gcc with {machine_flag} (gcc-multilib)"
    );
    let output = Command::new(&program).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn agree(seed: u64, machine_flag: &str, machines: [Machine; 2]) {
    let mut random = Random(seed);
    let records: [[u64; TYPES.len()]; RECORDS] =
        std::array::from_fn(|_| std::array::from_fn(|_| random.value()));
    let formats: Vec<_> =
        (0..EXPRESSIONS).map(|n| print_format(&random.expression(1 + n % 4))).collect();
    let output = run_with_gcc(machine_flag, &records, &formats);
    let expected: Vec<_> = output.lines().collect();
    assert_eq!(expected.len(), RECORDS * EXPRESSIONS);

    for (index, (values, expected)) in records.iter().zip(expected.chunks(EXPRESSIONS)).enumerate()
    {
        let mut sample = Sample::new(machines[index % 2]);
        for (at, (&(name, size, signed), &value)) in TYPES.iter().zip(values).enumerate() {
            let size = if size == 0 { sample.long_size() } else { size };
            let add = if signed { Sample::signed } else { Sample::unsigned };
            sample = add(sample, &format!("{name} f{at}"), size, value.into());
        }
        for (format, expected) in formats.iter().zip(expected) {
            assert_eq!(sample.print(format), *expected, "{format}\nwith {values:x?}");
        }
    }
}

#[test]
fn with_8_byte_longs() {
    agree(1, "-m64", [LITTLE_64, BIG_64]);
}

#[test]
fn with_4_byte_longs() {
    agree(2, "-m32", [LITTLE_32, BIG_32]);
}
