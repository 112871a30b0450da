//! The kernel's printf, as its documentation describes it.

use crate::harness::{BIG_64, LITTLE_32, LITTLE_64, MACHINES, Sample};

/// Prints `data` with each conversion in turn.
#[track_caller]
fn data_prints(sample: Sample, data: &[u8], cases: &[(&str, &str)]) {
    let sample = sample.bytes(&format!("u8 data[{}]", data.len()), data);
    for (conversion, expected) in cases {
        sample.prints(&[(&format!("\"{conversion}\", REC->data"), expected)]);
    }
}

#[test]
fn flags_and_stars() {
    Sample::new(LITTLE_64).signed("int n", 4, 42).prints(&[
        (r#""[%+d][% d][%-+5d][%#o][%#X][%hhd]", REC->n, REC->n, REC->n, REC->n, REC->n, REC->n * 5"#, "[+42][ 42][+42  ][052][0X2A][-46]"),
        (r#""[%*d][%*d][%.*d][%.*s]", 4, REC->n, -4, REC->n, 4, REC->n, -1, "all""#, "[  42][42  ][0042][]"),
        (r#""%*d %d", REC->n << 20, 1, REC->n"#, "<width over the limit of 32768> 42"),
        (r#""a%cb %y %s", 0, ((void *)0)"#, "ab %y (null)"),
    ]);
}

#[test]
fn ip_addresses() {
    data_prints(
        Sample::new(LITTLE_64),
        &[1, 2, 3, 4],
        &[("%pI4h", "4.3.2.1"), ("%pI4n", "1.2.3.4"), ("%9pI4|", "  1.2.3.4|")],
    );
    data_prints(
        Sample::new(BIG_64),
        &[1, 2, 3, 4],
        &[("%pI4h", "1.2.3.4"), ("%pi4l", "004.003.002.001"), ("%pI6", "<outside record>")],
    );
    for address in [
        "::",
        "::1",
        "1::",
        "1:0:2::3:0:0",
        "1:0:0:2::3",
        "1:2:3:4:5:0:7:8",
        "::ffff:10.0.0.1",
        "fe80::5efe:1.2.3.4",
    ] {
        let bytes = address.parse::<std::net::Ipv6Addr>().unwrap().octets();
        data_prints(Sample::new(LITTLE_64), &bytes, &[("%pI6c", address)]);
    }
}

#[test]
fn socket_addresses() {
    for machine in MACHINES {
        let sample = || Sample::new(machine);
        let v4 = [&sample().encode(2, 2)[..], &[0, 80, 10, 0, 0, 1]].concat();
        data_prints(sample(), &v4, &[("%pISpc", "10.0.0.1:80"), ("%piS", "010.000.000.001")]);
        let v6 = [
            sample().encode(2, 10),
            vec![1, 187, 0, 0, 0, 9],
            1u128.to_be_bytes().to_vec(),
            sample().encode(4, 3),
        ]
        .concat();
        data_prints(sample(), &v6, &[("%pISc", "::1"), ("%pISpfsc", "[::1]:443/9%3")]);
        data_prints(sample(), &[0; 16], &[("%pIS", "(einval)")]);
    }
}

#[test]
fn buffers() {
    let cases = [
        ("%8pE", r#"\eb \C\a"\220"#),
        ("%8pEhp", r#"\x1bb \C\x07"\x90"#),
        ("%5pEa", r"\e\142\040\\\103"),
        ("%3phD", "1b-62-20"),
        ("%ph", "1b"),
    ];
    data_prints(Sample::new(LITTLE_64), b"\x1bb \\C\x07\"\x90", &cases);
}

#[test]
fn errors() {
    for machine in [LITTLE_64, LITTLE_32] {
        Sample::new(machine).prints(&[(
            r#""%pe %pe %pe %pe %pe", ERR_PTR(-11), (void *)-133, (void *)-517, (void *)-600, (void *)16"#,
            "-EAGAIN -EHWPOISON -EPROBE_DEFER -600 0x10",
        )]);
    }
}

#[test]
fn times() {
    for machine in MACHINES {
        let sample = Sample::new(machine)
            .array("s64 time[2]", 8, &[951_782_400, 5])
            .signed("s64 old", 8, -1);
        sample.array("int rtc[6]", 4, &[5, 4, 3, 2, 0, 124]).prints(&[
            (r#""%ptT %ptTs", REC->time, &REC->old"#, "2000-02-29T00:00:00 1969-12-31 23:59:59"),
            (
                r#""%ptRd %ptRt %ptRdr", REC->rtc, REC->rtc, REC->rtc"#,
                "2024-01-02 03:04:05 0124-00-02",
            ),
            (r#""%ptSp", REC->time"#, "951782400.000000005"),
        ]);
    }
}

#[test]
fn integers_behind_a_pointer() {
    for machine in MACHINES {
        let sample = Sample::new(machine).unsigned("u32 pixels", 4, 0xb231_564e).unsigned(
            "u32 code",
            4,
            0x6750_3030,
        );
        sample.unsigned("dma_addr_t dma", 8, 0x1000).array("u64 range[2]", 8, &[1, 2]).prints(&[
            (r#""%p4cc", &REC->pixels"#, "NV12 big-endian (0xb231564e)"),
            (r#""%p4ch %p4chR", &REC->code, &REC->code"#, "gP00 (0x67503030) 00Pg (0x30305067)"),
            (
                r#""%pad %pa %pNF", &REC->dma, &REC->code, &REC->dma"#,
                "0x0000000000001000 0x67503030 0x0000000000001000",
            ),
            (r#""%pra", REC->range"#, "[range 0x0000000000000001-0x0000000000000002]"),
        ]);
    }
    Sample::new(LITTLE_64).array("u64 bar[4]", 8, &[0x6000_0000, 0x6fff_ffff, 0, 0x2200]).prints(
        &[(
            r#""%pR %pr", REC->bar, REC->bar"#,
            "[mem 0x60000000-0x6fffffff pref] [mem 0x60000000-0x6fffffff flags 0x2200]",
        )],
    );
}

#[test]
fn symbols_and_kernel_data() {
    let mut sample = Sample::new(LITTLE_64).unsigned("void * at", 8, 0x2000);
    sample
        .kernel
        .symbols
        .parse(b"1000 T first\n2000 T second\n3000 t last\t[mod]\n4000 t $d\t[mod]\n90000 t far\t[other]\n")
        .unwrap();
    sample.prints(&[
        (r#""%pSR %pB %-8ps|", REC->at, REC->at, REC->at"#, "second+0x0 first+0x1000 second  |"),
        (r#""%ps %ps", (void *)0x3010, (void *)0x80000"#, "last 0x80000"),
        (
            r#""%px %pK %pM %pd %pI4", REC->at, REC->at, REC->at, REC->at, (void *)0"#,
            "0x2000 0x2000 0x2000 0x2000 (null)",
        ),
    ]);
}

#[test]
fn hardware_addresses_in_capitals_and_resources_without_an_address() {
    let resource = [0, 0xfff, 0, 0x2000_0200];
    Sample::new(LITTLE_64)
        .bytes("u8 mac[6]", b"\xab\xcd\xef\x01\x02\x03")
        .array("u64 r[4]", 8, &resource)
        .prints(&[
            (r#""%pMU %pMRU", REC->mac, REC->mac"#, "AB:CD:EF:01:02:03 03:02:01:EF:CD:AB"),
            (r#""%pR", REC->r"#, "[mem size 0x00001000]"),
            (r#""%pr", REC->r"#, "[mem 0x00000000-0x00000fff flags 0x20000200]"),
        ]);
}
