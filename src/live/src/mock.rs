//! A machine's `/proc`, `/sys` and tracefs as plain files, for the tests.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, TICK, format};

use crate::{Session, Tracefs};

const EVENTS: [&str; 5] =
    ["test/tick", "test/tock", "sched/sched_switch", "raw_syscalls/sys_enter", "task/task_rename"];
const HEADER_PAGE: &str = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n\
    \tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n\
    \tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

pub(crate) struct Mock(tempfile::TempDir);

fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn kernel() -> Kernel {
    Kernel::new(cfg!(target_endian = "big"), 8)
}

/// As the kernel does, this fills the folder.
fn make_instance(path: &Path) -> io::Result<()> {
    fs::create_dir(path)?;
    let of_cpus = [0, 1]
        .into_iter()
        .flat_map(|cpu| ["trace_pipe_raw", "stats"].map(|it| format!("per_cpu/cpu{cpu}/{it}")));
    let probe = format!("{}/open", path.file_name().unwrap().to_str().unwrap());
    let of_events = EVENTS
        .into_iter()
        .chain([&*probe])
        .flat_map(|it| ["enable", "filter"].map(|file| format!("events/{it}/{file}")));
    let others =
        "tracing_on buffer_size_kb set_event_pid options/overwrite options/event-fork".split(' ');
    of_cpus
        .chain(of_events)
        .chain(others.map(String::from))
        .for_each(|file| write(&path.join(file), ""));
    write(&path.join("trace_clock"), "[local] global mono\n");
    write(&path.join("per_cpu/cpu0/stats"), "overrun: 7\nnow ts: 1.000000\nread events: 3\n");
    write(&path.join(format!("../../events/{probe}/format")), format("open", 900, &[], "\"\""));
    Ok(())
}

impl Mock {
    pub fn new() -> Self {
        let mock = Self(tempfile::tempdir().unwrap());
        for (event, id) in EVENTS.into_iter().chain(["ftrace/print"]).zip(TICK..) {
            let fields = [("int n", 4, true), ("char text[8]", 8, false)];
            let text = format(event.split_once('/').unwrap().1, id, &fields, r#""n=%d", REC->n"#);
            mock.write(&format!("tracing/events/{event}/format"), text);
        }
        let note = [4, 4, 3].map(u32::to_ne_bytes).concat();
        let btf = fs::read("../../capi-tests/fixtures/kernel-folder-v1/btf/vmlinux").unwrap();
        mock.write("sys/kernel/notes", [&note[..], b"GNU\0\x01\x02\x03\x04"].concat());
        mock.write("sys/kernel/btf/vmlinux", btf);
        for (path, text) in [
            ("tracing/events/header_page", HEADER_PAGE),
            ("tracing/events/header_event", "#\n"),
            ("tracing/kprobe_events", "p:theirs/probe function\n"),
            ("tracing/saved_cmdlines", "7 ended\n42 earlier\n"),
            ("boot/config-1.0", "CONFIG_HZ=300\n"),
            ("proc/sys/kernel/osrelease", "1.0\n"),
            ("proc/sys/kernel/random/boot_id", "boot\n"),
            ("proc/kallsyms", "1000 T start\n2000 T _etext\n"),
            ("proc/42/task/42/comm", "worker\n"),
            ("proc/42/fdinfo/3", "pos:\t0\nflags:\t02\n"),
        ] {
            mock.write(path, text);
        }
        ["tracing/instances", "proc/42/fd"]
            .iter()
            .for_each(|it| fs::create_dir(mock.path(it)).unwrap());
        std::os::unix::fs::symlink("/a \"b\"\nc", mock.path("proc/42/fd/3")).unwrap();
        mock
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        write(&self.path(name), content);
    }

    pub fn tracefs(&self) -> Tracefs {
        let mut tracefs = Tracefs::at(self.path("tracing")).unwrap();
        tracefs.make_instance = make_instance;
        tracefs.remove_instance = |path| fs::remove_dir_all(path);
        tracefs.machine = self.path("");
        tracefs
    }
}

/// Puts a page in a CPU's buffer, with a `test:tick` at each of `times`. A time of 0 is a loss.
pub(crate) fn add_page(session: &Session, cpu: u32, times: &[u64]) {
    let event = |time: &u64| match *time {
        0 => Item::Lost(Some(7)),
        time => Item::Event(time, [kernel().tick(time), vec![0; 8]].concat()),
    };
    let pages = Dat::new(Variant::Plain, kernel(), &[])
        .pages(&Vec::from_iter(times.iter().map(event)), 4096);
    let path = session.instance.path.join(format!("per_cpu/cpu{cpu}/trace_pipe_raw"));
    fs::OpenOptions::new().append(true).open(path).unwrap().write_all(&pages).unwrap();
}
