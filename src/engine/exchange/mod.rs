//! One request and its reply, from arrival to finish, over any version of HTTP.
//!
//! An exchange has two halves. The reply half is owned by a [`Ticket`], which passes from
//! hyper's future to the reply's body to the socket; dropping it unfinished is an abort. The
//! upload half is a task that pumps a request body. The handle lives until both are over.

mod arrival;
mod body;
mod direct;
mod finishing;
mod head;
pub mod stats;
mod upload;

pub use arrival::{ReplyFuture, asks_to_continue, begin};
pub use body::{BoxedBody, Content, ReplyBody};
pub use head::{parse_fields, plain_response};

use crate::engine::channel::lane::Lane;
use crate::engine::channel::record::Kind;
use crate::engine::content::compression::Terms;
use crate::engine::proto::connection::Connection;
use crate::engine::proto::h1::{Rendered, STAND_IN, Takeover};
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use http::{HeaderMap, Response, StatusCode, Version};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Waker;

/// A reply as JavaScript sends it.
pub struct Reply {
    pub status: u16,
    pub options: ReplyOptions,
    /// The head's `name:value\n` lines, then the body or its first piece.
    pub data: Vec<u8>,
    pub head_length: usize,
}

#[derive(Clone, Copy, Default)]
pub struct ReplyOptions(pub u32);

impl ReplyOptions {
    /// More of the body follows through `write` and `end`.
    fn streams(self) -> bool {
        self.0 & 1 != 0
    }

    /// JavaScript wants to hear how a whole reply ends. It always hears of a stream.
    fn is_watched(self) -> bool {
        self.0 & 2 != 0
    }

    /// JavaScript is still reading the request body.
    fn keeps_upload(self) -> bool {
        self.0 & 4 != 0
    }
}

#[derive(Clone, Copy)]
pub enum AbortCause {
    ClientLeft = 0,
    MalformedBody = 1,
    StalledBody = 2,
    /// No JavaScript thread is there to answer.
    Unattended = 3,
}

/// The error that makes hyper give a reply up.
#[derive(Debug)]
pub struct Aborted;

impl std::fmt::Display for Aborted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the reply was aborted")
    }
}

impl std::error::Error for Aborted {}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Waiting,
    Streaming,
    /// Nothing more is needed from JavaScript.
    Complete,
    Failed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Open,
    Ended,
    EndReported,
}

pub struct Exchange {
    pub handle: Handle,
    pub connection: Rc<Connection>,
    pub version: Version,
    pub is_head: bool,
    lane: Arc<Lane>,
    progress: Cell<Progress>,
    input: Cell<Input>,
    /// JavaScript has the request, and has not yet heard or said the last word on its reply.
    attended: Cell<bool>,
    has_ticket: Cell<bool>,
    may_be_rendered: Cell<bool>,
    /// Set while the reply may still be compressed.
    compression: Cell<Option<Terms>>,
    upload: upload::State,
    outgoing: RefCell<Outgoing>,
}

#[derive(Default)]
struct Outgoing {
    /// Until there is a reply, its header map is the request's, emptied: that saves allocating one.
    response: Response<Content>,
    rendered: Option<Rendered>,
    pieces: VecDeque<Bytes>,
    trailers: Option<Box<HeaderMap>>,
    waker: Option<Waker>,
    /// In place of `waker`: the task of an HTTP/1 connection is waiting for the head.
    is_awaited: bool,
}

impl Exchange {
    fn is_http1(&self) -> bool {
        self.version <= Version::HTTP_11
    }

    /// Queues an event for the JavaScript thread that has the request.
    pub fn emit(&self, kind: Kind, value: u32, payload: Bytes) {
        self.connection.local.emit(&self.lane, kind, self.handle, value, payload);
    }

    /// Whether a reply can still be given.
    pub fn is_waiting(&self) -> bool {
        self.progress.get() == Progress::Waiting && self.has_ticket.get()
    }

    pub fn reply(&self, reply: Reply) {
        if !self.is_waiting() {
            return;
        }
        let options = reply.options;
        let is_usual = self.may_be_rendered.get() && !options.streams() && self.compression.get().is_none();
        let keeps_spelling = self.connection.local.server.config.bridges;
        match if is_usual { Rendered::new(reply, keeps_spelling) } else { Err(reply) } {
            Ok(rendered) => {
                let outgoing = &mut *self.outgoing.borrow_mut();
                *outgoing.response.status_mut() = STAND_IN;
                *outgoing.response.body_mut() = Content::Whole(Bytes::new());
                outgoing.rendered = Some(rendered);
            }
            Err(reply) => return self.reply_with_map(reply),
        }
        self.attended.update(|attended| attended && options.is_watched());
        self.complete(options);
    }

    fn reply_with_map(&self, Reply { status, options, data, head_length }: Reply) {
        let mut body = Bytes::from(data);
        let head = body.split_to(head_length);
        self.connection.http1.spell_as(&head);
        let mut outgoing = self.outgoing.borrow_mut();
        if head::fill(&mut outgoing.response, status, &head).is_none() {
            outgoing.response = plain_response(StatusCode::INTERNAL_SERVER_ERROR);
        } else if options.streams() {
            *outgoing.response.body_mut() = Content::Stream;
            outgoing.pieces.extend((!body.is_empty()).then_some(body));
            drop(outgoing);
            return self.advance(Progress::Streaming);
        } else {
            *outgoing.response.body_mut() = Content::Whole(body);
        }
        drop(outgoing);
        if !options.is_watched() && !options.streams() {
            self.attended.set(false);
        }
        self.complete(options);
    }

    /// Gives a reply that was made in the engine. JavaScript, if it has the request, hears how it ends.
    pub fn respond(&self, response: Response<Content>) {
        if self.is_waiting() {
            self.outgoing.borrow_mut().response = response;
            self.complete(ReplyOptions::default());
        }
    }

    pub fn write(&self, piece: Bytes) {
        if self.progress.get() == Progress::Streaming && self.has_ticket.get() && !piece.is_empty() {
            self.outgoing.borrow_mut().pieces.push_back(piece);
            self.advance(Progress::Streaming);
        }
    }

    pub fn end(&self, trailers: Option<HeaderMap>, options: ReplyOptions) {
        if self.progress.get() == Progress::Streaming {
            self.outgoing.borrow_mut().trailers = trailers.map(Box::new);
            self.complete(options);
        }
    }

    /// Breaks the reply off, so that the client cannot take it for a whole one.
    pub fn abort(&self) {
        self.attended.set(false);
        self.upload.stop();
        self.advance(Progress::Failed);
    }

    /// Takes the exchange away from JavaScript: answers `status` if nothing is sent yet, and
    /// breaks off a reply that is under way.
    pub fn refuse(&self, status: StatusCode, cause: AbortCause) {
        if self.attended.replace(false) || self.upload.is_delivering() {
            self.emit(Kind::Aborted, cause as u32, Bytes::new());
        }
        match self.progress.get() {
            Progress::Waiting => self.respond(plain_response(status)),
            Progress::Streaming => self.abort(),
            Progress::Complete | Progress::Failed => self.discard_upload(),
        }
    }

    /// Ends HTTP/1 on the connection without a reply, and hands its socket to `takeover`.
    /// False if it is too late for that, or the protocol does not allow it.
    pub fn take_over(&self, takeover: Takeover) -> bool {
        if !self.is_waiting() || !self.is_http1() {
            return false;
        }
        self.attended.set(false);
        self.upload.stop();
        self.connection.mark_taken_over();
        self.connection.http1.request_takeover(takeover);
        self.connection.wake();
        true
    }

    /// Whether it waits for a JavaScript thread that has gone.
    pub fn is_orphan(&self) -> bool {
        !self.lane.is_open() && (self.attended.get() || self.upload.is_delivering())
    }

    pub fn input_ended(&self) {
        if self.input.get() == Input::Open {
            self.input.set(Input::Ended);
            // A running upload reports it, after the last of the body.
            if !self.upload.wake() {
                self.report_input_end();
            }
        }
    }

    fn report_input_end(&self) {
        if self.input.get() == Input::Ended && self.attended.get() {
            self.input.set(Input::EndReported);
            self.emit(Kind::InputEnded, 0, Bytes::new());
        }
    }

    fn complete(&self, options: ReplyOptions) {
        if !options.keeps_upload() {
            self.discard_upload();
        }
        self.advance(Progress::Complete);
    }

    fn advance(&self, progress: Progress) {
        self.progress.set(progress);
        let outgoing = &mut *self.outgoing.borrow_mut();
        if let Some(waker) = outgoing.waker.take() {
            waker.wake();
        }
        match std::mem::take(&mut outgoing.is_awaited) {
            false => {}
            // The pump may have been woken too, and must go first.
            true if self.upload.is_running() => self.connection.wake(),
            true => self.connection.local.resume(&self.connection),
        }
    }

    fn release_if_over(&self) {
        if !self.has_ticket.get() && !self.upload.is_running() {
            let local = &self.connection.local;
            local.exchanges.borrow_mut().remove(self.handle);
            local.shared().counters.handles.decrement();
            self.connection.exchange_ended();
        }
    }
}

/// The duty to deliver a reply.
pub struct Ticket {
    exchange: Rc<Exchange>,
    finished: bool,
}

impl Ticket {
    fn new(exchange: Rc<Exchange>) -> Self {
        let counters = &exchange.connection.local.shared().counters;
        counters.handles.increment();
        counters.in_flight.increment();
        exchange.connection.exchange_began();
        exchange.connection.http1.reply_due(exchange.handle);
        Self { exchange, finished: false }
    }

    pub fn finish(mut self) {
        self.finished = true;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let exchange = &self.exchange;
        let connection = &exchange.connection;
        let counters = &connection.local.shared().counters;
        exchange.has_ticket.set(false);
        let attended = exchange.attended.replace(false);
        if self.finished {
            if attended {
                // The event says that the operating system has the reply.
                connection.line().inspect(|line| line.release(false));
                exchange.emit(Kind::Finished, 0, Bytes::new());
            }
            exchange.upload.wake();
        } else {
            if attended || exchange.upload.is_delivering() {
                exchange.emit(Kind::Aborted, AbortCause::ClientLeft as u32, Bytes::new());
            }
            exchange.upload.stop();
            if !connection.is_taken_over() {
                counters.aborted.increment();
            }
        }
        counters.in_flight.decrement();
        connection.http1.reply_settled();
        exchange.release_if_over();
        // A multiplexed stream ends outside the task that times the connection.
        if !exchange.is_http1() {
            connection.wake();
        }
    }
}
