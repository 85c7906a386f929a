//! Compresses the messages that one socket sends (RFC 7692, section 7.2.1).
//!
//! yawc's own compressor is not used: it stops at the first buffer that ends like a flush, which
//! cuts short a message of incompressible data that holds those four bytes.

use super::{Message, frames};
use crate::engine::channel::protocol::{MAX_WINDOW_BITS, MIN_WINDOW_BITS};
use bytes::Bytes;
use flate2::{Compress, Compression, FlushCompress};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Small messages are compressed on the event loop, so it must be quick.
const LEVEL: Compression = Compression::new(3);
pub const WINDOW_SIZES: usize = (MAX_WINDOW_BITS - MIN_WINDOW_BITS + 1) as usize;
/// How a flush ends. The receiver puts it back.
const FLUSH_MARKER: [u8; 4] = [0, 0, 0xff, 0xff];

// For the sockets that keep no context between messages, by window bits.
thread_local!(static SHARED: RefCell<BTreeMap<u8, Compress>> = const { RefCell::new(BTreeMap::new()) });

pub struct Deflater {
    window_bits: u8,
    keeps_context: bool,
    /// Made for the first message.
    context: Option<Box<Compress>>,
}

impl Deflater {
    /// `agreement` is the `Sec-WebSocket-Extensions` of the reply.
    pub fn new(agreement: &str) -> Self {
        let mut terms = agreement.split(';').map(str::trim);
        let window_bits = terms.clone().find_map(|term| term.strip_prefix("server_max_window_bits=")?.parse().ok());
        let keeps_context = terms.all(|term| term != "server_no_context_takeover");
        Self {
            window_bits: window_bits.unwrap_or(MAX_WINDOW_BITS).clamp(MIN_WINDOW_BITS, MAX_WINDOW_BITS),
            keeps_context,
            context: None,
        }
    }

    /// Deflaters with the same key give the same output for a message. It is below `WINDOW_SIZES`.
    pub fn sharing_key(&self) -> Option<usize> {
        (!self.keeps_context).then_some((self.window_bits - MIN_WINDOW_BITS).into())
    }

    pub fn frame(&mut self, message: &Message) -> Option<Bytes> {
        let payload = match (message.data.is_empty(), message.part.ends_message()) {
            // The start of an empty block, which the marker completes (section 7.2.3.6).
            (true, true) => vec![0],
            (true, false) => Vec::new(),
            (false, true) => self.compress(&message.data)?,
            (false, false) => [&self.compress(&message.data)?[..], &FLUSH_MARKER].concat(),
        };
        Some(frames::deflated(message, &payload))
    }

    fn compress(&mut self, data: &[u8]) -> Option<Vec<u8>> {
        let make = || Compress::new_with_window_bits(LEVEL, false, self.window_bits);
        if self.keeps_context {
            return flushed(self.context.get_or_insert_with(|| Box::new(make())), data);
        }
        SHARED.with_borrow_mut(|shared| {
            let context = shared.entry(self.window_bits).or_insert_with(make);
            context.reset();
            flushed(context, data)
        })
    }
}

fn flushed(context: &mut Compress, data: &[u8]) -> Option<Vec<u8>> {
    let (start, mut out) = (context.total_in(), Vec::new());
    // A flush is complete once it leaves room to spare.
    while out.len() == out.capacity() {
        out.reserve(64 + data.len() / 4);
        context.compress_vec(&data[(context.total_in() - start) as usize..], &mut out, FlushCompress::Sync).ok()?;
    }
    let length = out.strip_suffix(&FLUSH_MARKER)?.len();
    out.truncate(length);
    Some(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use flate2::{Decompress, FlushDecompress};

    #[test]
    fn messages_of_every_length_and_entropy_inflate_to_themselves() {
        let mut random = fastrand::Rng::with_seed(3);
        for terms in ["", "; server_no_context_takeover", "; server_max_window_bits=9"] {
            let mut deflater = Deflater::new(&format!("permessage-deflate{terms}"));
            let mut inflater = Decompress::new(false);
            for length in (1..600).chain([70_000, 300_000]) {
                let most = random.u8(..);
                let data: Vec<u8> = (0..length).map(|_| random.u8(..=most)).collect();
                let wire = [deflater.compress(&data).unwrap(), FLUSH_MARKER.to_vec()].concat();
                let mut inflated = Vec::with_capacity(length + 1);
                inflater.decompress_vec(&wire, &mut inflated, FlushDecompress::Sync).unwrap();
                assert!(inflated == data, "{terms}: {length}");
            }
        }
    }
}
