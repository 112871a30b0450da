//! What an export may replace. Names prove nothing, so this goes by content.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::refusal;
use crate::{Error, ctf};

/// Fails unless an export wrote every file in `folder`: a slip in the output's name must not cost a
/// folder of other things.
pub(super) fn check_folder(folder: &Path) -> Result<(), Error> {
    let is_ctf = is_file(&folder.join(ctf::METADATA)) && ctf::is_own_trace(folder)?;
    for entry in fs::read_dir(folder)? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let name = name.to_string_lossy();
        let is_ours = is_file(&path)
            && match &*name {
                ctf::METADATA => is_ctf,
                #[cfg(feature = "parquet")]
                name if name.ends_with(".parquet") => {
                    crate::parquet::is_own_table(&File::open(&path)?)
                }
                name => is_ctf && ctf::is_own_stream(name, &File::open(&path)?),
            };
        if !is_ours {
            return Err(refusal(format!(
                "already exists and is never replaced, since {name:?} in it is no part of an export"
            )));
        }
    }
    Ok(())
}

/// Fails if `file` is a trace.dat or a perf.data. It may be the very input, given through a pipe.
pub(super) fn check_file(file: &Path) -> Result<(), Error> {
    const RECORDINGS: [&[u8; 8]; 3] = [b"\x17\x08\x44traci", b"PERFILE2", b"2ELIFREP"];
    let mut start = [0; 8];
    let is_read = File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    if is_read && RECORDINGS.contains(&&start) {
        return Err(refusal("is a recording, which an export never replaces"));
    }
    Ok(())
}

fn is_file(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| found.is_file())
}
