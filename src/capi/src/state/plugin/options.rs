//! Plugin options. They belong to the process, and a setting waits for tables that come later.

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;
use std::rc::Rc;

use tep_core::Sink;
use tep_core::memory::{self, OutOfMemory};
use tep_core::printf::put_signed;
use tep_core::text::until_nul;
use tep_ctypes::tep_plugin_option;

use crate::ffi::{CText, Call, Locked, Seq, malloc_list, malloc_string};

static REGISTRY: Locked<Registry> =
    Locked::new(Registry { tables: Vec::new(), settings: Vec::new(), lent: Vec::new() });

/// The value of a setting, with a NUL.
type Value = Rc<Vec<u8>>;

/// The tables and the settings each have the newest first.
struct Registry {
    tables: Vec<Table>,
    settings: Vec<Setting>,
    /// The value that each option was last given. Its owner may read it even after the table is
    /// removed, so it is kept until that option gets another.
    lent: Vec<(*mut tep_plugin_option, Value)>,
}

// SAFETY: any thread may use a registered table under the lock, and no `Rc` leaves the registry.
unsafe impl Send for Registry {}

/// A registered table. Its owner keeps it and its strings valid until it is removed.
struct Table {
    /// The name that it was added under, up to the first dot.
    plugin: Vec<u8>,
    first: *mut tep_plugin_option,
}

impl Table {
    fn entries(&self) -> impl Iterator<Item = Entry<'_>> + Clone {
        // SAFETY: the table is registered, so it goes on up to an entry that has no name, and its
        // members are NULL or strings.
        (0..).map_while(|position| unsafe {
            let raw = self.first.add(position);
            let [name, file, alias, description] =
                [(*raw).name, (*raw).file, (*raw).plugin_alias, (*raw).description]
                    .map(|text| CText::owned_by(text, self).map(CText::bytes));
            Some(Entry { raw, table: self, name: name?, file, alias, description })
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

    /// `lent` has room for one more.
    fn apply(&self, setting: &Setting, lent: &mut Vec<(*mut tep_plugin_option, Value)>) {
        let raw = self.raw;
        // SAFETY: `raw` is in a registered table, and `lent` keeps the value that it is given.
        unsafe {
            match ((*raw).value.is_null(), &setting.value) {
                (false, Some(value)) => {
                    (*raw).value = value.as_ptr().cast();
                    lent.retain(|(option, _)| *option != raw);
                    lent.push((raw, value.clone()));
                }
                (true, None) => (*raw).set = c_int::from((*raw).set == 0),
                (true, Some(value)) => match until_nul(value) {
                    b"1" | b"true" => (*raw).set = 1,
                    b"0" | b"false" => (*raw).set = 0,
                    _ => {}
                },
                (false, None) => {}
            }
        }
    }

    fn describe(&self, out: &mut impl Sink) {
        // SAFETY: `raw` is in a registered table, and its value is NULL or a string.
        let (value, set) = unsafe { (CText::owned_by((*self.raw).value, self), (*self.raw).set) };
        let lines = [
            ("    file:\t", self.file),
            ("  plugin:\t", self.alias),
            ("  option:\t", Some(self.name)),
            ("    desc:\t", self.description),
            ("   value:\t", value.map(CText::bytes)),
        ];
        for (label, text) in lines.into_iter().filter_map(|(label, text)| Some((label, text?))) {
            [label.as_bytes(), text, b"\n"].iter().for_each(|part| out.put(part));
        }
        out.put(b"     set:\t");
        put_signed(set.into(), out);
        out.put_byte(b'\n');
    }
}

struct Setting {
    /// `option` or `plugin:option`.
    name: Vec<u8>,
    value: Option<Value>,
}

/// Registers a table, and applies to it the settings made so far.
///
/// # Safety
/// `first` starts an array that ends at an entry with no name, and stays valid until it is removed.
pub(crate) unsafe fn add_table(
    call: &Call,
    name: &[u8],
    first: *mut tep_plugin_option,
) -> Result<(), OutOfMemory> {
    let plugin = memory::concat(&[name.split(|&byte| byte == b'.').next().unwrap_or_default()])?;
    let table = Table { plugin, first };
    REGISTRY.with(call, |Registry { tables, settings, lent }| {
        let changes = table.entries().filter_map(|entry| {
            Some((settings.iter().find(|made| entry.answers_to(made))?, entry))
        });
        memory::reserve(lent, changes.clone().count())?;
        memory::reserve(tables, 1)?;
        changes.for_each(|(setting, entry)| entry.apply(setting, lent));
        tables.insert(0, table);
        Ok(())
    })
}

/// Undoes one registration of a table.
pub(crate) fn remove_table(call: &Call, first: *mut tep_plugin_option) {
    REGISTRY.with(call, |Registry { tables, .. }| {
        if let Some(position) = tables.iter().position(|table| table.first == first) {
            tables.remove(position);
        }
        // Nothing is then left allocated if the library is closed.
        if tables.is_empty() {
            *tables = Vec::new();
        }
    });
}

/// Runs `close`, and drops the tables that went away with a plugin that did not remove them.
pub(super) fn forgetting_unmapped_tables(call: &mut Call, close: impl FnOnce(&mut Call)) {
    let in_a_library = |table: &*mut tep_plugin_option| {
        // SAFETY: `dladdr` takes any address, and there is room for its answer.
        unsafe { libc::dladdr(table.cast(), MaybeUninit::uninit().as_mut_ptr()) != 0 }
    };
    // The loader has a lock of its own, under which a plugin's constructor may ask for ours.
    let mut tables: Vec<_> =
        REGISTRY.with(call, |all| all.tables.iter().map(|table| table.first).collect());
    tables.retain(in_a_library);
    close(call);
    tables.retain(|table| !in_a_library(table));
    REGISTRY.with(call, |all| all.tables.retain(|table| !tables.contains(&table.first)));
}

/// Sets an option in the newest table that has it, and in every table that comes later.
pub(crate) fn set(call: &Call, name: &[u8], value: Option<&[u8]>) -> Result<(), OutOfMemory> {
    let value = value.map(|value| memory::concat(&[value, b"\0"])).transpose()?;
    let name = memory::concat(&[name])?;
    REGISTRY.with(call, |Registry { tables, settings, lent }| {
        let setting = memory::make(|| Setting { name, value: value.map(Rc::new) })?;
        memory::reserve(settings, 1)?;
        memory::reserve(lent, 1)?;
        if let Some(entry) =
            tables.iter().flat_map(Table::entries).find(|entry| entry.answers_to(&setting))
        {
            entry.apply(&setting, lent);
        }
        settings.retain(|made| made.name != setting.name);
        settings.insert(0, setting);
        Ok(())
    })
}

/// The options as `plugin:option`, in a list for [`free_list`]; NULL if there is none.
pub(crate) fn list(call: &Call) -> Result<*mut *mut c_char, OutOfMemory> {
    REGISTRY.with(call, |Registry { tables, .. }| {
        let entries = tables.iter().flat_map(Table::entries);
        if entries.clone().next().is_none() {
            return Ok(std::ptr::null_mut());
        }
        let list = Some(malloc_list(entries.clone().map(|_| std::ptr::null_mut::<c_char>())))
            .filter(|list| !list.is_null())
            .ok_or(OutOfMemory)?;
        for (position, entry) in entries.enumerate() {
            let name = malloc_string(&[entry.plugin(), b":", entry.name]);
            // SAFETY: `list` has a place for each entry, and those not yet filled are NULL.
            unsafe {
                if name.is_null() {
                    free_list(list);
                    return Err(OutOfMemory);
                }
                list.add(position).write(name);
            }
        }
        Ok(list)
    })
}

/// # Safety
/// `list` is a NULL-ended array from `malloc`, of strings from `malloc`.
pub(crate) unsafe fn free_list(list: *mut *mut c_char) {
    // SAFETY: `list` and the names before its NULL are from `malloc`, and are freed once.
    unsafe {
        let names = (0..).map(|position| *list.add(position)).take_while(|name| !name.is_null());
        names.for_each(|name| libc::free(name.cast()));
        libc::free(list.cast());
    }
}

/// Describes each option and its state.
pub(crate) fn describe(call: &Call, out: &mut Seq<'_>) {
    REGISTRY.with(call, |Registry { tables, .. }| {
        for (position, table) in tables.iter().enumerate() {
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
    });
}
