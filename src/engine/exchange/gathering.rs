//! The pieces of a request body that wait in the engine, so that they can cross as one.
//! They cost memory in proportion to the bytes that have come, whatever the client has promised.

use bytes::{Bytes, BytesMut};

/// A smaller piece is copied, since it would keep a protocol's whole buffer alive.
const MIN_KEPT_PIECE: usize = 32 * 1024;

#[derive(Default)]
pub(super) struct Gathering {
    pieces: Vec<Bytes>,
    /// Follows `pieces`.
    small_pieces: BytesMut,
}

impl Gathering {
    pub fn push(&mut self, piece: Bytes) {
        if piece.len() < MIN_KEPT_PIECE {
            return self.small_pieces.extend_from_slice(&piece);
        }
        self.seal();
        self.pieces.push(piece);
    }

    fn seal(&mut self) {
        if !self.small_pieces.is_empty() {
            self.pieces.push(std::mem::take(&mut self.small_pieces).freeze());
        }
    }

    pub fn into_pieces(mut self) -> Vec<Bytes> {
        self.seal();
        self.pieces
    }
}
