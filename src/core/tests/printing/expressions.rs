//! The C that random integer expressions do not reach: memory, strings, and what is not known.

use crate::harness::{BIG_32, LITTLE_64, MACHINES, Sample};
use tep_core::Machine;

fn sample(machine: Machine) -> Sample {
    let sample = Sample::new(machine);
    let laps = [70_000, 81_000].map(|lap| sample.encode(4, lap)).concat();
    sample
        .signed("int n", 4, -5)
        .unsigned("u8 two", 1, 2)
        .array("u16 words[3]", 2, &[10, 20, 30])
        .array("u64 how[]", 8, &[0x8241, 0x1b6])
        .bytes("char comm[16]", b"bash\0junk\0\0\0\0\0\0\0")
        .dynamic("u32[] laps", &laps)
        .dynamic("char[] path", b"/etc/passwd\0")
}

#[test]
fn arrays_and_pointers() {
    for machine in MACHINES {
        sample(machine).prints(&[
            (
                r#""%u %u %u", REC->words[REC->two], *REC->words, *(REC->words + REC->two - 1)"#,
                "30 10 20",
            ),
            (r#""{0x%Lx,0x%Lx}", REC->how[0], REC->how[1]"#, "{0x8241,0x1b6}"),
            (r#""%d %zu %zu", *&REC->n, sizeof(REC->words), sizeof REC->words[0]"#, "-5 6 2"),
            (r#""%ld %u", &REC->words[2] - REC->words, 1[REC->words]"#, "2 20"),
            (r#""%u", ((u32 *)__get_dynamic_array(laps))[REC->two - 1]"#, "81000"),
            (
                r#""%s %s %c", REC->comm + 2, __get_str(path) + 5, __get_str(path)[1]"#,
                "sh passwd e",
            ),
            (r#""%s", &REC->comm[REC->two]"#, "sh"),
            (r#""%c%c", "RW"[REC->two & 1], "a\x41\101\n"[REC->two]"#, "RA"),
            (r#""%s", __get_str(path) ?: "none""#, "/etc/passwd"),
            (r#""%s", *__get_str(path) == '/' ? REC->comm : "other""#, "bash"),
            (r#""%d", (int[]){ 4, [2] = 6 }[REC->two] + (u8){ 257 }"#, "7"),
            (r#""%s", (const char *[]){ "a", "b", "c" }[REC->two]"#, "c"),
        ]);
    }
}

#[test]
fn statement_expressions() {
    sample(LITTLE_64).prints(&[
        (r#""%s", ({ static const char *names[] = { "r", "w", "x" }; names[REC->two]; })"#, "x"),
        (
            r#""%s", ({ char *s; switch (REC->two) { case 1: case 2: switch (REC->n) { case 1: s = "a"; break;
                default: s = "b"; break; } break; default: s = ""; } s; })"#,
            "b",
        ),
        (
            r#""%s", ({ const char *saved = trace_seq_buffer_ptr(p); trace_seq_printf(p, "n %d", REC->n);
                if (REC->two > 5) trace_seq_puts(p, " big"); trace_seq_printf(p, " %s%c", REC->comm, 0); saved; })"#,
            "n -5 bash",
        ),
        (
            r#""%d", ({ __auto_type x = REC->n; do { __attribute__((__noreturn__)) extern void bad(void)
                __attribute__((__error__("no"))); if (!(!(0))) bad(); } while (0); (void)(&x == &x); x * 2; })"#,
            "-10",
        ),
    ]);
}

#[test]
fn compile_time_assertions_have_no_size() {
    sample(LITTLE_64).prints(&[
        (r#""%d", (int)sizeof(struct { int:(-!!(0)); }) + (int)sizeof(struct {_Static_assert(1, "x");})"#, "0"),
        (r#""%d", sizeof(int) == sizeof(*(8 ? ((void *)((long)(3) * 0l)) : (int *)8))"#, "1"),
        (r#""%d %d", __builtin_constant_p(3 + 4), __builtin_constant_p(REC->n)"#, "1 0"),
        (r#""%s", __builtin_choose_expr(__builtin_types_compatible_p(typeof(REC->n), int), "int", 0)"#, "int"),
    ]);
}

#[test]
fn bare_quotes_are_part_of_the_format() {
    sample(LITTLE_64).prints(&[
        (r#""name="%s", n=%d", REC->comm, REC->n"#, r#"name="bash", n=-5"#),
        (r#""say "%s"", REC->comm"#, r#"say "bash""#),
        (r#""5" disk""#, r#"5" disk"#),
    ]);
}

#[test]
fn what_is_not_known_is_not_invented() {
    sample(LITTLE_64).prints(&[
        (r#""%d %lu %d", FOO, jiffies - REC->two, REC->n"#, "? ? -5"),
        (r#""%s %d", REC->n == FOO ? "a" : "b", REC->two ? 1 : FOO"#, "? 1"),
        (r#""%d %d %d", 0 && FOO, REC->two || FOO, REC->two && FOO"#, "0 1 ?"),
        (r#""%d %d", REC->n / (REC->two - 2), 1 % 0"#, "? ?"),
        (r#""%d %zu %d", REC->missing, sizeof(struct page), ((struct a *)8)->b"#, "? ? ?"),
        (r#""%p", REC->comm"#, "?"),
        (r#""%d", (some_t)REC->two"#, "2"),
        (
            r#""%s|%u", decode(p, REC->n, REC->words, REC->comm), (u32)ticks(REC->two)"#,
            "decode(-5, 0a 00 14 00 1e 00, bash)|ticks(2)",
        ),
        (r#""%s %d", now(), ticks(REC->two) + 1"#, "now() ?"),
    ]);
}

#[test]
fn a_function_is_its_address_and_a_variable_is_unknown() {
    let mut sample = sample(LITTLE_64);
    sample
        .kernel
        .symbols
        .parse(b"1000 T _stext\n1800 T _etext\n1400 D early\n2000 T jiffies\n")
        .unwrap();
    sample.prints(&[(
        r#""%lx %lx %lx %p", (unsigned long)_stext + REC->two, early, jiffies, &jiffies"#,
        "1002 ? ? 0x2000",
    )]);
}

#[test]
fn reading_past_the_record_is_reported() {
    let mut sample = sample(LITTLE_64);
    sample.prints(&[(r#""%u %d", REC->words[REC->two * 1000], REC->n"#, "<outside record> -5")]);
    sample.record.truncate(sample.record.len() - 3);
    sample.prints(&[(r#""%s %.4s", __get_str(path), __get_str(path)"#, "<outside record> /etc")]);
}

#[test]
fn usage_tells_what_is_missing() {
    let sample = sample(LITTLE_64);
    let program =
        sample.compile(r#""%s %s", f(REC->n), __print_symbolic(REC->two, { A, "a" }, { 2, "b" })"#);
    let usage = program.usage();
    assert!(usage.unknown_helpers.iter().eq(["f"]) && usage.unknown_names.iter().eq(["A"]));
    assert!(!usage.prints_unknown);
    assert!(sample.compile(r#""%d", REC->n ? 1 : A"#).usage().prints_unknown);
}

#[test]
fn what_is_not_c_prints_raw_fields() {
    let sample = Sample::new(LITTLE_64).signed("int n", 4, -5);
    for (print_format, cause) in [
        (r#""%d", REC->n +"#, "expected an expression"),
        (r#""%d %d", REC->n"#, "2 arguments are needed"),
        (r#""%d", ({ for (;;) {} })"#, "other than a loop"),
        (r#""%d", ({ int x = 1; ++x; x; })"#, "other than `++`"),
        ("", "no print format"),
    ] {
        assert_eq!(sample.print(print_format), "[FAILED TO PARSE] n=-5");
        assert!(sample.compile(print_format).error().unwrap().to_string().contains(cause));
    }
}

#[test]
fn pointers_to_arrays_and_functions() {
    for machine in [LITTLE_64, BIG_32] {
        Sample::new(machine).array("u16 b[4]", 2, &[5, 600, 7, 8]).prints(&[
            (r#""%u", (*(u16 (*)[4])REC->b)[1]"#, "600"),
            (r#""%u", ((const unsigned short (*)[2])REC->b)[1][1]"#, "8"),
            (r#""%u", ({ u16 (*rows)[2] = (void *)REC->b; rows[1][0]; })"#, "7"),
            (r#""%p", (void (*)(int, void *))16"#, "0x10"),
            (r#""%p", (other_t (*)(void))16"#, "0x10"),
        ]);
    }
}

#[test]
fn address_types_are_known_to_be_wide_only_on_64_bits() {
    let format = r#""%zu %zu", sizeof(dma_addr_t), sizeof(phys_addr_t)"#;
    Sample::new(LITTLE_64).prints(&[(format, "8 8")]);
    Sample::new(BIG_32).prints(&[(format, "? ?")]);
    Sample::new(BIG_32).unsigned("dma_addr_t at", 8, 0).prints(&[(format, "8 ?")]);
}

#[test]
fn a_negative_precision_prints_none_of_a_string() {
    let sample = Sample::new(LITTLE_64).signed("int n", 4, -1);
    sample.prints(&[(r#""[%.*s] [%.*d]", REC->n, "text", REC->n, 7"#, "[] [7]")]);
}
