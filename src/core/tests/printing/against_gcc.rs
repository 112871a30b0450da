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

const PRELUDE: &str = r##"
#include <stdbool.h>
#include <stddef.h>
typedef signed char s8; typedef unsigned char u8; typedef unsigned short u16;
typedef unsigned u32; typedef long long s64;
#define SHOW(index, e) unsigned long long value = e; \
    __asm__("# shown %c0 %c1 %c2 %c3 %c4" :: "i"(index), "i"((int)(value >> 32)), "i"((int)value), \
        "i"((int)sizeof(e)), "i"((typeof(e))-1 < 0))
"##;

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

/// What `print_format` should give, for each record and in it for each expression.
///
/// gcc computes the values as it compiles, and leaves them in comments of the assembly. So nothing
/// is linked or run, and no 32-bit C library is needed.
fn values_by_gcc(
    machine_flag: &str,
    records: &[[u64; TYPES.len()]],
    expressions: &[String],
) -> Vec<String> {
    let mut source = format!("{PRELUDE}static const struct record {{");
    TYPES.iter().enumerate().for_each(|(at, (name, ..))| write!(source, "{name} f{at};").unwrap());
    source += "} records[] = {";
    for values in records {
        write!(source, "{{{}}},", values.map(|value| format!("{value}ULL")).join(",")).unwrap();
    }
    source += "};\n";
    for record in 0..records.len() {
        writeln!(source, "#undef REC\n#define REC (&records[{record}])").unwrap();
        for (number, expression) in expressions.iter().enumerate() {
            let index = record * expressions.len() + number;
            writeln!(source, "void f{index}(void) {{ SHOW({index}, ({expression})); }}").unwrap();
        }
    }

    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("expressions{machine_flag}.c"));
    std::fs::write(&path, source).unwrap();
    // The kernel is built with the last two.
    let flags =
        [machine_flag, "-w", "-ffreestanding", "-O1", "-S", "-o-", "-fwrapv", "-funsigned-char"];
    let output = Command::new("gcc").args(flags).arg(&path).output().expect("this test needs gcc");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "this test needs a gcc that takes {machine_flag}:\n{errors}");

    let assembly = String::from_utf8(output.stdout).unwrap();
    let mut rows: Vec<Vec<i32>> = (assembly.lines())
        .filter_map(|line| line.trim().strip_prefix("# shown "))
        .map(|row| row.split(' ').map(|number| number.parse().unwrap()).collect())
        .collect();
    rows.sort();
    let text = |row: &Vec<i32>| {
        let value = u64::from(row[1] as u32) << 32 | u64::from(row[2] as u32);
        format!("{value:x} {} {}", row[3], row[4])
    };
    rows.iter().map(text).collect()
}

fn agree(seed: u64, machine_flag: &str, machines: [Machine; 2]) {
    let mut random = Random(seed);
    let records: [[u64; TYPES.len()]; RECORDS] =
        std::array::from_fn(|_| std::array::from_fn(|_| random.value()));
    let expressions: Vec<_> = (0..EXPRESSIONS).map(|n| random.expression(1 + n % 4)).collect();
    let formats: Vec<_> = expressions.iter().map(|expression| print_format(expression)).collect();
    let expected = values_by_gcc(machine_flag, &records, &expressions);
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
