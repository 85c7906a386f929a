//! quinn as h3 sees it. The h3-quinn crate does this too, but it panics when a stream is stopped
//! during a read, ends a dropped reply as if it were whole, and hides a client's cancelling.

use super::frames::Frames;
use bytes::{Buf, Bytes};
use h3::error::Code;
use h3::quic::{self, ConnectionErrorIncoming, StreamErrorIncoming, StreamId, WriteBuf};
use quinn::{ConnectionError, VarInt, WriteError};
use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

/// A head may be this many times the limit and still be read, so that it gets its 431.
const HEAD_ALLOWANCE: u64 = 4;

type Outcome<T> = Poll<Result<T, StreamErrorIncoming>>;
type Underway<T> = Option<Pin<Box<dyn Future<Output = Result<T, ConnectionError>>>>>;

pub(super) fn code(code: Code) -> VarInt {
    VarInt::from_u64(code.value()).unwrap_or(VarInt::MAX)
}

pub(super) fn stream_id(id: quinn::StreamId) -> StreamId {
    u64::from(id).try_into().expect("both crates hold a stream's number in 62 bits")
}

fn connection_error(error: ConnectionError) -> ConnectionErrorIncoming {
    match error {
        ConnectionError::ApplicationClosed(close) => {
            ConnectionErrorIncoming::ApplicationClose { error_code: close.error_code.into() }
        }
        ConnectionError::TimedOut => ConnectionErrorIncoming::Timeout,
        other => ConnectionErrorIncoming::Undefined(Arc::new(other)),
    }
}

pub(super) fn stream_error(error: ConnectionError) -> StreamErrorIncoming {
    StreamErrorIncoming::ConnectionErrorIncoming { connection_error: connection_error(error) }
}

/// The connection, for its unidirectional streams. The session accepts the others.
pub(super) struct Link {
    quic: quinn::Connection,
    accepting: Underway<quinn::RecvStream>,
    opening: Underway<quinn::SendStream>,
}

impl Link {
    pub fn new(quic: quinn::Connection) -> Self {
        Self { quic, accepting: None, opening: None }
    }
}

impl quic::Connection<Bytes> for Link {
    type RecvStream = Frames;
    type OpenStreams = Self;

    fn poll_accept_recv(&mut self, cx: &mut Context) -> Poll<Result<Frames, ConnectionErrorIncoming>> {
        let accepting = self.accepting.get_or_insert_with(|| {
            let quic = self.quic.clone();
            Box::pin(async move { quic.accept_uni().await })
        });
        let accepted = ready!(accepting.as_mut().poll(cx));
        self.accepting = None;
        Poll::Ready(accepted.map(Frames::of_unidirectional).map_err(connection_error))
    }

    fn poll_accept_bidi(&mut self, _: &mut Context) -> Poll<Result<Bidirectional, ConnectionErrorIncoming>> {
        Poll::Pending
    }

    fn opener(&self) -> Self {
        Self::new(self.quic.clone())
    }
}

impl quic::OpenStreams<Bytes> for Link {
    type BidiStream = Bidirectional;
    type SendStream = Sender;

    fn poll_open_bidi(&mut self, _: &mut Context) -> Outcome<Bidirectional> {
        Poll::Ready(Err(StreamErrorIncoming::Unknown("an HTTP/3 server opens no bidirectional stream".into())))
    }

    fn poll_open_send(&mut self, cx: &mut Context) -> Outcome<Sender> {
        let opening = self.opening.get_or_insert_with(|| {
            let quic = self.quic.clone();
            Box::pin(async move { quic.open_uni().await })
        });
        let opened = ready!(opening.as_mut().poll(cx));
        self.opening = None;
        Poll::Ready(opened.map(Sender::new).map_err(stream_error))
    }

    fn close(&mut self, reason: Code, text: &[u8]) {
        self.quic.close(code(reason), text);
    }
}

pub(super) struct Sender {
    /// Shared with the request's task, which watches it and decides how it ends.
    pub stream: Rc<RefCell<quinn::SendStream>>,
    unsent: Option<WriteBuf<Bytes>>,
}

impl Sender {
    fn new(stream: quinn::SendStream) -> Self {
        Self { stream: Rc::new(RefCell::new(stream)), unsent: None }
    }
}

impl quic::SendStream<Bytes> for Sender {
    fn poll_ready(&mut self, cx: &mut Context) -> Outcome<()> {
        while let Some(data) = self.unsent.as_mut().filter(|data| data.has_remaining()) {
            let written = ready!(Pin::new(&mut *self.stream.borrow_mut()).poll_write(cx, data.chunk()));
            data.advance(written.map_err(|error| match error {
                WriteError::Stopped(reason) => StreamErrorIncoming::StreamTerminated { error_code: reason.into() },
                WriteError::ConnectionLost(error) => stream_error(error),
                other => StreamErrorIncoming::Unknown(other.into()),
            })?);
        }
        self.unsent = None;
        Poll::Ready(Ok(()))
    }

    fn send_data<T: Into<WriteBuf<Bytes>>>(&mut self, data: T) -> Result<(), StreamErrorIncoming> {
        match self.unsent.replace(data.into()) {
            Some(_) => Err(StreamErrorIncoming::Unknown("a frame was left half sent".into())),
            None => Ok(()),
        }
    }

    fn poll_finish(&mut self, _: &mut Context) -> Outcome<()> {
        Poll::Ready(self.stream.borrow_mut().finish().map_err(|error| StreamErrorIncoming::Unknown(error.into())))
    }

    fn reset(&mut self, reason: u64) {
        _ = self.stream.borrow_mut().reset(code(reason.into()));
    }

    fn send_id(&self) -> StreamId {
        stream_id(self.stream.borrow().id())
    }
}

pub(super) struct Bidirectional {
    pub sender: Sender,
    frames: Frames,
}

impl Bidirectional {
    pub fn new(send: quinn::SendStream, receive: quinn::RecvStream, max_head: usize) -> Self {
        Self { sender: Sender::new(send), frames: Frames::of_request(receive, HEAD_ALLOWANCE * max_head as u64) }
    }
}

impl quic::BidiStream<Bytes> for Bidirectional {
    type SendStream = Sender;
    type RecvStream = Frames;

    fn split(self) -> (Sender, Frames) {
        (self.sender, self.frames)
    }
}

impl quic::SendStream<Bytes> for Bidirectional {
    fn poll_ready(&mut self, cx: &mut Context) -> Outcome<()> {
        self.sender.poll_ready(cx)
    }

    fn send_data<T: Into<WriteBuf<Bytes>>>(&mut self, data: T) -> Result<(), StreamErrorIncoming> {
        self.sender.send_data(data)
    }

    fn poll_finish(&mut self, cx: &mut Context) -> Outcome<()> {
        self.sender.poll_finish(cx)
    }

    fn reset(&mut self, reason: u64) {
        self.sender.reset(reason);
    }

    fn send_id(&self) -> StreamId {
        self.sender.send_id()
    }
}

impl quic::RecvStream for Bidirectional {
    type Buf = Bytes;

    fn poll_data(&mut self, cx: &mut Context) -> Outcome<Option<Bytes>> {
        self.frames.poll_data(cx)
    }

    fn stop_sending(&mut self, reason: u64) {
        self.frames.stop_sending(reason);
    }

    fn recv_id(&self) -> StreamId {
        self.frames.recv_id()
    }
}
