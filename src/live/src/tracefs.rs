//! Finding tracefs, and reading what all its instances share.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use tep_core::format::HeaderPage;

use crate::{Error, Result};

const USUAL_PLACE: &str = "/sys/kernel/tracing";
/// The system of the tracers' own records, of which only the markers can be asked for.
pub(crate) const MARKERS: (&str, &str) = ("ftrace", "print");

/// An event's system and name.
pub(crate) type Name = (String, String);

/// The sizes of the kernel's `long` and of its ring buffer's pages.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub long_size: u8,
    pub page_size: u32,
}

/// The names of the folders in `folder`, in order.
pub(crate) fn list(folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).map_err(|cause| Error::tracefs(folder, cause))?.flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut names: Vec<_> =
        folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    Ok(names)
}

/// A mounted tracefs.
#[derive(Clone, Debug)]
pub struct Tracefs {
    root: PathBuf,
    /// What stands for `/`. The tests replace this and the next two, to do without a kernel.
    pub(crate) machine: PathBuf,
    pub(crate) make_instance: fn(&Path) -> io::Result<()>,
    pub(crate) remove_instance: fn(&Path) -> io::Result<()>,
}

/// Opens a file and reads a large piece. Some files of tracefs, such as `header_page`, answer only
/// the first read, and others are made anew for each.
pub(crate) fn first_read(path: &Path) -> io::Result<BufReader<File>> {
    let mut file = BufReader::with_capacity(16 << 10, File::open(path)?);
    file.fill_buf()?;
    Ok(file)
}

impl Tracefs {
    /// Looks in `/sys/kernel/tracing`, and then wherever tracefs or debugfs is mounted.
    pub fn find() -> Result<Self> {
        let mounts = fs::read("/proc/self/mounts").unwrap_or_default();
        Self::find_in(Path::new(USUAL_PLACE), &String::from_utf8_lossy(&mounts))
    }

    fn find_in(usual: &Path, mounts: &str) -> Result<Self> {
        let place = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [_, folder, "tracefs", ..] => Some(PathBuf::from(folder)),
            [_, folder, "debugfs", ..] => Some(Path::new(folder).join("tracing")),
            _ => None,
        };
        let mut tries = [usual.to_owned()].into_iter().chain(mounts.lines().filter_map(place));
        tries
            .find_map(|it| Some(Self::at(it)).filter(|it| !matches!(it, Err(Error::NoTracefs(_)))))
            .unwrap_or_else(|| Err(Error::NoTracefs(usual.to_owned())))
    }

    /// The tracefs that is mounted on `folder`.
    pub fn at(folder: impl Into<PathBuf>) -> Result<Self> {
        let root = folder.into();
        match fs::metadata(root.join("instances")) {
            Ok(_) => Ok(Self {
                root,
                machine: "/".into(),
                make_instance: |path| fs::create_dir(path),
                remove_instance: |path| fs::remove_dir(path),
            }),
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                Err(Error::tracefs(&root, cause))
            }
            Err(_) => Err(Error::NoTracefs(root)),
        }
    }

    /// Where it is mounted.
    pub fn path(&self) -> &Path {
        &self.root
    }

    /// The commands that remove the instances and probes of sessions whose process has ended.
    pub fn leftovers(&self) -> Vec<String> {
        let is_left = |name: &str| {
            let pid = name
                .strip_prefix("tep_")
                .and_then(|it| it.trim_end_matches('_').parse::<u32>().ok());
            pid.is_some_and(|pid| !self.machine.join(format!("proc/{pid}")).exists())
        };
        let (root, instances) =
            (self.root.display(), list(&self.root.join("instances")).unwrap_or_default());
        let probes = self.read("kprobe_events").unwrap_or_default();
        let probes = String::from_utf8_lossy(&probes);
        let probes = probes.lines().filter_map(|line| line.strip_prefix("p:")?.split(' ').next());
        let probes =
            probes.filter(|it| it.split_once('/').is_some_and(|(system, _)| is_left(system)));
        let instances = instances
            .iter()
            .filter(|name| is_left(name))
            .map(|it| format!("rmdir {root}/instances/{it}"));
        instances.chain(probes.map(|it| format!("echo -:{it} >>{root}/kprobe_events"))).collect()
    }

    pub(crate) fn read(&self, file: &str) -> Result<Vec<u8>> {
        let path = self.root.join(file);
        let whole = first_read(&path).and_then(|mut file| {
            let mut content = Vec::new();
            file.read_to_end(&mut content).map(|_| content)
        });
        whole.map_err(|cause| Error::tracefs(&path, cause))
    }

    pub(crate) fn format(&self, (system, name): &Name) -> Result<Vec<u8>> {
        self.read(&format!("events/{system}/{name}/format"))
    }

    pub(crate) fn layout(&self) -> Result<Layout> {
        let header = HeaderPage::parse(&self.read("events/header_page")?).ok();
        let header = header.filter(|it| matches!(it.commit.size, 4 | 8) && it.data.size > 0);
        let header = header
            .ok_or_else(|| Error::Unsupported("events/header_page is not understood".into()))?;
        Ok(Layout { long_size: header.commit.size as u8, page_size: header.page_size() })
    }

    /// Every event that can be traced.
    pub(crate) fn events(&self) -> Result<Vec<Name>> {
        let (folder, mut all) = (self.root.join("events"), Vec::new());
        for system in list(&folder)? {
            // A module may be unloaded meanwhile.
            let names = list(&folder.join(&system)).unwrap_or_default().into_iter();
            all.extend(
                names
                    .filter(|name| system != MARKERS.0 || name == MARKERS.1)
                    .map(|it| (system.clone(), it)),
            );
        }
        Ok(all)
    }

    /// The tracers' own events, which need no enabling.
    pub(crate) fn own_events(&self) -> Result<Vec<Name>> {
        let names = list(&self.root.join("events").join(MARKERS.0))?;
        Ok(names.into_iter().map(|name| (MARKERS.0.into(), name)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_found_where_it_is_mounted_or_the_message_says_how_to_mount_it() {
        let folder = tempfile::tempdir().unwrap();
        let (usual, debug) = (folder.path().join("usual"), folder.path().join("debug"));
        let mounts = format!("proc /proc proc rw 0 0\nnone {} debugfs rw 0 0\n", debug.display());
        let message = Tracefs::find_in(&usual, &mounts).unwrap_err().to_string();
        assert!(message.ends_with(&format!("mount -t tracefs nodev {}", usual.display())));

        for place in [debug.join("tracing"), usual.clone()] {
            fs::create_dir_all(place.join("instances")).unwrap();
            assert_eq!(Tracefs::find_in(&usual, &mounts).unwrap().path(), place);
        }
    }
}
