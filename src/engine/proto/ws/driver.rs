//! The task of one socket, from the handshake's reply to the end of the connection.

use super::codec::{CloseFrame, Input};
use super::session::{Phase, Session};
use super::{Opcode, code, frames};
use crate::engine::channel::protocol::Kind;
use crate::engine::net::Transport;
use crate::engine::net::linger;
use crate::engine::runtime::{Instant, LazyTimer};
use bytes::Bytes;
use std::future::poll_fn;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::io::AsyncWriteExt;

/// How long a close waits for JavaScript, and then for the client to take what is queued.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(30);
/// The ping goes out halfway through the idle timeout, but no sooner than this before its end.
const MAX_PING_LEAD: Duration = Duration::from_secs(16);
/// A client that has not read this many pongs is read no further.
const MAX_UNSENT_PONGS: u32 = 1024;

const GOING_AWAY: CloseFrame = CloseFrame::new(code::GOING_AWAY, "Server is going away");

/// Keeps a session registered. However its task ends, both JavaScript and the client are told.
pub struct SessionGuard(Rc<Session>);

impl SessionGuard {
    pub fn new(session: Rc<Session>) -> Self {
        session.connection.loop_state.websockets.insert(session.clone());
        let guard = Self(session);
        guard.count(1);
        guard
    }

    fn count(&self, change: i64) {
        if let Some(metrics) = &self.0.connection.server().config.metrics {
            metrics.websockets.fetch_add(change, Relaxed);
        }
    }
}

impl Drop for SessionGuard {
    fn drop(&mut self) {
        self.count(-1);
        let session = &self.0;
        session.connection.loop_state.websockets.remove(session.handle);
        if std::thread::panicking() || session.wire.borrow().transport.is_none() {
            return session.abort("");
        }
        session.begin_close(GOING_AWAY);
        session.end(GOING_AWAY);
        session.terminate();
    }
}

pub async fn run(guard: SessionGuard, mut transport: Box<dyn Transport>, unread: Bytes, handshake: Vec<u8>) {
    let session = &*guard.0;
    // A copy, which lets go of the buffer of HTTP.
    session.wire.borrow_mut().unread = Bytes::copy_from_slice(&{ unread });
    if transport.write_all(&{ handshake }).await.is_err() {
        return;
    }
    session.wire.borrow_mut().transport = Some(transport);
    session.waker.replace(poll_fn(|cx| Poll::Ready(cx.waker().clone())).await);

    let (now, timer) = (Instant::now(), LazyTimer::default());
    let mut driver = Driver { session, timer, opened_at: now, pinged_at: None, unsent_pongs: 0 };
    poll_fn(|cx| driver.poll(cx)).await;

    if session.phase.get() != Phase::Gone {
        let transport = session.wire.borrow_mut().transport.take();
        if let Some(transport) = transport {
            Box::pin(linger(transport, b"")).await;
        }
    }
}

#[derive(Clone, Copy)]
enum Timeout {
    Ping,
    Idle,
    Lifetime,
    Close,
}

struct Driver<'a> {
    session: &'a Session,
    timer: LazyTimer,
    opened_at: Instant,
    pinged_at: Option<Instant>,
    unsent_pongs: u32,
}

impl Driver<'_> {
    /// Ready when the close frame is written, or the connection is given up.
    fn poll(&mut self, cx: &mut Context) -> Poll<()> {
        let session = self.session;
        if session.connection.server().is_closing() {
            session.begin_close(GOING_AWAY);
        }
        self.read(cx);
        session.poll_deflate(cx);
        match session.phase.get() {
            Phase::Open => {}
            Phase::Gone => return Poll::Ready(()),
            // A client that cannot finish writing may never read the close frame.
            Phase::Ending(_) | Phase::Closing(_) => _ = session.wire.borrow_mut().poll_discard(cx),
        }
        if session.poll_flush(cx).is_ready() {
            if session.is_finished() {
                return Poll::Ready(());
            }
            if std::mem::take(&mut self.unsent_pongs) >= MAX_UNSENT_PONGS {
                cx.waker().wake_by_ref();
            }
        }
        if let Poll::Ready(kind) = self.poll_timeout(cx) {
            self.on_timeout(kind);
            cx.waker().wake_by_ref();
        }
        Poll::Pending
    }

    fn read(&mut self, cx: &mut Context) {
        let session = self.session;
        while session.accepts_events() && self.unsent_pongs < MAX_UNSENT_PONGS {
            let Poll::Ready(input) = session.codec.borrow_mut().poll_input(cx) else { return };
            match input {
                Input::Message(opcode, payload) => {
                    self.unsent_pongs += u32::from(opcode == Opcode::Ping);
                    let is_wanted = match opcode {
                        Opcode::Text | Opcode::Binary => true,
                        Opcode::Ping => session.settings.reports_pings,
                        Opcode::Pong => session.settings.reports_pongs,
                    };
                    if is_wanted {
                        session.report(Kind::WebSocketMessage, opcode as u32, payload);
                    }
                }
                Input::Close(close_frame) => session.begin_close(close_frame),
                Input::Lost => session.abort(""),
            }
        }
    }

    fn next_timeout(&self) -> Option<(Instant, Timeout)> {
        let Session { settings, phase, wire, .. } = self.session;
        if let Phase::Ending(since) | Phase::Closing(since) = phase.get() {
            return Some((since + CLOSE_TIMEOUT, Timeout::Close));
        }
        let last_read_at = wire.borrow().last_read_at;
        let idle = settings.idle_timeout.map(|timeout| {
            if settings.sends_pings && self.pinged_at.is_none_or(|pinged_at| pinged_at < last_read_at) {
                (last_read_at + timeout - MAX_PING_LEAD.min(timeout / 2), Timeout::Ping)
            } else {
                (last_read_at + timeout, Timeout::Idle)
            }
        });
        let lifetime = settings.lifetime.map(|lifetime| (self.opened_at + lifetime, Timeout::Lifetime));
        idle.into_iter().chain(lifetime).min_by_key(|(due, _)| *due)
    }

    fn poll_timeout(&mut self, cx: &mut Context) -> Poll<Timeout> {
        let Some((due, kind)) = self.next_timeout() else { return Poll::Pending };
        self.timer.poll_until(due, cx).map(|()| kind)
    }

    fn on_timeout(&mut self, kind: Timeout) {
        let session = self.session;
        match kind {
            // It is not the client that is silent, but JavaScript that is not listening.
            Timeout::Ping | Timeout::Idle if !session.accepts_events() => {
                session.wire.borrow_mut().last_read_at = Instant::now()
            }
            Timeout::Ping => {
                self.pinged_at = Some(Instant::now());
                frames::append_whole(Opcode::Ping, b"", session.wire.borrow_mut().outbox.tail());
            }
            Timeout::Idle => session.abort("WebSocket timed out from inactivity"),
            Timeout::Lifetime => session.begin_close(CloseFrame::new(code::NORMAL, "please reconnect")),
            Timeout::Close if matches!(session.phase.get(), Phase::Ending(_)) => session.end(GOING_AWAY),
            Timeout::Close => session.abort(""),
        }
    }
}
