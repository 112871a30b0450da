//! Reads a kernel folder, for the C library and for `tep-file`. `docs/kernel-folder.md` has its layout.
//!
//! This crate serves the other crates of the workspace and changes with them. Programs should use
//! `tep_file::KernelFolder`.

#![forbid(unsafe_code)]

mod config;
mod identity;
mod machine;
mod manifest;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

pub use config::Config;
pub use identity::Traced;
pub use machine::build_id_of_machine;
pub use manifest::Manifest;
use tep_core::btf::Btf;
use tep_core::facts::{Facts, ReadBtf};
use tep_core::memory::{self, OutOfMemory};
use tep_core::sort;

/// The kernel's build configuration.
pub const CONFIG: &str = "config";
/// The folder with the BTF of the kernel and of each module.
pub const BTF: &str = "btf";
/// The kernel's symbols.
pub const KALLSYMS: &str = "kallsyms";
/// The open files of each process.
pub const DESCRIPTORS: &str = "descriptors";
/// Which kernel and boot the rest is of.
pub const MANIFEST: &str = "manifest";

const MIB: u64 = 1 << 20;
/// The largest `config`. A distribution's has 0.3 MiB.
pub const LARGEST_CONFIG: u64 = 16 * MIB;
/// The largest BTF file or `kallsyms`. A distribution's have 6 and 25 MiB.
pub const LARGEST_TABLE: u64 = 128 * MIB;
const LARGEST_MANIFEST: u64 = 64 << 10;
/// A distribution builds some 6,000 modules, and loads a few hundred.
const MOST_MODULES: usize = 1 << 14;

/// A file of the folder, or the folder itself, cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// Which.
    pub path: PathBuf,
    /// Why.
    pub cause: String,
}

impl Error {
    /// The error for `path`.
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.into(), cause: cause.to_string() }
    }
}

/// A kernel folder, of which the small files have been read.
#[derive(Debug, Default)]
pub struct Folder {
    /// Where it is. The path is absolute, as files are read long after it was opened.
    pub path: PathBuf,
    /// A folder that was put together by hand has none.
    pub manifest: Option<Manifest>,
    /// Empty if the file is missing.
    pub config: Config,
    /// The folder with the BTF.
    pub btf: PathBuf,
    /// The names of the files in there, sorted.
    pub btf_files: Vec<String>,
    /// The file of symbols, if there is one.
    pub kallsyms: Option<PathBuf>,
    /// The file of descriptors, if there is one.
    pub descriptors: Option<PathBuf>,
}

impl Folder {
    /// Reads the manifest and the configuration, and lists the BTF files. Any part may be missing,
    /// but not all.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let path = std::path::absolute(path).map_err(|error| Error::new(path, error))?;
        if !fs::metadata(&path).map_err(|error| Error::new(&path, error))?.is_dir() {
            return Err(Error::new(&path, "it is not a folder; unpack it if it is an archive"));
        }
        // A link to nothing, or a part that may not be looked at, is reported when it is read.
        let part = |name| {
            let is_missing = |error: io::Error| error.kind() == ErrorKind::NotFound;
            Some(path.join(name)).filter(|part| !part.symlink_metadata().is_err_and(is_missing))
        };
        let parts = [MANIFEST, CONFIG, BTF, KALLSYMS, DESCRIPTORS].map(part);
        if parts.iter().all(Option::is_none) {
            let cause = "it is not a kernel folder: it has no manifest, config, btf, kallsyms or \
                descriptors";
            return Err(Error::new(&path, cause));
        }
        let [manifest, config, btf, kallsyms, descriptors] = parts;
        Ok(Self {
            manifest: parse(manifest, LARGEST_MANIFEST, Manifest::parse)?,
            config: parse(config, LARGEST_CONFIG, Config::parse)?.unwrap_or_default(),
            btf_files: btf.as_deref().map(list_btf).transpose()?.unwrap_or_default(),
            btf: path.join(BTF),
            kallsyms,
            descriptors,
            path,
        })
    }

    /// What is amiss, but leaves the folder usable.
    pub fn warning(&self) -> Option<Error> {
        let cause = "it has no CONFIG_HZ, so it is cut or is not a whole configuration";
        self.config.lacks_hz.then(|| Error::new(&self.path.join(CONFIG), cause))
    }

    /// Checks that no BTF file is cut, by its header alone.
    pub fn check_btf_headers(&self) -> Result<(), Error> {
        let check = |path: &Path| -> Result<(), Box<dyn std::error::Error>> {
            let (file, len) = open_regular(path, LARGEST_TABLE)?;
            let mut start = Vec::new();
            file.take(Btf::HEADER_LEN as u64).read_to_end(&mut start)?;
            Ok(Btf::check_header(&start, len)?)
        };
        let mut paths = self.btf_files.iter().map(|name| self.btf.join(name));
        paths.try_for_each(|path| check(&path).map_err(|cause| Error::new(&path, cause)))
    }

    /// Its facts, for one trace. They get each BTF file from `read`, which is [`read_file`] or a
    /// wrapper of it.
    pub fn facts(&self, read: fn(&Path, u64) -> io::Result<Vec<u8>>) -> Facts {
        let folder = self.btf.clone();
        let read: Box<ReadBtf> =
            Box::new(move |name| match read(&folder.join(name), LARGEST_TABLE) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => Err(OutOfMemory),
                content => Ok(content.map_err(|error| error.to_string())),
            });
        Facts::new(self.config.configuration, &self.btf_files, read)
    }
}

fn parse<T>(
    path: Option<PathBuf>,
    limit: u64,
    parse: fn(&[u8]) -> Result<T, String>,
) -> Result<Option<T>, Error> {
    let Some(path) = path else { return Ok(None) };
    let text = read_file(&path, limit).map_err(|error| Error::new(&path, error))?;
    parse(&text).map(Some).map_err(|cause| Error::new(&path, cause))
}

/// The names of the BTF files in `folder`, sorted. No module's name has a dot, which leaves out
/// what editors and file managers put there.
pub fn list_btf(folder: &Path) -> Result<Vec<String>, Error> {
    let list = || {
        let (watch, mut names) = (memory::Watch::start(), Vec::new());
        for entry in fs::read_dir(folder)? {
            watch.check().map_err(|OutOfMemory| ErrorKind::OutOfMemory)?;
            let name = entry?.file_name().into_string();
            names.extend(name.ok().filter(|name| !name.contains(['.', '~'])));
            if names.len() > MOST_MODULES {
                let cause = format!("it has more files than the limit of {MOST_MODULES}");
                return Err(io::Error::other(cause));
            }
        }
        sort::by(&mut names, Ord::cmp);
        Ok(names)
    };
    list().map_err(|error| Error::new(folder, error))
}

/// The content of a regular file of at most `limit` bytes. The files of `/proc` claim to be empty.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, len) = open_regular(path, limit)?;
    read_all(file, len, limit)
}

/// All that `source` gives, which is likely to be `len` bytes and may be at most `limit`.
pub fn read_all(source: impl Read, len: usize, limit: u64) -> io::Result<Vec<u8>> {
    let mut content = memory::with_capacity(len + 1).map_err(|_| ErrorKind::OutOfMemory)?;
    source.take(limit + 1).read_to_end(&mut content)?;
    within(content.len() as u64, limit).map(|_| content)
}

/// Opening a named pipe would wait for ever, so the kind of file is looked at first.
fn open_regular(path: &Path, limit: u64) -> io::Result<(File, usize)> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((File::open(path)?, within(metadata.len(), limit)?))
}

fn within(len: u64, limit: u64) -> io::Result<usize> {
    if len > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {limit} bytes")));
    }
    Ok(len as usize)
}
