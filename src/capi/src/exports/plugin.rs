//! Plugins and their options.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null_mut, without_provenance_mut};

use tep_ctypes::{
    tep_handle, tep_plugin_list, tep_plugin_load_priority_int, tep_plugin_option, trace_seq,
};

use crate::ffi::{Seq, c_bytes, guard};
use crate::state::plugin::{PluginList, for_each_file, options};

/// `INVALID_PLUGIN_LIST_OPTION`.
const INVALID_LIST: *mut *mut c_char = without_provenance_mut(usize::MAX);

/// Loads every file that ends in `.so` from the folders that `tep_load_plugins_hook` searches, and
/// calls its `TEP_PLUGIN_LOADER` with `tep`. A file that is not a plugin is passed over with a
/// warning.
///
/// Returns the list of plugins, for `tep_unload_plugins`; NULL if none was loaded.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_load_plugins(tep: *mut tep_handle) -> *mut tep_plugin_list {
    // SAFETY: `tep` is NULL or a live handle. Whoever can write to the folders is trusted.
    guard(null_mut(), |call| unsafe { PluginList::load(call, tep) })
}

/// Calls the `TEP_PLUGIN_UNLOADER` of each plugin and closes it, the last one first. Then frees the
/// list.
///
/// # Safety
/// `plugin_list` is NULL or a list that `tep_load_plugins` returned for `tep`, which is still live
/// and which no other thread uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_unload_plugins(
    plugin_list: *mut tep_plugin_list,
    tep: *mut tep_handle,
) {
    // SAFETY: `plugin_list` is NULL or a list that was loaded for `tep`, which is still live.
    guard((), |call| unsafe { call.take(plugin_list).map(|list| list.unload(call, tep)) });
}

/// Appends the path of each plugin in `list` to a sequence, the last one loaded first, each between
/// `prefix` and `suffix`.
///
/// # Safety
/// `s` is an initialised sequence, `prefix` and `suffix` are strings, and `list` is a live list from
/// `tep_load_plugins`. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_print_plugins(
    s: *mut trace_seq,
    prefix: *const c_char,
    suffix: *const c_char,
    list: *const tep_plugin_list,
) {
    // SAFETY: `s`, `prefix`, `suffix` and `list` are each NULL or valid.
    guard((), |call| unsafe {
        let (list, [prefix, suffix]) =
            (call.get(list)?, [&prefix, &suffix].map(|text| c_bytes(text).unwrap_or_default()));
        Seq::write(&s, |out| list.print(prefix, suffix, out))
    });
}

/// Registers a table of options, and applies to it the settings made so far. Up to its first dot,
/// `name` is the plugin's name for entries that have no `plugin_alias`.
///
/// Returns 0, or -1 if `options` is NULL or memory ran out.
///
/// # Safety
/// `name` is NULL or a string. `options` is NULL or an array that ends at an entry with no name, and
/// stays valid until `tep_plugin_remove_options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_add_options(
    name: *const c_char,
    options: *mut tep_plugin_option,
) -> c_int {
    // SAFETY: `name` is NULL or a string, and `options` is a table that stays valid until removed.
    guard(-1, |call| unsafe {
        let table = Some(options).filter(|table| !table.is_null())?;
        options::add_table(call, c_bytes(&name).unwrap_or_default(), table).ok().map(|()| 0)
    })
}

/// Undoes one `tep_plugin_add_options` of a table. A table that is not registered is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn tep_plugin_remove_options(options: *mut tep_plugin_option) {
    guard((), |call| {
        options::remove_table(call, options);
        Some(())
    });
}

/// Sets the option `name`, written as `option` or `plugin:option`, in the newest table that has it
/// and in every table that is registered later. A string option takes a copy of `val`. A switch is
/// turned on by `1` or `true`, off by `0` or `false`, and toggled by NULL.
///
/// Returns 0, also if no table has the option yet; -1 if `name` is NULL or memory ran out.
///
/// # Safety
/// `name` and `val` are each NULL or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_add_option(name: *const c_char, val: *const c_char) -> c_int {
    // SAFETY: `name` and `val` are each NULL or a string.
    guard(-1, |call| unsafe { options::set(call, c_bytes(&name)?, c_bytes(&val)) }.ok().map(|()| 0))
}

/// Lists the registered options as `plugin:option`, the newest table first.
///
/// Returns a NULL-ended array, for `tep_plugin_free_options_list`; NULL if there is no option;
/// `INVALID_PLUGIN_LIST_OPTION` if memory ran out.
#[unsafe(no_mangle)]
pub extern "C" fn tep_plugin_list_options() -> *mut *mut c_char {
    guard(INVALID_LIST, |call| options::list(call).ok())
}

/// Frees a list of options and its strings.
///
/// # Safety
/// `list` is any result of `tep_plugin_list_options` that was not freed yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_free_options_list(list: *mut *mut c_char) {
    if !list.is_null() && list != INVALID_LIST {
        // SAFETY: `list` is an array that `tep_plugin_list_options` made, and is not yet freed.
        unsafe { options::free_list(list) };
    }
}

/// Appends a description of each registered option and of its state to a sequence.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_print_options(s: *mut trace_seq) {
    // SAFETY: `s` is NULL or a sequence.
    guard((), |call| unsafe { Seq::write(&s, |out| options::describe(call, out)) });
}

/// Adds a folder to those in which plugins are looked for, before the standard ones or after them.
/// The path is copied. Among folders of one priority, the one added last is searched first.
///
/// Returns 0, or -1 if `tep` or `path` is NULL, or if memory ran out.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses. `path` is NULL or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_add_plugin_path(
    tep: *mut tep_handle,
    path: *mut c_char,
    prio: tep_plugin_load_priority_int,
) -> c_int {
    guard(-1, |call| {
        // SAFETY: `tep` is NULL or a handle that no other thread uses, and `path` is NULL or a string.
        unsafe { call.get_mut(tep)?.plugin_paths.add(c_bytes(&path)?, prio) }.ok().map(|()| 0)
    })
}

/// Calls `load_plugin` with the folder and the name of each file that ends in `suffix`, and with
/// `tep` and `data`. `TEP_DISABLE_PLUGINS` turns the search off. The folders are, in order:
///
/// - those added with `TEP_PLUGIN_FIRST`;
/// - unless `TEP_DISABLE_SYS_PLUGINS` is set, `traceevent/plugins` beside the shared library if that
///   exists, and otherwise the folder chosen when the library was built;
/// - `$TRACEEVENT_PLUGIN_DIR` and `$HOME/.local/lib/traceevent/plugins`, but not in a set-user-ID
///   program or one with file capabilities;
/// - those added with `TEP_PLUGIN_LAST`.
///
/// # Safety
/// `tep` is a live handle, `suffix` is a string, and `load_plugin` is callable. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_load_plugins_hook(
    tep: *mut tep_handle,
    suffix: *const c_char,
    load_plugin: Option<
        unsafe extern "C" fn(
            tep: *mut tep_handle,
            path: *const c_char,
            name: *const c_char,
            data: *mut c_void,
        ),
    >,
    data: *mut c_void,
) {
    // SAFETY: `tep` is NULL or a live handle, `suffix` is NULL or a string, and `load_plugin` is NULL
    // or takes these arguments.
    guard((), |call| unsafe {
        let (suffix, load) = (c_bytes(&suffix)?, load_plugin?);
        let found = for_each_file(call, tep, suffix, |call, folder, name| {
            call.call_out(|| load(tep, folder.as_ptr(), name.as_ptr(), data));
            Ok(())
        });
        found.ok()
    });
}
