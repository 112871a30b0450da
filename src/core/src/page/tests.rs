use super::*;

const MACHINES: [Machine; 4] = [
    Machine { order: ByteOrder::Little, long_size: 8 },
    Machine { order: ByteOrder::Little, long_size: 4 },
    Machine { order: ByteOrder::Big, long_size: 8 },
    Machine { order: ByteOrder::Big, long_size: 4 },
];

fn number(machine: Machine, value: u64, size: usize) -> Vec<u8> {
    match machine.order {
        ByteOrder::Little => value.to_le_bytes()[..size].to_vec(),
        ByteOrder::Big => value.to_be_bytes()[8 - size..].to_vec(),
    }
}

/// A page of entries, each given as its type, its time step and the words that follow.
fn page(machine: Machine, time: u64, lost: Lost, entries: &[(u8, u32, &[u32])]) -> Vec<u8> {
    let mut data = Vec::new();
    for &(kind, delta, words) in entries {
        for word in [join_word(machine.order, kind, delta)].iter().chain(words) {
            data.extend(number(machine, (*word).into(), 4));
        }
    }
    let long = |value| number(machine, value, machine.long_size.into());
    let count = if let Lost::Count(count) = lost { long(count) } else { Vec::new() };
    [number(machine, time, 8), long(Header::commit_field(data.len(), lost)), data, count].concat()
}

/// The time and length of each record, and what stopped the cursor.
fn walk(layout: Layout, page: &[u8]) -> (Vec<(u64, usize)>, Option<Damage>) {
    let mut cursor = Cursor::with_header(layout, Header::read(layout, page).unwrap(), page);
    let mut records = Vec::new();
    while let Some(record) = cursor.record(page) {
        records.push((cursor.time(), record.len()));
        cursor.advance(page);
    }
    assert!(!cursor.advance(page));
    (records, cursor.damage())
}

const MIXED: &[(u8, u32, &[u32])] = &[
    (TIME_EXTEND, 1, &[1]),
    (2, 2, &[10, 11]),
    (PADDING, 4, &[8, 0]),
    (0, 8, &[14, 1, 2, 3]),
    (TIME_STAMP, 0x10, &[2]),
    (1, 1, &[9]),
    (PADDING, 0, &[]),
];

#[test]
fn reads_every_entry_type_on_every_machine() {
    for machine in MACHINES {
        let page = page(machine, 0x1000, Lost::None, MIXED);
        let records = vec![(0x800_1003, 8), (0x800_100f, 12), (0x1000_0011, 4)];
        assert_eq!(walk(Layout::new(machine), &page), (records, None));
    }
}

#[test]
fn an_absolute_stamp_keeps_the_top_bits() {
    let machine = MACHINES[0];
    let page = page(machine, 0xf8 << 56, Lost::None, &[(TIME_STAMP, 0x20, &[0]), (1, 1, &[0])]);
    assert_eq!(walk(Layout::new(machine), &page).0, [(0xf8 << 56 | 0x21, 4)]);
}

#[test]
fn reads_the_old_format() {
    for machine in MACHINES {
        let old = |kind: u8, words: u8| match machine.order {
            ByteOrder::Little => kind | words << 2,
            ByteOrder::Big => kind << 3 | words,
        };
        let entries: &[(u8, u32, &[u32])] = &[
            (old(1, 0), 1, &[1]),
            (old(3, 2), 2, &[1, 2]),
            (old(2, 0), 9, &[0, 0, 0]),
            (old(3, 0), 3, &[16, 1, 2, 3]),
            (old(0, 0), 5, &[7, 7]),
        ];
        let page = page(machine, 0x1000, Lost::None, entries);
        let records = vec![(0x800_1003, 8), (0x800_1006, 12)];
        assert_eq!(walk(Layout { machine, old_format: true }, &page), (records, None));
    }
}

#[test]
fn reports_lost_records() {
    for machine in MACHINES {
        let layout = Layout::new(machine);
        for lost in [Lost::None, Lost::Unknown, Lost::Count(85)] {
            let page = page(machine, 0, lost, MIXED);
            let header = Header::read(layout, &page).unwrap();
            assert_eq!((header.lost(layout, &page), header.used_size(layout)), (lost, page.len()));
            let expected = if lost == Lost::None { lost } else { Lost::Unknown };
            assert_eq!(header.lost(layout, &page[..page.len() - 1]), expected);
        }
    }
}

#[test]
fn refuses_a_commit_larger_than_the_page() {
    let layout = Layout::new(MACHINES[0]);
    let page = page(layout.machine, 0, Lost::None, &[(2, 0, &[1, 2])]);
    let too_large = Damage::CommitTooLarge { claimed: 12, room: 8 };
    assert_eq!(Cursor::new(layout, &page[..24]), Err(too_large));
    assert_eq!(Cursor::new(layout, &page[..15]), Err(Damage::NoHeader));
}

#[test]
fn stops_at_an_impossible_length() {
    let layout = Layout::new(MACHINES[0]);
    for bad in [(4, 1, &[9][..]), (0, 1, &[0]), (0, 1, &[u32::MAX]), (PADDING, 2, &[u32::MAX])] {
        let page = page(layout.machine, 0, Lost::None, &[(1, 1, &[9]), bad]);
        assert_eq!(walk(layout, &page), (vec![(1, 4)], Some(Damage::BadEntry { offset: 24 })));
    }
}

#[test]
fn a_cut_page_gives_its_whole_records_and_then_damage() {
    let layout = Layout::new(MACHINES[0]);
    let page = page(layout.machine, 0, Lost::None, MIXED);
    let (all, _) = walk(layout, &page);
    for len in 16..page.len() {
        let (records, damage) = walk(layout, &page[..len]);
        assert!(all.starts_with(&records) && damage.is_some(), "cut at {len}");
    }
}

#[test]
fn follows_a_growing_page() {
    let layout = Layout::new(MACHINES[0]);
    let entries: &[(u8, u32, &[u32])] = &[(1, 1, &[9]), (TIME_EXTEND, 1, &[0]), (1, 2, &[9])];
    let before = page(layout.machine, 0, Lost::None, &entries[..1]);
    let after = page(layout.machine, 0, Lost::None, entries);
    let mut cursor = Cursor::new(layout, &before).unwrap();
    assert!(!cursor.advance(&before));
    cursor.refresh(24, &after);
    assert_eq!((cursor.time(), cursor.offset(), cursor.payload()), (4, 32, 36..40));
}
