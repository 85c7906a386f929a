//! A request body over HTTP/2. The client's window reopens only as the body is read.

use bytes::Bytes;
use h2::RecvStream;
use hyper::body::{Body, Frame, SizeHint};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker, ready};

/// Frames that wait are joined into pieces of this size.
const PIECE_SIZE: usize = 16 * 1024;

/// What has arrived of a body and has not been read.
pub(super) struct Inbox {
    stream: RecvStream,
    /// They come before the frames that h2 has.
    pieces: VecDeque<Vec<u8>>,
    reader: Waker,
}

impl Inbox {
    pub fn new(stream: RecvStream) -> Self {
        Self { stream, pieces: VecDeque::new(), reader: Waker::noop().clone() }
    }

    /// Copies the waiting frames out of h2, where even the smallest keeps a whole read buffer alive.
    pub fn compact(&mut self) {
        // h2 repeats an error or the end to the reader, and keeps only the last waker that it is given.
        while let Poll::Ready(Some(Ok(data))) = self.stream.poll_data(&mut Context::from_waker(&self.reader)) {
            match self.pieces.back_mut() {
                Some(last) if last.len() + data.len() <= PIECE_SIZE => last.extend_from_slice(&data),
                last => {
                    last.into_iter().for_each(Vec::shrink_to_fit);
                    self.pieces.push_back(data.to_vec());
                }
            }
        }
    }

    /// How much of the connection's window it takes up.
    pub fn unread(&mut self) -> usize {
        self.stream.flow_control().used_capacity()
    }

    fn poll_frame(&mut self, cx: &mut Context) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        self.reader.clone_from(cx.waker());
        let data = match self.pieces.pop_front() {
            Some(piece) => Some(piece.into()),
            None => ready!(self.stream.poll_data(cx)).transpose()?,
        };
        if let Some(data) = data {
            _ = self.stream.flow_control().release_capacity(data.len());
            return Poll::Ready(Some(Ok(Frame::data(data))));
        }
        self.stream.poll_trailers(cx).map(|trailers| trailers.map(|fields| fields.map(Frame::trailers)).transpose())
    }
}

impl Drop for Inbox {
    /// h2 would count the pieces against the window until the reply is over too.
    fn drop(&mut self) {
        _ = self.stream.flow_control().release_capacity(self.pieces.iter().map(Vec::len).sum());
    }
}

pub(super) type SharedInbox = Rc<RefCell<Inbox>>;

pub(super) struct Upload {
    /// `None` if the request ended with its head.
    pub inbox: Option<SharedInbox>,
    /// h2 resets a stream that does not keep to it.
    pub length: Option<u64>,
}

impl Body for Upload {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        self.inbox.as_ref().map_or(Poll::Ready(None), |inbox| inbox.borrow_mut().poll_frame(cx))
    }

    fn is_end_stream(&self) -> bool {
        self.inbox.is_none()
    }

    fn size_hint(&self) -> SizeHint {
        self.length.map(SizeHint::with_exact).unwrap_or_default()
    }
}
