//! A socket's part in the [`Rounds`](super::Rounds): input that is read ahead of its protocol, and
//! output that is held for the end of the turn.

use super::stall::StallTimer;
use super::stream::Stream;
use crate::engine::runtime::table::Handle;
use crate::engine::server::io_thread::Local;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker, ready};
use tokio::io::ReadBuf;
use tokio::task::unconstrained;

/// Read ahead of the protocol. It is what hyper would ask for.
pub(super) const MAX_AHEAD: usize = 8 * 1024;
/// Held back after each read. A peer that awaits its answers has left room for this much.
const MAX_HELD: usize = 16 * 1024;

#[derive(Default)]
enum Input {
    #[default]
    Unwanted,
    /// The socket has the `input_waker`.
    Awaited,
    /// A round is about to read.
    Claimed,
    Arrived(Vec<u8>),
    Failed(io::Error),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Output {
    /// This many more bytes may be held back.
    Holding(usize),
    /// Held bytes found no room, and a task of their own is writing them.
    Congested,
    /// The peer has fallen behind before, so nothing is held.
    Direct,
}

pub struct Line {
    pub(super) stream: RefCell<Stream>,
    pub(super) local: Rc<Local>,
    input: RefCell<Input>,
    input_waker: Waker,
    /// The last read was large, and more of the same is not worth copying twice.
    is_bulk: Cell<bool>,
    output: Cell<Output>,
    pub(super) held: RefCell<Vec<u8>>,
    /// What is held may wait past the turn, for the reply to a pipelined request.
    pub(super) expects_more: Cell<bool>,
    writer: Cell<Option<Waker>>,
}

impl Line {
    pub fn new(stream: Stream, local: Rc<Local>, connection: Handle) -> Rc<Self> {
        Rc::new(Self {
            stream: RefCell::new(stream),
            input_waker: local.rounds.input_waker(connection),
            local,
            input: RefCell::default(),
            is_bulk: Cell::new(false),
            output: Cell::new(Output::Holding(0)),
            held: RefCell::default(),
            expects_more: Cell::new(false),
            writer: Cell::new(None),
        })
    }

    /// False if its protocol is not waiting for a round to read. If true, a round must.
    pub fn claim(&self) -> bool {
        let input = &mut *self.input.borrow_mut();
        let is_awaited = matches!(input, Input::Awaited);
        if is_awaited {
            *input = Input::Claimed;
        }
        is_awaited
    }

    pub(super) fn read_if_claimed(&self, room: &mut [u8]) {
        let input = &mut *self.input.borrow_mut();
        if !matches!(input, Input::Claimed) {
            return;
        }
        let mut buffer = ReadBuf::new(room);
        // One task reads for all, and would soon have spent its budget.
        let read = unconstrained(poll_fn(|cx| self.stream.borrow_mut().poll_read(cx, &mut buffer)));
        *input = match pin!(read).poll(&mut Context::from_waker(&self.input_waker)) {
            Poll::Ready(outcome) => outcome.map_or_else(Input::Failed, |()| Input::Arrived(buffer.filled().to_vec())),
            Poll::Pending => Input::Awaited,
        };
    }

    /// Takes the outcome of a read that the runtime did not make.
    pub(super) fn received(&self, outcome: io::Result<&[u8]>) {
        self.input.replace(match outcome {
            Ok(data) => {
                if (1..MAX_AHEAD).contains(&data.len()) {
                    self.stream.borrow().note_drained();
                }
                Input::Arrived(data.to_vec())
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Input::Claimed,
            Err(error) => Input::Failed(error),
        });
    }

    pub(super) fn poll_read(&self, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let input = &mut *self.input.borrow_mut();
        let room = buffer.remaining();
        match std::mem::take(input) {
            waiting @ (Input::Awaited | Input::Claimed) => {
                *input = waiting;
                return Poll::Pending;
            }
            Input::Failed(error) => return Poll::Ready(Err(error)),
            Input::Arrived(mut data) if data.len() > room => {
                *input = Input::Arrived(data.split_off(room));
                buffer.put_slice(&data);
            }
            Input::Arrived(data) => buffer.put_slice(&data),
            Input::Unwanted if self.is_bulk.get() => ready!(self.stream.borrow_mut().poll_read(cx, buffer))?,
            Input::Unwanted => {
                let cx = &mut Context::from_waker(&self.input_waker);
                if self.stream.borrow_mut().poll_read(cx, buffer)?.is_pending() {
                    *input = Input::Awaited;
                    return Poll::Pending;
                }
            }
        }
        self.is_bulk.set(room - buffer.remaining() >= MAX_AHEAD);
        if let Output::Holding(_) = self.output.get() {
            self.output.set(Output::Holding(MAX_HELD - self.held.borrow().len()));
        }
        Poll::Ready(Ok(()))
    }

    /// Keeps `size` bytes for the end of the turn, if it may.
    pub(super) fn hold(self: &Rc<Self>, parts: &[IoSlice], size: usize) -> bool {
        let Output::Holding(allowance) = self.output.get() else { return false };
        let Some(left) = allowance.checked_sub(size).filter(|_| self.local.is_running()) else {
            self.output.set(Output::Holding(0));
            return false;
        };
        self.output.set(Output::Holding(left));
        let held = &mut *self.held.borrow_mut();
        if (self.expects_more.take() || held.is_empty()) && self.local.rounds.release_later(self.clone()) {
            self.local.wake_carrier();
        }
        held.reserve(size);
        parts.iter().for_each(|part| held.extend_from_slice(part));
        true
    }

    /// Another request has come before the last reply has left.
    pub fn expect_more(&self) {
        self.expects_more.set(!self.held.borrow().is_empty());
    }

    /// Sends what is held.
    pub fn release(self: &Rc<Self>, is_last: bool) {
        let held = self.held.take();
        if !held.is_empty() {
            self.sent(&held, self.stream.borrow().send(&held, is_last));
        }
    }

    /// Takes the outcome of sending what was held. An error is left for the next read or write to meet.
    pub(super) fn sent(self: &Rc<Self>, held: &[u8], outcome: io::Result<usize>) {
        let rest = match outcome {
            Ok(sent) if sent == held.len() => return,
            Ok(sent) => &held[sent..],
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => held,
            Err(_) => return self.break_off(),
        };
        self.output.set(Output::Congested);
        if self.local.is_running() {
            tokio::task::spawn_local(self.clone().relieve(rest.to_vec()));
        }
    }

    async fn relieve(self: Rc<Self>, rest: Vec<u8>) {
        let (mut stall, mut rest) = (StallTimer::default(), &rest[..]);
        while !rest.is_empty() {
            let Ok(sent @ 1..) = poll_fn(|cx| stall.poll_write(&self, cx, &[IoSlice::new(rest)])).await else {
                self.break_off();
                break;
            };
            rest = &rest[sent..];
        }
        self.output.set(Output::Direct);
        self.writer.take().inspect(|waker| waker.wake_by_ref());
    }

    /// The protocol has let go, so what is held gets one chance.
    pub(super) fn abandon(self: &Rc<Self>) {
        self.release(false);
        if self.output.get() == Output::Congested {
            self.break_off();
        }
    }

    /// Bytes are lost, and nothing may follow the gap.
    fn break_off(&self) {
        _ = self.stream.borrow().socket().shutdown(std::net::Shutdown::Both);
    }

    pub(super) fn poll_uncongested(&self, cx: &mut Context) -> Poll<()> {
        if self.output.get() != Output::Congested {
            return Poll::Ready(());
        }
        self.writer.set(Some(cx.waker().clone()));
        Poll::Pending
    }
}
