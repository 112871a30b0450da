//! The analyses, on files that the tests construct.

mod census;
mod descriptors;
mod recording;
mod snapshots;
mod spans;

fn open(bytes: Vec<u8>) -> tep_file::Trace {
    tep_file::Trace::from_bytes(bytes).unwrap()
}
