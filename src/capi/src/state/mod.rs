//! What lies behind each C object, and what can be done with it.

pub(crate) mod comms;
pub(crate) mod error;
pub(crate) mod event;
pub(crate) mod filter;
pub(crate) mod handle;
pub(crate) mod handlers;
pub(crate) mod host;
pub(crate) mod kbuffer;
pub(crate) mod kernel_folder;
pub(crate) mod plugin;
pub(crate) mod print;
pub(crate) mod settings;
pub(crate) mod tables;
pub(crate) mod task_name;
pub(crate) mod values;
