//! Files that are cut, damaged, or ask for too much.

use std::io::Cursor;

use tep_builder::dat::{Dat, VARIANTS, Variant};
use tep_file::{Error, Record, Trace};

use crate::{dat, kernel, perf, read, read_all};

/// Two buffers. CPU 1 is idle, and CPU 2 starts after CPU 0 has ended.
fn recording(variant: Variant) -> Dat {
    let times = |start: u64| (start..start + 600).collect::<Vec<_>>();
    let dat = Dat::new(variant, kernel(), &[&times(1000), &[], &times(2000), &times(1500)]);
    dat.buffer("other", 4096, &[&[], &times(3000), &[], &[]])
}

fn find(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

/// Each length near the start, the end or a page boundary, and some of those between.
fn cuts(len: usize) -> impl Iterator<Item = usize> {
    (0..len).filter(move |cut| {
        *cut < 1500 || len - cut < 300 || (cut + 4) % 4096 < 24 || cut % 211 == 0
    })
}

fn is_subsequence(part: &[String], whole: &[String]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|record| whole.any(|other| other == record))
}

#[test]
fn a_cut_trace_dat_gives_true_records_and_then_the_place_of_the_cut() {
    for variant in VARIANTS {
        let bytes = recording(variant).bytes();
        let (whole, mut most) = (read(bytes.clone()), 0);
        // Without the names of its sections, which come last, a file is whole.
        let names =
            bytes.windows(2).rposition(|it| it == [15, 0]).filter(|_| variant != Variant::V6);
        for cut in cuts(bytes.len()).filter(|cut| Some(*cut) != names) {
            let (records, error) = read_all(Trace::from_reader(Cursor::new(bytes[..cut].to_vec())));
            let is_the_cut =
                matches!(error, Some(Error::Cut { offset, .. }) if offset == cut as u64);
            assert!(is_the_cut, "{variant:?} cut at {cut}: {error:?}");
            assert!(is_subsequence(&records, &whole), "{variant:?} cut at {cut}");
            assert!(
                records.len() >= most,
                "{variant:?} cut at {cut} gives less than a shorter file"
            );
            most = records.len();
        }
        assert_eq!(most, whole.len());
    }
}

#[test]
fn a_cut_in_plain_data_loses_no_whole_record() {
    for variant in [Variant::V6, Variant::Plain] {
        let bytes = recording(variant).bytes();
        let tick = kernel().tick(400);
        let end = find(&bytes, &tick) + tick.len();
        assert_eq!(read_all(Trace::from_bytes(bytes[..end].to_vec())).0.len(), 401);
        assert_eq!(read_all(Trace::from_bytes(bytes[..end - 1].to_vec())).0.len(), 400);
    }
}

#[test]
fn a_buffers_own_page_size_is_found_when_its_option_is_cut_off() {
    for variant in [Variant::Plain, Variant::Zstd] {
        let bytes = dat::own_page_size(variant).bytes();
        let option = bytes.windows(6).rposition(|window| window == b"large\0").unwrap();
        assert_eq!(read_all(Trace::from_bytes(bytes[..option].to_vec())).0, read(bytes));
    }
}

#[test]
fn cut_latency_text_is_an_error() {
    for bytes in VARIANTS.map(|variant| dat::latency(variant).bytes()) {
        let trace = Trace::from_bytes(bytes[..bytes.len() - 200].to_vec()).unwrap();
        assert!(trace.latency_text(0).next().unwrap().unwrap().starts_with(b"# tracer"));
        assert!(matches!(trace.check(), Err(Error::Cut { .. })));
    }
}

#[test]
fn a_cut_perf_data_is_an_error_unless_it_is_a_stream_cut_between_records() {
    for perf in &perf::variants()[..6] {
        let bytes = perf.bytes();
        let whole = read(bytes.clone());
        let mut boundaries = vec![16];
        while let Some(&at) = boundaries.last().filter(|at| perf.pipe && **at < bytes.len()) {
            let number = |at: usize| usize::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]));
            boundaries.push(at + number(at + 6) + if bytes[at] == 66 { number(at + 8) } else { 0 });
        }
        for cut in 0..bytes.len() {
            let (records, error) = read_all(Trace::from_bytes(bytes[..cut].to_vec()));
            assert!(is_subsequence(&records, &whole), "cut at {cut}");
            let may_pass = perf.pipe && boundaries.contains(&cut);
            assert!(
                may_pass || matches!(error, Some(Error::Cut { .. })),
                "cut at {cut}: {error:?}"
            );
        }
        assert_eq!(read_all(Trace::from_bytes(bytes[..bytes.len() - 1].to_vec())).0, whole);
    }
}

#[test]
fn a_file_cut_while_open_is_an_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, recording(Variant::Plain).bytes()).unwrap();
    let trace = Trace::open(&file);
    file.as_file().set_len(9000).unwrap();
    let (records, error) = read_all(trace);
    assert!(
        records.len() > 200 && matches!(error, Some(Error::Cut { offset: 9000, .. })),
        "{error:?}"
    );
}

#[test]
fn a_damaged_page_or_chunk_spoils_only_itself() {
    let mut plain = recording(Variant::Plain).bytes();
    plain[8192 + 8..][..2].copy_from_slice(&5000u16.to_le_bytes());
    let (records, error) = read_all(Trace::from_bytes(plain));
    let message = "damage at byte 8192, in the data of CPU 0: \
        the page claims 5000 bytes of records, but has room for 4080";
    assert_eq!((records.len(), &*error.unwrap().to_string()), (2400 - 253, message));

    for variant in [Variant::Zstd, Variant::Zlib] {
        let mut bytes = recording(variant).bytes();
        bytes[4096 + 12] ^= 0xff;
        let (records, error) = read_all(Trace::from_bytes(bytes));
        assert_eq!(records.len(), 2400 - 2 * 253);
        assert!(matches!(error, Some(Error::Damaged { offset: 4096, .. })), "{error:?}");
    }
}

#[test]
fn records_are_found_without_the_chain_of_options() {
    let mut bytes = recording(Variant::Zstd).bytes();
    let whole = read(bytes.clone());
    let link = find(&bytes, b"zstd\0\0") + 6;
    bytes[link..link + 8].fill(0);
    let (records, error) = read_all(Trace::from_bytes(bytes));
    assert_eq!(records, whole);
    assert!(error.unwrap().to_string().contains("not finished"));
}

#[test]
fn what_a_file_declares_is_limited() {
    let (v6, zstd) = (recording(Variant::V6).bytes(), recording(Variant::Zstd).bytes());
    let perf = perf::variants()[0].bytes();
    let cases = [
        (&v6, 14, "the page size"),
        (&v6, find(&v6, b"name: tick") - 8, "the size of an event format"),
        (&v6, find(&v6, b"test\0") + 5, "the number of event formats"),
        (&v6, find(&v6, b"42 worker") - 8, "the size of a metadata section"),
        (&v6, find(&v6, b"options  ") - 4, "the number of CPUs"),
        (&v6, find(&v6, b"options  ") + 12, "the total size of the options"),
        (&zstd, find(&zstd, b"zstd\0\0") + 14 + 16 + 4, "the size of a metadata section"),
        (&zstd, 4096 + 8, "the size of a compressed chunk of pages"),
        (&perf, 32, "the number of perf events"),
        (&perf, 120 + 136 + 8, "the number of perf sample ids"),
    ];
    for (bytes, offset, limit) in cases {
        let mut bytes = bytes.clone();
        bytes[offset..offset + 4].copy_from_slice(&(152u32 << 24).to_le_bytes());
        let (_, error) = read_all(Trace::from_bytes(bytes));
        assert!(
            matches!(error, Some(Error::Limit { what, .. }) if what == limit),
            "{limit}: {error:?}"
        );
    }
}

#[test]
fn other_content_is_refused_by_name() {
    let message = |bytes: &[u8]| Trace::from_bytes(bytes.to_vec()).unwrap_err().to_string();
    assert_eq!(message(b"cpus=2\n"), "not a trace.dat or perf.data file");
    assert_eq!(message(b""), "the file is cut at byte 0, in the file header");
    let mut future = recording(Variant::Zstd).bytes();
    future[19] = b'x';
    assert_eq!(message(&future), "compression with \"zxtd\" is not supported");
    future[10] = b'8';
    assert_eq!(message(&future), "trace.dat version \"8\" is not supported");
    assert!(matches!(Trace::from_stream(std::io::repeat(0)), Err(Error::NotATrace)));
}

/// Uses everything that a trace offers, and returns whether it reported damage.
pub fn exercise(bytes: Vec<u8>) -> bool {
    let Ok(trace) = Trace::from_bytes(bytes) else { return true };
    trace.latency_text(0).for_each(drop);
    let show = |record: &Record| {
        serde_json::to_writer(std::io::sink(), record).unwrap();
        if let Record::Event(event) = record {
            event.text();
        }
    };
    trace.records().any(|record| record.inspect(show).is_err())
}

/// Sets a few bytes of `bytes` to extreme or random values.
pub fn corrupt(bytes: &mut [u8], places: &[usize], seed: &mut u64) {
    let mut random = || {
        *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (*seed >> 33) as usize
    };
    let (start, value) =
        (places[random() % places.len()], [0, 0xff, 0x7f, random() as u8][random() % 4]);
    let end = bytes.len().min(start + [1, 1, 4, 8][random() % 4]);
    bytes[start..end].fill(value);
}

#[test]
fn no_corruption_makes_it_panic() {
    let dats = dat::scenarios().into_iter().step_by(3).map(|(dat, _)| dat.bytes());
    let (mut seed, mut reported) = (1, 0);
    for bytes in dats.chain(perf::variants().iter().step_by(5).map(|perf| perf.bytes())) {
        // Most of these files is padding, where damage would show nothing.
        let is_used = |at: &usize| bytes[at.saturating_sub(8)..=*at].iter().any(|byte| *byte != 0);
        let places: Vec<_> = (0..bytes.len()).filter(is_used).collect();
        for _ in 0..400 {
            let mut bytes = bytes.clone();
            corrupt(&mut bytes, &places, &mut seed);
            reported += usize::from(exercise(bytes));
        }
    }
    assert!(reported > 1000, "only {reported} were noticed");
}
