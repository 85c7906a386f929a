//! The frames that a JavaScript thread sends to one socket in a row, which cross as one command.
//!
//! The command is posted with the first frame, and later ones join until the loop takes them. So no
//! frame waits for a flush that a slow handler could put off.

use super::{Opcode, frames};
use crate::engine::runtime::table::Handle;
use bytes::BytesMut;
use parking_lot::Mutex;
use std::sync::Arc;

/// It stops growing here, so that little is moved when it does.
const MAX_SIZE: usize = 32 * 1024;

pub struct Burst {
    socket: Handle,
    /// Empty once the loop has taken them.
    frames: Mutex<BytesMut>,
}

impl Burst {
    /// Also gives the size of the frame.
    pub fn new(socket: Handle, opcode: Opcode, data: &[u8]) -> (Arc<Self>, usize) {
        let mut frames = BytesMut::new();
        frames::append_whole(opcode, data, &mut frames);
        let size = frames.len();
        (Arc::new(Self { socket, frames: Mutex::new(frames) }), size)
    }

    /// Gives the size of the frame, or `None` if it needs a burst of its own.
    pub fn add(&self, socket: Handle, opcode: Opcode, data: &[u8]) -> Option<usize> {
        let frames = &mut *(socket == self.socket).then(|| self.frames.lock())?;
        let before = frames.len();
        (before > 0 && before + data.len() <= MAX_SIZE).then(|| {
            if frames.capacity() < before + frames::LONGEST_HEAD + data.len() {
                frames.reserve((4 * before).min(MAX_SIZE - before));
            }
            frames::append_whole(opcode, data, frames);
            frames.len() - before
        })
    }

    pub fn take(&self) -> BytesMut {
        std::mem::take(&mut self.frames.lock())
    }
}
