//! The function plugin's options. The library writes the table; we read it for each record.

use core::ffi::{CStr, c_int};
use core::ptr::{null, null_mut};

use tep_ctypes::{tep_handle, tep_plugin_option};
use tep_plugins::Options;

use crate::abi;

const ALIAS: &CStr = c"ftrace";

const END: tep_plugin_option = tep_plugin_option {
    next: null_mut(),
    handle: null_mut(),
    file: null_mut(),
    name: null_mut(),
    plugin_alias: null_mut(),
    description: null_mut(),
    value: null(),
    r#priv: null_mut(),
    set: 0,
};

const fn switch(name: &'static CStr, description: &'static CStr, set: bool) -> tep_plugin_option {
    let (name, description) = (name.as_ptr().cast_mut(), description.as_ptr().cast_mut());
    tep_plugin_option {
        name,
        description,
        plugin_alias: ALIAS.as_ptr().cast_mut(),
        set: set as c_int,
        ..END
    }
}

// `trace-cmd list -O` shows the descriptions, so they are part of the output that is kept.
static mut TABLE: [tep_plugin_option; 4] = [
    switch(c"parent", c"Print parent of functions for function events", Options::DEFAULT.parent),
    switch(
        c"indent",
        c"Try to show function call indents, based on parents",
        Options::DEFAULT.indent,
    ),
    switch(c"offset", c"Show function names as well as their offsets", Options::DEFAULT.offset),
    END,
];

pub fn register(_: *mut tep_handle) -> bool {
    // SAFETY: `TABLE` ends with a nameless entry, and the unloader removes it before it is unmapped.
    unsafe { abi::tep_plugin_add_options(ALIAS.as_ptr(), (&raw mut TABLE).cast()) == 0 }
}

pub fn unregister(_: *mut tep_handle) {
    // SAFETY: the library only looks for the address of `TABLE` among its tables.
    unsafe { abi::tep_plugin_remove_options((&raw mut TABLE).cast()) };
}

pub fn current() -> Options {
    // SAFETY: `TABLE` is read through no reference, which a write by the library would invalidate.
    let [parent, indent, offset] = unsafe { [TABLE[0].set, TABLE[1].set, TABLE[2].set] };
    Options { parent: parent != 0, indent: indent != 0, offset: offset != 0 }
}
