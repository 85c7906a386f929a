//! The socket as hyper sees it.
//!
//! A client's end of input is either a half-close or a departure, and hyper can assume only one
//! of them. The gate holds it back while a reply is due, and lets JavaScript decide: a reply
//! that is complete by then is delivered, any other is aborted.

use super::Rendered;
use crate::engine::net::socket::Transport;
use crate::engine::proto::connection::Connection;
use bytes::{Buf, Bytes};
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

pub struct Gate<T> {
    transport: T,
    connection: Rc<Connection>,
    input_ended: bool,
    /// The rest of a rendered reply, which hyper takes for written.
    unsent: Bytes,
}

impl<T: Transport> Gate<T> {
    pub fn new(transport: T, connection: Rc<Connection>) -> Self {
        Self { transport, connection, input_ended: false, unsent: Bytes::new() }
    }

    pub fn into_transport(self) -> T {
        self.transport
    }

    /// Never waits, so that hyper cannot put anything behind the stand-in.
    fn write_rendered(&mut self, cx: &mut Context, mut reply: Rendered, stand_in: &[u8]) -> io::Result<usize> {
        self.connection.http1.bridge().inspect(|bridge| bridge.is_flushed.set(false));
        let [head, body] = reply.complete(stand_in);
        let written = match Pin::new(&mut self.transport).poll_write_vectored(cx, &[head, body].map(IoSlice::new))? {
            Poll::Ready(written) => written,
            Poll::Pending => 0,
        };
        if written < head.len() + body.len() {
            self.unsent = Bytes::from([head, body].concat()).slice(written..);
        }
        Ok(stand_in.len())
    }

    fn poll_unsent(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        self.connection.http1.is_writing.set(true);
        while !self.unsent.is_empty() {
            match ready!(Pin::new(&mut self.transport).poll_write(cx, &self.unsent))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written if written == self.unsent.len() => self.unsent = Bytes::new(),
                written => self.unsent.advance(written),
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl<T: Transport> AsyncRead for Gate<T> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        if !self.input_ended {
            let filled = buffer.filled().len();
            ready!(Pin::new(&mut self.transport).poll_read(cx, buffer))?;
            if buffer.filled().len() > filled {
                let connection = &self.connection;
                connection.head_began();
                if let Some(bridge) = connection.http1.bridge().filter(|_| connection.awaits_head()) {
                    let limit = connection.local.server.config.max_header_size;
                    bridge.sent_head.borrow_mut().observe(&mut buffer.filled_mut()[filled..], limit);
                }
                return Poll::Ready(Ok(()));
            }
            self.input_ended = true;
        }
        let state = &self.connection.http1;
        if state.replies_due.get() == 0 {
            return Poll::Ready(Ok(()));
        }
        if let Some(exchange) = self.connection.local.exchange(state.latest.get()) {
            exchange.input_ended();
        }
        // The flush of the last reply wakes the task.
        Poll::Pending
    }
}

impl<T: Transport> AsyncWrite for Gate<T> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(data)])
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        if let Some(reply) = self.connection.http1.rendered.take() {
            return Poll::Ready(self.write_rendered(cx, reply, &parts[0]));
        }
        ready!(self.poll_unsent(cx))?;
        let Self { transport, connection, .. } = &mut *self;
        match connection.http1.bridge() {
            Some(bridge) => bridge.poll_write(transport, connection, cx, parts),
            None => Pin::new(transport).poll_write_vectored(cx, parts),
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper calls this only when its own buffer is empty.
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        ready!(self.poll_unsent(cx))?;
        let Self { transport, connection, .. } = &mut *self;
        if let Some(bridge) = connection.http1.bridge() {
            bridge.is_flushed.set(true);
            if !bridge.raw.is_empty() {
                ready!(bridge.raw.poll_write(transport, connection, cx))?;
                // A reply may have been waiting for this.
                cx.waker().wake_by_ref();
            }
        }
        ready!(Pin::new(transport).poll_flush(cx))?;
        let state = &self.connection.http1;
        state.is_writing.set(false);
        if let Some(ticket) = state.unflushed.take() {
            ticket.finish();
            if self.input_ended || state.replies_due.get() > 0 {
                cx.waker().wake_by_ref();
            }
        }
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        ready!(self.poll_unsent(cx))?;
        if self.connection.http1.bridge().is_some_and(|bridge| bridge.has_refused.get()) {
            return Poll::Ready(Ok(()));
        }
        Pin::new(&mut self.transport).poll_shutdown(cx)
    }
}
