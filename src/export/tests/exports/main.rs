//! The exports, on files that the tests construct.

mod ctf;
mod files;
mod json;
mod output;
#[cfg(all(target_endian = "little", feature = "parquet"))]
mod parquet;
mod perfetto;
mod protobuf;
mod samples;

use std::path::PathBuf;

use tempfile::TempDir;
use tep_export::{Error, Export, Format};
use tep_file::Trace;

fn open(bytes: Vec<u8>) -> Trace {
    Trace::from_bytes(bytes).unwrap()
}

fn export(trace: &Trace) -> Export<'_> {
    Export::new(trace)
}

fn json_text(export: Export) -> (String, Result<(), Error>) {
    let mut text = Vec::new();
    let outcome = export.write(Format::Json, &mut text);
    (String::from_utf8(text).unwrap(), outcome)
}

fn json_lines(export: Export) -> Vec<serde_json::Value> {
    let (text, outcome) = json_text(export);
    outcome.unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The path of a new export, and the folder that keeps it in existence.
fn saved(export: Export, format: Format) -> (PathBuf, TempDir) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("out");
    export.save(format, &path, false).unwrap();
    (path, folder)
}

fn listing(folder: impl AsRef<std::path::Path>) -> Vec<String> {
    let entries = folder.as_ref().read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
