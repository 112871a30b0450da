//! Shifts and masks of a field, which are compiled into its load.

use crate::harness::{MACHINES, Sample};

const PATTERNS: [i128; 3] = [-1, 0x1234_5678_7abc_5e71, 0xf1e2_d3c4_b5a6_9788];

/// The oracle hides its constants in a field, so that the general operators compute it.
#[test]
fn constant_shifts_and_masks_equal_computed_ones() {
    let types = [("8", 1), ("16", 2), ("32", 4), ("64", 8)];
    let shapes = [
        "REC->x >> SHIFT",
        "REC->x & MASK",
        "REC->x >> SHIFT & MASK",
        "(REC->x & MASK) >> SHIFT",
        "(unsigned long long)REC->x >> SHIFT",
        "(long long)REC->x >> SHIFT",
        "(unsigned)(REC->x >> SHIFT)",
        "(short)(REC->x >> SHIFT) >> 3",
        "(s8)(REC->x & MASK)",
    ];
    let constants = [(1, "1"), (4, "0xff"), (7, "0xfe"), (8, "-1"), (20, "0xfffff"), (31, "~0U")];
    let constants =
        constants.into_iter().chain([(33, "~0ULL >> 1"), (63, "~0ULL"), (64, "0x7fff")]);
    let conversions = "%d %u %x %lld %llu %llx %02x %016llx %hd";
    let format = |expression: &str| {
        format!(
            "\"{conversions}\"{}",
            format!(", {expression}").repeat(conversions.split(' ').count())
        )
    };
    for (machine, (bits, size)) in MACHINES.iter().flat_map(|&at| types.map(|ty| (at, ty))) {
        for (value, signed) in PATTERNS.iter().flat_map(|&value| [(value, true), (value, false)]) {
            let sample = Sample::new(machine).signed("int zero", 4, 0);
            let sample = match signed {
                true => sample.signed(&format!("s{bits} x"), size, value),
                false => sample.unsigned(&format!("u{bits} x"), size, value),
            };
            for ((shift, mask), shape) in
                constants.clone().flat_map(|at| shapes.map(|shape| (at, shape)))
            {
                let with = |addend: &str| {
                    let shape = shape.replace("SHIFT", &format!("({shift}{addend})"));
                    sample.print(&format(&shape.replace("MASK", &format!("(({mask}){addend})"))))
                };
                let case =
                    format!("{shape}, {shift}, {mask}, {value:#x}, {bits}, {signed}, {machine:?}");
                assert_eq!(with(""), with(" + REC->zero"), "{case}");
            }
        }
    }
}

#[test]
fn device_numbers() {
    for machine in MACHINES {
        Sample::new(machine).unsigned("dev_t dev", 4, 259 << 20 | 70_000).prints(&[(
            r#""%d,%d %08x %020x", (unsigned)(REC->dev >> 20), REC->dev & ((1U << 20) - 1), REC->dev >> 20, REC->dev"#,
            "259,70000 00000103 00000000000010311170",
        )]);
    }
}

#[test]
fn a_table_of_some_bits_is_not_one_of_the_whole_field() {
    let sample = Sample::new(MACHINES[0]).unsigned("u32 x", 4, 0);
    let is_whole = |value: &str| {
        let program = sample.compile(&format!(r#""%s", __print_symbolic({value}, {{ 1, "a" }})"#));
        program.usage().tables[0].is_whole_field()
    };
    assert_eq!(["REC->x", "REC->x & 0xff", "REC->x >> 4"].map(is_whole), [true, false, false]);
}
