use super::*;

const KALLSYMS: &[u8] = b"1000 T _text\n1100 T alpha\n1100 t alias\n1200 D data\n0 A absolute\n\
    1300 t $x\n5000 t first\t[one]\n5100 t second\t[one]\n6000 t other\t[two]\n6100 t top\t[two]\n";
const MODULES: &[u8] = b"one 512 0 - Live 0x5000\r\ntwo 512 1 one, Live 0x6000 (OE)";
/// The modules have changed places, one below the kernel, and one is no longer loaded.
const LAST_BOOT: &[u8] = b"21000\t[kernel]\n45000\tone\n16000\ttwo\n58000\tgone\n";

fn table() -> Symbols {
    let mut symbols = Symbols::default();
    symbols.parse(KALLSYMS).unwrap();
    symbols
}

fn rebooted() -> Symbols {
    let mut symbols = table();
    symbols.parse_modules(MODULES).unwrap();
    symbols.parse_last_boot(LAST_BOOT).unwrap();
    symbols
}

fn found(symbols: &Symbols, address: u64) -> Option<(&str, u64)> {
    symbols.find(address).map(|symbol| (std::str::from_utf8(symbol.name).unwrap(), symbol.start))
}

fn bad_line(result: Result<(), TableError>) -> usize {
    match result {
        Err(TableError::Line(error)) => error.number,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_bad_line_costs_no_other_symbol() {
    let mut symbols = Symbols::default();
    let text = b"1000 T first\njunk\n2000 \0 nul\t[m]\n3000   space\t[m]\n4000\n5000 t last\n\0\0";
    assert_eq!(bad_line(symbols.parse(text)), 2);
    let names: Vec<_> = symbols.sorted().unwrap().map(|symbol| symbol.name).collect();
    assert_eq!(names, [&b"first"[..], b"nul", b"space", b"last"]);
}

#[test]
fn data_has_moved_with_the_kernel_or_its_module() {
    assert_eq!(table().current_address(0x21204), Some(0x21204));
    let moved = [0x21204, 0x45104, 0x16004, 0x58004].map(|at| rebooted().current_address(at));
    assert_eq!(moved, [Some(0x1204), Some(0x5104), Some(0x6004), None]);
}

#[test]
fn an_address_belongs_to_the_first_alias_below_it() {
    let symbols = table();
    assert_eq!(symbols.len(), 8);
    assert_eq!(found(&symbols, 0xfff), None);
    assert_eq!(found(&symbols, 0x11ff), Some(("alpha", 0x1100)));
    assert_eq!(found(&symbols, 0x1304), Some(("data", 0x1200)));
    let second = Symbol { name: b"second", start: 0x5100, size: 0xf00, module: Some(b"one") };
    assert_eq!(symbols.find(0x5104), Some(second));
    assert_eq!(found(&symbols, 0x6100), Some(("top", 0x6100)));
    assert_eq!(found(&symbols, 0x6101), None);
}

#[test]
fn symbols_can_be_added_after_a_lookup() {
    let mut symbols = table();
    assert_eq!(found(&symbols, 0x1184), Some(("alpha", 0x1100)));
    symbols.add(b"late", 0x1180, None).unwrap();
    assert_eq!(found(&symbols, 0x1184), Some(("late", 0x1180)));
}

#[test]
fn the_last_boot_applies_whatever_the_order_of_calls() {
    type Parse = fn(&mut Symbols, &[u8]) -> Result<(), TableError>;
    let steps: [(Parse, &[u8]); 3] = [
        (Symbols::parse, KALLSYMS),
        (Symbols::parse_modules, MODULES),
        (Symbols::parse_last_boot, LAST_BOOT),
    ];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mut symbols = Symbols::default();
        for (parse, text) in order.map(|step| steps[step]) {
            symbols.find(0x21104);
            parse(&mut symbols, text).unwrap();
        }
        assert_eq!(found(&symbols, 0x21104), Some(("alpha", 0x21100)));
        assert_eq!(found(&symbols, 0x45104), Some(("second", 0x45100)));
        assert_eq!(found(&symbols, 0x16004), Some(("other", 0x16000)));
        assert_eq!(symbols.added_address(0x45104), Some(0x5100));
    }
}

#[test]
fn a_shift_never_leads_into_something_else() {
    let symbols = rebooted();
    // A current address; the kernel's shift into a module; one module's into another; a lost module.
    for address in [0x1104, 0x25004, 0x46004, 0x58004] {
        assert_eq!(found(&symbols, address), None, "{address:x}");
    }
}

#[test]
fn names_give_addresses_of_the_last_boot() {
    assert_eq!(table().address_of(b"data"), Some((0x1200, false)));
    assert_eq!(rebooted().address_of(b"data"), Some((0x21200, false)));
    assert_eq!(rebooted().address_of(b"other"), Some((0x16000, true)));
}

#[test]
fn hidden_module_addresses_match_nothing() {
    let mut symbols = rebooted();
    symbols.parse_modules(b"one 8192 0 - Live 0x0000000000000000\n").unwrap();
    assert_eq!(found(&symbols, 0x46104), None);
}

#[test]
fn the_current_boot_and_bad_texts_change_nothing() {
    let mut symbols = table();
    symbols.parse_last_boot(b"# Current\n").unwrap();
    symbols.parse_last_boot(b"").unwrap();
    assert_eq!(bad_line(symbols.parse_last_boot(b"21000 [kernel]\njunk\n")), 2);
    assert_eq!(found(&symbols, 0x1104), Some(("alpha", 0x1100)));

    let mut symbols = rebooted();
    assert_eq!(bad_line(symbols.parse_modules(b"one 512 0 - Live 0x9000\ntwo 512\n")), 2);
    assert_eq!(found(&symbols, 0x45004), Some(("first", 0x45000)));
}

#[test]
fn the_index_agrees_with_a_plain_search() {
    let mut state = 1u64;
    let mut random = |bound: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % bound
    };
    // The symbols in no order lie above, below and among those in order.
    for others in [3000..4000, 0..1000, 1500..1700, 0..1] {
        let mut addresses: Vec<_> = (0..300).map(|_| 1000 + random(2000)).collect();
        addresses.sort_unstable();
        addresses
            .extend((0..others.end / 10).map(|_| others.start + random(others.end - others.start)));
        let text: String =
            addresses.iter().enumerate().map(|(n, at)| format!("{at:08x} t s{n}\n")).collect();
        let mut symbols = Symbols::default();
        symbols.parse(text.as_bytes()).unwrap();

        for address in (1100..2900).chain(0..4100) {
            let start = addresses.iter().copied().filter(|&start| start <= address).max();
            let end = addresses.iter().copied().filter(|&end| end > address).min();
            let expected = start.filter(|&start| end.is_some() || start == address).map(|start| {
                let first = addresses.iter().position(|&other| other == start).unwrap();
                (format!("s{first}").into_bytes(), start, end.unwrap_or(start) - start)
            });
            let found =
                symbols.find(address).map(|found| (found.name.to_vec(), found.start, found.size));
            assert_eq!(found, expected, "{address}");
            let scanned = index::scan(&symbols.addresses, &symbols.entries, address)
                .map(|(entry, start, size)| (symbols.names.get(entry.name).to_vec(), start, size));
            assert_eq!(scanned, expected, "{address}");
        }
    }
}
