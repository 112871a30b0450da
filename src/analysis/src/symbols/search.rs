//! Finds the file that was mapped, and its debug file.

use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::elf::Elf;

const DEBUG_FOLDER: &str = "usr/lib/debug";
/// perf keeps this much of a build id, and its older versions pad a shorter one with zeros.
const RECORDED_ID_SIZE: usize = 20;

/// Where to look for the traced machine's binaries. Their own paths are always tried, but count
/// only if the build id proves that the file is the same.
#[derive(Clone, Debug, Default)]
pub struct Search {
    /// A folder that stands for the traced machine's `/`.
    pub symfs: Option<PathBuf>,
    /// The folder in which `perf record` keeps copies of binaries by their build ids.
    pub cache: Option<PathBuf>,
}

impl Search {
    /// With perf's cache where perf has it: `$PERF_BUILDID_DIR`, or else `~/.debug`.
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let cache = variable("PERF_BUILDID_DIR").or_else(|| Some(variable("HOME")?.join(".debug")));
        Self { symfs: None, cache }
    }
}

/// Why a binary gives no names.
pub(super) enum Lack {
    /// It is memory without a file, such as a JIT compiler's.
    NoFile,
    NotFound,
    /// It may be at its own path, but nothing shows that this is the same file.
    NoBuildId,
    /// With the warning.
    Unusable(String),
}

type Loaded = Result<Arc<Elf>, String>;

pub(super) struct Files {
    search: Search,
    /// By device and inode, so that no file is read twice under any name.
    loaded: HashMap<(u64, u64), Loaded>,
    checksums: HashMap<PathBuf, Option<u32>>,
}

impl Files {
    pub fn new(search: Search) -> Self {
        Self { search, loaded: HashMap::default(), checksums: HashMap::default() }
    }

    pub fn has_symfs(&self) -> bool {
        self.search.symfs.is_some()
    }

    /// The file that the traced machine had at `path`.
    pub fn binary(&mut self, path: &[u8], build_id: Option<&[u8]>) -> Result<Arc<Elf>, Lack> {
        let relative = below_root(path, build_id.is_some());
        let given = self.search.symfs.as_ref().zip(relative).map(|(root, it)| root.join(it));
        if let Some(found) = given.and_then(|path| self.checked(&path, build_id)) {
            return found.map_err(Lack::Unusable);
        }
        let own = relative.map(|it| Path::new("/").join(it));
        let Some(id) = build_id else {
            return Err(match own {
                None => Lack::NoFile,
                Some(own) if !self.has_symfs() && own.is_file() => Lack::NoBuildId,
                Some(_) => Lack::NotFound,
            });
        };
        let own = own.and_then(|path| self.checked(&path, build_id));
        let copies = self.in_caches(id, if path == b"[vdso]" { "vdso" } else { "elf" });
        let mut copy = || copies.iter().find_map(|path| self.checked(path, build_id)?.ok());
        match (own.clone().and_then(Result::ok).or_else(&mut copy), own) {
            (Some(found), _) => Ok(found),
            // With a folder for the traced machine, this machine's files are expected to differ.
            (None, Some(Err(warning))) if !self.has_symfs() => Err(Lack::Unusable(warning)),
            (None, _) => Err(if relative.is_some() { Lack::NotFound } else { Lack::NoFile }),
        }
    }

    /// The debug file of the stripped `binary`, which the traced machine had at `path`. The error is
    /// the warning about one that is there, but does not serve.
    pub fn debug_file(&mut self, path: &[u8], binary: &Elf) -> Result<Option<Arc<Elf>>, String> {
        let (id, link) = (binary.build_id.as_deref(), binary.debug_link.as_ref());
        let roots: Vec<_> = self.search.symfs.iter().cloned().chain(["/".into()]).collect();
        let mut places = Vec::new();
        if let Some(id) = id {
            let name = by_build_id(id) + ".debug";
            places.extend(roots.iter().map(|root| (root, root.join(DEBUG_FOLDER).join(&name))));
            places.extend(self.in_caches(id, "debug").into_iter().map(|path| (&roots[0], path)));
        }
        let name = link.and_then(|(name, _)| Path::new(OsStr::from_bytes(name)).file_name());
        if let Some((folder, name)) = below_root(path, true).and_then(Path::parent).zip(name) {
            for root in &roots {
                let (beside, apart) = (root.join(folder), root.join(DEBUG_FOLDER).join(folder));
                let folders = [beside.join(".debug"), beside, apart];
                places.extend(folders.map(|folder| (root, folder.join(name))));
            }
        }

        let mut warning = None;
        for (root, place) in places {
            let cause = match self.load(&place) {
                None => continue,
                // The link may have the binary's own name.
                Some(Ok(file)) if file.is_stripped => continue,
                Some(Ok(file)) => match (id, link) {
                    (Some(id), _) if file.build_id.as_deref() == Some(id) => return Ok(Some(file)),
                    (None, Some(link)) if self.checksum(&place) == Some(link.1) => {
                        return Ok(Some(file));
                    }
                    _ => "is of another build".into(),
                },
                Some(Err(cause)) => cause,
            };
            if *root == roots[0] {
                warning.get_or_insert(format!("the debug file {} {cause}", place.display()));
            }
        }
        warning.map_or(Ok(None), Err)
    }

    /// The places of a copy of the file with this id, which perf calls `name`.
    fn in_caches(&self, id: &[u8], name: &str) -> Vec<PathBuf> {
        let caches = self.search.symfs.iter().map(|root| root.join(".debug"));
        let caches = caches.chain(self.search.cache.clone());
        caches.map(|cache| cache.join(by_build_id(id)).join(name)).collect()
    }

    /// `None` if there is no such file. The error is a warning.
    fn checked(&mut self, path: &Path, recorded: Option<&[u8]>) -> Option<Loaded> {
        let checked = self.load(path)?.and_then(|file| {
            let own = file.build_id.as_deref();
            match recorded.filter(|recorded| own.is_none_or(|own| !is_same_id(own, recorded))) {
                None => Ok(file),
                Some(recorded) => {
                    let (own, recorded) = (own.map_or("none".into(), hex), hex(recorded));
                    Err(format!(
                        "is another file than was recorded (build id {own}, not {recorded})"
                    ))
                }
            }
        });
        Some(checked.map_err(|cause| format!("{} {cause}, so it gives no names", path.display())))
    }

    /// The trace chooses the path, so only a regular file is opened: a pipe or a device could block.
    fn load(&mut self, path: &Path) -> Option<Loaded> {
        let metadata = path.metadata().ok().filter(|it| it.is_file())?;
        let loaded = match self.loaded.entry((metadata.dev(), metadata.ino())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let file = File::open(path).map_err(|cause| format!("cannot be read ({cause})"));
                new.insert(file.and_then(|file| Elf::read(file, metadata.len())).map(Arc::new))
            }
        };
        Some(loaded.clone())
    }

    fn checksum(&mut self, path: &Path) -> Option<u32> {
        let compute = |path: &Path| -> io::Result<u32> {
            let (mut file, mut hasher) = (File::open(path)?, crc32fast::Hasher::new());
            let mut block = vec![0; 1 << 16];
            while let len @ 1.. = file.read(&mut block)? {
                hasher.update(&block[..len]);
            }
            Ok(hasher.finalize())
        };
        *self.checksums.entry(path.into()).or_insert_with(|| compute(path).ok())
    }
}

/// A mapped file's path without its first `/`. `None` for what is no file, such as `//anon`, and
/// for a path that could lead out of a folder, which no kernel writes. A file that has replaced a
/// deleted one serves only if it `can_be_checked`.
fn below_root(path: &[u8], can_be_checked: bool) -> Option<&Path> {
    let path = path.strip_suffix(b" (deleted)").filter(|_| can_be_checked).unwrap_or(path);
    let path = Path::new(OsStr::from_bytes(path.strip_prefix(b"/")?));
    path.components().all(|part| matches!(part, Component::Normal(_))).then_some(path)
}

fn is_same_id(own: &[u8], recorded: &[u8]) -> bool {
    let padding = recorded.strip_prefix(&own[..own.len().min(RECORDED_ID_SIZE)]);
    padding.is_some_and(|padding| padding.iter().all(|byte| *byte == 0))
}

/// `.build-id/ab/cdef`
fn by_build_id(id: &[u8]) -> String {
    let (first, rest) = id.split_at(id.len().min(1));
    format!(".build-id/{}/{}", hex(first), hex(rest))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat()
}
