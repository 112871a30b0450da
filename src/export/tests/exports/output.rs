//! An export appears whole or not at all.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;
use tep_export::{Error, Format};

use crate::{export, listing, open, samples, saved};

#[cfg(target_endian = "little")]
const FORMATS: [Format; 3] = [Format::Json, Format::Ctf, Format::Parquet];
#[cfg(target_endian = "big")]
const FORMATS: [Format; 2] = [Format::Json, Format::Ctf];

/// The bytes of a file, or of all the files in a folder.
fn content(path: &Path) -> Vec<u8> {
    let in_folder = || listing(path).iter().flat_map(|name| content(&path.join(name))).collect();
    if path.is_dir() { in_folder() } else { fs::read(path).unwrap() }
}

#[test]
fn an_export_is_replaced_only_on_request_and_then_wholly() {
    let (old, new) = (open(samples::awkward(false)), open(samples::ticks(3)));
    for format in FORMATS {
        let (path, folder) = saved(export(&old), format);
        let before = content(&path);
        assert!(matches!(export(&new).save(format, &path, false), Err(Error::Exists)));
        assert_eq!(content(&path), before);
        export(&new).save(format, &path, true).unwrap();
        assert_eq!(content(&path), content(&saved(export(&new), format).0));
        assert_eq!(listing(&folder), ["out"]);
    }
}

#[test]
fn a_folder_of_other_things_is_never_replaced_but_an_empty_one_is_used() {
    let (trace, folder) = (open(samples::ticks(3)), TempDir::new().unwrap());
    let path = folder.path().join("home");
    fs::create_dir(&path).unwrap();
    fs::write(path.join("thesis.tex"), "mine").unwrap();
    for format in FORMATS {
        assert!(matches!(export(&trace).save(format, &path, true), Err(Error::Output(_))));
        assert_eq!(content(&path), b"mine");
    }
    fs::remove_file(path.join("thesis.tex")).unwrap();
    export(&trace).save(Format::Ctf, &path, false).unwrap();
    assert!(path.join("metadata").exists());
}

#[test]
fn a_file_that_is_only_named_like_part_of_an_export_is_never_replaced() {
    let trace = open(samples::ticks(3));
    let stream = fs::read(saved(export(&trace), Format::Ctf).0.join("stream_0_0")).unwrap();
    let others: [(_, &[u8]); 6] = [
        ("customers.parquet", b"PAR1"),
        ("metadata", b"/* CTF 1.8 */\nenv {\n\ttracer_name = \"lttng-modules\";\n};"),
        ("stream_2025.mp4", b"mine"),
        ("stream_0_7", &[0; 100]),
        ("stream_0_0.kept", &stream),
        ("stream_0_0_kept", &stream),
    ];
    for (format, (name, bytes)) in
        FORMATS[1..].iter().flat_map(|it| others.map(|other| (*it, other)))
    {
        let (path, _folder) = saved(export(&trace), format);
        fs::write(path.join(name), bytes).unwrap();
        let before = content(&path);
        let outcome = export(&trace).save(format, &path, true);
        assert!(matches!(outcome, Err(Error::Output(_))), "{name}: {outcome:?}");
        assert_eq!(content(&path), before);
    }
}

#[test]
fn a_recording_is_never_replaced() {
    let (trace, folder) = (open(samples::ticks(3)), TempDir::new().unwrap());
    let path = folder.path().join("out");
    for recording in [samples::ticks(1), samples::perf()] {
        fs::write(&path, &recording).unwrap();
        assert!(matches!(export(&trace).save(Format::Json, &path, true), Err(Error::Output(_))));
        assert_eq!(content(&path), recording);
    }
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o7777
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_replacement_or_a_partial_export_is_as_private_as_what_was_there() {
    let (sound, cut) = (open(samples::ticks(3)), open(samples::cut()));
    for format in FORMATS {
        let (path, _folder) = saved(export(&sound), format);
        let old = if path.is_dir() { 0o2750 } else { 0o660 };
        set_mode(&path, old);
        let files = |path: &Path| {
            let entries = path.read_dir().into_iter().flatten();
            entries.map(|entry| entry.unwrap().path()).collect::<Vec<_>>()
        };
        files(&path).iter().for_each(|file| set_mode(file, 0o600));
        export(&sound).save(format, &path, true).unwrap();
        export(&cut).save(format, &path, true).unwrap_err();
        for new in [path.with_extension("partial"), path] {
            assert_eq!(mode(&new), old);
            assert!(files(&new).iter().all(|file| mode(file) == 0o600));
        }
    }
}

#[test]
fn nobody_else_can_read_an_export_while_it_is_written() {
    let (trace, folder) = (open(samples::ticks(3)), TempDir::new().unwrap());
    let look = |_| {
        assert_eq!(mode(&folder.path().join(&listing(&folder)[0])) & 0o777, 0o700);
        Err(Error::Interrupted)
    };
    let outcome =
        export(&trace).progress(&look).save(Format::Ctf, &folder.path().join("out"), false);
    assert!(matches!(outcome, Err(Error::Interrupted)), "{outcome:?}");
}

#[test]
fn what_appears_during_an_export_is_not_overwritten() {
    let trace = open(samples::ticks(3));
    for format in FORMATS {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("out");
        let intrude = |_| {
            fs::write(&path, "theirs").unwrap();
            Ok(())
        };
        let outcome = export(&trace).progress(&intrude).save(format, &path, false);
        assert!(matches!(outcome, Err(Error::Exists)), "{outcome:?}");
        assert_eq!((content(&path), listing(&folder)), (b"theirs".into(), vec!["out".into()]));
    }
}

#[test]
fn an_interrupted_export_leaves_nothing() {
    let trace = open(samples::ticks(30_000));
    let stop = |(done, total)| {
        if done > total / 2 { Err(Error::Interrupted) } else { Ok(()) }
    };
    for format in FORMATS {
        let folder = TempDir::new().unwrap();
        let outcome =
            export(&trace).progress(&stop).save(format, &folder.path().join("out"), false);
        assert!(matches!(outcome, Err(Error::Interrupted)), "{outcome:?}");
        assert_eq!(listing(&folder), [""; 0]);
    }
}

#[test]
fn a_damaged_trace_never_takes_the_name_of_a_whole_one() {
    let (sound, cut) = (open(samples::ticks(3)), open(samples::cut()));
    for format in FORMATS {
        let (path, folder) = saved(export(&sound), format);
        let before = content(&path);
        for name in ["out.partial", "out.partial.2"] {
            let outcome = export(&cut).save(format, &path, true);
            let Err(Error::Input { saved: Some(partial), .. }) = outcome else {
                panic!("{outcome:?}")
            };
            assert!(partial.ends_with(name));
            assert!(
                String::from_utf8_lossy(&content(&partial)).contains("the file is cut at byte")
            );
        }
        assert_eq!(content(&path), before);
        assert_eq!(listing(&folder), ["out", "out.partial", "out.partial.2"]);
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let trace = open(samples::ticks(30_000));
    let outcome = export(&trace).write(Format::Json, fs::File::create("/dev/full").unwrap());
    assert!(matches!(outcome, Err(Error::Output(error)) if error.kind() == ErrorKind::StorageFull));
}

#[test]
#[cfg(target_endian = "big")]
fn a_big_endian_machine_refuses_to_write_parquet() {
    let (trace, folder) = (open(samples::ticks(3)), TempDir::new().unwrap());
    let outcome = export(&trace).save(Format::Parquet, &folder.path().join("out"), false);
    assert!(matches!(outcome, Err(Error::Output(error)) if error.kind() == ErrorKind::Unsupported));
    assert_eq!(listing(&folder), [""; 0]);
}
