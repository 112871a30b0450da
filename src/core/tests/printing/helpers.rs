//! The kernel's `__print_*` and `__get_*` helpers, and the built-in decoders.

use crate::harness::{BIG_64, LITTLE_32, LITTLE_64, MACHINES, Sample};

#[test]
fn tables() {
    let sample = Sample::new(LITTLE_64).unsigned("u32 bits", 4, 0x17).signed("int error", 4, -11);
    sample.prints(&[
        (r#""%s", __print_flags(REC->bits, "|", { 3, "AB" }, { 1, "A" }, { UNKNOWN, "U" }, { 4, "C" })"#, "AB|C|0x10"),
        (r#""%s", __print_flags(REC->bits, "|", { 0, "Z" }, { 1, "A" }, { -1, ((void *)0) }, { 2, "B" })"#, "Z|A|0x16"),
        (r#""%s", __print_symbolic(REC->bits & 0, { UNKNOWN, "U" })"#, "0x0"),
        (r#""%s", __print_symbolic(REC->error, { -5, "io" }, { })"#, "0xfffffffffffffff5"),
        (r#""%s", __print_symbolic(REC->bits >> 3, { IOPRIO_CLASS_BE, "be" })"#, "be"),
        (
            r#""%s", ({ static const struct trace_print_flags_u64 t[] = { { .mask = 1, .name = "A" }, { -1, ((void *)0) } };
                trace_print_flags_seq_u64(p, "|", REC->bits, t); })"#,
            "A|0x16",
        ),
    ]);
}

#[test]
fn a_table_takes_a_long_unless_it_says_otherwise() {
    Sample::new(LITTLE_32).unsigned("u64 wide", 8, 1 << 32 | 1).prints(&[
        (r#""%s", __print_symbolic(REC->wide, { 1, "low" })"#, "low"),
        (r#""%s", __print_symbolic_u64(REC->wide, { 1, "low" })"#, "0x100000001"),
    ]);
}

#[test]
fn a_table_of_flags_may_repeat_a_mask() {
    let entries: String = (0..70)
        .map(|n| format!(", {{ 1ULL << {}, \"f{n}\" }}", if n < 66 { 0 } else { n - 6 }))
        .collect();
    let sample = Sample::new(LITTLE_64).unsigned("u64 bits", 8, 1 << 63 | 1);
    assert_eq!(sample.print(&format!(r#""%s", __print_flags(REC->bits, "+"{entries})"#)), "f0+f69");
}

#[test]
fn masks_are_arrays_of_longs() {
    for machine in MACHINES {
        let sample = Sample::new(machine);
        let mask = match machine.long_size {
            8 => sample.encode(8, 1 << 32 | 0x2e),
            _ => [sample.encode(4, 0x2e), sample.encode(4, 1)].concat(),
        };
        sample.dynamic("unsigned long[] mask", &mask).prints(&[
            (r#""%s %s", __get_bitmask(mask), __get_cpumask(mask)"#, "00000001,0000002e 1-3,5,32"),
            (
                r#""%*pb %*pbl", 34, __get_dynamic_array(mask), 3, __get_dynamic_array(mask)"#,
                "1,0000002e 1-2",
            ),
        ]);
    }
}

#[test]
fn hex_dumps() {
    let dump = r#""%s", __print_hex_dump("> ", DUMP_PREFIX_OFFSET, 16, 2, REC->data, 18, true)"#;
    let rows = |first: &str, second: &str| {
        format!("\n> 00000000: {first}  abcdefghijklmnop\n> 00000010: {second:41}q.\n")
    };
    for (machine, expected) in [
        (LITTLE_64, rows("6261 6463 6665 6867 6a69 6c6b 6e6d 706f", "0171")),
        (BIG_64, rows("6162 6364 6566 6768 696a 6b6c 6d6e 6f70", "7101")),
    ] {
        Sample::new(machine)
            .bytes("u8 data[18]", b"abcdefghijklmnopq\x01")
            .prints(&[(dump, &expected)]);
    }
}

#[test]
fn a_probe_may_record_an_array_of_strings() {
    for machine in MACHINES {
        let sample = Sample::new(machine).array(
            "__data_loc char[][2] argv",
            4,
            &[3 << 16 | 16, 3 << 16 | 19],
        );
        let sample = sample.bytes("char data[6]", b"ls\0-l\0");
        sample.prints(&[(
            r#""{\"%s\",\"%s\"}", __get_str(argv[0]), __get_str(argv[1])"#,
            r#"{"ls","-l"}"#,
        )]);
    }
}

#[test]
fn standard_decoders_need_no_plugin() {
    for machine in MACHINES {
        Sample::new(machine).dynamic("u8[] cdb", &[0x28, 0, 0, 0, 0, 4, 0, 0, 2, 0]).prints(&[
            (
                r#""%s", scsi_trace_parse_cdb(p, __get_dynamic_array(cdb), 10)"#,
                "lba=4 txlen=2 protect=0",
            ),
            (r#""%x %lld", __le16_to_cpup(__get_dynamic_array(cdb)), ktime_to_us(-2500)"#, "28 -2"),
        ]);
    }
}

#[test]
fn a_plain_and_a_dynamic_field_may_share_a_name() {
    let format = r#""%d %s %d", REC->data, __get_str(data), REC->__data_loc_data >> 16"#;
    let sample = || Sample::new(LITTLE_64);
    sample()
        .unsigned("bool data", 1, 1)
        .dynamic("char[] data", b"ab\0")
        .prints(&[(format, "1 ab 3")]);
    sample()
        .dynamic("char[] data", b"ab\0")
        .unsigned("bool data", 1, 1)
        .prints(&[(format, "1 ab 3")]);
}

#[test]
fn an_empty_name_is_no_name() {
    Sample::new(LITTLE_64).signed("int n", 4, 0).prints(&[(
        r#""[%s]", __print_symbolic(REC->n, { 0, "" }, { 0, "later" }, { 1, "x" })"#,
        "[0x0]",
    )]);
}

#[test]
fn a_dynamic_array_of_printable_bytes_is_followed_by_its_text() {
    let text = |data: &[u8], size| {
        let sample = Sample::new(LITTLE_64).dynamic("char[] data", data);
        sample.print(&format!(r#""%s", __print_dynamic_array(data, {size})"#))
    };
    assert_eq!(text(b"a b\n", "1"), r#"{0x61,0x20,0x62,0xa} "a b\n""#);
    assert_eq!(text(b"a", "sizeof(u8)"), r#"{0x61} "a""#);
    assert_eq!(text(b"a\x1b", "1"), "{0x61,0x1b}");
    assert_eq!(text(b"ab", "2"), "{0x6261}");
    assert_eq!(text(b"", "1"), "{}");
}
