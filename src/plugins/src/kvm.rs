//! The kvm plugin: entries, exits, emulation and shadow pages of KVM on x86.

use core::ffi::CStr;

use crate::handler::{Handler, Need, Outcome, array, number};
use crate::host::Field;
use crate::kvm_exits;
use crate::line::Line;

const ISA: Need = number(c"isa").optional();
const EXIT: &[Need] = &[
    number(c"exit_reason"),
    ISA,
    number(c"guest_rip"),
    number(c"info1").optional(),
    number(c"info2").optional(),
];
const INSTRUCTION: &[Need] =
    &[number(c"rip"), number(c"csbase"), number(c"len"), array(c"insn"), number(c"failed")];
const NESTED_EXIT: &[Need] = &[
    number(c"exit_code"),
    ISA,
    number(c"exit_info1"),
    number(c"exit_info2"),
    number(c"exit_int_info"),
    number(c"exit_int_info_err"),
    number(c"rip"),
];
const INJECTED_EXIT: &[Need] = NESTED_EXIT.split_at(6).0;
const NEW_PAGE: &[Need] = &[
    number(c"role"),
    number(c"root_count"),
    number(c"unsync"),
    number(c"created"),
    number(c"gfn"),
];
const PAGE: &[Need] = NEW_PAGE.split_at(3).0;

const fn page_event(name: &'static CStr) -> Handler {
    Handler::new(c"kvmmmu", name, PAGE, page)
}

pub(crate) const HANDLERS: &[Handler] = &[
    Handler::new(c"kvm", c"kvm_exit", EXIT, exit),
    Handler::new(c"kvm", c"kvm_entry", &[number(c"vcpu_id"), number(c"rip")], entry),
    Handler::new(c"kvm", c"kvm_emulate_insn", INSTRUCTION, instruction),
    Handler::new(c"kvm", c"kvm_nested_vmexit", NESTED_EXIT, nested_exit),
    Handler::new(c"kvm", c"kvm_nested_vmexit_inject", INJECTED_EXIT, injected_exit),
    Handler::new(c"kvmmmu", c"kvm_mmu_get_page", NEW_PAGE, get_page),
    page_event(c"kvm_mmu_sync_page"),
    page_event(c"kvm_mmu_unsync_page"),
    page_event(c"kvm_mmu_zap_page"),
    page_event(c"kvm_mmu_prepare_zap_page"),
];

fn reason(line: &mut Line<'_, '_>, code: Option<Field>, isa: Option<Field>) {
    const VMX: u64 = 1;
    const SVM: u64 = 2;
    let code = line.unsigned(code);
    // Formats without the field date from before it could be told.
    let name = match isa.map_or(VMX, |_| line.unsigned(isa)) {
        VMX => kvm_exits::vmx(code as u32),
        SVM => kvm_exits::svm(code as u32),
        _ => Some("UNKNOWN-ISA"),
    };
    match name {
        Some(name) => line.text("reason ").text(name),
        None => line.text("reason UNKNOWN (").decimal(code).text(")"),
    };
}

/// An address in the guest, and its function if the host knows it.
fn guest_address(line: &mut Line<'_, '_>, rip: Option<Field>) {
    let address = line.unsigned(rip);
    line.hex(address);
    if let Some(symbol) = line.host.guest_symbol(address) {
        line.text(" ").bytes(symbol.name);
        if address != symbol.start {
            line.text("+0x").hex(address.wrapping_sub(symbol.start));
        }
    }
}

fn exit(line: &mut Line<'_, '_>) -> Outcome {
    let [code, isa, rip, first, second] = line.fields();
    reason(line, code, isa);
    guest_address(line.text(" rip 0x"), rip);
    if first.is_some() && second.is_some() {
        let (first, second) = (line.unsigned(first), line.unsigned(second));
        line.text(" info ").hex(first).text(" ").hex(second);
    }
    Outcome::Done
}

fn entry(line: &mut Line<'_, '_>) -> Outcome {
    let [vcpu, rip] = line.fields();
    let vcpu = line.unsigned(vcpu);
    guest_address(line.text(" vcpu ").decimal(vcpu).text(" rip 0x"), rip);
    Outcome::Done
}

fn instruction(line: &mut Line<'_, '_>) -> Outcome {
    let [rip, base, len, code, failed] = line.fields();
    let [base, len, failed] = [base, len, failed].map(|field| line.unsigned(field));
    let code = code.and_then(|field| line.contents(field)).unwrap_or_default();
    guest_address(line.hex(base).text(":"), rip);
    line.text(": ");
    for (index, &byte) in (0..len).zip(code) {
        line.text(if index == 0 { "" } else { " " }).padded_hex(byte.into(), 2);
    }
    if failed != 0 {
        line.text(" FAIL");
    }
    Outcome::Done
}

fn nested_exit(line: &mut Line<'_, '_>) -> Outcome {
    let [.., rip] = line.fields::<7>();
    guest_address(line.text(" rip "), rip);
    injected_exit(line)
}

fn injected_exit(line: &mut Line<'_, '_>) -> Outcome {
    let [code, isa, details @ ..] = line.fields::<6>();
    reason(line, code, isa);
    let labels = [" info1 ", " info2 ", " int_info ", " int_info_err "];
    for (label, field) in labels.into_iter().zip(details) {
        let value = line.unsigned(field);
        line.text(label).hex(value);
    }
    Outcome::Done
}

fn get_page(line: &mut Line<'_, '_>) -> Outcome {
    let [_, _, _, created, frame] = line.fields().map(|field| line.unsigned(field));
    line.text(if created != 0 { "new" } else { "existing" }).text(" sp gfn ").hex(frame).text(" ");
    page(line)
}

fn page(line: &mut Line<'_, '_>) -> Outcome {
    let [word, roots, unsync] = line.fields().map(|field| line.unsigned(field));
    if line.record.big_endian {
        // The role is a C bit field, whose layout is known only for x86.
        line.text("WORD: ").padded_hex(word & 0xffff_ffff, 8);
    } else {
        role(line, word);
    }
    line.text(" root ").decimal(roots).text(if unsync != 0 { " unsync" } else { " sync" });
    Outcome::Done
}

fn role(line: &mut Line<'_, '_>, word: u64) {
    let bit = |index: u32, set, clear| if word >> index & 1 != 0 { set } else { clear };
    line.decimal(word & 0xf).text(" q").decimal(word >> 5 & 3);
    let parts = [
        bit(7, " direct ", " "),
        bit(9, "w", "-"),
        bit(10, "u", "-"),
        bit(8, "x", "-"),
        bit(11, " invalid", ""),
        bit(4, " pae", " !pae"),
        bit(12, " nxe", " !nxe"),
        bit(13, " wp", " !wp"),
        bit(14, " smep", ""),
        bit(15, " smap", ""),
        if word >> 24 & 0xff != 0 { " smm" } else { "" },
    ];
    for part in parts {
        line.text(part);
    }
}
