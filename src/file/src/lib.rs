//! Reads Linux kernel traces, trace-cmd's `trace.dat` and perf's `perf.data`, as one iterator of
//! typed events. This prints the text of every trace marker:
//!
//! ```
//! use tep_file::{Record, Trace};
//!
//! # std::env::set_current_dir("../../capi-tests/fixtures")?;
//! let trace = Trace::open("markers.dat")?;
//! for record in trace.select().event("ftrace:print").records()? {
//!     if let Record::Event(marker) = record? {
//!         print!("{}", marker.field("buf")?);
//!     }
//! }
//! # Ok::<(), tep_file::Error>(())
//! ```
//!
//! | To get | Use |
//! |---|---|
//! | The machine, the clock, the buffers | [`Trace::info`] |
//! | Events and gaps in time order | [`Trace::records`], [`Trace::select`] |
//! | Times with an offset, or as recorded | [`Trace::adjust_times`] |
//! | Several files as one | [`Merged`] |
//! | Records that outlive a borrow of their trace | [`OwnedRecords`], [`OwnedRecord`] |
//! | Work for several threads | [`Records::map_batches`], [`map_in_order`] |
//! | A field's value | [`Event::field`], or [`Event::value`] with a [`Field`] found once |
//! | The names of symbolic values and flags | [`Event::names`] |
//! | What a field stands for | [`Schema::meaning`], [`Schema::unresolved`] |
//! | The name of a system call, or of its error | [`Event::syscall_name`], [`Schema::error_name`], [`Arch`] |
//! | A function's name | [`Event::symbol`], [`Trace::symbol`] |
//! | What only the traced machine knows | [`Trace::use_kernel_folder`], [`Trace::use_kallsyms`] |
//! | The text that the kernel would print | [`Event::text`] |
//! | Whether it happened in an interrupt | [`Event::flags`], [`Event::preempt_count`] |
//! | A task's name at the time | [`Selection::with_names_at_the_time`] |
//! | Why a choice keeps nothing | [`Selection::why_empty`] |
//! | A test of one event | [`Filter`], [`Selection::predicate`] |
//! | Something for each kind of event | [`TypeMap`] |
//! | What the kernel lost | [`Record::Lost`], [`Info::cpu_statistics`] |
//! | perf's call chains, tasks and mappings | [`Event::sample`], [`Selection::with_tasks_and_mappings`] |
//! | Records that are not in a file | [`Schema::builder`], [`PageSource`] |
//! | JSON and the like | [`serde::Serialize`], on [`Record`], [`Event`] and [`Value`] |
//!
//! No input makes this crate panic, hang or allocate without bound. A file that is cut or damaged
//! gives every record that can be read, and then an [`Error`] with the place and the cause.

#![deny(unsafe_code)]

mod adjustment;
mod compression;
mod dat;
mod error;
mod event;
mod filter;
mod flags;
mod info;
mod input;
mod kernel_folder;
mod limits;
mod merged;
mod metadata;
mod naming;
mod owned;
mod pages;
mod parallel;
mod perf;
mod reader;
mod records;
mod schema;
mod select;
mod serialize;
mod statistics;
mod suggestions;
mod syscalls;
mod tables;
mod temporary;
mod trace;
mod unpacker;
pub mod unstable;
mod value;
mod window;

pub use adjustment::TimeAdjustment;
pub use dat::CpuData;
pub use error::{Error, Result};
pub use event::Event;
pub use filter::Filter;
pub use flags::Flags;
pub use info::{Buffer, Container, Guest, Info};
pub use kernel_folder::KernelFolder;
pub use merged::Merged;
pub use owned::{OwnedRecord, OwnedRecords};
pub use pages::{PageSource, Supply};
pub use parallel::{Converted, map_in_order, map_in_order_on};
pub use perf::{Location, Mapping, Sample, TaskChange, TaskChangeKind};
pub use records::{Lost, LostKind, Record, Records};
pub use schema::{
    EventType, Field, FieldKind, Meaning, NamePattern, NameTable, NumberReader, Schema,
    SchemaBuilder, TaskNames, TypeMap, Unresolved,
};
pub use select::{Predicate, Selection, Time};
pub use statistics::CpuStatistics;
pub use suggestions::Suggestions;
pub use syscalls::Arch;
pub use trace::Trace;
pub use unpacker::Unpacker;
pub use value::{Array, Strings, Symbol, Value};

/// Whether all of `text` matches a glob with `*`, `?` and `[...]`, as [`Selection::comm`] reads it.
pub fn glob_matches(glob: &[u8], text: &[u8]) -> bool {
    tep_core::filter::glob_matches(glob, text)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/crate.md")]
struct Manual;
