//! The hrtimer plugin.

use tep_bytes::Layout;

use crate::handler::{Handler, Need, Outcome, number};
use crate::line::Line;

const TIMER: Need = number(c"hrtimer").once_named(c"timer");
const CALLBACK: Need = number(c"function").optional();
const START: &[Need] = &[TIMER, CALLBACK, number(c"expires"), number(c"softexpires")];

pub(crate) const HANDLERS: &[Handler] = &[
    Handler::new(c"timer", c"hrtimer_expire_entry", &[TIMER, CALLBACK, number(c"now")], expire),
    Handler::new(c"timer", c"hrtimer_start", START, start),
];

fn expire(line: &mut Line<'_, '_>) -> Outcome {
    let [timer, function, now] = line.fields();
    let [timer, now] = [timer, now].map(|field| line.unsigned(field));
    line.text("hrtimer=0x").hex(timer).text(" now=").decimal(now);
    callback(line, function);
    Outcome::Done
}

fn start(line: &mut Line<'_, '_>) -> Outcome {
    let [timer, function, expires, soft] = line.fields();
    let [timer, expires, soft] = [timer, expires, soft].map(|field| line.unsigned(field));
    line.text("hrtimer=0x").hex(timer);
    callback(line, function);
    line.text(" expires=").decimal(expires).text(" softexpires=").decimal(soft);
    Outcome::Done
}

fn callback(line: &mut Line<'_, '_>, function: &Option<Layout>) {
    if function.is_none() {
        return;
    }
    let address = line.unsigned(function);
    line.text(" function=");
    match line.host.symbol(address) {
        Some(symbol) => line.bytes(symbol.name).text("/0x").hex(address.wrapping_sub(symbol.start)),
        None => line.text("0x").padded_hex(address, 8),
    };
}
