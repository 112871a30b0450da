//! What the formats of old kernels, and those that a kernel writes wrongly, have to print.

use crate::harness::{BIG_64, LITTLE_32, LITTLE_64, MACHINES, Sample};
use tep_core::format::FieldFlags;
use tep_core::print::Program;

#[test]
fn enum_names_that_are_built_in() {
    Sample::new(LITTLE_64).unsigned("u32 n", 4, 1).prints(&[
        (r#""%s", __print_symbolic(REC->n + 4, { BLOCK_IOPOLL_SOFTIRQ, "poll" })"#, "poll"),
        (r#""%s", __print_symbolic(REC->n, { HRTIMER_NORESTART, "a" }, { HRTIMER_RESTART, "b" })"#, "b"),
        (r#""%s", __print_flags(REC->n | 16, "", { (1 << ES_WRITTEN_B), "W" })"#, "W0x10"),
        (r#""%s", REC->n == HRTIMER_MODE_ABS ? "fixed" : "relative""#, "relative"),
        (r#""%d %d %d", ATA_CMD_READ, ATA_CMD_REA, TA_CMD_READ"#, "200 ? ?"),
        // Kernels that leave these in formats disagree on them.
        (r#""%d %d", BH_New, BTRFS_ORDERED_REGULAR"#, "? ?"),
    ]);
}

#[test]
fn ktime_is_a_union() {
    for machine in MACHINES {
        Sample::new(machine).signed("s64 due", 8, 1 << 33).signed("ktime_t now", 8, 2).prints(&[
            (
                r#""%llu", (unsigned long long)(((ktime_t) { .tv64 = REC->due }).tv64)"#,
                "8589934592",
            ),
            (
                r#""%lld", ({ (ktime_t){ .tv64 = REC->due - (REC->now).tv64 }; }).tv64"#,
                "8589934590",
            ),
            (r#""%d", ((struct pair) { .a = 1, .b = 2 }).b"#, "2"),
            (r#""%d", ((struct pair) { .a = 1 }).b"#, "?"),
        ]);
    }
}

#[test]
fn the_end_of_the_scratch_text_is_spelt_out() {
    let sample = Sample::new(LITTLE_64).unsigned("u32 n", 4, 12);
    for end in ["p->buffer + p->len", "&p->buffer[p->len]"] {
        let write = r#"trace_seq_printf(p, "till %u%c", REC->n, 0)"#;
        assert_eq!(
            sample.print(&format!(r#""%s", ({{ const char *s = {end}; {write}; s; }})"#)),
            "till 12"
        );
    }
}

#[test]
fn a_parenthesis_too_many() {
    Sample::new(LITTLE_64).signed("int a", 4, 7).prints(&[
        (r#""%d %d", REC->a, sizeof(long))"#, "7 8"),
        (r#""%d", REC->a));"#, "7"),
        (r#""%d %d", REC->a), REC->a"#, "[FAILED TO PARSE] a=7"),
    ]);
}

#[test]
fn the_tracers_own_formats_take_the_fields_in_order() {
    let sample = Sample::new(LITTLE_64).signed("int a", 4, 7).signed("int graph_ent.b", 4, 255);
    for format in [r#""%d <-- %x""#, r#""%d <-- %x", REC->a, REC->graph_ent.b"#] {
        let mut text = Vec::new();
        let program = Program::compile(&sample.event("ftrace", format), &sample.kernel);
        program.print(&sample.record, &sample.kernel, &mut text);
        assert_eq!(text, b"7 <-- ff");
    }
    sample.prints(&[(r#""%d <-- %x""#, "[FAILED TO PARSE] a=7 graph_ent.b=255")]);
}

#[test]
fn strings_are_located_by_two_bytes() {
    for machine in MACHINES {
        for kind in ["__data_loc", "__str_loc"] {
            let mut sample = Sample::new(machine).unsigned(&format!("{kind} name"), 2, 10);
            sample.record.extend(b"eth0\0\xff");
            sample.prints(&[(r#""%s", __get_str(name)"#, "eth0")]);
            let flags = sample.event("x", r#""""#).own_fields()[0].layout.flags;
            assert_eq!(flags.has(FieldFlags::STRING), kind == "__data_loc");
        }
    }
}

#[test]
fn a_synthetic_events_string_has_no_precision_and_half_a_location() {
    for machine in [LITTLE_64, BIG_64] {
        let mut sample = Sample::new(machine)
            .array("__data_loc char[] who", 4, &[5 << 16 | 28, 0])
            .bytes("char what[4]", b"tea\0")
            .unsigned("u64 wait", 8, 50);
        sample.record.extend(b"till\0");
        sample.prints(&[
            (r#""%.*s %.*s %llu", __get_str(who), REC->what, REC->wait"#, "till tea 50"),
            (r#""%.*s %llu", 2, __get_str(who), REC->wait"#, "ti 50"),
            (r#""%.*s %d %d", __get_str(who), 1"#, "[FAILED TO PARSE] who=till what=tea wait=50"),
        ]);
    }
}

#[test]
fn an_array_whose_declaration_contradicts_its_size() {
    for declaration in ["char args[32]", "unsigned long args"] {
        let sample = Sample::new(LITTLE_32).array(declaration, 4, &[0x100, 0x200, 0x300]);
        sample.prints(&[(
            r#""%lx %lx %lx", REC->args[0], REC->args[1], REC->args[2]"#,
            "100 200 300",
        )]);
    }
    let sample = Sample::new(LITTLE_32).bytes("char name[32]", b"sda1\0\0\0\0");
    sample.prints(&[(r#""%s", REC->name[0] ? REC->name : "none""#, "sda1")]);
}

#[test]
fn an_arrays_length_may_be_arithmetic() {
    let lengths = [("30+1", 31), ("2 * 21", 42), ("(8)", 8), ("MAX", 0), ("sizeof(long) * 2", 0)];
    for (inside, len) in lengths {
        let sample = Sample::new(LITTLE_64).bytes(&format!("u8 a[{inside}]"), &[0; 8]);
        assert_eq!(sample.event("x", r#""""#).own_fields()[0].array_len, len, "{inside}");
    }
}
