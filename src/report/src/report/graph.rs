//! The function graph tracer's records, as nested calls with their durations.

use tep_core::btf::put_arguments;
use tep_core::format::{EventFormat, Layout};
use tep_core::printf::{put_hex, put_padded_unsigned, put_prefixed_hex, put_signed, put_unsigned};
use tep_core::{ByteOrder, Sink};
use tep_file::{Event, Trace, unstable};

use super::context::Context;

/// Far deeper than the kernel traces. It bounds the indentation of a damaged record.
const DEEPEST: usize = 4096;
/// Results from here up to -1 are error numbers.
const LEAST_ERROR: i64 = -4095;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GraphOptions {
    pub name_at_exit: bool,
    pub depth: bool,
    pub skip_result: bool,
    pub decimal_result: bool,
    pub hex_result: bool,
}

/// The fields of a call or of a return.
pub(super) struct Graph {
    function: Layout,
    depth: Layout,
    is_call: bool,
    arguments: Option<Layout>,
    caller: Option<Layout>,
    exit: ExitFields,
}

struct ExitFields {
    type_index: usize,
    function: Layout,
    call_time: Layout,
    return_time: Layout,
    result: Option<Layout>,
}

/// What a return says about its call.
#[derive(Clone, Copy, Debug)]
pub(super) struct Return {
    duration: u64,
    result: Option<u64>,
}

impl ExitFields {
    fn of(trace: &Trace) -> Option<Self> {
        let kind = trace.event_type("ftrace:funcgraph_exit").ok()?;
        let layout = |name: &[u8]| Some(unstable::format(kind)?.field(name)?.layout);
        Some(Self {
            type_index: kind.index(),
            function: layout(b"func")?,
            call_time: layout(b"calltime")?,
            return_time: layout(b"rettime")?,
            result: layout(b"retval"),
        })
    }

    fn read(&self, record: &[u8], order: ByteOrder) -> Option<Return> {
        let end = self.return_time.unsigned(record, order)?;
        Some(Return {
            duration: end.wrapping_sub(self.call_time.unsigned(record, order)?),
            result: self.result.and_then(|result| result.unsigned(record, order)),
        })
    }
}

impl Graph {
    /// `None` for any other event, and for one that lacks the usual fields.
    pub fn of(format: &EventFormat, trace: &Trace) -> Option<Self> {
        let is_call =
            format.is_ftrace("funcgraph_entry") || format.is_ftrace("fgraph_retaddr_entry");
        if !is_call && !format.is_ftrace("funcgraph_exit") {
            return None;
        }
        let layout = |name: &[u8]| format.field(name).map(|field| field.layout);
        Some(Self {
            function: layout(b"func")?,
            depth: layout(b"depth")?,
            is_call,
            arguments: layout(b"args"),
            caller: layout(b"retaddr"),
            exit: ExitFields::of(trace)?,
        })
    }

    /// If `next`, which follows `call` in its buffer, is its return, the two share a line.
    pub fn ends(&self, call: &Event<'_>, next: &Event<'_>, order: ByteOrder) -> Option<Return> {
        self.depth.unsigned(call.bytes(), order)?;
        let is_its_return = self.is_call
            && next.event_type().index() == self.exit.type_index
            && (next.cpu(), next.pid()) == (call.cpu(), call.pid())
            && self.exit.function.unsigned(next.bytes(), order)?
                == self.function.unsigned(call.bytes(), order)?;
        self.exit.read(next.bytes(), order).filter(|_| is_its_return)
    }

    /// Prints a return, an open call, or a call with its `ending`. A record that is too short for
    /// its fields prints nothing and gives `None`.
    #[inline(never)]
    pub fn print(
        &self,
        event: &Event<'_>,
        ending: Option<Return>,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let (record, kernel) = (event.bytes(), context.kernel_of(event));
        let (order, options) = (context.machine.order, context.settings.graph);
        let function = self.function.unsigned(record, order)?;
        let depth = self.depth.unsigned(record, order)? as i32;
        let ending = if self.is_call { ending } else { Some(self.exit.read(record, order)?) };
        let name_of = |address| kernel.symbols.find(address).map(|symbol| symbol.name);
        let put_depth = |out: &mut Vec<u8>| {
            if options.depth {
                out.put(b" (");
                put_signed(depth.into(), out);
                out.put_byte(b')');
            }
        };

        put_duration(ending.map(|ending| ending.duration), out);
        out.fill(b' ', 2 * (depth.max(0) as usize).min(DEEPEST));
        if self.is_call {
            self.put_call(record, name_of(function), function, context, out);
            let caller = self.caller.and_then(|caller| name_of(caller.unsigned(record, order)?));
            if ending.is_some() {
                out.put_byte(b';');
                put_depth(out);
                put_comment(b"<-", caller, out);
            } else {
                put_comment(b"<-", caller, out);
                out.put(b" {");
                put_depth(out);
            }
        } else {
            out.put_byte(b'}');
            if options.name_at_exit {
                // Without a name, trace-cmd ends the line here.
                let Some(name) = name_of(function) else { return Some(()) };
                put_comment(b"", Some(name), out);
            }
            put_depth(out);
        }
        if let Some(result) = ending.and_then(|ending| ending.result) {
            put_result(result, options, out);
        }
        Some(())
    }

    /// A function without a name shows as its `address`. trace-cmd 3.4 gives that only for a leaf.
    fn put_call(
        &self,
        record: &[u8],
        name: Option<&[u8]>,
        address: u64,
        context: &Context<'_>,
        out: &mut Vec<u8>,
    ) {
        if let Some(name) = name {
            out.put(name);
            out.put_byte(b'(');
            let registers = self.arguments.and_then(|field| record.get(field.offset as usize..));
            if let Some(registers) = registers {
                put_arguments(context.kernel.types(), name, registers, context.machine, out);
            }
        } else {
            put_hex(address, out);
            out.put_byte(b'(');
        }
        out.put_byte(b')');
    }
}

/// The column up to the bar: a mark for a long call, and microseconds.
fn put_duration(nanoseconds: Option<u64>, out: &mut Vec<u8>) {
    const NUMBER_WIDTH: usize = 7;
    let Some(nanoseconds) = nanoseconds else { return out.put(b"             |  ") };
    let mark = match nanoseconds {
        ..=10_000 | u64::MAX => b' ',
        10_001..=100_000 => b'+',
        100_001..=1_000_000 => b'!',
        1_000_001..=1_000_000_000 => b'#',
        _ => b'$',
    };
    out.put(&[mark, b' ']);
    let start = out.len();
    put_unsigned(nanoseconds / 1000, out);
    if out.len() - start < NUMBER_WIDTH {
        out.put_byte(b'.');
        put_padded_unsigned(nanoseconds % 1000, 3, b'0', out);
    }
    let padding = NUMBER_WIDTH.saturating_sub(out.len() - start);
    out.put(b" us ");
    out.fill(b' ', padding);
    out.put(b"|  ");
}

fn put_comment(lead: &[u8], name: Option<&[u8]>, out: &mut Vec<u8>) {
    if let Some(name) = name {
        [b" /* ", lead, name, b" */"].iter().for_each(|part| out.put(part));
    }
}

fn put_result(result: u64, options: GraphOptions, out: &mut Vec<u8>) {
    if options.skip_result {
        return;
    }
    out.put(b" (ret=");
    let is_error = (LEAST_ERROR..0).contains(&(result as i64));
    if options.decimal_result || (is_error && !options.hex_result) {
        put_signed(result as i64, out);
    } else {
        put_prefixed_hex(result, out);
    }
    out.put_byte(b')');
}
