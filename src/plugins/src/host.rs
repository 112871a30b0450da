//! What a handler needs from the program that runs it.

use core::ffi::CStr;

use tep_bytes::{ByteOrder, Layout};

/// The helper by which a print format applies a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    /// `__print_flags`
    Flags,
    /// `__print_symbolic`
    Symbols,
}

/// Which table of a print format is wanted: the first that fits.
#[derive(Clone, Copy, Debug)]
pub struct TableQuery {
    /// Its kind.
    pub kind: TableKind,
    /// The field from which the value that it looks up is computed.
    pub field: &'static CStr,
    /// Another field and a value. The format must apply the table to records that have that value.
    pub given: Option<(&'static CStr, u64)>,
}

/// The format of one event.
pub trait Format {
    /// Where the event's own field of this name lies.
    fn layout(&self, name: &CStr) -> Option<Layout>;

    /// Visits the entries of a table of the print format. A key that is not known is `None`.
    ///
    /// Returns the value that is looked up when the field has every bit set, if that is known.
    fn table(&self, query: &TableQuery, visit: &mut dyn FnMut(Option<u64>, &[u8])) -> Option<u64>;

    /// Whether the print format can be printed with the kernel's own types, which BTF describes.
    fn has_kernel_types(&self) -> bool;
}

/// One record.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// Its bytes, from the common fields on.
    pub data: &'a [u8],
    /// Its timestamp.
    pub time: u64,
    /// The CPU that wrote it.
    pub cpu: i32,
    /// Whether the traced machine is big-endian.
    pub big_endian: bool,
}

impl Record<'_> {
    pub(crate) fn order(&self) -> ByteOrder {
        if self.big_endian { ByteOrder::Big } else { ByteOrder::Little }
    }
}

/// The options of the function plugin, the only one that has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// `ftrace:parent`: show each function's caller.
    pub parent: bool,
    /// `ftrace:indent`: indent by the depth of the call.
    pub indent: bool,
    /// `ftrace:offset`: show offsets into functions.
    pub offset: bool,
}

impl Options {
    /// What holds until the user says otherwise.
    pub const DEFAULT: Self = Self { parent: false, indent: true, offset: false };
}

impl Default for Options {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// The function that holds an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'t> {
    /// Its name.
    pub name: &'t [u8],
    /// Its first address.
    pub start: u64,
}

/// The output, and the facts of a trace that outlive a record. Names live for `'t`.
pub trait Host<'t> {
    /// Appends text to the output.
    fn put(&mut self, text: &[u8]);

    /// Appends a timestamp as `tep_print_event` does for `%6.1000d`.
    fn put_time(&mut self, time: u64);

    /// Appends the arguments of a call as `tep_btf_print_args` does. `values` holds numbers of
    /// `width` bytes, in the traced machine's order.
    fn put_arguments(&mut self, function: &[u8], values: &[u8], width: usize);

    /// The kernel function that holds `address`.
    fn symbol(&self, address: u64) -> Option<Symbol<'t>>;

    /// The function of a KVM guest that holds `address`. Asked at most once for a record.
    fn guest_symbol(&mut self, _address: u64) -> Option<Symbol<'t>> {
        None
    }

    /// The size of the traced machine's `long`: 4 or 8.
    fn long_size(&self) -> usize;

    /// The options in force.
    fn options(&self) -> Options;

    /// Gives a task its name, unless it has one.
    fn register_task(&mut self, pid: i32, name: &[u8]);

    /// Calls [`enter_call`](crate::enter_call) on the stack of this CPU of the trace. Without such
    /// a stack the depth is 0.
    fn enter_call(&mut self, cpu: i32, caller: &[u8], callee: Option<&[u8]>) -> usize;
}
