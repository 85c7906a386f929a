//! hyper's side of a connection, which a crowded server drops between requests.
//!
//! hyper keeps two buffers of 8 KiB for each connection, and the one for reading grows with the
//! bodies that pass. Between requests it knows nothing else that matters, and the socket already
//! holds the task's waker, so a new one is made at the next wake-up.

use super::io::H1Io;
use super::service::Service;
use crate::engine::net::Transport;
use crate::engine::proto::h1::state::{H1State, Phase};
use bytes::Bytes;
use hyper::server::conn::http1::{Builder, Connection};
use hyper_util::rt::TokioIo;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

/// With fewer connections than this, the memory is not worth the allocations.
const CROWD: usize = 512;
/// Bounds hyper's read buffer, and what it queues of a streamed reply.
const MAX_BUFFER: usize = 128 * 1024;

#[expect(clippy::large_enum_variant, reason = "a box would cost every busy connection a pointer to follow")]
enum State<T> {
    Awake(Connection<TokioIo<H1Io<T>>, Service>),
    Dormant(H1Io<T>),
    Changing,
}

pub(super) struct Hyper<T>(State<T>);

impl<T: Transport> Hyper<T> {
    pub fn new(io: H1Io<T>) -> Self {
        Self(State::Dormant(io))
    }

    pub fn poll(&mut self, state: &Rc<H1State>, cx: &mut Context) -> Poll<hyper::Result<()>> {
        if !matches!(self.0, State::Awake(_)) {
            self.wake(state);
        }
        let State::Awake(hyper) = &mut self.0 else { unreachable!("it has just been woken") };
        let outcome = Pin::new(hyper).poll(cx);
        let connection = &state.connection;
        if outcome.is_pending()
            && connection.is_idle()
            && connection.server().connections() > CROWD
            && state.phase.get() == Phase::Idle
            && !state.adapter.is_writing.get()
        {
            let (io, buffered) = self.take();
            debug_assert!(buffered.is_empty(), "the framer gives hyper only whole heads");
            self.0 = State::Dormant(io);
            state.adapter.compat.as_ref().inspect(|compat| drop(compat.head.take()));
        }
        outcome
    }

    #[inline(never)]
    fn wake(&mut self, state: &Rc<H1State>) {
        let config = &state.connection.server().config;
        let hyper = Builder::new()
            .max_header_size(config.max_header_size)
            .max_headers(config.max_headers_count)
            .max_buf_size(MAX_BUFFER.max(config.max_header_size))
            .writev(true)
            .serve_connection(TokioIo::new(self.take().0), Service(state.clone()));
        self.0 = State::Awake(hyper);
    }

    /// The socket, and what hyper has read from it but not parsed.
    pub fn finish(mut self) -> (H1Io<T>, Bytes) {
        self.take()
    }

    #[inline(never)]
    fn take(&mut self) -> (H1Io<T>, Bytes) {
        match std::mem::replace(&mut self.0, State::Changing) {
            State::Dormant(io) => (io, Bytes::new()),
            State::Awake(hyper) => {
                let parts = hyper.into_parts();
                (parts.io.into_inner(), parts.read_buf)
            }
            State::Changing => unreachable!("every change is completed"),
        }
    }
}
