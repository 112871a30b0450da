//! Writes the system calls of made-up tasks on x86-64 as a trace.

use tep_analysis::Analysis;
use tep_analysis::descriptors::{Arch, Descriptors, Error, Options, Snapshot, Survey, Tracker};
use tep_builder::dat::{Dat, Item, Variant};
use tep_builder::{Kernel, Out, format};
use tep_file::Record;

pub const AT_FDCWD: i64 = -100;

#[derive(Clone, Copy)]
pub enum Kind {
    RawEnter = 200,
    RawExit,
    EnterOpenat,
    ExitOpenat,
    EnterChdir,
    NewTask,
    Fork,
    Exec,
    Exit,
    Probe,
    Opened,
    EnterRead,
    EnterClose,
}

pub struct Recording {
    pub dat: Dat,
    pub cpu: usize,
    pub snapshot: Option<Snapshot>,
    pub arch: Option<Arch>,
    pub is_surveyed: bool,
    time: u64,
}

impl Recording {
    pub fn new() -> Self {
        let kind = |name, id: Kind, fields: &[&'static str]| {
            let size = |field: &str| match field {
                "unsigned long args[6]" => 48,
                _ if field.starts_with("__data_loc") => 4,
                _ => 8,
            };
            let fields =
                fields.iter().map(|field| (*field, size(field), field.starts_with("long")));
            format(name, id as u16, &fields.collect::<Vec<_>>(), r#""call""#)
        };
        let (number, path) = ("long __syscall_nr", "__data_loc char[] __filename_val");
        let openat = [number, "int dfd", "char * filename", "int flags", "int mode", path];
        let mut kernel = Kernel::new(false, 8);
        kernel.systems = vec![
            (
                "raw_syscalls",
                vec![
                    kind("sys_enter", Kind::RawEnter, &["long id", "unsigned long args[6]"]),
                    kind("sys_exit", Kind::RawExit, &["long id", "long ret"]),
                ],
            ),
            (
                "syscalls",
                vec![
                    kind("sys_enter_openat", Kind::EnterOpenat, &openat),
                    kind("sys_exit_openat", Kind::ExitOpenat, &[number, "long ret"]),
                    kind("sys_enter_chdir", Kind::EnterChdir, &[number, "char * filename", path]),
                    kind("sys_enter_read", Kind::EnterRead, &[number, "int fd"]),
                    kind("sys_enter_close", Kind::EnterClose, &[number, "int fd"]),
                ],
            ),
            ("task", vec![kind("task_newtask", Kind::NewTask, &["long pid", "u64 clone_flags"])]),
            (
                "sched",
                vec![
                    kind("sched_process_fork", Kind::Fork, &["long child_pid"]),
                    kind("sched_process_exec", Kind::Exec, &["long old_pid"]),
                    kind("sched_process_exit", Kind::Exit, &[]),
                ],
            ),
            (
                "probes",
                vec![
                    kind("open", Kind::Probe, &["long dfd", "__data_loc char[] path"]),
                    kind("opened", Kind::Opened, &["long fd"]),
                ],
            ),
        ];
        let dat = Dat::new(Variant::Plain, kernel, &[&[], &[]]);
        let dat = dat.option(5, |uname| uname.name("Linux box 7.2 x86_64"));
        Self { dat, cpu: 0, snapshot: None, arch: None, is_surveyed: true, time: 0 }
    }

    pub fn event(
        &mut self,
        pid: i32,
        kind: Kind,
        numbers: &[i64],
        text: Option<&str>,
    ) -> &mut Self {
        let mut out = Out::new(false);
        out.numbers(2, &[kind as u64, 0]).number(4, pid as u64);
        numbers.iter().for_each(|number| _ = out.number(8, *number as u64));
        if let Some(text) = text {
            out.number(4, (text.len() as u64 + 1) << 16 | (out.size() + 4)).name(text);
        }
        self.time += 10;
        self.dat.buffers[0].cpus[self.cpu].push(Item::Event(self.time, out.done()));
        self
    }

    pub fn enter(&mut self, pid: i32, number: i64, args: &[i64]) -> &mut Self {
        self.event(pid, Kind::RawEnter, &[&[number], args, &[0; 6]].concat()[..7], None)
    }

    pub fn exit(&mut self, pid: i32, number: i64, result: i64) -> &mut Self {
        self.event(pid, Kind::RawExit, &[number, result], None)
    }

    pub fn call(&mut self, pid: i32, number: i64, args: &[i64], result: i64) -> &mut Self {
        self.enter(pid, number, args).exit(pid, number, result)
    }

    /// With both the raw and the named events, as a current kernel records it.
    pub fn openat(&mut self, pid: i32, at: i64, path: &str, flags: i64, fd: i64) -> &mut Self {
        self.enter(pid, 257, &[at, 0, flags]);
        self.event(pid, Kind::EnterOpenat, &[257, at & 0xffff_ffff, 0, flags, 0], Some(path));
        self.exit(pid, 257, fd).event(pid, Kind::ExitOpenat, &[257, fd], None)
    }

    pub fn open(&mut self, pid: i32, path: &str, fd: i64) -> &mut Self {
        self.openat(pid, AT_FDCWD, path, 0, fd)
    }

    pub fn chdir(&mut self, pid: i32, path: &str, result: i64) -> &mut Self {
        self.enter(pid, 80, &[])
            .event(pid, Kind::EnterChdir, &[80, 0], Some(path))
            .exit(pid, 80, result)
    }

    pub fn close(&mut self, pid: i32, fd: i64) -> &mut Self {
        self.call(pid, 3, &[fd], 0)
    }

    /// As `clone3` does it, whose flags only `task_newtask` shows.
    pub fn spawn(&mut self, pid: i32, child: i32, flags: i64) -> &mut Self {
        self.enter(pid, 435, &[]).event(pid, Kind::NewTask, &[child.into(), flags], None);
        self.event(pid, Kind::Fork, &[child.into()], None).exit(child, 435, 0).exit(
            pid,
            435,
            child.into(),
        )
    }

    pub fn exec(&mut self, pid: i32) -> &mut Self {
        self.enter(pid, 59, &[]).event(pid, Kind::Exec, &[pid.into()], None).exit(pid, 59, 0)
    }

    pub fn gap(&mut self) -> &mut Self {
        self.dat.buffers[0].cpus[self.cpu].push(Item::Lost(None));
        self
    }

    /// The calls whose descriptors [`Self::reads`] gives.
    pub fn read(&mut self, pid: i32, fds: &[i64]) -> &mut Self {
        fds.iter().fold(self, |this, fd| this.event(pid, Kind::EnterRead, &[0, *fd], None))
    }

    /// The name of each event, with its descriptors.
    pub fn descriptors(&self) -> Result<Vec<(String, Descriptors)>, Error> {
        let trace = crate::open(self.dat.bytes());
        let mut survey = Survey::new(&trace, self.arch);
        survey.run(trace.records(), |_| {});
        let (snapshot, survey) = (self.snapshot.as_ref(), self.is_surveyed.then_some(&survey));
        let mut tracker = Tracker::new(&trace, Options { arch: self.arch, snapshot, survey })?;
        let mut all = Vec::new();
        for record in trace.records().map(Result::unwrap) {
            let descriptors = tracker.feed(&record);
            if let Record::Event(event) = record {
                all.push((event.event_type().name().to_owned(), descriptors));
            }
        }
        Ok(all)
    }

    /// For each read, the name, or `?` and the reason.
    pub fn reads(&self) -> Vec<String> {
        let all = self.descriptors().unwrap().into_iter();
        let name = |(_, descriptors): (_, Descriptors)| match descriptors.file.unwrap().name() {
            Ok(name) => String::from_utf8_lossy(name).into_owned(),
            Err(reason) => format!("?{}", reason.code()),
        };
        all.filter(|(event, _)| event == "sys_enter_read").map(name).collect()
    }
}
