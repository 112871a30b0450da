//! The helpers against the kernel's text, and against input of every length.

use tep_decoders::{Arg, find};

fn call(name: &str, args: &[Arg<'_>]) -> String {
    let helper = find(name.as_bytes()).unwrap_or_else(|| panic!("no helper {name}"));
    assert_eq!(helper.arity, args.len(), "{name}");
    let mut text = String::new();
    (helper.print)(args, &mut text).unwrap();
    text
}

fn unhex(digits: &str) -> Vec<u8> {
    let pairs = (0..digits.len()).step_by(2);
    pairs.map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn commands_print_as_the_kernel_printed_them() {
    let mut wrong = Vec::new();
    let rows: Vec<_> = include_str!("kernel.tsv").lines().filter(|l| !l.starts_with('#')).collect();
    assert!(rows.len() > 250);
    for row in rows {
        let [name, words, expected] = row.split('\t').collect::<Vec<_>>()[..] else { panic!() };
        let bytes = words.split(' ').find_map(|word| word.strip_prefix('x')).map(unhex);
        let as_arg = |word: &str| match word.parse() {
            Ok(number) => Arg::Number(number),
            Err(_) => Arg::Bytes(bytes.as_ref().unwrap()),
        };
        let text = call(name, &words.split(' ').map(as_arg).collect::<Vec<_>>());
        if format!("[{text}]") != expected {
            wrong.push(format!("{row}\n  ours: {text}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn commands_cut_short_are_not_decoded() {
    for opcode in 0..=255 {
        for len in 0..40 {
            let mut bytes = vec![0xff; len];
            for (name, label) in [("admin", "cdw10="), ("nvm", "cdw10="), ("fabrics", "specific=")]
            {
                let args = [Arg::Number(opcode.into()), Arg::Bytes(&bytes)];
                let text = call(&format!("nvme_trace_parse_{name}_cmd"), &args);
                assert!(len >= 24 || text == format!("{label}{}", vec!["ff"; len].join(" ")));
            }
            if let Some(first) = bytes.first_mut() {
                *first = opcode;
            }
            let text = call("scsi_trace_parse_cdb", &[Arg::Bytes(&bytes), Arg::Number(u64::MAX)]);
            assert!(len >= 6 || text == "-");
        }
    }
    assert_eq!(call("scsi_trace_parse_cdb", &[Arg::Bytes(&[0x28; 16]), Arg::Number(9)]), "-");
}

#[test]
fn disk_names_end_at_a_nul_or_with_the_array() {
    let name = |bytes| call("nvme_trace_disk_name", &[Arg::Bytes(bytes)]);
    assert_eq!(name(b"nvme0n1\0junk"), "disk=nvme0n1, ");
    assert_eq!(name(b"a\xff"), "disk=a\\xff, ");
    assert_eq!(name(b"\0junk"), "");
}

#[test]
fn numbers_have_their_names() {
    for (name, number, expected) in [
        ("usb_speed_string", 6, "super-speed-plus"),
        ("usb_speed_string", u64::MAX, "UNKNOWN"),
        ("usb_state_string", 7, "configured"),
        ("ucsi_cmd_str", 0x1_0012, "GET_CONNECTOR_STATUS"),
        ("cper_severity_str", 2, "corrected"),
        ("cper_mem_err_type_str", 15, "physical memory map-out event"),
        ("blk_zone_cond_str", 0xe, "FULL"),
        ("xen_hypercall_name", 11, ""),
        ("xen_hypercall_name", 26, "(mmuext_op)"),
        ("xen_hypercall_name", 55, "(arch_7)"),
        ("nvmet_trace_ctrl_id", 0, "_"),
        ("nvmet_trace_ctrl_id", 3, "3"),
        ("libata_trace_parse_host_stat", 0x65, "{ INTR ACTIVE }"),
        ("str_yes_no", 1 << 40, "yes"),
    ] {
        assert_eq!(call(name, &[Arg::Number(number)]), expected);
    }
}

#[test]
fn arguments_of_the_wrong_kind_give_an_unknown_value() {
    assert_eq!(call("scsi_trace_parse_cdb", &[Arg::Number(1), Arg::Number(1)]), "?");
    assert!(find(b"libata_trace_parse_qc_flags").is_none());
}
