//! Where plugins are looked for.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use tep_core::memory::{self, OutOfMemory};
use tep_core::text::{leading_hex, numbered_lines};
use tep_ctypes::tep_flag::{TEP_DISABLE_PLUGINS, TEP_DISABLE_SYS_PLUGINS};
use tep_ctypes::tep_handle;
use tep_ctypes::tep_plugin_load_priority::{TEP_PLUGIN_FIRST, TEP_PLUGIN_LAST};

use crate::ffi::{Call, c_bytes, environment, errno, without_cancellation};
use crate::state::handle::Handle;

/// The system's folder as the build chose it.
fn compiled_in_folder() -> &'static CStr {
    unsafe extern "C" {
        static tep_rs_plugin_folder: c_char;
    }
    // SAFETY: `shim/identity.c` defines it as a constant string.
    unsafe { CStr::from_ptr(&raw const tep_rs_plugin_folder) }
}

/// The folders that the caller added, each with its priority, the oldest first.
#[derive(Default)]
pub(crate) struct PluginPaths(Vec<(c_int, Vec<u8>)>);

impl PluginPaths {
    pub(crate) fn add(&mut self, path: &[u8], priority: c_int) -> Result<(), OutOfMemory> {
        memory::push(&mut self.0, (priority, memory::concat(&[path])?))
    }
}

/// The folders to search, in order, each with a NUL.
fn folders(handle: Option<&Handle>) -> Result<Vec<Vec<u8>>, OutOfMemory> {
    let mut folders = Vec::new();
    if handle.is_some_and(|handle| handle.has_flag(TEP_DISABLE_PLUGINS)) {
        return Ok(folders);
    }
    let mut add = |start: &[u8], end: &[u8]| {
        memory::push(&mut folders, memory::concat(&[start, end, b"\0"])?)
    };
    let added = |wanted: c_int| {
        let all = handle.map_or(&[][..], |handle| &handle.plugin_paths.0);
        all.iter().rev().filter(move |added| added.0 == wanted).map(|added| &added.1)
    };

    added(TEP_PLUGIN_FIRST as c_int).try_for_each(|path| add(path, b""))?;
    if !handle.is_some_and(|handle| handle.has_flag(TEP_DISABLE_SYS_PLUGINS)) {
        add(&errno::keeping(system_folder), b"")?;
    }
    for (name, end) in
        [(c"TRACEEVENT_PLUGIN_DIR", ""), (c"HOME", "/.local/lib/traceevent/plugins/")]
    {
        if let Some(value) = environment::variable(name)? {
            add(&value, end.as_bytes())?;
        }
    }
    added(TEP_PLUGIN_LAST as c_int).try_for_each(|path| add(path, b""))?;
    Ok(folders)
}

fn system_folder() -> Vec<u8> {
    library_path()
        .map(|library| library.with_file_name("traceevent/plugins"))
        .filter(|folder| folder.is_dir())
        .map_or_else(
            || compiled_in_folder().to_bytes().into(),
            |folder| folder.into_os_string().into_vec(),
        )
}

/// The shared library that holds this code. `None` if the code was linked into something else.
fn library_path() -> Option<PathBuf> {
    let address = compiled_in_folder().as_ptr();
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` takes any address, and fills `info` when it succeeds.
    let info = unsafe {
        (libc::dladdr(address.cast(), info.as_mut_ptr()) != 0).then(|| info.assume_init())?
    };
    // SAFETY: `dli_fname` is NULL or a string, which lasts while this library is loaded.
    let path = Path::new(OsStr::from_bytes(unsafe { c_bytes(&info.dli_fname) }?));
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

/// Calls `visit` with the folder and name of each file that ends in `suffix`, until memory runs out.
///
/// # Safety
/// `tep` is NULL or a live handle.
pub(crate) unsafe fn for_each_file(
    call: &mut Call,
    tep: *const tep_handle,
    suffix: &[u8],
    mut visit: impl FnMut(&mut Call, &CStr, &CStr) -> Result<(), OutOfMemory>,
) -> Result<(), OutOfMemory> {
    fn string(text: &[u8]) -> &CStr {
        CStr::from_bytes_until_nul(text).unwrap_or_default()
    }
    without_cancellation(|| {
        // SAFETY: `tep` is NULL or live.
        for folder in folders(unsafe { call.get(tep) })? {
            let Ok(entries) = std::fs::read_dir(OsStr::from_bytes(string(&folder).to_bytes()))
            else {
                continue;
            };
            let names = entries.map_while(Result::ok).map(|entry| entry.file_name().into_vec());
            for name in names.filter(|name| name.ends_with(suffix)) {
                visit(call, string(&folder), string(&memory::concat(&[&name, b"\0"])?))?;
            }
        }
        Ok(())
    })
}
