//! What `/proc` says about the tasks that are running. Each may end while it is looked at.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The inode of the first pid namespace, which `<linux/nsfs.h>` fixes.
const FIRST_NAMESPACE: u64 = 0xefff_fffc;

/// Whether our pids are those that the kernel traces.
pub(crate) fn has_the_kernels_pids() -> bool {
    // The mock of the tests has no namespaces, wherever they run.
    cfg!(test) || fs::metadata("/proc/self/ns/pid").map_or(true, |it| it.ino() == FIRST_NAMESPACE)
}

/// The entries of `folder` whose names are numbers, in order.
fn numbered(folder: &Path) -> io::Result<Vec<(u32, PathBuf)>> {
    let entries = fs::read_dir(folder)?.flatten();
    let mut all: Vec<_> = entries
        .filter_map(|it| Some((it.file_name().to_str()?.parse().ok()?, it.path())))
        .collect();
    all.sort_unstable();
    Ok(all)
}

/// Each thread's name, as `saved_cmdlines` lists them. `machine` stands for `/`.
pub(crate) fn task_names(machine: &Path) -> Vec<u8> {
    let (mut list, processes) = (Vec::new(), numbered(&machine.join("proc")).unwrap_or_default());
    for (pid, thread) in
        processes.iter().flat_map(|(_, it)| numbered(&it.join("task")).unwrap_or_default())
    {
        let Ok(mut name) = fs::read(thread.join("comm")) else { continue };
        name.pop();
        // `/proc` shows more of a kernel thread's name than events have, and adds a worker's queue.
        name.truncate(15);
        name.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
        list.extend([format!("{pid} ").as_bytes(), &name, b"\n"].concat());
    }
    list
}

/// Each process's threads, working directory and descriptors, as `--fd-snapshot` takes them; and how
/// many processes may not be looked at.
pub(crate) fn descriptors(machine: &Path) -> io::Result<(Vec<u8>, usize)> {
    let (mut lines, mut refused) = (String::new(), 0);
    for (pid, process) in numbered(&machine.join("proc"))? {
        let link = |name: &str| {
            let target = fs::read_link(process.join(name)).ok()?;
            Some(format!(
                "/proc/{pid}/{name} -> {}\n",
                quoted(target.as_os_str().as_encoded_bytes())
            ))
        };
        let descriptors = match numbered(&process.join("fd")) {
            Ok(descriptors) => descriptors,
            Err(error) => {
                refused += usize::from(error.kind() == ErrorKind::PermissionDenied);
                continue;
            }
        };
        let threads = numbered(&process.join("task")).unwrap_or_default();
        lines.extend(
            threads
                .iter()
                .map(|(thread, _)| format!("/proc/{pid}/task/{thread}\n"))
                .chain(link("cwd")),
        );
        for (fd, _) in descriptors {
            let about =
                fs::read_to_string(process.join(format!("fdinfo/{fd}"))).unwrap_or_default();
            let flags = about.lines().find(|line| line.starts_with("flags:"));
            lines.extend(
                link(&format!("fd/{fd}"))
                    .into_iter()
                    .chain(flags.map(|it| format!("/proc/{pid}/fdinfo/{fd}:{it}\n"))),
            );
        }
    }
    Ok((lines.into(), refused))
}

/// In the quotes of C, as `ls -Q` writes a name.
fn quoted(name: &[u8]) -> String {
    let escaped = name.iter().map(|&byte| match byte {
        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
