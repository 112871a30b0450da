//! Files that are cut or corrupted at places which a seeded generator picks.

use tep_builder::dat::{Dat, VARIANTS};
use tep_builder::perf::Perf;

use crate::{Ran, Scratch, fixture, in_parallel, samples};

/// The commands take turns.
const COMMANDS: [&str; 7] =
    ["report", "info", "report -R", "export json", "report -N -l", "describe", "report --files"];

#[derive(Debug)]
enum Harm {
    Cut(usize),
    Overwrite(usize, Vec<u8>),
}

/// Runs `tep` with 100 MiB of heap. Past that it aborts, and past a minute's work it is killed.
pub fn run_confined(scratch: &Scratch, arguments: &str) -> Ran {
    scratch.shell(&format!("ulimit -d 102400; ulimit -t 60; exec timeout 300 tep {arguments}"))
}

/// Half of the places are near the ends, where the headers and tables are.
fn place(random: &mut fastrand::Rng, len: usize) -> usize {
    let near = random.usize(..len.min(1 << random.clone().u32(4..14)));
    [near, len - 1 - near, random.usize(..len), random.usize(..len)][random.usize(..4)]
}

fn harms(len: usize, count: usize) -> Vec<(Harm, &'static str)> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    let harm = |index| {
        let at = place(&mut random, len);
        let size = random.usize(1..=8).min(len - at);
        match (index % 2, random.u8(..3)) {
            (0, _) => Harm::Cut(at),
            (_, 0) => Harm::Overwrite(at, vec![0; size]),
            (_, 1) => Harm::Overwrite(at, vec![0xff; size]),
            _ => Harm::Overwrite(at, (0..size).map(|_| random.u8(..)).collect()),
        }
    };
    (0..count).map(harm).zip(COMMANDS.into_iter().cycle().skip(len % COMMANDS.len())).collect()
}

/// Whether a cut leaves a whole, shorter stream in perf's pipe mode.
fn is_between_records(bytes: &[u8], at: usize) -> bool {
    const PIPE_HEADER: &[u8] = b"PERFILE2\x10\0\0\0\0\0\0\0";
    const TRACING_DATA: usize = 66;
    let number = |at: usize, size: usize| {
        bytes[at..at + size].iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte))
    };
    let mut next = PIPE_HEADER.len();
    while bytes.starts_with(PIPE_HEADER) && next < at {
        let payload = if number(next, 4) == TRACING_DATA { number(next + 8, 4) } else { 0 };
        next += number(next + 6, 2) + payload;
    }
    bytes.starts_with(PIPE_HEADER) && next == at
}

/// Harms a file in `count` ways, one at a time.
pub fn assert_survives(name: &str, bytes: &[u8], count: usize) {
    in_parallel(&harms(bytes.len(), count), |(harm, command)| {
        let mut harmed = bytes.to_vec();
        match harm {
            Harm::Cut(at) => harmed.truncate(*at),
            Harm::Overwrite(at, new) => harmed[*at..][..new.len()].copy_from_slice(new),
        }
        let ran = run_confined(&Scratch::with([("t", harmed)]), &format!("{command} t >/dev/null"));
        let is_explained = ran.status == Some(1) && ran.err.contains("tep: t: ");
        let is_right = match harm {
            Harm::Cut(at) if !is_between_records(bytes, *at) => is_explained,
            _ => is_explained || ran.status == Some(0),
        };
        assert!(is_right, "{name}, {harm:?}, {command}: {ran:?}");
    });
}

#[test]
fn constructed_files_survive_harm() {
    for variant in VARIANTS {
        let graph = Dat { variant, ..samples::graph(false, 8, true) };
        assert_survives(&format!("{variant:?} graph"), &graph.bytes(), 40);
        let columns = Dat { variant, ..samples::columns() };
        assert_survives(&format!("{variant:?} columns"), &columns.bytes(), 40);
    }
    for pipe in [false, true] {
        let mut perf: Perf = samples::perf();
        perf.pipe = pipe;
        assert_survives(&format!("perf, pipe: {pipe}"), &perf.bytes(), 40);
    }
}

#[test]
fn recordings_survive_harm() {
    for name in ["markers.dat", "perf.data"] {
        assert_survives(name, &fixture(name), 100);
    }
}

#[test]
fn a_cut_file_gives_its_records_and_then_the_place() {
    let whole = samples::switches(1000);
    let cut = whole.len() - 3 * 4096;
    let other = samples::ticks(VARIANTS[0]).bytes();
    let scratch =
        Scratch::with([("cut", whole[..cut].to_vec()), ("whole", whole), ("other", other)]);
    let message = format!("tep: cut: the file is cut at byte {cut}, in the data of CPU 0\n");
    let text = scratch.tep("report cut").expect(1, &message);
    assert!(text.lines().count() > 2000 && scratch.tep("report whole").quiet().starts_with(&text));

    let merged = scratch.tep("report cut other").expect(1, &message);
    assert_eq!(merged.lines().count(), text.lines().count() + 4);
    let records = format!("Records:  {} of", text.lines().count() - 1);
    assert!(scratch.tep("info cut").expect(1, &message).contains(&records));
    assert!(scratch.tep("describe cut").expect(1, &message).contains("sched:tick"));
}
