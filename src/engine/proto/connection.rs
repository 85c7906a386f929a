//! What is known of one connection, whichever protocol it speaks, and when it has waited too long.

use super::{ConnectionPermit, LoopState, ServerState};
use crate::engine::channel::EventSender;
use crate::engine::channel::protocol::{CloseCause, Kind, opened};
use crate::engine::channel::record::{push_address, push_field};
use crate::engine::content::PendingReply;
use crate::engine::exchange::{Origin, Protocol, ReplyGuard, UploadBody};
use crate::engine::metrics::Cause;
use crate::engine::net::BufferedSocket;
use crate::engine::runtime::{self, Instant, LazyTimer, Task};
use bytes::Bytes;
use http::Request;
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::net::SocketAddr;
use std::rc::{Rc, Weak};
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

/// A closing server keeps a connection this long after its last use, because its next request
/// may already be on the way and would be lost.
const IDLE_GRACE: Duration = Duration::from_millis(100);
/// The same, for a connection that has sent part of a head.
const HEAD_GRACE: Duration = Duration::from_secs(1);

/// What a connection without a request is waiting for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    FirstRequest,
    RestOfHead,
    NextRequest,
}

#[derive(Clone, Copy)]
enum Activity {
    /// For this, and since then.
    Waiting(Wait, Instant),
    /// The same for too long, and JavaScript is to say whether that closes it.
    Overdue(Wait),
    /// This many exchanges are alive, so no idle timeout runs.
    Busy(u32),
    /// It has left HTTP, and depends on the JavaScript thread that took it.
    TakenOver,
}

/// How an idle connection is closed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dismissal {
    Destroy,
    /// Its protocol ends it with GOAWAY, since it may still hold the end of a finished reply.
    GoAway,
    GoAwayRequested,
}

pub struct Connection {
    /// See [`ConnectionPermit`].
    pub serial: usize,
    pub(super) origin: Origin,
    pub(super) loop_state: Rc<LoopState>,
    pub(super) close_cause: Cell<CloseCause>,
    pub(super) dismissal: Cell<Dismissal>,
    events: RefCell<Rc<EventSender>>,
    activity: Cell<Activity>,
    is_announced: Cell<bool>,
    task: OnceCell<Task>,
    /// Weak, because it must close with the protocol. Unset over QUIC.
    pub(super) socket: OnceCell<Weak<BufferedSocket>>,
    /// The state of a protocol that has commands of its own.
    pub(super) protocol_state: OnceCell<Weak<dyn Any>>,
}

/// Forgets the connection however its task ends: by itself, destroyed, or in a panic.
struct Registration(Rc<Connection>, #[expect(dead_code, reason = "held for its Drop")] ConnectionPermit);

impl Drop for Registration {
    fn drop(&mut self) {
        let connection = &self.0;
        connection.loop_state.connections.borrow_mut().remove(connection.origin.connection);
        match connection.close_cause.get() {
            CloseCause::Malformed => connection.server().count_refusal(Cause::MalformedHead),
            CloseCause::HeadTooLarge => connection.server().count_refusal(Cause::HeadTooLarge),
            CloseCause::HeadTimeout => connection.server().count_refusal(Cause::HeadersTimeout),
            _ => {}
        }
        if connection.is_announced.get() {
            connection.emit(Kind::ConnectionClosed, connection.close_cause.get() as u32, Bytes::new());
        }
    }
}

impl Connection {
    /// Runs `protocol` as a new connection's task. It is not run if the loop can hold no more, or no
    /// JavaScript thread is left.
    pub(super) fn spawn<F: Future<Output = ()>>(
        loop_state: &Rc<LoopState>,
        peer: Option<SocketAddr>,
        permit: ConnectionPermit,
        protocol: impl FnOnce(Rc<Self>) -> F + 'static,
    ) -> Option<Rc<Self>> {
        let events = RefCell::new(loop_state.choose_sender()?);
        let mut facts = Vec::with_capacity(48);
        peer.into_iter().for_each(|peer| push_address(&mut facts, "peer", peer));
        let make = |handle| {
            Rc::new(Self {
                serial: permit.serial,
                origin: Origin { connection: handle, is_secure: Cell::new(false), facts: RefCell::new(facts) },
                loop_state: loop_state.clone(),
                close_cause: Cell::new(CloseCause::Ordinary),
                dismissal: Cell::new(Dismissal::Destroy),
                events,
                activity: Cell::new(Activity::Waiting(Wait::FirstRequest, runtime::now())),
                is_announced: Cell::new(false),
                task: OnceCell::new(),
                socket: OnceCell::new(),
                protocol_state: OnceCell::new(),
            })
        };
        let connection = loop_state.connections.borrow_mut().insert(make)?.clone();
        let registration = Registration(connection.clone(), permit);
        // The protocol's future is made inside the task, which would otherwise hold room for it twice.
        let task = runtime::spawn(async move {
            let registration = registration;
            protocol(registration.0.clone()).await;
        });
        _ = connection.task.set(task);
        Some(connection)
    }

    pub(super) fn server(&self) -> &ServerState {
        &self.loop_state.server
    }

    /// `None` over QUIC, and once the socket has closed.
    pub fn socket(&self) -> Option<Rc<BufferedSocket>> {
        self.socket.get()?.upgrade()
    }

    /// Makes it a secure one, of which its handshake says `facts`. No value may hold a line feed.
    pub(super) fn secure(&self, facts: Vec<(&str, Vec<u8>)>) {
        facts.iter().for_each(|(name, value)| push_field(&mut self.origin.facts.borrow_mut(), name, value));
        self.origin.is_secure.set(true);
    }

    /// Tells JavaScript of the connection, if it wants to know.
    pub(super) fn announce(&self) {
        self.announce_as(0);
    }

    /// The same, but true if it is held for JavaScript.
    pub(super) fn announce_or_hold(&self) -> bool {
        let is_held = self.server().limits.holds_connections.load(Relaxed);
        self.announce_as(u32::from(is_held) * opened::HELD);
        is_held
    }

    fn announce_as(&self, bits: u32) {
        if self.server().config.connection_events {
            self.is_announced.set(true);
            let facts = Bytes::copy_from_slice(&self.origin.facts.borrow());
            self.emit(Kind::ConnectionOpened, bits | (u32::from(self.origin.is_secure.get()) * opened::SECURE), facts);
        }
    }

    /// Queues an event under the connection's own handle.
    pub(super) fn emit(&self, kind: Kind, value: u32, payload: Bytes) {
        self.events.borrow().emit(kind, self.origin.connection, value, payload);
    }

    /// Opens an exchange, on a live JavaScript thread if the connection's own has gone. `protocol`
    /// must then call `exchange_ended`.
    pub(super) fn open_exchange(&self, protocol: Rc<dyn Protocol>) -> Option<ReplyGuard> {
        if self.is_orphan()
            && let Some(events) = self.loop_state.choose_sender()
        {
            self.events.replace(events);
            self.announce();
        }
        let guard = self.loop_state.exchanges.open(protocol, self.events.borrow().clone())?;
        self.activity.update(|activity| match activity {
            Activity::Waiting(..) | Activity::Overdue(_) => Activity::Busy(1),
            Activity::Busy(count) => Activity::Busy(count + 1),
            Activity::TakenOver => activity,
        });
        Some(guard)
    }

    pub(super) fn dispatch<B: UploadBody>(&self, request: Request<B>, guard: Option<ReplyGuard>) -> PendingReply<B> {
        self.loop_state.dispatcher.begin(request, guard)
    }

    pub(super) fn exchange_ended(&self) {
        self.activity.update(|activity| match activity {
            Activity::Busy(1) => Activity::Waiting(Wait::NextRequest, runtime::now()),
            Activity::Busy(count) => Activity::Busy(count - 1),
            Activity::Waiting(..) | Activity::Overdue(_) | Activity::TakenOver => activity,
        });
    }

    /// Part of a head has come. The first head is timed from the connection's start, but for node:http.
    pub(super) fn head_began(&self) {
        self.activity.update(|activity| match activity {
            Activity::Waiting(Wait::FirstRequest, since) if !self.server().config.node_compat => {
                Activity::Waiting(Wait::RestOfHead, since)
            }
            _ if self.is_idle() => Activity::Waiting(Wait::RestOfHead, runtime::now()),
            _ => activity,
        });
    }

    pub(super) fn mark_taken_over(&self) {
        self.activity.set(Activity::TakenOver);
    }

    pub(super) fn is_idle(&self) -> bool {
        matches!(self.activity.get(), Activity::Waiting(wait, _) | Activity::Overdue(wait) if wait != Wait::RestOfHead)
    }

    pub(super) fn is_busy(&self) -> bool {
        matches!(self.activity.get(), Activity::Busy(_))
    }

    /// Whether its JavaScript thread has gone.
    pub(super) fn is_orphan(&self) -> bool {
        !self.events.borrow().queue.is_open()
    }

    /// Follows `poll_expired`, and tells JavaScript in place of closing. False if nobody can be asked.
    pub(super) fn refer_expiry(&self, wait: Wait) -> bool {
        let can_refer = !self.server().is_closing() && !self.is_orphan();
        if can_refer {
            self.activity.set(Activity::Overdue(wait));
            self.emit(
                if wait == Wait::NextRequest { Kind::KeepAliveExpired } else { Kind::HeadOverdue },
                0,
                Bytes::new(),
            );
        }
        can_refer
    }

    /// Tells JavaScript, which cannot see a long reply leave, whether the connection is silent.
    pub fn report_output(&self) {
        let written_at = self.socket().and_then(|socket| socket.written_at());
        let silence = written_at.map_or(Duration::MAX, |then| runtime::now() - then).as_millis().min(1 << 29) as u32;
        self.emit(Kind::OutputReport, silence * 2 + u32::from(self.is_busy()), Bytes::new());
    }

    pub fn wake(&self) {
        self.task.get().inspect(|task| task.wake());
    }

    /// Closes it at once, but for one chance to write what is already queued.
    pub fn destroy(&self) {
        self.task.get().inspect(|task| task.abort());
    }

    pub fn end_if_orphan(&self) {
        match self.activity.get() {
            _ if !self.is_orphan() => {}
            Activity::TakenOver | Activity::Overdue(_) => self.destroy(),
            // It may be held for the thread.
            Activity::Waiting(..) | Activity::Busy(_) => self.wake(),
        }
    }

    pub fn close_if_idle(&self) {
        match self.dismissal.get() {
            _ if !self.is_idle() => {}
            Dismissal::Destroy => self.destroy(),
            Dismissal::GoAway | Dismissal::GoAwayRequested => {
                self.dismissal.set(Dismissal::GoAwayRequested);
                self.wake();
            }
        }
    }

    /// Times the waits between requests. Call it from the connection's task, after its protocol has been polled.
    pub(super) fn poll_expired(&self, timer: &mut LazyTimer, cx: &mut Context) -> Poll<Wait> {
        let server = self.server();
        let (wait, since) = match self.activity.get() {
            Activity::Waiting(wait, since) => (wait, since),
            Activity::Overdue(wait) if server.is_closing() => return Poll::Ready(wait),
            Activity::Overdue(_) | Activity::Busy(_) | Activity::TakenOver => return Poll::Pending,
        };
        let (timeout, grace) = match wait {
            Wait::FirstRequest => (&server.limits.headers_timeout, IDLE_GRACE),
            Wait::RestOfHead => (&server.limits.headers_timeout, HEAD_GRACE),
            // Its last reply has promised to keep it.
            Wait::NextRequest if server.config.node_compat => (&server.limits.keep_alive_timeout, HEAD_GRACE),
            Wait::NextRequest => (&server.limits.keep_alive_timeout, IDLE_GRACE),
        };
        let Some(patience) = timeout.duration().into_iter().chain(server.is_closing().then_some(grace)).min() else {
            return Poll::Pending;
        };
        timer.poll_until(since + patience, cx).map(|()| wait)
    }
}
