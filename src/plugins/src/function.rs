//! The function plugin: the function tracer's records, kernel stacks and raw markers.

use crate::handler::{Effect, Handler, Need, Outcome, number, tail};
use crate::host::{Options, Symbol};
use crate::line::Line;

const CALL: &[Need] = &[number(c"ip"), number(c"parent_ip"), tail(c"args").optional()];
const REPEATS: &[Need] = &[
    number(c"ip"),
    number(c"parent_ip"),
    number(c"count"),
    number(c"top_delta_ts"),
    number(c"bottom_delta_ts"),
];
const STACK: &[Need] = &[tail(c"caller"), number(c"size").optional()];

pub(crate) const HANDLERS: &[Handler] = &[
    Handler::new(c"ftrace", c"function", CALL, function).changing(Effect::CallStacks),
    Handler::new(c"ftrace", c"kernel_stack", STACK, kernel_stack),
    Handler::new(c"ftrace", c"raw_data", &[number(c"id"), tail(c"buf")], raw_data),
    Handler::new(c"ftrace", c"func_repeats", REPEATS, repeats).changing(Effect::CallStacks),
];

/// No architecture records fewer argument registers; a shorter tail is padding.
const FEWEST_ARGUMENTS: usize = 3;

fn function(line: &mut Line<'_, '_>) -> Outcome {
    let [_, _, arguments] = line.fields();
    call(line, line.tail(arguments));
    Outcome::Done
}

fn call(line: &mut Line<'_, '_>, arguments: &[u8]) {
    let [ip, parent_ip] = line.fields();
    let (address, return_address) = (line.unsigned(ip), line.unsigned(parent_ip));
    let options = line.host.options();
    let callee = line.host.symbol(address);
    let wants_caller = options.indent || options.parent;
    let caller = wants_caller.then(|| line.host.symbol(return_address)).flatten();

    if let Some(caller) = caller.filter(|_| options.indent) {
        let depth = line.host.enter_call(line.record.cpu, caller.name, callee.map(|it| it.name));
        line.spaces(3 * depth);
    }
    place(line, address, callee, options);

    let width = if ip.is_some_and(|ip| ip.size == 4) { 4 } else { 8 };
    if arguments.len() >= FEWEST_ARGUMENTS * width {
        line.text("(");
        if let (Some(callee), Some(values)) =
            (callee, arguments.get(..arguments.len() & !(width - 1)))
        {
            line.flush();
            line.host.put_arguments(callee.name, values, width);
        }
        line.text(")");
    }
    if options.parent {
        line.text(" <-- ");
        place(line, return_address, caller, options);
    }
}

#[inline]
fn place(line: &mut Line<'_, '_>, address: u64, symbol: Option<Symbol<'_>>, options: Options) {
    let Some(symbol) = symbol else {
        line.text("0x").hex(address);
        return;
    };
    line.bytes(symbol.name);
    if options.offset {
        line.text("+0x").hex(address.wrapping_sub(symbol.start)).text(" ");
    }
}

fn repeats(line: &mut Line<'_, '_>) -> Outcome {
    let [_, _, count, top, bottom] = line.fields();
    let (count, delta) = (line.unsigned(count), line.unsigned(top) << 32 | line.unsigned(bottom));
    call(line, &[]);
    line.text(" (count: ").decimal(count).text("  last_ts: ").flush();
    line.host.put_time(line.record.time.wrapping_sub(delta));
    line.text(")");
    Outcome::Done
}

fn kernel_stack(line: &mut Line<'_, '_>) -> Outcome {
    let [callers, count] = line.fields();
    let (options, width) = (line.host.options(), line.host.long_size());
    line.text("<stack trace >\n");
    // Some kernels reserve more words than they count, and leave old data in them. The oldest have
    // no count, and end the stack with a word of ones.
    let count = usize::try_from(line.signed(count)).ok().filter(|&count| count > 0);
    let (frames, order) = (line.tail(callers), line.record.order());
    let words =
        (0..count.unwrap_or(usize::MAX)).map_while(|at| order.read(frames, at * width, width));
    for address in words.take_while(|&word| word as u32 != u32::MAX) {
        line.text("=> ");
        match line.host.symbol(address) {
            None => line.hex(address).text("\n"),
            symbol => {
                place(line, address, symbol, options);
                line.text(" (").hex(address).text(")\n")
            }
        };
    }
    Outcome::Done
}

fn raw_data(line: &mut Line<'_, '_>) -> Outcome {
    let [id, data] = line.fields();
    let id = line.unsigned(id);
    line.text("# ").hex(id);
    for &byte in line.tail(data) {
        line.text(" ").padded_hex(byte.into(), 2);
    }
    Outcome::Done
}
