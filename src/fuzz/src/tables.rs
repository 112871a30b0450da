//! The text tables of a trace: symbols, format strings and task names.

use tep_core::comms::saved_cmdlines;
use tep_core::strings::Strings;
use tep_core::symbols::Symbols;
use tep_core::text::{leading_number, numbered_lines};

use crate::input::parts;

/// Lookups by name scan their table, so only this many are tried.
const SCANS: usize = 16;

/// Input: `kallsyms`, `modules`, `last_boot_info` and more of `kallsyms`.
pub fn kallsyms(input: &[u8]) {
    let [kallsyms, modules, last_boot, later] = parts(input);
    let mut symbols = Symbols::default();
    _ = symbols.parse(kallsyms);
    for symbol in symbols.sorted().unwrap() {
        assert_eq!(symbols.find(symbol.start).map(|found| found.start), Some(symbol.start));
    }
    for symbol in symbols.sorted().unwrap().take(SCANS) {
        assert!(symbols.address_of(symbol.name).is_some());
    }
    _ = symbols.parse_modules(modules);
    _ = symbols.parse_last_boot(last_boot);
    look_up(&symbols, input);
    _ = symbols.parse(later);
    look_up(&symbols, input);
}

/// Looks up each address that starts a line of `text`, and its neighbours.
fn look_up(symbols: &Symbols, text: &[u8]) {
    let addresses = numbered_lines(text).filter_map(|(_, line)| leading_number(line, 16));
    for (address, _) in addresses.chain([(0, text)]) {
        for near in [address.wrapping_sub(1), address, address.wrapping_add(0x40)] {
            symbols.added_address(near);
            if let Some(symbol) = symbols.find(near) {
                let offset = near.wrapping_sub(symbol.start);
                assert!(offset == 0 || offset < symbol.size, "{near:#x} is not in {symbol:?}");
            }
        }
    }
    for symbol in symbols.sorted().unwrap().take(SCANS) {
        symbols.address_of(symbol.name);
    }
}

/// Input: the text of `printk_formats`.
pub fn printk_formats(text: &[u8]) {
    let mut strings = Strings::default();
    _ = strings.parse(text);
    for (address, string) in strings.sorted().unwrap() {
        assert!(strings.get(address).is_some());
        assert!(string.text().len() <= string.escaped().len());
        string.template().unwrap();
    }
}

/// Input: the text of `saved_cmdlines`.
pub fn cmdlines(text: &[u8]) {
    assert_eq!(saved_cmdlines(text).count(), numbered_lines(text).count());
    for (pid, name) in saved_cmdlines(text).flatten() {
        assert!(pid >= 0 && !name.contains(&0) && !name.contains(&b'\n'));
    }
}
