//! The kvm plugin: entries, exits, emulation and shadow pages of KVM on x86.

use core::ffi::CStr;

use tep_bytes::Layout;

use crate::handler::{Handler, Need, Outcome, array, number};
use crate::host::{TableKind, TableQuery};
use crate::kvm_exits;
use crate::line::Line;
use crate::table::{BuiltIn, TableNeed};

/// Without it an exit's code could be Intel's or AMD's, and only the print format can tell.
const ISA: Need = number(c"isa");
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
    number(c"mmu_valid_gen").optional(),
    number(c"gfn"),
    number(c"created"),
];
const PAGE: &[Need] = NEW_PAGE.split_at(5).0;

/// The values of the field `isa`, as the print formats test them.
const VMX: u64 = 1;
const SVM: u64 = 2;

/// VMX's reasons, SVM's reasons, and the flags that VMX adds to a reason.
const fn reasons(field: &'static CStr) -> [TableNeed; 3] {
    const fn table(
        kind: TableKind,
        field: &'static CStr,
        isa: u64,
        built_in: &'static [BuiltIn],
    ) -> TableNeed {
        TableNeed { query: TableQuery { kind, field, given: Some((c"isa", isa)) }, built_in }
    }
    [
        table(TableKind::Symbols, field, VMX, kvm_exits::VMX),
        table(TableKind::Symbols, field, SVM, kvm_exits::SVM),
        table(TableKind::Flags, field, VMX, &[]),
    ]
}

const NESTED_REASONS: &[TableNeed] = &reasons(c"exit_code");

const fn page_event(name: &'static CStr) -> Handler {
    Handler::new(c"kvmmmu", name, PAGE, page).deferring_to_btf()
}

pub(crate) const HANDLERS: &[Handler] = &[
    Handler::new(c"kvm", c"kvm_exit", EXIT, exit).with_tables(&reasons(c"exit_reason")),
    Handler::new(c"kvm", c"kvm_entry", &[number(c"vcpu_id"), number(c"rip")], entry),
    Handler::new(c"kvm", c"kvm_emulate_insn", INSTRUCTION, instruction),
    Handler::new(c"kvm", c"kvm_nested_vmexit", NESTED_EXIT, nested_exit)
        .with_tables(NESTED_REASONS),
    Handler::new(c"kvm", c"kvm_nested_vmexit_inject", INJECTED_EXIT, injected_exit)
        .with_tables(NESTED_REASONS),
    Handler::new(c"kvmmmu", c"kvm_mmu_get_page", NEW_PAGE, get_page).deferring_to_btf(),
    page_event(c"kvm_mmu_sync_page"),
    page_event(c"kvm_mmu_unsync_page"),
    page_event(c"kvm_mmu_zap_page"),
    page_event(c"kvm_mmu_prepare_zap_page"),
];

fn is_known(line: &Line<'_, '_>, isa: &Option<Layout>) -> bool {
    matches!(line.unsigned(isa), VMX | SVM)
}

fn reason(line: &mut Line<'_, '_>, code: &Option<Layout>, isa: &Option<Layout>) {
    /// The rest of a VMX reason is flags: Intel's SDM, volume 3, "Basic VM-Exit Information".
    const BASIC_REASON: u32 = 0xffff;
    let [vmx, svm, vmx_flags] = line.tables() else { return };
    let code = line.unsigned(code);
    let (name, flags) = match line.unsigned(isa) {
        VMX => (vmx.symbol(code as u32 & BASIC_REASON), code as u32 & !BASIC_REASON),
        _ => (svm.symbol(code as u32), 0),
    };
    match name {
        Some(name) => line.text("reason ").bytes(name),
        None => line.text("reason UNKNOWN (").decimal(code).text(")"),
    };
    vmx_flags.print_flags(flags, [" ", " "], line);
}

/// An address in the guest, and its function if the host knows it.
fn guest_address(line: &mut Line<'_, '_>, rip: &Option<Layout>) {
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
    if !is_known(line, isa) {
        return Outcome::PrintFormat;
    }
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
    let code = line.contents(code).unwrap_or_default();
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
    let [_, isa, .., rip] = line.fields::<7>();
    if !is_known(line, isa) {
        return Outcome::PrintFormat;
    }
    guest_address(line.text(" rip "), rip);
    injected_exit(line)
}

fn injected_exit(line: &mut Line<'_, '_>) -> Outcome {
    let [code, isa, details @ ..] = line.fields::<6>();
    if !is_known(line, isa) {
        return Outcome::PrintFormat;
    }
    reason(line, code, isa);
    let labels = [" info1 ", " info2 ", " int_info ", " int_info_err "];
    for (label, field) in labels.into_iter().zip(details) {
        let value = line.unsigned(field);
        line.text(label).hex(value);
    }
    Outcome::Done
}

fn get_page(line: &mut Line<'_, '_>) -> Outcome {
    let [.., frame, created] = line.fields::<6>().map(|field| line.unsigned(field));
    line.text(if created != 0 { "new" } else { "existing" }).text(" sp gfn ").hex(frame).text(" ");
    page_state(line);
    Outcome::Done
}

fn page(line: &mut Line<'_, '_>) -> Outcome {
    let [.., frame] = line.fields::<5>();
    let frame = line.unsigned(frame);
    page_state(line);
    line.text(" gfn ").hex(frame);
    Outcome::Done
}

/// A page's role is a union of bit fields that kernels lay out differently, and only BTF says how.
/// So it prints as a word, after the level and the quadrant. Evidence for those two: the BTF of
/// Linux 6.1 and 7.2, which agree on them.
fn page_state(line: &mut Line<'_, '_>) {
    let [state @ .., generation] = line.fields::<4>();
    let [role, roots, unsync] = state.map(|field| line.unsigned(field));
    // Bit fields start at the other end on a big-endian machine.
    if !line.record.big_endian {
        line.decimal(role & 0xf).text(" q").decimal(role >> 5 & 3).text(" ");
    }
    line.text("WORD: ").padded_hex(role, 8);
    line.text(" root ").decimal(roots).text(if unsync != 0 { " unsync" } else { " sync" });
    if generation.is_some() {
        let generation = line.unsigned(generation);
        line.text(" gen ").decimal(generation);
    }
}
