//! What perf recorded beside a payload.

use tep_core::Sink;
use tep_core::printf::{put_hex, put_prefixed_hex, put_unsigned};
use tep_file::{Location, Sample};

use crate::terminal::put_on_one_line;

/// A counter has no payload, so its line shows what perf sampled.
#[inline(never)]
pub(super) fn print_counter(sample: &Sample, out: &mut Vec<u8>) {
    let start = out.len();
    let name = |name: &[u8], out: &mut Vec<u8>| {
        out.put_block(b" ", usize::from(out.len() > start));
        out.put(name);
    };
    if let Some(period) = sample.period {
        name(b"period=", out);
        put_unsigned(period, out);
    }
    if let Some(ip) = sample.ip {
        name(b"ip=", out);
        put_prefixed_hex(ip, out);
        if let Some(function) = sample.ip_location.function() {
            out.put(b" (");
            put_on_one_line(function.as_bytes(), out);
            if let Some(offset @ 1..) = sample.ip_location.offset() {
                out.put_byte(b'+');
                put_prefixed_hex(offset, out);
            }
            out.put_byte(b')');
        }
        put_binary(&sample.ip_location, out);
    }
    if let Some(address) = sample.address {
        name(b"addr=", out);
        put_prefixed_hex(address, out);
    }
}

/// Prints a sample's call chain as the function plugin prints a kernel stack, with each binary.
#[inline(never)]
pub(super) fn print_call_chain(sample: &Sample, out: &mut Vec<u8>) {
    let unknown = Location::default();
    for (depth, &address) in sample.call_chain.iter().enumerate() {
        let location = sample.locations.get(depth).unwrap_or(&unknown);
        out.put(b"=> ");
        match location.function() {
            Some(function) => {
                put_on_one_line(function.as_bytes(), out);
                out.put(b" (");
                put_hex(address, out);
                out.put_byte(b')');
            }
            None => put_hex(address, out),
        }
        put_binary(location, out);
        out.put_byte(b'\n');
    }
}

fn put_binary(location: &Location, out: &mut Vec<u8>) {
    if let Some(binary) = location.binary() {
        out.put(b" in ");
        put_on_one_line(binary, out);
    }
}
