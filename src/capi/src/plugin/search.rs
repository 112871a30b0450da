//! Where plugins are looked for.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use tep_core::text::{leading_hex, numbered_lines};

use crate::ffi::{c_bytes, guard, keeping_errno, without_cancellation};
use crate::handle::tep_handle;
use crate::types::tep_flag::{TEP_DISABLE_PLUGINS, TEP_DISABLE_SYS_PLUGINS};
use crate::types::tep_plugin_load_priority::{TEP_PLUGIN_FIRST, TEP_PLUGIN_LAST};
use crate::types::tep_plugin_load_priority_int;

const COMPILED_IN_FOLDER: &str = match option_env!("TEP_PLUGIN_DIR") {
    Some(folder) => folder,
    None => "/usr/local/lib/traceevent/plugins",
};

/// The folders that the caller added, each with its priority, the oldest first.
#[derive(Clone, Default)]
pub(crate) struct PluginPaths(Vec<(c_int, Vec<u8>)>);

impl PluginPaths {
    fn with_priority(&self, wanted: c_int) -> impl Iterator<Item = Vec<u8>> {
        self.0.iter().rev().filter(move |added| added.0 == wanted).map(|added| added.1.clone())
    }
}

/// The folders to search, in order.
fn folders(handle: Option<&tep_handle>) -> Vec<Vec<u8>> {
    let flags = handle.map_or(0, |handle| handle.flags.load(Ordering::Relaxed));
    if flags & TEP_DISABLE_PLUGINS as c_int != 0 {
        return Vec::new();
    }
    let added = handle.map(|handle| handle.plugin_paths.clone()).unwrap_or_default();
    let system = flags & TEP_DISABLE_SYS_PLUGINS as c_int == 0;
    added
        .with_priority(TEP_PLUGIN_FIRST as c_int)
        .chain(system.then(|| keeping_errno(system_folder)))
        .chain(trusted_variable(c"TRACEEVENT_PLUGIN_DIR"))
        .chain(
            trusted_variable(c"HOME")
                .map(|home| [&home[..], b"/.local/lib/traceevent/plugins/"].concat()),
        )
        .chain(added.with_priority(TEP_PLUGIN_LAST as c_int))
        .collect()
}

/// A variable of the environment, unless the program has more rights than whoever started it.
fn trusted_variable(name: &CStr) -> Option<Vec<u8>> {
    unsafe extern "C" {
        fn secure_getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: the name is a string, and the result is NULL or a string, which is copied at once.
    unsafe { c_bytes(secure_getenv(name.as_ptr())) }.map(<[u8]>::to_vec)
}

fn system_folder() -> Vec<u8> {
    library_path()
        .map(|library| library.with_file_name("traceevent/plugins"))
        .filter(|folder| folder.is_dir())
        .map_or_else(|| COMPILED_IN_FOLDER.into(), |folder| folder.into_os_string().into_vec())
}

/// The shared library that holds this code. `None` if the code was linked into something else.
fn library_path() -> Option<PathBuf> {
    let address = COMPILED_IN_FOLDER.as_ptr();
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: when `dladdr` succeeds it fills `info`, whose name is NULL or a string.
    let name = unsafe {
        let found = libc::dladdr(address.cast(), info.as_mut_ptr()) != 0;
        c_bytes(found.then(|| info.assume_init())?.dli_fname)?
    };
    let path = Path::new(OsStr::from_bytes(name));
    if !path.file_name()?.as_bytes().starts_with(b"libtraceevent.so") {
        return None;
    }
    // A relative name counts from a working directory that the program may have left since.
    if path.is_absolute() { Some(path.into()) } else { file_mapped_at(address.addr() as u64) }
}

fn file_mapped_at(address: u64) -> Option<PathBuf> {
    numbered_lines(&std::fs::read("/proc/self/maps").ok()?).find_map(|(_, line)| {
        let (start, rest) = leading_hex(line)?;
        let (end, rest) = leading_hex(rest.strip_prefix(b"-")?)?;
        let path = &rest[rest.iter().position(|&byte| byte == b'/')?..];
        (start..end).contains(&address).then(|| OsStr::from_bytes(path).into())
    })
}

/// Calls `visit` with the folder and name of each file that ends in `suffix`. It may change `tep`.
///
/// # Safety
/// `tep` is NULL or a live handle.
pub(super) unsafe fn for_each_file(
    tep: *const tep_handle,
    suffix: &[u8],
    mut visit: impl FnMut(&CStr, &CStr),
) {
    without_cancellation(|| {
        // SAFETY: the caller's promise; the borrow ends before the first visit.
        let folders = folders(unsafe { tep_handle::get(tep) });
        for folder in folders.into_iter().flat_map(CString::new) {
            let Ok(entries) = std::fs::read_dir(OsStr::from_bytes(folder.to_bytes())) else {
                continue;
            };
            let names = entries.map_while(Result::ok).map(|entry| entry.file_name().into_vec());
            for name in names.filter(|name| name.ends_with(suffix)).flat_map(CString::new) {
                visit(&folder, &name);
            }
        }
    });
}

/// Adds a folder to those in which plugins are looked for, before the standard ones or after them.
/// The path is copied. Among folders of one priority, the one added last is searched first.
///
/// Returns 0, or -1 if `tep` or `path` is NULL.
///
/// # Safety
/// `tep` is NULL or a live handle that no other thread uses. `path` is NULL or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_add_plugin_path(
    tep: *mut tep_handle,
    path: *mut c_char,
    prio: tep_plugin_load_priority_int,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let (handle, path) = unsafe { (tep_handle::get_mut(tep)?, c_bytes(path)?) };
        handle.plugin_paths.0.push((prio, path.to_vec()));
        Some(0)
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
    // SAFETY: the caller's promise.
    guard((), || unsafe {
        let (suffix, load) = (c_bytes(suffix)?, load_plugin?);
        for_each_file(tep, suffix, |folder, name| load(tep, folder.as_ptr(), name.as_ptr(), data));
        Some(())
    });
}
