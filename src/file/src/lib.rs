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
//! | Work for several threads | [`Records::next_batch`] |
//! | A field's value | [`Event::field`], or [`Event::value`] with a [`Field`] found once |
//! | The names of symbolic values and flags | [`Event::names`] |
//! | A function's name | [`Event::symbol`], [`Trace::symbol`] |
//! | The text that the kernel would print | [`Event::text`] |
//! | perf's call chains | [`Event::sample`] |
//! | JSON and the like | [`serde::Serialize`], on [`Record`], [`Event`] and [`Value`] |
//!
//! No input makes this crate panic, hang or allocate without bound. A file that is cut or damaged
//! gives every record that can be read, and then an [`Error`] with the place and the cause.

#![deny(unsafe_code)]

mod catalog;
mod compression;
mod dat;
mod error;
mod event;
mod event_type;
mod field;
mod filter;
mod info;
#[doc(hidden)]
pub mod internals;
mod limits;
mod metadata;
mod perf;
mod reader;
mod records;
mod select;
mod serialize;
mod source;
mod tables;
mod text_fields;
mod trace;
mod value;

pub use error::{Error, Result};
pub use event::Event;
pub use event_type::EventType;
pub use field::{Field, FieldKind};
pub use info::{Buffer, Container, Guest, Info};
pub use perf::Sample;
pub use records::{Lost, Record, Records};
pub use select::Selection;
pub use trace::Trace;
pub use value::{Array, Symbol, Value};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/crate.md")]
struct Manual;
