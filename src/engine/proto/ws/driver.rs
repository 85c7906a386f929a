//! The task of one socket, from the handshake's reply to the end of the connection.

use super::codec::{self, Farewell, Input};
use super::session::{Phase, Session};
use super::{Message, Opcode, code};
use crate::engine::channel::record::Kind;
use crate::engine::net::socket::Transport;
use crate::engine::proto::h1::linger;
use bytes::Bytes;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, Sleep, sleep_until};

/// How long a close waits for JavaScript, and then for the client to take what is queued.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(30);
/// The ping goes out halfway through the idle timeout, but no sooner than this before its end.
const MAX_PING_LEAD: Duration = Duration::from_secs(16);
/// A client that has not read this many pongs is read no further.
const MAX_UNSENT_PONGS: u32 = 1024;

const GOING_AWAY: Farewell = Farewell::new(code::GOING_AWAY, "Server is going away");

/// Keeps a session registered. However its task ends, both JavaScript and the client hear of it.
pub struct Lease(Rc<Session>);

impl Lease {
    pub fn new(session: Session) -> Self {
        let session = Rc::new(session);
        session.connection.local.websockets.insert(session.clone());
        Self(session)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let session = &self.0;
        session.connection.local.websockets.remove(session.handle);
        if std::thread::panicking() || session.wire.borrow().transport.is_none() {
            return session.lose("");
        }
        session.conclude(GOING_AWAY);
        session.end(GOING_AWAY);
        session.terminate();
    }
}

pub async fn run(lease: Lease, mut transport: Box<dyn Transport>, unread: Bytes, handshake: Vec<u8>) {
    let session = &*lease.0;
    // A copy, which lets go of the buffer of HTTP.
    session.wire.borrow_mut().unread = Bytes::copy_from_slice(&{ unread });
    if transport.write_all(&{ handshake }).await.is_err() {
        return;
    }
    session.wire.borrow_mut().transport = Some(transport);
    session.waker.replace(poll_fn(|cx| Poll::Ready(cx.waker().clone())).await);

    let now = Instant::now();
    let timer = pin!(sleep_until(now));
    let mut driver = Driver { session, timer, is_armed: false, opened_at: now, pinged_at: None, unsent_pongs: 0 };
    poll_fn(|cx| driver.poll(cx)).await;

    if session.phase.get() != Phase::Gone {
        let transport = session.wire.borrow_mut().transport.take();
        if let Some(transport) = transport {
            Box::pin(linger(transport, b"")).await;
        }
    }
}

#[derive(Clone, Copy)]
enum Alarm {
    Ping,
    Idle,
    Lifetime,
    CloseTimeout,
}

struct Driver<'a> {
    session: &'a Session,
    timer: Pin<&'a mut Sleep>,
    is_armed: bool,
    opened_at: Instant,
    pinged_at: Option<Instant>,
    unsent_pongs: u32,
}

impl Driver<'_> {
    /// Ready when the close frame is written, or the connection is given up.
    fn poll(&mut self, cx: &mut Context) -> Poll<()> {
        let session = self.session;
        if session.connection.local.server.is_closing() {
            session.conclude(GOING_AWAY);
        }
        self.read(cx);
        match session.phase.get() {
            Phase::Open => {}
            Phase::Gone => return Poll::Ready(()),
            // A client that cannot finish writing may never read the close frame.
            Phase::Ending(_) | Phase::Closing(_) => _ = session.wire.borrow_mut().poll_discard(cx),
        }
        if session.poll_flush(cx).is_ready() {
            if matches!(session.phase.get(), Phase::Closing(_) | Phase::Gone) {
                return Poll::Ready(());
            }
            if std::mem::take(&mut self.unsent_pongs) >= MAX_UNSENT_PONGS {
                cx.waker().wake_by_ref();
            }
        }
        if let Poll::Ready(alarm) = self.poll_alarm(cx) {
            self.ring(alarm);
            cx.waker().wake_by_ref();
        }
        Poll::Pending
    }

    fn read(&mut self, cx: &mut Context) {
        let session = self.session;
        while session.is_heeded() && self.unsent_pongs < MAX_UNSENT_PONGS {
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
                Input::Close(farewell) => session.conclude(farewell),
                Input::Lost => session.lose(""),
            }
        }
    }

    fn next_alarm(&self) -> Option<(Instant, Alarm)> {
        let Session { settings, phase, wire, .. } = self.session;
        if let Phase::Ending(since) | Phase::Closing(since) = phase.get() {
            return Some((since + CLOSE_TIMEOUT, Alarm::CloseTimeout));
        }
        let heard_at = wire.borrow().heard_at;
        let idle = settings.idle_timeout.map(|timeout| {
            if settings.sends_pings && self.pinged_at.is_none_or(|pinged_at| pinged_at < heard_at) {
                (heard_at + timeout - MAX_PING_LEAD.min(timeout / 2), Alarm::Ping)
            } else {
                (heard_at + timeout, Alarm::Idle)
            }
        });
        let lifetime = settings.lifetime.map(|lifetime| (self.opened_at + lifetime, Alarm::Lifetime));
        idle.into_iter().chain(lifetime).min_by_key(|(due, _)| *due)
    }

    /// The timer is moved only when it has fired or the alarm comes nearer, so traffic costs no move.
    fn poll_alarm(&mut self, cx: &mut Context) -> Poll<Alarm> {
        let Some((due, alarm)) = self.next_alarm() else { return Poll::Pending };
        if self.is_armed && !self.timer.is_elapsed() && self.timer.deadline() <= due {
            return Poll::Pending;
        }
        if due <= Instant::now() {
            return Poll::Ready(alarm);
        }
        self.is_armed = true;
        self.timer.as_mut().reset(due);
        // Outside the task's budget, or the waker might not be stored.
        Pin::new(&mut tokio::task::unconstrained(&mut self.timer)).poll(cx).map(|()| alarm)
    }

    fn ring(&mut self, alarm: Alarm) {
        let session = self.session;
        match alarm {
            // It is not the client that is silent, but JavaScript that is not listening.
            Alarm::Ping | Alarm::Idle if !session.is_heeded() => session.wire.borrow_mut().heard_at = Instant::now(),
            Alarm::Ping => {
                self.pinged_at = Some(Instant::now());
                let ping = Message { opcode: Opcode::Ping, compress: false, data: Bytes::new() };
                codec::encode(ping, session.wire.borrow_mut().outbox.tail());
            }
            Alarm::Idle => session.lose("WebSocket timed out from inactivity"),
            Alarm::Lifetime => session.conclude(Farewell::new(code::NORMAL, "please reconnect")),
            Alarm::CloseTimeout if matches!(session.phase.get(), Phase::Ending(_)) => session.end(GOING_AWAY),
            Alarm::CloseTimeout => session.lose(""),
        }
    }
}
