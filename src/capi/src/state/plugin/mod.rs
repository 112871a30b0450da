//! Loading and unloading plugins.

pub(crate) mod options;
mod search;

use std::ffi::{CStr, c_void};

pub(crate) use search::{PluginPaths, for_each_file};
use tep_core::memory::{self, OutOfMemory};
use tep_core::sink::{Scratch, Sink};
use tep_ctypes::{tep_handle, tep_plugin_list, tep_plugin_load_func};

use crate::ffi::{Call, Opaque, Seq, c_bytes, log};

/// The plugins that one call of `tep_load_plugins` loaded.
#[derive(Default)]
pub(crate) struct PluginList(Vec<Plugin>);

impl Opaque for tep_plugin_list {
    type State = PluginList;
}

struct Plugin {
    /// With a NUL.
    path: Vec<u8>,
    library: *mut c_void,
}

impl Plugin {
    /// Opens a plugin and runs its loader, or warns of why it cannot.
    ///
    /// # Safety
    /// `tep` is NULL or a live handle, and the file can be trusted.
    unsafe fn load(call: &mut Call, path: Vec<u8>, tep: *mut tep_handle) -> Option<Self> {
        let shown = String::from_utf8_lossy(&path[..path.len() - 1]).into_owned();
        let flags = libc::RTLD_NOW | libc::RTLD_GLOBAL;
        // SAFETY: `path` is a string, and the file's constructors can be trusted.
        let library = call.call_out(|| unsafe { libc::dlopen(path.as_ptr().cast(), flags) });
        if library.is_null() {
            log::warning(
                call,
                format_args!("could not load plugin '{shown}'\n{}\n", loader_error()),
            );
            return None;
        }
        let plugin = Self { path, library };
        let Some(loader) = plugin.entry(c"tep_plugin_loader") else {
            let cause = loader_error();
            log::warning(
                call,
                format_args!(
                    "could not find func 'tep_plugin_loader' in plugin '{shown}'\n{cause}\n"
                ),
            );
            plugin.close(call);
            return None;
        };
        log::info(call, format_args!("registering plugin: {shown}"));
        // SAFETY: `loader` is in the open library, and takes a handle or NULL.
        call.call_out(|| unsafe { loader(tep) });
        Some(plugin)
    }

    fn close(self, call: &mut Call) {
        options::forgetting_unmapped_tables(call, |call| {
            // SAFETY: `library` is open, and is closed only here.
            call.call_out(|| unsafe { libc::dlclose(self.library) });
        });
    }

    /// The loader or the unloader, which have the same type.
    fn entry(&self, name: &CStr) -> tep_plugin_load_func {
        // SAFETY: `library` is open, and NULL is the `None` of a function pointer.
        unsafe { std::mem::transmute(libc::dlsym(self.library, name.as_ptr())) }
    }
}

fn loader_error() -> String {
    // SAFETY: `dlerror` returns NULL or a string that lasts until this thread's next `dl` call.
    unsafe { String::from_utf8_lossy(c_bytes(&libc::dlerror()).unwrap_or_default()).into_owned() }
}

impl PluginList {
    /// Loads every plugin that is found, and that there is memory for. `None` if there is none.
    ///
    /// # Safety
    /// `tep` is NULL or a live handle, and whoever can write to the folders is trusted.
    pub(crate) unsafe fn load(
        call: &mut Call,
        tep: *mut tep_handle,
    ) -> Option<*mut tep_plugin_list> {
        // The list is made first, because a plugin that has loaded must be in it.
        let (list, mut plugins) = (Call::hand_over::<tep_plugin_list>(Self::default)?, Vec::new());
        let load = |call: &mut Call, folder: &CStr, name: &CStr| -> Result<(), OutOfMemory> {
            let path = memory::concat(&[folder.to_bytes(), b"/", name.to_bytes_with_nul()])?;
            memory::reserve(&mut plugins, 1)?;
            // SAFETY: `tep` is NULL or live, and the file is in a trusted folder.
            plugins.extend(unsafe { Plugin::load(call, path, tep) });
            Ok(())
        };
        // SAFETY: `tep` is NULL or live, and nothing else knows `list` yet.
        unsafe {
            _ = for_each_file(call, tep, b".so", load);
            if plugins.is_empty() {
                call.take(list);
                return None;
            }
            call.get_mut(list)?.0 = plugins;
        }
        Some(list)
    }

    /// Runs the unloader of each plugin and closes it, the last one first.
    ///
    /// # Safety
    /// `tep` is what the plugins were loaded for, and is still live.
    pub(crate) unsafe fn unload(self, call: &mut Call, tep: *mut tep_handle) {
        for plugin in self.0.into_iter().rev() {
            if let Some(unloader) = plugin.entry(c"tep_plugin_unloader") {
                // SAFETY: `unloader` is in the open library, and `tep` is what its loader was given.
                call.call_out(|| unsafe { unloader(tep) });
            }
            plugin.close(call);
        }
    }

    /// Lists the paths, the last one first. `prefix` and `suffix` may lie in `out`.
    pub(crate) fn print(&self, prefix: &[u8], suffix: &[u8], out: &mut Seq<'_>) {
        let mut text = Scratch::default();
        for Plugin { path, .. } in self.0.iter().rev() {
            [prefix, &path[..path.len() - 1], suffix].iter().for_each(|part| text.put(part));
        }
        out.put(text.text());
    }
}
