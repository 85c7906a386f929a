//! What an HTTP/1 connection's exchanges, its socket and JavaScript's commands share.

use super::adapter::{AdapterState, Framing};
use super::raw::RawOutput;
use crate::engine::channel::protocol::Kind;
use crate::engine::channel::record::SentHead;
use crate::engine::exchange::{BackgroundJob, Exchange, Origin, Protocol, ReplyGuard, Takeover};
use crate::engine::proto::{Connection, background};
use crate::engine::runtime::table::Handle;
use http::HeaderMap;
use std::any::Any;
use std::cell::{Cell, Ref};
use std::fmt::Debug;
use std::rc::Rc;

/// Where the current request is. The phases follow each other in this order, and then begin again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// hyper may be given the next head.
    Idle,
    /// It has been given one, whose body is framed like this.
    Parsing(Framing),
    /// It waits for the reply of this exchange.
    Awaiting(Handle),
    /// It has the reply's head. The reply ends when the last of it has been flushed.
    Writing(Handle),
}

/// How the socket is to be closed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Close {
    Plain,
    /// Part of a request body is unread.
    Linger,
    /// An HTTP/1.0 client would take an orderly close for the end of a reply that was broken off.
    Reset,
}

pub(super) struct H1State {
    pub connection: Rc<Connection>,
    pub phase: Cell<Phase>,
    pub is_http10: Cell<bool>,
    pub close: Cell<Close>,
    /// A reply that hyper has taken whole, but may still hold in its buffer.
    pub unflushed: Cell<Option<ReplyGuard>>,
    takeover: Cell<Option<Takeover>>,
    pub adapter: AdapterState,
}

impl H1State {
    pub fn new(connection: Rc<Connection>) -> Rc<Self> {
        let state = Rc::new(Self {
            adapter: AdapterState::new(connection.server().config.node_compat),
            connection,
            phase: Cell::new(Phase::Idle),
            is_http10: Cell::new(false),
            close: Cell::new(Close::Plain),
            unflushed: Cell::new(None),
            takeover: Cell::new(None),
        });
        _ = state.connection.protocol_state.set(Rc::downgrade(&(state.clone() as Rc<dyn Any>)));
        state
    }

    /// `None` if the connection speaks another protocol.
    pub fn of(connection: &Connection) -> Option<Rc<Self>> {
        connection.protocol_state.get()?.upgrade()?.downcast().ok()
    }

    /// What JavaScript writes to the connection itself, if the server allows that.
    pub fn raw(&self) -> Option<&RawOutput> {
        self.adapter.raw()
    }

    /// The exchange whose reply is due.
    pub fn exchange(&self) -> Option<Rc<Exchange>> {
        let (Phase::Awaiting(handle) | Phase::Writing(handle)) = self.phase.get() else { return None };
        self.connection.loop_state.exchanges.get(handle)
    }

    pub fn is_reply_due(&self) -> bool {
        matches!(self.phase.get(), Phase::Awaiting(_) | Phase::Writing(_))
    }

    pub fn take_takeover(&self) -> Option<Takeover> {
        self.takeover.take()
    }

    pub fn abandon(&self) {
        drop((self.unflushed.take(), self.takeover.take()));
    }
}

impl Protocol for H1State {
    fn origin(&self) -> &Origin {
        &self.connection.origin
    }

    fn sent_head(&self) -> Option<Ref<'_, SentHead>> {
        self.adapter.sent_head()
    }

    fn reply_taken(&self, guard: ReplyGuard) {
        debug_assert_eq!(self.phase.get(), Phase::Writing(guard.exchange.handle));
        self.unflushed.set(Some(guard));
    }

    fn send_trailers(&self, trailers: &HeaderMap) -> bool {
        !self.is_http10.get() && self.adapter.send_trailers(trailers)
    }

    #[cfg(target_os = "linux")]
    fn file_outlet(self: Rc<Self>) -> Option<Rc<dyn crate::engine::exchange::FileOutlet>> {
        (!self.origin().is_secure.get()).then_some(self)
    }

    fn begin_aside(&self) {
        self.raw().inspect(|raw| raw.release_next());
    }

    fn is_writing_aside(&self) -> bool {
        self.raw().is_some_and(|raw| !raw.is_empty())
    }

    fn refer_bad_body(&self, error: &dyn Debug) -> bool {
        let refers = self.raw().is_some() && !self.connection.is_orphan();
        if refers {
            self.connection.emit(Kind::BodyRefused, 0, format!("{error:?}").into());
        }
        refers
    }

    fn reply_ended(&self, is_whole: bool) {
        debug_assert!(self.is_reply_due());
        if self.raw().is_some_and(RawOutput::release_all) {
            self.connection.wake();
        }
        if matches!(self.phase.replace(Phase::Idle), Phase::Writing(_)) && !is_whole && self.is_http10.get() {
            self.close.set(Close::Reset);
        }
    }

    fn upload_ended(&self, is_whole: bool) {
        if !is_whole && self.close.get() == Close::Plain {
            self.close.set(Close::Linger);
        }
        // The pump is not the task that times the connection.
        self.connection.wake();
    }

    /// As in node:http, where the request's socket is then destroyed.
    fn ends_with_abort(&self) -> bool {
        self.raw().is_some()
    }

    fn exchange_ended(&self) {
        self.connection.exchange_ended();
    }

    fn run_without_client(&self, job: BackgroundJob) {
        background::spawn(&self.connection, job);
    }

    fn take_over(&self, takeover: Takeover) -> bool {
        self.connection.mark_taken_over();
        self.takeover.set(Some(takeover));
        self.connection.wake();
        true
    }
}
