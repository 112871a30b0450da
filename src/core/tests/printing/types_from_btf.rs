//! Constants, sizes and members that only BTF knows.

use crate::harness::{BIG_64, LITTLE_64, Sample};
use tep_core::btf::Btf;

/// ```c
/// enum mode { MODE_REL = 1, MODE_HARD = 8, FAILED = -1, HRTIMER_MODE_REL = 9 };
/// typedef short small_t;
/// struct header { small_t id; small_t low: 3, high: 9; };
/// union both { small_t id; small_t low: 3; };
/// ```
fn btf() -> Btf {
    let names = "\0short\0mode\0MODE_REL\0MODE_HARD\0small_t\0header\0id\0low\0high\0FAILED\0HRTIMER_MODE_REL\0both\0";
    let name = |name: &str| names.find(&format!("\0{name}\0")).unwrap() as u32 + 1;
    let types = [
        &[name("short"), 1 << 24, 2, 1 << 24 | 16][..],
        &[name("mode"), 6 << 24 | 4, 4, name("MODE_REL"), 1, name("MODE_HARD"), 8],
        &[name("FAILED"), u32::MAX, name("HRTIMER_MODE_REL"), 9],
        &[name("small_t"), 8 << 24, 1],
        &[name("header"), 1 << 31 | 4 << 24 | 3, 4],
        &[name("id"), 3, 0, name("low"), 3, 3 << 24 | 16, name("high"), 3, 9 << 24 | 19],
        &[name("both"), 1 << 31 | 5 << 24 | 2, 2, name("id"), 3, 0, name("low"), 3, 3 << 24],
    ]
    .concat();
    let size = 4 * types.len() as u32;
    let header = [0x0001_eb9f, 24, 0, size, size, names.len() as u32];
    let words = header.iter().chain(&types).flat_map(|word| word.to_le_bytes());
    Btf::parse(&words.chain(names.bytes()).collect::<Vec<_>>()).unwrap()
}

#[test]
fn they_are_unknown_until_it_is_loaded() {
    // The bit-fields hold -3 and 77.
    for (machine, bits) in [(LITTLE_64, 77 << 3 | 5), (BIG_64, 5 << 13 | 77 << 4)] {
        let mut sample = Sample::new(machine).unsigned("u32 mode", 4, 9).array(
            "struct header h",
            2,
            &[-7, bits],
        );
        let cases = [
            (
                r#""%s", __print_flags(REC->mode, "|", { MODE_REL, "REL" }, { MODE_HARD, "HARD" })"#,
                "0x9",
                "REL|HARD",
            ),
            (r#""%zu %zu", sizeof(small_t), sizeof(enum mode)"#, "? ?", "2 4"),
            (r#""%d", (small_t)(REC->mode << 12)"#, "36864", "-28672"),
            (r#""%p", (struct header *)0x100 + REC->mode"#, "0x124", "0x124"),
            (r#""%d %d %d", REC->h.id, REC->h.low, (&REC->h)->high"#, "? ? ?", "-7 -3 77"),
        ];
        sample.prints(&cases.map(|(format, without, _)| (format, without)));
        sample.kernel.btf = Some(btf());
        sample.prints(&cases.map(|(format, _, with)| (format, with)));
    }
}

#[test]
fn btf_comes_before_the_built_in_constants() {
    let mut sample = Sample::new(LITTLE_64);
    sample.prints(&[(r#""%d", HRTIMER_MODE_REL"#, "1")]);
    sample.kernel.btf = Some(btf());
    sample.prints(&[(r#""%d %d", HRTIMER_MODE_REL, HRTIMER_MODE_ABS"#, "9 0")]);
}

#[test]
fn a_constant_whose_sign_btf_lacks_matches_a_field_of_either_sign() {
    let mut sample = Sample::new(LITTLE_64).signed("int s", 4, -1).unsigned("u32 u", 4, -1);
    sample.kernel.btf = Some(btf());
    sample.prints(&[
        (r#""%s", __print_symbolic(REC->s, { FAILED, "failed" })"#, "failed"),
        (r#""%s", __print_symbolic(REC->u, { FAILED, "failed" })"#, "failed"),
        (r#""%s", __print_symbolic(REC->u, { -1, "failed" })"#, "0xffffffff"),
        (r#""%d %d", REC->s == FAILED, REC->u == FAILED"#, "1 1"),
    ]);
}

#[test]
fn a_union_is_read_through_another_member_than_was_written() {
    for (machine, bits) in [(LITTLE_64, 0x4005), (BIG_64, 0xa002)] {
        let mut sample = Sample::new(machine).unsigned("u32 v", 4, bits);
        sample.kernel.btf = Some(btf());
        sample.prints(&[
            (r#""%d", ({ union both u; u.id = REC->v; u.low; })"#, "-3"),
            (r#""%d", ({ union both u; u.id = REC->v; u.low = 1; u.id; })"#, "?"),
            (r#""%d", ({ union both u; if (!REC->v) u.id = 1; u.id; })"#, "?"),
        ]);
    }
}
