//! What is known of one connection, whichever protocol it speaks, and when it has waited too long.

use crate::engine::channel::lane::Lane;
use crate::engine::channel::record::{Kind, push_address, push_field};
use crate::engine::net::socket::{Line, Socket, Stream};
use crate::engine::proto::h1 as http1;
use crate::engine::proto::transports;
use crate::engine::runtime::table::Handle;
use crate::engine::runtime::task::Task;
use crate::engine::server::Admission;
use crate::engine::server::io_thread::Local;
use bytes::Bytes;
use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::net::SocketAddr;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::time::{Instant, Sleep, sleep_until};

/// A closing server keeps a connection this long after its last use, because its next request
/// may already be on the way and would be lost.
const IDLE_GRACE: Duration = Duration::from_millis(100);
/// The same, for a connection that has sent part of a head.
const HEAD_GRACE: Duration = Duration::from_secs(1);

/// What a connection without a request is waiting for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    FirstRequest,
    RestOfHead,
    NextRequest,
}

#[derive(Clone, Copy)]
pub enum CloseCause {
    Ordinary = 0,
    Failed = 1,
    Malformed = 2,
    HeadTooLarge = 3,
    HeadTimeout = 4,
}

pub struct Connection {
    pub handle: Handle,
    pub local: Rc<Local>,
    pub secure: Cell<bool>,
    pub close_cause: Cell<CloseCause>,
    pub http1: http1::State,
    lane: RefCell<Arc<Lane>>,
    /// Packed fields that go to JavaScript with every request.
    facts: RefCell<Vec<u8>>,
    /// Exchanges alive. While there is one, no idle timeout runs.
    exchanges: Cell<u32>,
    wait: Cell<Wait>,
    /// When the wait began; read from the clock only if it is needed.
    since: Cell<Option<Instant>>,
    announced: Cell<bool>,
    /// It has left HTTP, and depends on the JavaScript thread that took it.
    taken_over: Cell<bool>,
    /// Set by a protocol that says GOAWAY; then, whether it has been asked to.
    pub dismissed: Cell<Option<bool>>,
    /// Weak, because the socket must close with the protocol.
    line: OnceCell<Weak<Line>>,
    pub task: Task,
}

impl AsRef<Task> for Connection {
    fn as_ref(&self) -> &Task {
        &self.task
    }
}

/// Serves an accepted socket until it closes.
pub fn serve(local: &Rc<Local>, stream: Stream, peer: Option<SocketAddr>, lane: Arc<Lane>, admission: Admission) {
    let Some(connection) = Connection::new(local, peer, lane) else { return };
    if local.server.config.connection_events
        && let Some(address) = stream.socket().local_addr().ok().and_then(|address| address.as_socket())
    {
        push_address(&mut connection.facts.borrow_mut(), "local", address);
    }
    let line = Line::new(stream, local.clone(), connection.handle);
    _ = connection.line.set(Rc::downgrade(&line));
    let socket = Socket::new(line);
    let own = connection.clone();
    if !local.server.config.transports.is_plain() {
        return connection.spawn(admission, move || transports::serve(socket, own));
    }
    connection.spawn(admission, move || {
        own.announce();
        http1::serve(socket, own)
    });
}

/// Forgets the connection however its task ends: by itself, destroyed, or in a panic.
struct Registration(Rc<Connection>, #[expect(dead_code, reason = "held for its Drop")] Admission);

impl Drop for Registration {
    fn drop(&mut self) {
        let connection = &self.0;
        connection.http1.abandon();
        connection.local.connections.borrow_mut().remove(connection.handle);
        if connection.announced.get() {
            connection.emit(Kind::ConnectionClosed, connection.close_cause.get() as u32, Bytes::new());
        }
    }
}

impl Connection {
    /// `None` when this thread can hold no more. Must be followed by `spawn`.
    pub fn new(local: &Rc<Local>, peer: Option<SocketAddr>, lane: Arc<Lane>) -> Option<Rc<Self>> {
        let make = |handle| {
            Rc::new(Self {
                handle,
                local: local.clone(),
                secure: Cell::new(false),
                close_cause: Cell::new(CloseCause::Ordinary),
                http1: http1::State::default(),
                lane: RefCell::new(lane),
                facts: RefCell::new(Vec::with_capacity(48)),
                exchanges: Cell::new(0),
                wait: Cell::new(Wait::FirstRequest),
                since: Cell::new(None),
                announced: Cell::new(false),
                taken_over: Cell::new(false),
                dismissed: Cell::new(None),
                line: OnceCell::new(),
                task: Task::default(),
            })
        };
        let connection = local.connections.borrow_mut().insert(make)?.clone();
        if let Some(peer) = peer {
            push_address(&mut connection.facts.borrow_mut(), "peer", peer);
        }
        Some(connection)
    }

    /// Runs the connection's protocol as its task. The future is made inside the task, which
    /// would otherwise hold room for it twice.
    pub fn spawn<F: Future<Output = ()>>(
        self: &Rc<Self>,
        admission: Admission,
        protocol: impl FnOnce() -> F + 'static,
    ) {
        Task::spawn(self, async move { protocol().await }, Registration(self.clone(), admission));
    }

    /// `None` over QUIC, and once the socket has closed.
    pub fn line(&self) -> Option<Rc<Line>> {
        self.line.get()?.upgrade()
    }

    /// `value` must hold no line feed.
    pub fn add_fact(&self, name: &str, value: &[u8]) {
        push_field(&mut self.facts.borrow_mut(), name, value);
    }

    pub fn facts(&self) -> Ref<'_, Vec<u8>> {
        self.facts.borrow()
    }

    /// Tells JavaScript of the connection, if it wants to know.
    pub fn announce(&self) {
        if self.local.server.config.connection_events {
            self.announced.set(true);
            self.emit(Kind::ConnectionOpened, self.secure.get().into(), Bytes::copy_from_slice(&self.facts()));
        }
    }

    /// Queues an event under the connection's own handle.
    pub fn emit(&self, kind: Kind, value: u32, payload: Bytes) {
        self.local.emit(&self.lane.borrow(), kind, self.handle, value, payload);
    }

    /// The connection's lane, after a move to a live one if its own has closed.
    pub fn lane(&self) -> Arc<Lane> {
        if !self.lane.borrow().is_open()
            && let Some(lane) = self.local.server.lane(self.handle.number() as u64 as usize)
        {
            self.lane.replace(lane);
            self.announce();
        }
        self.lane.borrow().clone()
    }

    pub fn wake(&self) {
        self.task.wake();
    }

    /// Closes it at once, but for one chance to write what is already queued.
    pub fn destroy(&self) {
        self.local.connection(self.handle).into_iter().for_each(Task::abort);
    }

    pub fn mark_taken_over(&self) {
        self.taken_over.set(true);
    }

    pub fn is_taken_over(&self) -> bool {
        self.taken_over.get()
    }

    pub fn end_if_orphan(&self) {
        if self.taken_over.get() && !self.lane.borrow().is_open() {
            self.destroy();
        }
    }

    pub fn is_idle(&self) -> bool {
        self.exchanges.get() == 0 && self.wait.get() != Wait::RestOfHead && !self.taken_over.get()
    }

    /// A multiplexed connection ends itself, since it may still hold the end of a finished reply.
    pub fn close_if_idle(&self) {
        match self.dismissed.get() {
            _ if !self.is_idle() => {}
            None => self.destroy(),
            Some(_) => {
                self.dismissed.set(Some(true));
                self.wake();
            }
        }
    }

    /// Whether the next bytes to be read belong to a head.
    pub fn awaits_head(&self) -> bool {
        self.exchanges.get() == 0
    }

    pub fn head_began(&self) {
        if self.exchanges.get() == 0 && self.wait.replace(Wait::RestOfHead) == Wait::NextRequest {
            self.since.set(None);
        }
    }

    pub fn exchange_began(&self) {
        self.exchanges.update(|count| count + 1);
        self.wait.set(Wait::NextRequest);
        self.since.set(None);
    }

    pub fn exchange_ended(&self) {
        self.exchanges.update(|count| count - 1);
    }

    fn deadline(&self) -> Option<Instant> {
        if self.exchanges.get() > 0 {
            return None;
        }
        let server = &self.local.server;
        let limits = &server.config.limits;
        let (timeout, grace) = match self.wait.get() {
            Wait::FirstRequest => (&limits.headers_timeout, IDLE_GRACE),
            Wait::RestOfHead => (&limits.headers_timeout, HEAD_GRACE),
            Wait::NextRequest => (&limits.keep_alive_timeout, IDLE_GRACE),
        };
        let since = self.since.get().unwrap_or_else(|| self.local.rounds.roughly_now());
        self.since.set(Some(since));
        let patience = timeout.duration().into_iter().chain(server.is_closing().then_some(grace)).min()?;
        Some(since + patience)
    }
}

/// Times a connection's waits between requests.
///
/// The timer is moved only when the deadline comes nearer or the timer has fired, so a busy
/// connection pays for it once per timeout and not once per request.
#[derive(Default)]
pub struct IdleTimer(Option<Pin<Box<Sleep>>>);

impl IdleTimer {
    /// Call from the connection's task, after its protocol has been polled.
    pub fn poll_expired(&mut self, connection: &Connection, cx: &mut Context) -> Poll<Wait> {
        let Some(deadline) = connection.deadline() else { return Poll::Pending };
        let timer = match &mut self.0 {
            Some(timer) if timer.is_elapsed() && timer.deadline() >= deadline && Instant::now() >= deadline => {
                return Poll::Ready(connection.wait.get());
            }
            Some(timer) if !timer.is_elapsed() && timer.deadline() <= deadline => return Poll::Pending,
            Some(timer) => {
                timer.as_mut().reset(deadline);
                timer
            }
            None => self.0.insert(Box::pin(sleep_until(deadline))),
        };
        // Outside the task's budget, or the waker might not be stored.
        let fired = Pin::new(&mut tokio::task::unconstrained(timer)).poll(cx);
        fired.map(|()| connection.wait.get())
    }
}
