//! The sets of events that `tep stat` and `--files` need.

use std::str::FromStr;

use crate::{Error, Result, Session};

/// A set of events for one kind of question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// Who runs, who wakes whom, and interrupts.
    Sched,
    /// Requests to block devices, and system calls.
    Io,
    /// System calls, with all that it takes to name their files.
    Files,
    /// What programs write to `trace_marker`.
    Markers,
}

const NAMES: [(&str, Preset); 4] = [
    ("sched", Preset::Sched),
    ("io", Preset::Io),
    ("files", Preset::Files),
    ("markers", Preset::Markers),
];
/// Who makes, runs and ends which task.
const TASKS: &str = "task:task_newtask task:task_rename sched:sched_process_fork \
    sched:sched_process_exec sched:sched_process_exit sched:sched_process_free";

impl FromStr for Preset {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        found
            .map(|it| it.1)
            .ok_or_else(|| format!("the presets are {}", NAMES.map(|it| it.0).join(", ")))
    }
}

impl Session {
    /// Adds a preset's events and probes. It fails if the kernel lacks one that the preset is about.
    pub fn add_preset(&mut self, preset: Preset) -> Result<()> {
        let (needed, useful) = match preset {
            Preset::Sched => (
                "sched:sched_switch sched:sched_wakeup",
                "sched:sched_waking sched:sched_wakeup_new sched:sched_migrate_task irq:irq_handler_* \
                 irq:softirq_entry irq:softirq_exit irq_vectors:local_timer_* power:cpu_idle power:cpu_frequency",
            ),
            Preset::Io => ("block:block_rq_issue block:block_rq_complete", "raw_syscalls:*"),
            Preset::Files => ("raw_syscalls:*", ""),
            Preset::Markers => ("ftrace:print", ""),
        };
        for pattern in needed.split(' ') {
            self.add(pattern).map_err(|_| {
                Error::Unsupported(format!("this kernel was built without {pattern}"))
            })?;
        }
        useful.split_whitespace().chain(TASKS.split(' ')).for_each(|pattern| _ = self.add(pattern));
        if preset == Preset::Files && !std::mem::replace(&mut self.wants_descriptors, true) {
            self.add_paths();
        }
        Ok(())
    }

    /// A probe gives exact paths of any length, where the kernel's own copy is cut at 63 bytes.
    fn add_paths(&mut self) {
        const ARGUMENTS: &str = "dfd=$arg1:s32 path=+0($arg2):ustring";
        let add = |function| self.instance.add_probe("open", &format!("{function} {ARGUMENTS}"));
        // Before Linux 5.6, there is only the second.
        match add("do_sys_openat2").or_else(|error| add("do_sys_open").map_err(|_| error)) {
            Ok(()) => {
                let name = (self.instance.name.clone(), "open".to_owned());
                self.known.push(name.clone());
                self.events.insert(name, None);
            }
            Err(error) => {
                self.notes.push(format!("no probe for the paths of opened files: {error}"))
            }
        }
        // Where the kernel copies these paths, they serve if the probe cannot read one.
        for call in ["open", "openat", "openat2", "creat", "chdir"] {
            let name = ("syscalls".to_owned(), format!("sys_enter_{call}"));
            let format = self.instance.tracefs.format(&name).unwrap_or_default();
            if String::from_utf8_lossy(&format).contains("name_val") {
                _ = self.add(&format!("syscalls:sys_e*_{call}"));
            }
        }
    }
}
