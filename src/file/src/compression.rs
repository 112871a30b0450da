//! The blocks that trace.dat compresses one by one.

use std::io::{self, Read};

/// A block of at most this size is allocated as declared, before anything confirms its size.
const TRUSTED_SIZE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Zstd,
    Zlib,
}

/// Keeps zstd's tables from one block to the next.
#[derive(Default)]
pub(crate) struct Decompressor(Option<zstd::bulk::Decompressor<'static>>);

impl Decompressor {
    /// Decompresses a block that is declared to hold `size` bytes.
    pub fn block(&mut self, kind: Compression, packed: &[u8], size: usize) -> io::Result<Vec<u8>> {
        let mut block = Vec::new();
        let confirmed = || {
            zstd::zstd_safe::get_frame_content_size(packed).is_ok_and(|n| n == Some(size as u64))
        };
        if kind == Compression::Zstd && (size <= TRUSTED_SIZE || confirmed()) {
            block.try_reserve_exact(size)?;
            let zstd = match &mut self.0 {
                Some(zstd) => zstd,
                none => none.insert(zstd::bulk::Decompressor::new()?),
            };
            zstd.decompress_to_buffer(packed, &mut block)?;
        } else {
            stream(kind, packed, size + 1, &mut block)?;
        }
        if block.len() != size {
            return Err(io::Error::other(format!("it does not hold the {size} bytes declared")));
        }
        Ok(block)
    }
}

/// As much as can be had of a block whose end is missing.
pub(crate) fn start_of_block(kind: Compression, packed: &[u8], size: usize) -> Vec<u8> {
    let mut block = Vec::new();
    // The error is the missing end, which the caller reports.
    let _ = stream(kind, packed, size, &mut block);
    block
}

fn stream(kind: Compression, packed: &[u8], most: usize, out: &mut Vec<u8>) -> io::Result<usize> {
    out.try_reserve_exact(most.min(TRUSTED_SIZE))?;
    match kind {
        Compression::Zstd => zstd::Decoder::with_buffer(packed)?.take(most as u64).read_to_end(out),
        Compression::Zlib => {
            flate2::bufread::ZlibDecoder::new(packed).take(most as u64).read_to_end(out)
        }
    }
}
