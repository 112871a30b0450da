//! Loading and unloading plugins.

mod options;
mod search;

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

pub(crate) use search::PluginPaths;
use tep_core::Sink;

use crate::ffi::{c_bytes, guard, without_cancellation};
use crate::handle::tep_handle;
use crate::log;
use crate::seq::Seq;
use crate::types::{tep_plugin_load_func, trace_seq};

/// The plugins that one call of `tep_load_plugins` loaded. Its members are private.
pub struct tep_plugin_list {
    plugins: Vec<Plugin>,
}

struct Plugin {
    path: CString,
    library: *mut c_void,
}

impl Plugin {
    /// Opens a plugin and runs its loader, or warns of why it cannot.
    ///
    /// # Safety
    /// `tep` is NULL or a live handle, and the file can be trusted.
    unsafe fn load(path: CString, tep: *mut tep_handle) -> Option<Self> {
        let shown = path.to_string_lossy().into_owned();
        // SAFETY: the caller's promise.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
            if library.is_null() {
                let cause = loader_error();
                log::warning(format_args!("could not load plugin '{shown}'\n{cause}\n"));
                return None;
            }
            let plugin = Self { path, library };
            let Some(loader) = plugin.entry(c"tep_plugin_loader") else {
                let cause = loader_error();
                log::warning(format_args!(
                    "could not find func 'tep_plugin_loader' in plugin '{shown}'\n{cause}\n"
                ));
                libc::dlclose(library);
                return None;
            };
            log::info(format_args!("registering plugin: {shown}"));
            loader(tep);
            Some(plugin)
        }
    }

    /// # Safety
    /// `tep` is what the plugin was loaded for.
    unsafe fn unload(self, tep: *mut tep_handle) {
        // SAFETY: the caller's promise; the library is open.
        unsafe {
            if let Some(unloader) = self.entry(c"tep_plugin_unloader") {
                unloader(tep);
            }
            options::forgetting_unmapped_tables(|| libc::dlclose(self.library));
        }
    }

    /// The loader or the unloader, which have the same type.
    fn entry(&self, name: &CStr) -> tep_plugin_load_func {
        // SAFETY: the library is open, and NULL is the `None` of a function pointer.
        unsafe { std::mem::transmute(libc::dlsym(self.library, name.as_ptr())) }
    }
}

fn loader_error() -> String {
    // SAFETY: `dlerror` returns NULL or a string that lasts until this thread's next `dl` call.
    String::from_utf8_lossy(unsafe { c_bytes(libc::dlerror()) }.unwrap_or_default()).into_owned()
}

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
    guard(null_mut(), || {
        let mut plugins = Vec::new();
        // SAFETY: the caller's promise; whoever can write to the folders is trusted.
        unsafe {
            search::for_each_file(tep, b".so", |folder, name| {
                let path = CString::new([folder.to_bytes(), b"/", name.to_bytes()].concat());
                plugins.extend(path.ok().and_then(|path| Plugin::load(path, tep)));
            });
        }
        (!plugins.is_empty()).then(|| Box::into_raw(Box::new(tep_plugin_list { plugins })))
    })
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
    // SAFETY: the caller's promise.
    guard((), || unsafe {
        let list = (!plugin_list.is_null()).then(|| Box::from_raw(plugin_list))?;
        without_cancellation(|| list.plugins.into_iter().rev().for_each(|one| one.unload(tep)));
        Some(())
    });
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
    // SAFETY: the caller's promise.
    guard((), || unsafe {
        let [prefix, suffix] = [prefix, suffix].map(|text| c_bytes(text).unwrap_or_default());
        let plugins = &list.as_ref()?.plugins;
        Seq::write(s, |out| {
            for plugin in plugins.iter().rev() {
                out.put(&[prefix, plugin.path.to_bytes(), suffix].concat());
            }
        })
    });
}
