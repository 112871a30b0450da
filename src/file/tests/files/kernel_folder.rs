//! Kernel folders. The sample is of version 1, and must open in every later release.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, format, record};
use tep_file::{Error, KernelFolder, Record, Trace};

const SAMPLE: &str = "../../capi-tests/fixtures/kernel-folder-v1";
const UNAME: &str = "Linux box 7.2.0 x86_64";

/// A trace with one record of the event `system:name`, whose field `h` is 26 and 3.
fn trace(uname: &str, (system, name): (&'static str, &str), print: &str) -> Trace {
    let mut kernel = Kernel::new(false, 8);
    kernel.systems.push((system, vec![format(name, 7, &[("struct halves h", 4, false)], print)]));
    let event = Item::Event(1, record(false, 7).numbers(2, &[26, 3]).done());
    let mut dat = Dat::new(Variant::Plain, kernel, &[&[]]).option(5, |out| out.name(uname));
    dat.buffers[0].cpus[0].push(event);
    Trace::from_bytes(dat.bytes()).unwrap()
}

fn text(folder: &Path, event: (&'static str, &str), print: &str) -> Result<String, Error> {
    let mut trace = trace(UNAME, event, print);
    trace.use_kernel_folder(&KernelFolder::open(folder)?)?;
    let Some(Ok(Record::Event(event))) = trace.records().next() else { panic!("no event") };
    let text = event.text();
    trace.check().map(|()| text)
}

/// A copy of the sample in which one file is changed.
fn changed(file: &str, change: impl Fn(Vec<u8>) -> Vec<u8>) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    fs::create_dir(copy.path().join("btf")).unwrap();
    for name in ["manifest", "config", "kallsyms", "btf/vmlinux", "btf/test", "btf/other"] {
        let content = fs::read(Path::new(SAMPLE).join(name)).unwrap();
        let content = if name == file { change(content) } else { content };
        fs::write(copy.path().join(name), content).unwrap();
    }
    copy
}

fn replaced(file: &str, old: &str, new: &str) -> TempDir {
    changed(file, |text| String::from_utf8(text).unwrap().replace(old, new).into())
}

#[test]
fn version_1_opens_whole() {
    let folder = KernelFolder::open(SAMPLE).unwrap();
    assert_eq!((folder.release(), folder.arch()), (Some("7.2.0"), Some("x86_64")));
    assert_eq!(folder.build_id().unwrap()[..3], [0, 0x11, 0x22]);
    assert_eq!(folder.boot_id(), Some("5c1e3c52-8a55-4d5e-9b0e-0d2f6f1c7a10"));
    assert_eq!(folder.hz(), Some(250));
    let mut trace = trace(UNAME, ("test", "pair"), r#""""#);
    trace.use_kernel_folder(&folder).unwrap();
    assert_eq!(trace.symbol(0xffff_ffff_8100_0104).unwrap().name, "alpha");
    assert!(trace.saved_descriptors().unwrap().unwrap().ends_with(b"/data/log\n"));
    let print = r#""%d %d %d", KERNEL_READY, MODE_FAST, REC->h.high"#;
    assert_eq!(text(SAMPLE.as_ref(), ("test", "pair"), print).unwrap(), "5 2 3");
}

#[test]
fn the_events_own_module_wins_and_without_one_the_modules_must_agree() {
    let print = r#""%d %d %d %d", REUSED, SHARED, AGREED, ONLY_OTHER"#;
    for (event, expected) in [
        (("test", "pair"), "4 7 9 ?"),
        (("misnamed", "theirs"), "1 8 9 3"),
        (("sched", "core_event"), "1 ? ? ?"),
        (("probes", "nobodys"), "1 ? 9 3"),
    ] {
        assert_eq!(text(SAMPLE.as_ref(), event, print).unwrap(), expected, "{event:?}");
    }
}

#[test]
fn jiffies_follow_hz() {
    let print = r#""%u %u %ld %d", jiffies_to_msecs(REC->h.low), jiffies_to_usecs(REC->h.low), jiffies_to_clock_t(REC->h.low), HZ"#;
    for (line, expected) in [
        ("CONFIG_HZ=250", "104 104000 10 250"),
        ("CONFIG_HZ=1000\r\n\r", "26 26000 2 1000"),
        (" config_hz = 300", "87 86666 8 300"),
    ] {
        let folder = replaced("config", "CONFIG_HZ=250", line);
        assert_eq!(text(folder.path(), ("test", "pair"), print).unwrap(), expected);
    }
}

#[test]
fn a_folder_of_another_kernel_is_refused_with_both_values() {
    for (uname, expected) in [
        ("Linux box 7.2.1 x86_64", "its release is 7.2.0, and the trace's is 7.2.1"),
        ("Linux box 7.2.0 aarch64", "its architecture is x86_64, and the trace's is aarch64"),
    ] {
        let mut trace = trace(uname, ("test", "pair"), r#""""#);
        let error = trace.use_kernel_folder(&KernelFolder::open(SAMPLE).unwrap()).unwrap_err();
        assert!(matches!(error, Error::OtherKernel { .. }));
        assert!(error.to_string().ends_with(expected), "{error}");
    }
}

#[test]
fn a_later_version_is_refused() {
    let error = KernelFolder::open(replaced("manifest", "version=1", "version=2")).unwrap_err();
    assert!(error.to_string().ends_with("its version is 2, and this program reads 1"));
}

#[test]
fn every_cut_gives_a_message_and_no_changed_byte_a_crash() {
    let print = r#""%d %d %d", KERNEL_READY, MODE_FAST, REC->h.high"#;
    let read = |folder: TempDir| text(folder.path(), ("test", "pair"), print);
    // The last line of a text may lack its newline, and the last symbol the end of its name.
    for (file, spare) in [("manifest", 4), ("kallsyms", 35), ("btf/vmlinux", 0), ("btf/test", 0)] {
        let len = fs::read(Path::new(SAMPLE).join(file)).unwrap().len();
        for at in 0..len {
            let cut = read(changed(file, |content| content[..at].to_vec()));
            assert!(cut.is_err() || at + spare >= len, "{file} cut at {at}");
            let flip = |mut content: Vec<u8>| {
                content[at] ^= 0x81;
                content
            };
            _ = read(changed(file, flip));
        }
    }
}
