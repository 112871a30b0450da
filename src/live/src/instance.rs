//! A tracefs instance and its probes, which are removed together.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use tep_file::CpuStatistics;

use crate::{Error, Result, Tracefs};

pub(crate) struct Instance {
    pub tracefs: Tracefs,
    /// `tep_PID`, which is also the system of its probes.
    pub name: String,
    pub path: PathBuf,
    pub is_stopped: AtomicBool,
    probes: Mutex<Vec<String>>,
}

/// Appends to a file of tracefs. Opening one in any other way may clear it, as it does the list of
/// everybody's probes.
fn append(path: &Path, text: &[u8]) -> Result<()> {
    let written =
        OpenOptions::new().append(true).open(path).and_then(|mut file| file.write_all(text));
    written.map_err(|cause| Error::tracefs(path, cause))
}

impl Instance {
    pub fn new(tracefs: &Tracefs) -> Result<Self> {
        let mut name = format!("tep_{}", std::process::id());
        loop {
            let path = tracefs.path().join("instances").join(&name);
            match (tracefs.make_instance)(&path) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists && name.len() < 32 => {
                    name.push('_')
                }
                Err(cause) => return Err(Error::tracefs(&path, cause)),
                Ok(()) => {
                    let (tracefs, (is_stopped, probes)) = (tracefs.clone(), Default::default());
                    return Ok(Self { tracefs, name, path, is_stopped, probes });
                }
            }
        }
    }

    pub fn has(&self, file: &str) -> bool {
        self.path.join(file).exists()
    }

    /// Reads a small file.
    pub fn read(&self, file: &str) -> Result<String> {
        let path = self.path.join(file);
        let file = crate::tracefs::first_read(&path).map_err(|it| Error::tracefs(&path, it))?;
        Ok(String::from_utf8_lossy(file.buffer()).into_owned())
    }

    pub fn write(&self, file: &str, text: impl AsRef<[u8]>) -> Result<()> {
        append(&self.path.join(file), text.as_ref())
    }

    /// Defines a kprobe, whose event is `name` in this instance's system.
    pub fn add_probe(&self, name: &str, definition: &str) -> Result<()> {
        let line = format!("p:{}/{name} {definition}\n", self.name);
        append(&self.tracefs.path().join("kprobe_events"), line.as_bytes())?;
        self.probes.lock().unwrap_or_else(PoisonError::into_inner).push(name.into());
        Ok(())
    }

    /// Its CPUs, in order.
    pub fn cpus(&self) -> Result<Vec<u32>> {
        let names = crate::tracefs::list(&self.path.join("per_cpu"))?;
        let mut cpus: Vec<_> =
            names.iter().filter_map(|it| it.strip_prefix("cpu")?.parse().ok()).collect();
        cpus.sort_unstable();
        Ok(cpus)
    }

    /// A CPU's statistics, under the heading that trace.dat gives them.
    pub fn statistics_text(&self, cpu: u32) -> Result<String> {
        Ok(format!("CPU: {cpu}\n{}", self.read(&format!("per_cpu/cpu{cpu}/stats"))?))
    }

    pub fn statistics(&self, cpu: u32) -> Result<CpuStatistics> {
        Ok(CpuStatistics::parse(&self.statistics_text(cpu)?).pop().unwrap_or_default())
    }

    pub fn stop(&self) {
        if !self.is_stopped.load(Ordering::Acquire) {
            // If this fails, the readers still end once they have caught up.
            let _ = self.write("tracing_on", "0");
            self.is_stopped.store(true, Ordering::Release);
        }
    }
}

impl Drop for Instance {
    /// What cannot be removed is reported by the next run, as [`Tracefs::leftovers`].
    fn drop(&mut self) {
        let is_busy =
            |outcome: io::Result<()>| outcome.is_err_and(|it| it.kind() == ErrorKind::ResourceBusy);
        // Another program may have one of its files open for a moment.
        for _ in (0..20).take_while(|_| is_busy((self.tracefs.remove_instance)(&self.path))) {
            self.stop();
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        for probe in self.probes.get_mut().unwrap_or_else(PoisonError::into_inner) {
            let line = format!("-:{}/{probe}\n", self.name);
            let _ = append(&self.tracefs.path().join("kprobe_events"), line.as_bytes());
        }
    }
}
