//! What plugins and their hosts share.

use core::ffi::{c_char, c_int, c_void};

use super::tep_handle;

/// A plugin's `TEP_PLUGIN_LOADER`, which registers its handlers and options. Its result is ignored.
pub type tep_plugin_load_func = Option<unsafe extern "C" fn(tep: *mut tep_handle) -> c_int>;

/// A plugin's optional `TEP_PLUGIN_UNLOADER`, which undoes what its loader did.
pub type tep_plugin_unload_func = Option<unsafe extern "C" fn(tep: *mut tep_handle) -> c_int>;

/// An entry of a table of options, which ends at one whose `name` is NULL. The table's owner reads
/// `set` or `value`, and the library writes them.
#[repr(C)]
pub struct tep_plugin_option {
    /// For the owner's use.
    pub next: *mut tep_plugin_option,
    /// For the owner's use.
    pub handle: *mut c_void,
    /// The name of the plugin, if there is no `plugin_alias`.
    pub file: *mut c_char,
    /// The name of the option.
    pub name: *mut c_char,
    /// The name of the plugin, which several tables may share; or NULL.
    pub plugin_alias: *mut c_char,
    /// What the option does, or NULL.
    pub description: *mut c_char,
    /// The value of a string option. NULL makes the option a switch.
    pub value: *const c_char,
    /// For the owner's use.
    pub r#priv: *mut c_void,
    /// Whether a switch is on.
    pub set: c_int,
}

/// When a folder of `tep_add_plugin_path` is searched. Of two plugins for one event, the later wins.
#[repr(C)]
pub enum tep_plugin_load_priority {
    /// Before the standard folders.
    TEP_PLUGIN_FIRST,
    /// After them.
    TEP_PLUGIN_LAST,
}
