//! hyper's side of a connection, which a crowded server drops between requests.
//!
//! hyper keeps two buffers of 8 KiB for each connection, and the one for reading grows with the
//! bodies that pass. Between requests it knows nothing else that matters, and the socket already
//! holds the task's waker, so a new one is made at the next wake-up.

use crate::engine::exchange::ReplyBody;
use crate::engine::net::replayed::Replayed;
use crate::engine::proto::connection::Connection;
use bytes::Bytes;
use hyper::body::Incoming;
use hyper::server::conn::http1::{self, Builder};
use hyper::service::HttpService;
use hyper_util::rt::TokioIo;
use std::pin::Pin;
use std::task::{Context, Poll};
use tokio::io::{AsyncRead, AsyncWrite};

/// With fewer connections than this, the memory is not worth the allocations.
const CROWD: usize = 512;

#[expect(clippy::large_enum_variant, reason = "a box would cost every busy connection a pointer to follow")]
enum State<T, S: HttpService<Incoming>> {
    Awake(http1::Connection<TokioIo<Replayed<T>>, S>),
    Dormant(Replayed<T>, S),
    Changing,
}

pub struct Hyper<T, S: HttpService<Incoming>, B> {
    state: State<T, S>,
    builder: B,
}

impl<T, S, B> Hyper<T, S, B>
where
    T: AsyncRead + AsyncWrite + Unpin,
    S: HttpService<Incoming, ResBody = ReplyBody> + Unpin,
    S::Error: Into<Box<dyn std::error::Error + Send + Sync>>,
    B: Fn() -> Builder,
{
    pub fn new(socket: T, service: S, builder: B) -> Self {
        Self { state: State::Dormant(Replayed { start: Bytes::new(), socket }, service), builder }
    }

    pub fn poll(&mut self, connection: &Connection, cx: &mut Context) -> Poll<hyper::Result<()>> {
        if !matches!(self.state, State::Awake(_)) {
            let (io, service) = self.take();
            self.state = State::Awake((self.builder)().serve_connection(TokioIo::new(io), service));
        }
        let State::Awake(hyper) = &mut self.state else { unreachable!("it has just been woken") };
        let outcome = Pin::new(hyper).poll(cx);
        if outcome.is_pending()
            && connection.local.server.connections() > CROWD
            && connection.is_idle()
            && !connection.http1.is_writing.get()
        {
            let (io, service) = self.take();
            self.state = State::Dormant(io, service);
        }
        outcome
    }

    /// The socket, and what has been read from it but not parsed.
    pub fn finish(mut self) -> (T, Bytes) {
        let (Replayed { socket, start }, _) = self.take();
        (socket, start)
    }

    fn take(&mut self) -> (Replayed<T>, S) {
        match std::mem::replace(&mut self.state, State::Changing) {
            State::Dormant(io, service) => (io, service),
            State::Awake(hyper) => {
                let parts = hyper.into_parts();
                let mut io = parts.io.into_inner();
                // Copied, so that the buffer can go.
                if !parts.read_buf.is_empty() {
                    io.start = [parts.read_buf, io.start].concat().into();
                }
                (io, parts.service)
            }
            State::Changing => unreachable!("every change is completed"),
        }
    }
}
