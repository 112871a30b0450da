//! Plugin options. They belong to the process, and a setting waits for tables that come later.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int};
use std::mem::MaybeUninit;
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tep_core::Sink;

use crate::ffi::{c_bytes, guard, malloc_list};
use crate::seq::Seq;
use crate::types::{tep_plugin_option, trace_seq};

/// `INVALID_PLUGIN_LIST_OPTION`.
const INVALID_LIST: *mut *mut c_char = without_provenance_mut(usize::MAX);

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { tables: Vec::new(), settings: Vec::new(), values: BTreeSet::new() });

/// Both lists have the newest entry first.
struct Registry {
    tables: Vec<Table>,
    settings: Vec<Setting>,
    /// Every value that was ever set, since a table may still point to it.
    values: BTreeSet<CString>,
}

// SAFETY: the pointers are to tables, which any thread may use under the lock, and into `values`.
unsafe impl Send for Registry {}

fn registry() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A registered table. Its owner keeps it and its strings valid until it is removed.
struct Table {
    /// The name that it was added under, up to the first dot.
    plugin: Vec<u8>,
    first: *mut tep_plugin_option,
}

impl Table {
    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        // SAFETY: a table goes on up to an entry that has no name.
        (0..).map_while(|position| unsafe {
            let raw = self.first.add(position);
            let [file, alias, description] =
                [(*raw).file, (*raw).plugin_alias, (*raw).description].map(|text| c_bytes(text));
            Some(Entry { raw, table: self, name: c_bytes((*raw).name)?, file, alias, description })
        })
    }
}

/// An option of a registered table.
struct Entry<'a> {
    raw: *mut tep_plugin_option,
    table: &'a Table,
    name: &'a [u8],
    file: Option<&'a [u8]>,
    alias: Option<&'a [u8]>,
    description: Option<&'a [u8]>,
}

impl Entry<'_> {
    fn plugin(&self) -> &[u8] {
        self.alias.or(self.file).unwrap_or(&self.table.plugin)
    }

    fn answers_to(&self, setting: &Setting) -> bool {
        let Some(colon) = setting.name.iter().position(|&byte| byte == b':') else {
            return setting.name == self.name;
        };
        let (plugin, name) = (&setting.name[..colon], &setting.name[colon + 1..]);
        name == self.name
            && (plugin == self.plugin() || self.alias.is_none() && plugin == self.table.plugin)
    }

    fn apply(&self, setting: &Setting) {
        // SAFETY: the table is registered, and a setting's value is NULL or lasts for ever.
        unsafe {
            match ((*self.raw).value.is_null(), c_bytes(setting.value)) {
                (false, Some(_)) => (*self.raw).value = setting.value,
                (true, None) => (*self.raw).set = c_int::from((*self.raw).set == 0),
                (true, Some(b"1" | b"true")) => (*self.raw).set = 1,
                (true, Some(b"0" | b"false")) => (*self.raw).set = 0,
                _ => {}
            }
        }
    }

    fn describe(&self, out: &mut impl Sink) {
        // SAFETY: the table is registered.
        let (value, set) = unsafe { (c_bytes((*self.raw).value), (*self.raw).set.to_string()) };
        let lines = [
            ("file", self.file),
            ("plugin", self.alias),
            ("option", Some(self.name)),
            ("desc", self.description),
            ("value", value),
            ("set", Some(set.as_bytes())),
        ];
        for (label, text) in lines {
            if let Some(text) = text {
                out.put(&[format!("{label:>8}:\t").as_bytes(), text, b"\n"].concat());
            }
        }
    }
}

struct Setting {
    /// `option` or `plugin:option`.
    name: Vec<u8>,
    /// NULL, or one of [`Registry::values`].
    value: *const c_char,
}

impl Registry {
    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.tables.iter().flat_map(Table::entries)
    }

    fn keep(&mut self, value: &CStr) -> *const c_char {
        self.values.insert(value.into());
        self.values.get(value).map_or(std::ptr::null(), |kept| kept.as_ptr())
    }
}

/// Runs `close`, and drops the tables that went away with a plugin that did not remove them.
pub(super) fn forgetting_unmapped_tables<T>(close: impl FnOnce() -> T) {
    let in_a_library = |table: &*mut tep_plugin_option| {
        // SAFETY: `dladdr` takes any address, and there is room for its answer.
        unsafe { libc::dladdr(table.cast(), MaybeUninit::uninit().as_mut_ptr()) != 0 }
    };
    // The loader has a lock of its own, under which a plugin's constructor may ask for ours.
    let mut tables: Vec<_> = registry().tables.iter().map(|table| table.first).collect();
    tables.retain(in_a_library);
    close();
    tables.retain(|table| !in_a_library(table));
    registry().tables.retain(|table| !tables.contains(&table.first));
}

/// Registers a table of options, and applies to it the settings made so far. Up to its first dot,
/// `name` is the plugin's name for entries that have no `plugin_alias`.
///
/// Returns 0, or -1 if `options` is NULL.
///
/// # Safety
/// `name` is NULL or a string. `options` is NULL or an array that ends at an entry with no name, and
/// stays valid until `tep_plugin_remove_options`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_add_options(
    name: *const c_char,
    options: *mut tep_plugin_option,
) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let name = unsafe { c_bytes(name) }.unwrap_or_default();
        let plugin = name.split(|&byte| byte == b'.').next()?.to_vec();
        let table = (!options.is_null()).then_some(Table { plugin, first: options })?;
        let mut registry = registry();
        for entry in table.entries() {
            if let Some(setting) = registry.settings.iter().find(|made| entry.answers_to(made)) {
                entry.apply(setting);
            }
        }
        registry.tables.insert(0, table);
        Some(0)
    })
}

/// Undoes one `tep_plugin_add_options` of a table. A table that is not registered is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn tep_plugin_remove_options(options: *mut tep_plugin_option) {
    guard((), || {
        let tables = &mut registry().tables;
        tables.remove(tables.iter().position(|table| table.first == options)?);
        // Nothing is then left allocated if the library is closed.
        tables.shrink_to_fit();
        Some(())
    });
}

/// Sets the option `name`, written as `option` or `plugin:option`, in the newest table that has it
/// and in every table that is registered later. A string option takes a copy of `val`. A switch is
/// turned on by `1` or `true`, off by `0` or `false`, and toggled by NULL.
///
/// Returns 0, also if no table has the option yet; -1 if `name` is NULL.
///
/// # Safety
/// `name` and `val` are each NULL or a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_add_option(name: *const c_char, val: *const c_char) -> c_int {
    guard(-1, || {
        // SAFETY: the caller's promise.
        let (name, value) =
            unsafe { (c_bytes(name)?, (!val.is_null()).then(|| CStr::from_ptr(val))) };
        let mut registry = registry();
        let value = value.map_or(val, |value| registry.keep(value));
        let setting = Setting { name: name.to_vec(), value };
        if let Some(entry) = registry.entries().find(|entry| entry.answers_to(&setting)) {
            entry.apply(&setting);
        }
        registry.settings.retain(|made| made.name != name);
        registry.settings.insert(0, setting);
        Some(0)
    })
}

/// Lists the registered options as `plugin:option`, the newest table first.
///
/// Returns a NULL-ended array, for `tep_plugin_free_options_list`; NULL if there is no option;
/// `INVALID_PLUGIN_LIST_OPTION` if memory ran out.
#[unsafe(no_mangle)]
pub extern "C" fn tep_plugin_list_options() -> *mut *mut c_char {
    guard(INVALID_LIST, || {
        let copy = |entry: Entry<'_>| {
            let name = [entry.plugin(), b":", entry.name, b"\0"].concat();
            // SAFETY: the name ends with a NUL.
            unsafe { libc::strdup(name.as_ptr().cast()) }
        };
        let names: Vec<_> = registry().entries().map(copy).collect();
        if names.is_empty() {
            return Some(null_mut());
        }
        let list = if names.contains(&null_mut()) { null_mut() } else { malloc_list(&names) };
        if list.is_null() {
            // SAFETY: each name is NULL or from `strdup`.
            names.into_iter().for_each(|name| unsafe { libc::free(name.cast()) });
            return None;
        }
        Some(list)
    })
}

/// Frees a list of options and its strings.
///
/// # Safety
/// `list` is any result of `tep_plugin_list_options` that was not freed yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_free_options_list(list: *mut *mut c_char) {
    if list.is_null() || list == INVALID_LIST {
        return;
    }
    // SAFETY: the caller's promise: the array and the names before its NULL are from `malloc`.
    unsafe {
        let names = (0..).map(|position| *list.add(position)).take_while(|name| !name.is_null());
        names.for_each(|name| libc::free(name.cast()));
        libc::free(list.cast());
    }
}

/// Appends a description of each registered option and of its state to a sequence.
///
/// # Safety
/// `s` is NULL or an initialised sequence.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tep_plugin_print_options(s: *mut trace_seq) {
    let describe_all = |out: &mut Seq| {
        for (position, table) in registry().tables.iter().enumerate() {
            if position > 0 {
                out.put(b"============\n");
            }
            for (position, entry) in table.entries().enumerate() {
                if position > 0 {
                    out.put(b"------------\n");
                }
                entry.describe(out);
            }
        }
    };
    // SAFETY: the caller's promise.
    guard((), || unsafe { Seq::write(s, describe_all) });
}
