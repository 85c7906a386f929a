//! The sockets that a loop polls. Events are edge-triggered: a socket counts as ready from an event
//! until its user finds that it would block.

use super::current::{self, contain};
use mio::event::Event;
use mio::{Events, Interest, Registry, Token};
use slab::Slab;
use std::cell::{Cell, RefCell};
use std::io;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

/// The token of the notifier's signal, which no source has.
pub(super) const SIGNAL: Token = Token(usize::MAX);

/// What hears the events of one socket. An event may be spurious.
pub trait Source {
    fn on_event(self: Rc<Self>, event: &Event);
}

type Table = RefCell<Slab<Weak<dyn Source>>>;

pub(super) struct Sources {
    registry: Arc<Registry>,
    table: Rc<Table>,
}

impl Sources {
    pub fn new(registry: Arc<Registry>) -> Self {
        Self { registry, table: Rc::default() }
    }

    pub fn dispatch(&self, events: &Events) {
        for event in events {
            let source = self.table.borrow().get(event.token().0).and_then(Weak::upgrade);
            if let Some(source) = source {
                contain(|| source.on_event(event));
            }
        }
    }
}

/// A source's place in the current loop. Closing its socket takes it out of the poller.
pub struct Registration {
    key: usize,
    table: Rc<Table>,
}

impl Registration {
    pub fn new(source: Weak<dyn Source>) -> Self {
        current::with(|current| {
            let table = current.sources.table.clone();
            let key = table.borrow_mut().insert(source);
            Self { key, table }
        })
    }

    pub fn watch(&self, socket: &mut dyn mio::event::Source, interest: Interest) -> io::Result<()> {
        current::with(|current| current.sources.registry.register(socket, Token(self.key), interest))
    }

    /// Needed only for a socket that stays open under another descriptor.
    pub fn unwatch(&self, socket: &mut dyn mio::event::Source) -> io::Result<()> {
        current::with(|current| current.sources.registry.deregister(socket))
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.table.borrow_mut().remove(self.key);
    }
}

/// One direction of a socket, and the one task that waits for it.
pub struct Readiness {
    is_ready: Cell<bool>,
    is_awaited: Cell<bool>,
    /// Kept between waits, since it is nearly always the same.
    waker: RefCell<Waker>,
}

impl Readiness {
    pub fn new(is_ready: bool) -> Self {
        Self { is_ready: Cell::new(is_ready), is_awaited: Cell::new(false), waker: RefCell::new(Waker::noop().clone()) }
    }

    /// True if a task was waiting.
    pub fn set(&self) -> bool {
        self.is_ready.set(true);
        let was_awaited = self.is_awaited.take();
        if was_awaited {
            self.waker.borrow().wake_by_ref();
        }
        was_awaited
    }

    pub fn clear(&self) {
        self.is_ready.set(false);
    }

    /// Has the next event wake this task.
    pub fn wait<T>(&self, cx: &Context) -> Poll<T> {
        self.waker.borrow_mut().clone_from(cx.waker());
        self.is_awaited.set(true);
        Poll::Pending
    }

    /// Makes `call` if the socket may be ready, and waits for the next event if it would block.
    pub fn poll_io<T>(&self, cx: &Context, mut call: impl FnMut() -> io::Result<T>) -> Poll<io::Result<T>> {
        while self.is_ready.get() {
            match call() {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.clear(),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => return Poll::Ready(outcome),
            }
        }
        self.wait(cx)
    }
}
