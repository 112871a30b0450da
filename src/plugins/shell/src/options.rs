//! The function plugin's options. The library writes the table; we read it for each record.

use core::ffi::{CStr, c_int};
use core::ptr::{null, null_mut};

use tep_plugins::Options;

use crate::abi::{self, PluginOption};

const ALIAS: &CStr = c"ftrace";

const END: PluginOption = PluginOption {
    next: null_mut(),
    handle: null_mut(),
    file: null(),
    name: null(),
    plugin_alias: null(),
    description: null(),
    value: null(),
    private: null_mut(),
    set: 0,
};

const fn switch(name: &'static CStr, description: &'static CStr, set: bool) -> PluginOption {
    let (name, description) = (name.as_ptr(), description.as_ptr());
    PluginOption { name, description, plugin_alias: ALIAS.as_ptr(), set: set as c_int, ..END }
}

// `trace-cmd list -O` shows the descriptions, so they are part of the output that is kept.
static mut TABLE: [PluginOption; 4] = [
    switch(c"parent", c"Print parent of functions for function events", Options::DEFAULT.parent),
    switch(
        c"indent",
        c"Try to show function call indents, based on parents",
        Options::DEFAULT.indent,
    ),
    switch(c"offset", c"Show function names as well as their offsets", Options::DEFAULT.offset),
    END,
];

pub fn add() {
    // SAFETY: the table ends with a nameless entry, and the unloader removes it before it is unmapped.
    unsafe { abi::tep_plugin_add_options(ALIAS.as_ptr(), (&raw mut TABLE).cast()) };
}

pub fn remove() {
    // SAFETY: the library only looks for this address among its tables.
    unsafe { abi::tep_plugin_remove_options((&raw mut TABLE).cast()) };
}

pub fn current() -> Options {
    // SAFETY: plain reads, through no reference that a write by the library could invalidate.
    let [parent, indent, offset] = unsafe { [TABLE[0].set, TABLE[1].set, TABLE[2].set] };
    Options { parent: parent != 0, indent: indent != 0, offset: offset != 0 }
}
