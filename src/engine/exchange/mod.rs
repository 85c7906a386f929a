//! One request and its reply, from arrival to finish. It knows no protocol, only [`Protocol`].
//!
//! An exchange has two halves. The reply's half goes through the states of `state.rs`, and is owned
//! by a [`ReplyGuard`]. The other is a task that pumps the request body. The handle lives until
//! both are over. A command that comes too late for its state does nothing.

mod body;
mod budget;
mod deadlines;
mod forms;
mod gathering;
mod guard;
mod head;
mod metering;
mod protocol;
mod registry;
mod state;
pub mod stats;
mod upload;

pub use body::{Aborted, BoxedBody, Content, EngineBody, Pieces, ReplyBody};
pub use budget::UploadBudget;
pub use forms::Forms;
pub use guard::ReplyGuard;
pub use head::{parse_fields, parse_reply, plain_response, settle_framing};
pub use protocol::{BackgroundJob, FileOutlet, Origin, Protocol, Sending, Takeover};
pub use registry::Exchanges;
pub use upload::UploadBody;

use crate::engine::channel::protocol::{AbortCause, Kind, ReplyOptions};
use crate::engine::channel::{EventSender, Reply, record};
use crate::engine::metrics::Cause;
use crate::engine::runtime::table::Handle;
use crate::engine::runtime::{self, Instant};
use bytes::Bytes;
use http::header::CONNECTION;
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use state::{Event, State};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

/// Sets the body of a response whose head JavaScript gave. It is told whether the request is a HEAD.
pub type BodySource = Box<dyn FnOnce(&mut Response<Content>, bool)>;

/// A reply as it was given.
pub enum Given {
    /// By JavaScript. Its head is parsed only if the protocol needs that.
    Packed(Reply, Option<BodySource>),
    /// By the engine.
    Built(Response<Content>),
}

pub struct Exchange {
    pub handle: Handle,
    pub protocol: Rc<dyn Protocol>,
    registry: Rc<Exchanges>,
    events: Rc<EventSender>,
    state: Cell<State>,
    /// When JavaScript must have begun its reply.
    deadline: Cell<Option<Instant>>,
    sample: Cell<Option<metering::Sample>>,
    upload: upload::Upload,
    given: RefCell<Option<Given>>,
    stream: RefCell<body::StreamQueue>,
    /// Of the task that waits for the reply, or for more of its body.
    waker: Cell<Option<Waker>>,
}

impl Exchange {
    fn new(handle: Handle, registry: Rc<Exchanges>, protocol: Rc<dyn Protocol>, events: Rc<EventSender>) -> Self {
        Self {
            handle,
            protocol,
            registry,
            events,
            state: Cell::new(State::Received),
            deadline: Cell::new(None),
            sample: Cell::new(None),
            upload: upload::Upload::default(),
            given: RefCell::new(None),
            stream: RefCell::default(),
            waker: Cell::new(None),
        }
    }

    fn apply(&self, event: Event) {
        let (state, next) = (self.state.get(), self.state.get().after(event));
        debug_assert!(next.is_some(), "{event:?} cannot happen in {state:?}");
        self.state.set(next.unwrap_or(state));
    }

    fn wake(&self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }

    fn emit(&self, kind: Kind, value: u32, payload: Bytes) {
        self.events.emit(kind, self.handle, value, payload);
    }

    pub fn awaits_reply(&self) -> bool {
        self.state.get().awaits_reply()
    }

    /// The deadline of a request that arrives now. A route's own timeout stands in for the server's, and zero is none.
    pub fn deadline_after(&self, route_timeout: Option<Duration>) -> Option<Instant> {
        let timeout = route_timeout.or_else(|| self.registry.limits.handler_timeout.duration())?;
        (!timeout.is_zero()).then(|| runtime::now() + timeout)
    }

    /// Queues the request for JavaScript, or answers 503 if that has too much waiting or is gone.
    pub fn dispatch(&self, request: &record::Request) {
        let is_full = self.registry.limits.max_pending_requests.is_reached_by(self.events.queue.pending());
        if is_full || !self.events.send_request(request) {
            self.count_refusal(if is_full { Cause::MaxPendingRequests } else { Cause::ThreadGone });
            return self.respond(plain_response(StatusCode::SERVICE_UNAVAILABLE));
        }
        self.apply(Event::Dispatch);
        if let Some(deadline) = request.deadline {
            self.deadline.set(Some(deadline));
            self.registry.add_deadline(deadline, self.handle);
        }
        if !self.upload.is_running() {
            self.report_input_end();
        }
    }

    /// Takes JavaScript's reply, or the head of its stream.
    pub fn reply(&self, reply: Reply, body: Option<BodySource>) {
        if self.state.get() != State::Dispatched {
            return;
        }
        let options = reply.options;
        self.given.replace(Some(Given::Packed(reply, body)));
        if options.has(ReplyOptions::STREAMS) {
            self.apply(Event::BeginStream);
            self.wake();
        } else {
            self.complete(Event::Reply { is_watched: options.has(ReplyOptions::WATCHED) }, options);
        }
    }

    /// Takes a reply that the engine has made.
    pub fn respond(&self, response: Response<Content>) {
        if self.awaits_reply() {
            self.given.replace(Some(Given::Built(response)));
            self.complete(Event::Reply { is_watched: false }, ReplyOptions::default());
        }
    }

    pub fn write(&self, piece: Bytes) {
        if self.state.get() == State::Streaming && !piece.is_empty() {
            self.stream.borrow_mut().push(piece);
            self.wake();
        }
    }

    pub fn end(&self, trailers: Option<HeaderMap>, options: ReplyOptions) {
        if self.state.get() == State::Streaming {
            self.stream.borrow_mut().trailers = trailers.map(Box::new);
            self.complete(Event::EndStream, options);
        }
    }

    fn complete(&self, event: Event, options: ReplyOptions) {
        // First, so that the pump has let go of the body by the time that the reply is written.
        if !options.has(ReplyOptions::KEEPS_UPLOAD) {
            self.discard_upload();
        }
        self.apply(event);
        self.wake();
    }

    /// Breaks the reply off, so that the client cannot take it for a whole one.
    pub fn abort(&self) {
        self.upload.stop();
        if !matches!(self.state.get(), State::Failed | State::TakenOver | State::Closed) {
            self.apply(Event::Fail);
            self.wake();
        }
    }

    /// Takes the exchange away from JavaScript: answers `status` if nothing is sent yet, and
    /// breaks off a reply that is under way.
    pub fn refuse(&self, status: StatusCode, cause: AbortCause) {
        self.count_abort(cause);
        let state = self.state.get();
        if state.is_attended() || self.upload.is_delivering() {
            self.emit(Kind::Aborted, cause as u32, Bytes::new());
        }
        match state {
            State::Received | State::Dispatched => return self.respond(plain_response(status)),
            State::Streaming => return self.abort(),
            State::Watched => self.apply(Event::Unwatch),
            State::Replied | State::Failed | State::TakenOver | State::Closed => {}
        }
        self.discard_upload();
    }

    /// Its deadline has passed. A reply that has begun is left alone.
    #[cold]
    fn time_out(&self) {
        if self.state.get() != State::Dispatched {
            return;
        }
        self.count_abort(AbortCause::HandlerTimeout);
        self.emit(Kind::Aborted, AbortCause::HandlerTimeout as u32, Bytes::new());
        let mut response = plain_response(StatusCode::SERVICE_UNAVAILABLE);
        if self.protocol.ends_with_abort() {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        self.respond(response);
    }

    /// Ends HTTP on the connection without a reply, and hands its socket to `takeover`.
    /// False if it is too late for that, or the protocol does not allow it.
    pub fn take_over(&self, takeover: Takeover) -> bool {
        let is_taken = self.state.get() == State::Dispatched && self.protocol.take_over(takeover);
        if is_taken {
            self.upload.stop();
            self.apply(Event::TakeOver);
        }
        is_taken
    }

    /// Whether it waits for a JavaScript thread that has gone.
    pub fn is_orphan(&self) -> bool {
        !self.events.queue.is_open() && (self.state.get().is_attended() || self.upload.is_delivering())
    }

    /// Ready once there is a reply to take, or it is clear that none will come.
    pub fn poll_given(&self, cx: &Context) -> Poll<()> {
        if self.awaits_reply() || self.state.get() == State::TakenOver {
            self.waker.set(Some(cx.waker().clone()));
            return Poll::Pending;
        }
        Poll::Ready(())
    }

    /// The reply, from when it is given until it is taken.
    pub fn given(&self) -> &RefCell<Option<Given>> {
        &self.given
    }

    fn release_if_over(&self) {
        if self.state.get() == State::Closed && !self.upload.is_running() {
            if let Some(deadline) = self.deadline.take() {
                self.registry.remove_deadline(deadline, self.handle);
            }
            self.registry.remove(self.handle);
            self.protocol.exchange_ended();
        }
    }
}
