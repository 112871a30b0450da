//! Events and records.

mod handlers;
mod lookup;
mod parse;
