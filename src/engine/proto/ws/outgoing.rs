//! A message on its way to one socket or many, framed once for all that can share a frame.

use super::deflater::{Deflater, WINDOW_SIZES};
use super::{Message, Opcode, Part, frames};
use bytes::Bytes;
use std::sync::{Arc, OnceLock};

pub struct Outgoing {
    pub message: Message,
    /// A publication may be missed by a slow socket. A message that was sent to it may not.
    pub is_publication: bool,
    plain: OnceLock<Bytes>,
    /// By the sharing key of the deflater. Boxed, because most messages need none.
    deflated: OnceLock<Box<[OnceLock<Option<Bytes>>; WINDOW_SIZES]>>,
}

impl Outgoing {
    pub fn new(message: Message, is_publication: bool) -> Arc<Self> {
        Arc::new(Self { message, is_publication, plain: OnceLock::new(), deflated: OnceLock::new() })
    }

    /// For frames that need no more work, but must keep their place among those that do.
    pub fn framed(frames: Bytes) -> Arc<Self> {
        let message = Message { opcode: Opcode::Binary, part: Part::Whole, compress: false, data: frames.clone() };
        Arc::new(Self { message, is_publication: false, plain: frames.into(), deflated: OnceLock::new() })
    }

    pub fn plain(&self) -> &Bytes {
        self.plain.get_or_init(|| frames::plain(&self.message))
    }

    /// Whether `frame_for` would have nothing to compress.
    pub fn is_framed_for(&self, deflater: &Deflater) -> bool {
        let shared = self.deflated.get().zip(deflater.sharing_key());
        !self.message.is_compressible() || shared.is_some_and(|(frames, key)| frames[key].get().is_some())
    }

    /// `None` if compression failed. It waits for a thread that is making the same frame, so the
    /// event loop may ask only for a frame that it could afford to make itself.
    pub fn frame_for(&self, deflater: &mut Deflater) -> Option<Bytes> {
        if !self.message.is_compressible() {
            return Some(self.plain().clone());
        }
        match deflater.sharing_key().filter(|_| self.is_publication) {
            Some(key) => {
                self.deflated.get_or_init(Box::default)[key].get_or_init(|| deflater.frame(&self.message)).clone()
            }
            None => deflater.frame(&self.message),
        }
    }
}
