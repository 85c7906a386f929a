//! Frames that the socket has not yet taken. An empty outbox holds no buffer.

use bytes::{Buf, Bytes, BytesMut};
use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use tokio::io::AsyncWrite;

/// A broadcast frame up to this size is copied, and a larger one is shared by its subscribers.
const MAX_COPIED: usize = 1024;
/// The tail stops growing here, so that a long backlog is never moved or held in one piece.
const MAX_TAIL: usize = 64 * 1024;
const MAX_PARTS: usize = 64;

#[derive(Default)]
pub struct Outbox {
    sealed: VecDeque<Bytes>,
    sealed_length: usize,
    tail: BytesMut,
}

impl Outbox {
    pub fn len(&self) -> usize {
        self.sealed_length + self.tail.len()
    }

    /// Where the next frame is to be written.
    pub fn tail(&mut self) -> &mut BytesMut {
        if self.tail.len() >= MAX_TAIL {
            self.seal_tail();
        }
        &mut self.tail
    }

    pub fn push(&mut self, frame: &Bytes) {
        if frame.len() <= MAX_COPIED {
            self.tail().extend_from_slice(frame);
        } else {
            self.seal_tail();
            self.seal(frame.clone());
        }
    }

    pub fn push_own(&mut self, frames: BytesMut) {
        if self.tail.is_empty() {
            self.tail = frames;
        } else {
            self.push(&frames.freeze());
        }
    }

    fn seal_tail(&mut self) {
        if !self.tail.is_empty() {
            let tail = std::mem::take(&mut self.tail).freeze();
            self.seal(tail);
        }
    }

    fn seal(&mut self, piece: Bytes) {
        self.sealed_length += piece.len();
        self.sealed.push_back(piece);
    }

    /// Ready once `sink` has taken everything.
    pub fn poll_write(&mut self, mut sink: Pin<&mut impl AsyncWrite>, cx: &mut Context) -> Poll<io::Result<()>> {
        while self.len() > 0 {
            let written = ready!(if self.sealed.is_empty() {
                sink.as_mut().poll_write(cx, &self.tail)
            } else {
                let mut parts = [IoSlice::new(&[]); MAX_PARTS];
                let pieces = self.sealed.iter().map(|piece| &piece[..]).chain([&self.tail[..]]);
                let count = parts.iter_mut().zip(pieces).map(|(part, piece)| *part = IoSlice::new(piece)).count();
                sink.as_mut().poll_write_vectored(cx, &parts[..count])
            })?;
            if written == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
            self.advance(written);
        }
        *self = Self::default();
        Poll::Ready(Ok(()))
    }

    fn advance(&mut self, mut written: usize) {
        while let Some(first) = self.sealed.front_mut() {
            let taken = written.min(first.len());
            first.advance(taken);
            self.sealed_length -= taken;
            written -= taken;
            if !first.is_empty() {
                return;
            }
            self.sealed.pop_front();
        }
        self.tail.advance(written);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::task::Waker;
    use tokio::io::{AsyncRead, ReadBuf};

    #[test]
    fn frames_leave_whole_and_in_order_through_a_socket_of_any_size() {
        let mut random = fastrand::Rng::with_seed(11);
        let cx = &mut Context::from_waker(Waker::noop());
        for _ in 0..50 {
            let (mut near, mut far) = tokio::io::duplex(random.usize(1..20_000));
            let (mut outbox, mut sent, mut received) = (Outbox::default(), vec![], vec![]);
            let mut frames_left = 150;
            while frames_left > 0 || outbox.len() > 0 {
                for _ in 0..random.usize(..=frames_left) {
                    let frame = Bytes::from(vec![random.u8(..); random.usize(1..3 * MAX_COPIED)]);
                    match random.u8(..3) {
                        0 => outbox.push(&frame),
                        1 => outbox.push_own(frame[..].into()),
                        _ => outbox.tail().extend_from_slice(&frame),
                    }
                    sent.extend_from_slice(&frame);
                    frames_left -= 1;
                }
                _ = outbox.poll_write(Pin::new(&mut near), cx);
                let mut space = [0; 20_000];
                let mut buffer = ReadBuf::new(&mut space);
                _ = Pin::new(&mut far).poll_read(cx, &mut buffer);
                received.extend_from_slice(buffer.filled());
                assert_eq!(outbox.len(), sent.len() - received.len());
            }
            assert!(received == sent);
        }
    }
}
