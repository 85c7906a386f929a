//! HTTP/2 on one connection: its limits, and the ways in which it ends.
//!
//! It runs on the h2 crate without hyper, which hands h2 a whole body at once and so can neither
//! time a client that opens no window nor tell when a reply has left.

mod cork;
mod stream;
mod upload;
mod windows;

use crate::engine::channel::protocol::CloseCause;
use crate::engine::net::Transport;
use crate::engine::proto::Connection;
use crate::engine::proto::multiplexed::{MAX_STREAMS, STREAM_WINDOW, Streams};
use crate::engine::runtime::LazyTimer;
use crate::engine::runtime::{Sleep, sleep, timeout};
use bytes::Bytes;
use cork::Cork;
use h2::Reason;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use windows::{WIDE_CONNECTION_WINDOW, Windows};

/// What one stream may have queued for the socket.
const MAX_SEND_BUFFER: usize = 64 * 1024;
/// h2 counts a waiting frame as 256 bytes. This is room for two rounds in frames of one byte, which take ten.
const SMALL_FRAME_BUDGET: usize = cork::MAX_ROUND * 2 / 10 * 256;
/// How long a client without requests has to acknowledge a GOAWAY, and then to fall silent.
const GRACE: Duration = Duration::from_secs(1);
/// The longest that a client is heard out after the last frame.
const MAX_LINGER: Duration = Duration::from_secs(30);

pub(super) async fn serve(transport: Box<dyn Transport>, connection: Rc<Connection>) {
    let cork = Cork::new(transport);
    let mut timer = LazyTimer::default();
    let mut handshake = h2::server::Builder::new()
        .max_concurrent_streams(MAX_STREAMS)
        .initial_window_size(STREAM_WINDOW)
        .initial_connection_window_size(WIDE_CONNECTION_WINDOW)
        .data_frame_budget(SMALL_FRAME_BUDGET)
        .max_header_list_size(connection.server().config.max_header_size as u32)
        .max_send_buffer_size(MAX_SEND_BUFFER)
        // A page that is left cancels all of its requests at once.
        .max_pending_accept_reset_streams(2 * MAX_STREAMS as usize)
        .handshake(cork.clone());
    let opened = poll_fn(|cx| match cork.around(cx, |cx| Pin::new(&mut handshake).poll(cx)) {
        Poll::Ready(outcome) => Poll::Ready(outcome.and_then(Result::ok)),
        Poll::Pending => connection.poll_expired(&mut timer, cx).map(|_| None),
    });
    let Some(frames) = opened.await else { return };

    let mut session =
        Session { frames, streams: Streams::new(connection), windows: Windows::default(), timer, goaway_timer: None };
    let cause = poll_fn(|cx| cork.around(cx, |cx| session.poll(cx))).await.unwrap_or(CloseCause::Failed);
    session.streams.connection.close_cause.set(cause);
    drop(session);
    _ = timeout(MAX_LINGER, linger(cork)).await;
}

struct Session {
    frames: h2::server::Connection<Cork, Bytes>,
    streams: Rc<Streams>,
    windows: Windows,
    timer: LazyTimer,
    /// Runs from the GOAWAY of an idle connection, and knows whether frames were then unsent.
    goaway_timer: Option<(Pin<Box<Sleep>>, bool)>,
}

impl Session {
    fn poll(&mut self, cx: &mut Context) -> Poll<CloseCause> {
        if self.streams.has_excessive_resets() {
            self.frames.abrupt_shutdown(Reason::ENHANCE_YOUR_CALM);
            _ = self.frames.poll_closed(cx);
            return Poll::Ready(CloseCause::Failed);
        }
        if self.streams.is_dismissed() {
            self.frames.graceful_shutdown();
        }
        self.windows.compact();
        self.windows.adjust(&mut self.frames, cx);
        let mut has_accepted = false;
        while let Poll::Ready(accepted) = self.frames.poll_accept(cx) {
            match accepted {
                Some(Ok((request, responder))) => {
                    stream::spawn(request.map(|body| self.windows.watch(body)), responder, self.streams.clone())
                }
                Some(Err(error)) if error.is_io() || error.is_remote() => return Poll::Ready(CloseCause::Failed),
                Some(Err(_)) => return Poll::Ready(CloseCause::Malformed),
                None => return Poll::Ready(CloseCause::Ordinary),
            }
            has_accepted = true;
        }
        self.windows.adjust(&mut self.frames, cx);
        // A new stream wakes this task however it ends.
        if has_accepted { Poll::Pending } else { self.poll_idle(cx) }
    }

    fn poll_idle(&mut self, cx: &mut Context) -> Poll<CloseCause> {
        let connection = &self.streams.connection;
        if connection.poll_expired(&mut self.timer, cx).is_pending() {
            self.goaway_timer = None;
            return Poll::Pending;
        }
        let has_unsent = self.frames.has_streams();
        if self.goaway_timer.as_ref().is_none_or(|(_, had_unsent)| *had_unsent != has_unsent) {
            let stall = connection.server().limits.stall_timeout.duration();
            let patience = if has_unsent { stall.unwrap_or(Duration::MAX) } else { GRACE };
            self.goaway_timer = Some((Box::pin(sleep(patience)), has_unsent));
            self.frames.graceful_shutdown();
            cx.waker().wake_by_ref();
        }
        if let Some((timer, _)) = &mut self.goaway_timer {
            ready!(timer.as_mut().poll(cx));
        }
        self.frames.abrupt_shutdown(Reason::NO_ERROR);
        _ = self.frames.poll_closed(cx);
        Poll::Ready(CloseCause::Ordinary)
    }
}

/// A client goes on sending window updates while it reads. Closing on them would send a reset,
/// and cost it the end of its replies.
async fn linger(mut transport: Cork) -> std::io::Result<()> {
    transport.shutdown().await?;
    let mut unwanted = vec![0; 1024];
    while timeout(GRACE, transport.read(&mut unwanted)).await?? > 0 {
        transport.end_round();
    }
    Ok(())
}
