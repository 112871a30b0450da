//! Raw fields, which the print format helps to read.

use crate::harness::{LITTLE_64, Sample};
use tep_core::print::{Program, RawPrinter};

/// The raw text of the sample's first field.
fn raw(sample: &Sample, print_format: &str) -> String {
    let event = sample.event("test", print_format);
    let (program, mut text) = (Program::compile(&event, &sample.kernel), Vec::new());
    let (first, layout) = (event.common_count, &event.own_fields()[0].layout);
    let mut printer = RawPrinter::new(&program, false);
    _ = printer.print(first, layout, &sample.record, &sample.kernel, &mut text);
    String::from_utf8(text).unwrap()
}

#[test]
fn an_array_that_the_format_takes_for_numbers_shows_every_byte() {
    let formats = [
        r#""%pI4", REC->a"#,
        r#""%*ph", 4, REC->a"#,
        r#""%s", __print_hex(REC->a, 4)"#,
        r#""%s", __print_array(REC->a, 4, 1)"#,
        r#""%u.%u", REC->a[0], REC->a[3]"#,
        r#""%u", *(u32 *)REC->a"#,
    ];
    for declaration in ["u8 a[4]", "char a[4]"] {
        for (bytes, text) in
            [(b"\n\0\0\x07", "ARRAY[0a, 00, 00, 07]"), (b"ABCD", "ARRAY[41, 42, 43, 44]")]
        {
            for format in formats {
                assert_eq!(
                    raw(&Sample::new(LITTLE_64).bytes(declaration, bytes), format),
                    text,
                    "{format}"
                );
            }
        }
    }
    let command = Sample::new(LITTLE_64).dynamic("unsigned char[] a", b"(\0");
    assert_eq!(raw(&command, r#""%s", some_helper(p, __get_dynamic_array(a))"#), "ARRAY[28, 00]");
}

#[test]
fn an_array_that_it_takes_for_a_string_ends_at_its_nul() {
    let sample = Sample::new(LITTLE_64).bytes("u8 a[4]", b"a\0zz");
    assert_eq!(raw(&sample, r#""%s", REC->a"#), "a");
    assert_eq!(raw(&sample, r#""%s %s", __print_hex(REC->a, 4), REC->a"#), "a");
    assert_eq!(
        raw(&Sample::new(LITTLE_64).dynamic("a", b"eth0\0"), r#""%s", __get_str(a)"#),
        "eth0"
    );
}

#[test]
fn an_unused_array_is_text_if_it_is_of_char_or_nothing_follows_its_nul() {
    let text = |declaration, bytes| raw(&Sample::new(LITTLE_64).bytes(declaration, bytes), r#""""#);
    assert_eq!(text("char a[4]", b"a\0zz"), "a");
    assert_eq!(text("u8 a[4]", b"a\0\0\0"), "a");
    assert_eq!(text("u8 a[4]", b"a\0\0z"), "ARRAY[61, 00, 00, 7a]");
}

#[test]
fn a_struct_is_a_number_only_if_it_has_the_size_of_one() {
    let format = r#""%llu", REC->paid"#;
    let large = Sample::new(LITTLE_64).bytes("struct price paid", &[1, 2, 3]);
    assert_eq!(raw(&large, format), "ARRAY[01, 02, 03]");
    let small = Sample::new(LITTLE_64).unsigned("struct price paid", 4, 70);
    assert_eq!((raw(&small, format), small.print(format)), ("70".into(), "70".into()));
}
