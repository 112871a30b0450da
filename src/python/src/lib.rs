//! The compiled part of the Python package `tep_file`; see `docs/python.md`.

mod choice;
mod columns;
mod convert;
mod event;
mod records;
mod source;
mod table;
mod work;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{event::Event, records::Records, source::Source, table::Table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
