//! The pump that carries a request body to JavaScript, no faster than JavaScript grants credit.
//!
//! The start of a long body of known length waits here until JavaScript says how it will read. For a
//! reader that wants it whole, all of it does, and so is copied only once.

use super::Exchange;
use super::budget::{Share, UploadBudget};
use super::gathering::Gathering;
use super::state::State;
use crate::engine::channel::protocol::{AbortCause, Kind, PIECE_OVERHEAD};
use crate::engine::channel::record::push_field;
use crate::engine::runtime::{self, Sleep, sleep};
use bytes::Bytes;
use http::StatusCode;
use hyper::body::{Body, Frame};
use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Debug;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// What is sent before JavaScript asks for anything.
const INITIAL_CREDIT: i64 = 64 * 1024;
/// The longest body that crosses as one piece. Every version of Node has buffers of this size.
const MAX_GATHERED: u64 = 1024 * 1024 * 1024;
/// How much of an unwanted body is read to keep the connection; past it, the connection closes.
const MAX_DISCARDED: u64 = 32 * 1024 * 1024;

pub trait UploadBody: Body<Data = Bytes, Error: Debug> + Unpin + 'static {}
impl<B: Body<Data = Bytes, Error: Debug> + Unpin + 'static> UploadBody for B {}

type NextFrame<B> = Option<Result<Frame<Bytes>, <B as Body>::Error>>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Over,
    Delivering,
    Discarding,
    Stopping,
}

/// How JavaScript reads the body.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Reading {
    #[default]
    InPieces,
    Undecided,
    Whole,
}

/// The client's side of the connection.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Input {
    #[default]
    Open,
    /// Its end was reported while it waited for `100 Continue`. The body may yet lie before that end.
    EndedUninvited,
    Ended,
    EndReported,
}

#[derive(Default)]
pub(super) struct Upload {
    input: Cell<Input>,
    mode: Cell<Mode>,
    reading: Cell<Reading>,
    credit: Cell<i64>,
    /// Boxed, since few exchanges have one.
    share: OnceCell<Box<Share>>,
    /// The client waits for `100 Continue`, which hyper sends at the first read.
    uninvited: Cell<bool>,
    waker: RefCell<Option<Waker>>,
}

impl Upload {
    pub fn is_running(&self) -> bool {
        self.mode.get() != Mode::Over
    }

    pub fn is_delivering(&self) -> bool {
        self.mode.get() == Mode::Delivering
    }

    fn has_all_input(&self) -> bool {
        matches!(self.input.get(), Input::Ended | Input::EndReported)
    }

    pub fn stop(&self) {
        if self.wake() {
            self.mode.set(Mode::Stopping);
        }
    }

    /// True if there is a pump to wake.
    pub fn wake(&self) -> bool {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
        self.is_running()
    }
}

impl Exchange {
    /// Lets `bytes` more of the request body cross.
    pub fn grant(&self, bytes: u32) {
        self.upload.credit.update(|credit| credit + i64::from(bytes));
        self.upload.share.get().inspect(|share| share.grant(bytes as usize));
        self.upload.uninvited.set(false);
        if self.upload.reading.get() == Reading::Undecided {
            self.upload.reading.set(Reading::InPieces);
        }
        self.upload.wake();
    }

    /// Has the body cross as one piece, if none of it has crossed yet. A grant must follow.
    pub fn gather_upload(&self) {
        if self.upload.reading.get() == Reading::Undecided {
            self.upload.reading.set(Reading::Whole);
        }
    }

    /// Has the rest of the request body read and dropped, within a limit.
    pub fn discard_upload(&self) {
        if self.upload.is_delivering() {
            self.upload.mode.set(if self.upload.uninvited.get() { Mode::Stopping } else { Mode::Discarding });
            self.upload.wake();
        }
    }

    /// The client waits for `100 Continue`. After a reply, nobody knows whether its body follows.
    pub fn has_uninvited_body(&self) -> bool {
        self.upload.uninvited.get()
    }

    /// Starts to pump `body`. `first` is what a poll of it has already given.
    pub fn start_upload<B: UploadBody>(self: &Rc<Self>, body: B, first: Option<NextFrame<B>>, expects_continue: bool) {
        self.upload.mode.set(Mode::Delivering);
        self.upload.credit.set(INITIAL_CREDIT);
        if let Some(share) = self.protocol.upload_budget().map(UploadBudget::share) {
            _ = self.upload.share.set(Box::new(share));
        }
        self.upload.uninvited.set(expects_continue);
        let is_long = |length| (INITIAL_CREDIT as u64..=MAX_GATHERED).contains(&length);
        // A body that shares a budget must cross in order to give its part back.
        let length = body.size_hint().exact().filter(|_| self.upload.share.get().is_none());
        let gathering = length.is_some_and(is_long).then(Gathering::default);
        self.upload.reading.set(if gathering.is_some() { Reading::Undecided } else { Reading::InPieces });
        let mut pump =
            Pump { exchange: self.clone(), body, first, gathering, discarded: 0, complete: false, stall: None };
        runtime::spawn(std::future::poll_fn(move |cx| pump.poll(cx)));
    }

    /// The client sends no more. Whether that is a half-close or a departure is for JavaScript to say.
    pub fn input_ended(&self) {
        if !self.upload.has_all_input() {
            self.upload.input.set(Input::Ended);
            // A running pump reports it, after the last of the body.
            if !self.upload.wake() {
                self.report_input_end();
            }
        }
    }

    /// The same for a client that waits for `100 Continue`, and whose socket is therefore not read.
    pub fn input_ended_uninvited(&self) {
        if self.upload.input.get() == Input::Open && self.state.get().is_attended() {
            self.upload.input.set(Input::EndedUninvited);
            self.emit(Kind::InputEnded, 1, Bytes::new());
        }
    }

    pub(super) fn report_input_end(&self) {
        if self.upload.input.get() == Input::Ended && self.state.get().is_attended() {
            self.upload.input.set(Input::EndReported);
            self.emit(Kind::InputEnded, 0, Bytes::new());
        }
    }
}

struct Pump<B: Body> {
    exchange: Rc<Exchange>,
    body: B,
    first: Option<NextFrame<B>>,
    /// `None` once pieces cross as they come.
    gathering: Option<Gathering>,
    discarded: u64,
    complete: bool,
    stall: Option<Pin<Box<Sleep>>>,
}

impl<B: UploadBody> Pump<B> {
    fn poll(&mut self, cx: &mut Context) -> Poll<()> {
        let exchange = self.exchange.clone();
        let state = &exchange.upload;
        if state.reading.get() == Reading::InPieces || !state.is_delivering() {
            self.release_gathered();
        }
        loop {
            let has_room = state.credit.get() > 0 && state.share.get().is_none_or(|share| share.has_room());
            // Once the input has ended, all that is left of the body is in memory anyway.
            let has_credit = has_room || state.reading.get() == Reading::Whole || state.has_all_input();
            let wanted = match state.mode.get() {
                Mode::Over | Mode::Stopping => return Poll::Ready(()),
                Mode::Discarding if self.discarded > MAX_DISCARDED => return Poll::Ready(()),
                Mode::Discarding => true,
                Mode::Delivering => has_credit && !state.uninvited.get(),
            };
            let polled = match self.first.take() {
                Some(frame) => Poll::Ready(frame),
                None if wanted => Pin::new(&mut self.body).poll_frame(cx),
                None => Poll::Pending,
            };
            match polled {
                Poll::Ready(Some(Ok(frame))) => match frame.into_data() {
                    Ok(data) => {
                        self.pass_on(data);
                        // Once the reply is written, hyper reports the end only when the next request comes.
                        if self.body.is_end_stream() {
                            return self.end(None);
                        }
                    }
                    Err(frame) => return self.end(frame.trailers_ref()),
                },
                Poll::Ready(None) => return self.end(None),
                Poll::Ready(Some(Err(error))) => {
                    if !exchange.protocol.refer_bad_body(&error) || exchange.state.get() == State::Closed {
                        exchange.refuse(StatusCode::BAD_REQUEST, AbortCause::MalformedBody);
                    }
                    return Poll::Ready(());
                }
                Poll::Pending => {
                    exchange.report_input_end();
                    state.waker.replace(Some(cx.waker().clone()));
                    // A handler may take its time, but not once it has replied.
                    return self.poll_stall(cx, wanted || exchange.state.get() == State::Closed);
                }
            }
        }
    }

    fn pass_on(&mut self, data: Bytes) {
        self.stall = None;
        if !self.exchange.upload.is_delivering() {
            self.discarded += data.len() as u64;
        } else if !data.is_empty() {
            self.exchange.upload.credit.update(|credit| credit - (PIECE_OVERHEAD + data.len()) as i64);
            self.exchange.upload.share.get().inspect(|share| share.spend(PIECE_OVERHEAD + data.len()));
            match &mut self.gathering {
                Some(gathering) => gathering.push(data),
                None => self.exchange.emit(Kind::Data, 0, data),
            }
        }
    }

    fn release_gathered(&mut self) {
        let Some(gathering) = self.gathering.take() else { return };
        let (exchange, pieces) = (&self.exchange, gathering.into_pieces());
        exchange.upload.reading.set(Reading::InPieces);
        if exchange.upload.is_delivering() && !pieces.is_empty() {
            exchange.events.emit_joined(Kind::Data, exchange.handle, pieces);
        }
    }

    fn end(&mut self, trailers: Option<&http::HeaderMap>) -> Poll<()> {
        self.complete = true;
        self.release_gathered();
        if self.exchange.upload.is_delivering() {
            let mut fields = Vec::new();
            let sent = self.exchange.protocol.sent_head();
            let lines = sent.iter().flat_map(|sent| sent.trailers.split(|byte| *byte == b'\n'));
            let mut spellings: Vec<_> =
                lines.filter_map(|line| str::from_utf8(line.split(|byte| *byte == b':').next()?).ok()).collect();
            for (name, value) in trailers.into_iter().flatten() {
                let spelling = spellings
                    .iter()
                    .position(|spelling| spelling.eq_ignore_ascii_case(name.as_str()))
                    .map(|at| spellings.remove(at));
                push_field(&mut fields, spelling.unwrap_or(name.as_str()), value.as_bytes());
            }
            self.exchange.emit(Kind::DataEnd, 0, fields.into());
        }
        Poll::Ready(())
    }

    fn poll_stall(&mut self, cx: &mut Context, is_timed: bool) -> Poll<()> {
        let limits = &self.exchange.registry.limits;
        let Some(timeout) = limits.stall_timeout.duration().filter(|_| is_timed) else {
            self.stall = None;
            return Poll::Pending;
        };
        let expired = self.stall.get_or_insert_with(|| Box::pin(sleep(timeout))).as_mut().poll(cx);
        expired.map(|()| self.exchange.refuse(StatusCode::REQUEST_TIMEOUT, AbortCause::StalledBody))
    }
}

impl<B: Body> Drop for Pump<B> {
    fn drop(&mut self) {
        let exchange = &self.exchange;
        exchange.upload.mode.set(Mode::Over);
        exchange.protocol.upload_ended(self.complete);
        exchange.report_input_end();
        exchange.release_if_over();
    }
}
