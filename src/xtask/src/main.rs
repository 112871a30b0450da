//! Generates the C headers and the man pages from the facade's source. Run it through
//! `make headers` and `make man`.

mod api;
mod headers;
mod man;
mod roff;
mod splices;
mod topics;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (files, folder) = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["headers", folder] => (headers::generate(&api::load()?)?, PathBuf::from(folder)),
        ["man", folder, version] => (man::generate(&api::load()?, version)?, folder.into()),
        _ => bail!("usage, from the top of the source tree: xtask headers DIR | man DIR VERSION"),
    };
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for (name, text) in files {
        let path = folder.join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn read(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
