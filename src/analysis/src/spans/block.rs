//! The spans of requests to block devices.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::decode::Request;
use super::ledger::{At, Ledger};
use super::{Detail, Kind, Name, Span, Status};

/// A request's device, sector and operation. A flush has sector 0, as other requests may.
type Key = (u32, u64, Operation);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Read,
    Write,
    Discard,
    Flush,
    Other,
}

impl Operation {
    /// `flags` has an optional `F` for a flush beforehand, a letter for the operation, and modifiers.
    pub fn of(flags: &[u8]) -> Self {
        match flags {
            [b'R', ..] | [b'F', b'R', ..] => Self::Read,
            [b'W', ..] | [b'F', b'W', ..] => Self::Write,
            [b'D', ..] | [b'F', b'D', ..] => Self::Discard,
            [b'F', ..] => Self::Flush,
            _ => Self::Other,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Discard => "discard",
            Self::Flush => "flush",
            Self::Other => "other",
        }
    }
}

#[derive(Default)]
pub(super) struct Block {
    issued: HashMap<Key, Span>,
    names: HashMap<(u32, Operation), Name>,
}

impl Block {
    fn open(&mut self, request: &Request, error: Option<i32>, at: At, out: &mut Ledger) -> Span {
        let Request { device, sector, sectors, flags } = *request;
        let operation = Operation::of(flags);
        let name = *self.names.entry((device, operation)).or_insert_with(|| {
            out.names.of(format!("{} {}", device_text(device), operation.name()).as_bytes())
        });
        let detail = Detail::Block { device, sector, sectors, flags: out.names.of(flags), error };
        out.open(Kind::Block, name, detail, at)
    }

    pub fn issue(&mut self, request: &Request, at: At, out: &mut Ledger) {
        let span = self.open(request, None, at, out);
        // A request that the driver gave back is issued again.
        if let Some(earlier) = self.issued.insert(key(request), span) {
            out.abandon(earlier, at.time, Status::Unfinished);
        }
    }

    pub fn complete(&mut self, request: &Request, error: Option<i32>, at: At, out: &mut Ledger) {
        let key = key(request);
        match self.issued.remove(&key) {
            Some(mut span) => {
                if let Detail::Block { error: own, .. } = &mut span.detail {
                    *own = error;
                }
                out.close(&mut span, at);
                out.give(span);
            }
            // A write with a flush completes once more, without data, after both parts have.
            None if request.sectors == 0 && key.2 == Operation::Write => {}
            None => {
                let span = self.open(request, error, at, out);
                out.give_without_start(span, FixedState::default().hash_one(key), 0);
            }
        }
    }

    pub fn abandon_all(&mut self, time: u64, status: Status, out: &mut Ledger) {
        for (key, span) in std::mem::take(&mut self.issued) {
            out.expect_end(Kind::Block, FixedState::default().hash_one(key), status);
            out.abandon(span, time, status);
        }
    }
}

/// `major,minor`, as the kernel's text has it.
pub(super) fn device_text(device: u32) -> String {
    format!("{},{}", device >> 20, device & 0xf_ffff)
}

fn key(request: &Request) -> Key {
    (request.device, request.sector, Operation::of(request.flags))
}
