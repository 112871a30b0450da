//! Every format of the corpus, on records that no kernel would write.

use tep_core::print::{Program, RawPrinter};
use tep_file::{Trace, unstable};

use crate::corpus::corpus;

/// The most important gap in what a program prints.
fn gap(program: &Program) -> &'static str {
    let usage = program.usage();
    match () {
        _ if program.error().is_some() => "not understood",
        _ if usage.prints_unknown => "with a ?",
        _ if !usage.unknown_helpers.is_empty() => "with a name(...)",
        _ if !usage.unknown_names.is_empty() => "with hex for an unknown key",
        _ => "whole",
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_format_prints_any_record() {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut random_byte = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 56) as u8
    };
    let mut counts = std::collections::BTreeMap::new();
    for path in corpus("dat").iter().filter(|path| path.ends_with("wide.dat")) {
        let trace = Trace::open(path).unwrap();
        let kernel = unstable::kernel(trace.schema());
        for format in
            trace.event_types().iter().filter(|it| !it.is_built_in()).filter_map(unstable::format)
        {
            let program = Program::compile(format, kernel);
            *counts.entry(gap(&program)).or_insert(0) += 1;

            let ends = format.fields.iter().map(|field| field.layout.offset + field.layout.size);
            let size = ends.max().unwrap() as usize + 64;
            for record in
                [vec![0; size], vec![0xff; size], (0..size).map(|_| random_byte()).collect()]
            {
                let mut text = Vec::new();
                program.print(&record, kernel, &mut text);
                let mut raw = RawPrinter::new(&program, true);
                for (index, field) in format.fields.iter().enumerate() {
                    let _ = raw.print(index, &field.layout, &record, kernel, &mut text);
                }
                let text = String::from_utf8_lossy(&text);
                assert!(!text.contains("<expression over"), "{}: {text}", format.name);
            }
        }
    }

    // The documentation states these counts.
    let documented = include_str!("../../../../docs/compatibility.md");
    assert_eq!(counts.values().sum::<u32>(), 19_163);
    for (gap, count) in &counts {
        assert!(documented.contains(&format!("| {gap} | {count} |")), "{gap}: {counts:?}");
    }
}
