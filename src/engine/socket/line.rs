//! System calls in runs. A call into the kernel evicts the protocol's code from the processor's
//! caches, so a turn of the loop reads all its sockets, then runs all their protocols, and then
//! writes them all.

use super::stall::StallTimer;
use super::stream::Stream;
use crate::engine::io_thread::Local;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use tokio::io::ReadBuf;

/// Read ahead of the protocol. It is what hyper would ask for.
const MAX_AHEAD: usize = 8 * 1024;
/// Held back after each read. A peer that awaits its answers has left room for this much.
const MAX_HELD: usize = 16 * 1024;

thread_local!(static SCRATCH: RefCell<Box<[u8]>> = RefCell::new(vec![0; MAX_AHEAD].into()));

#[derive(Default)]
enum Input {
    #[default]
    Unwanted,
    Awaited,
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
    /// The last read was large, and more of the same is not worth copying twice.
    is_bulk: Cell<bool>,
    output: Cell<Output>,
    held: RefCell<Vec<u8>>,
    writer: Cell<Option<Waker>>,
}

impl Line {
    pub fn new(stream: Stream, local: Rc<Local>) -> Rc<Self> {
        Rc::new(Self {
            stream: RefCell::new(stream),
            local,
            input: RefCell::default(),
            is_bulk: Cell::new(false),
            output: Cell::new(Output::Holding(0)),
            held: RefCell::default(),
            writer: Cell::new(None),
        })
    }

    /// Runs the protocol of this line, each time after the other lines have had their reads.
    pub async fn drive<F: Future<Output = ()>>(self: Rc<Self>, protocol: impl FnOnce() -> F) {
        let mut protocol = pin!(protocol());
        poll_fn(|cx| {
            if self.read_ahead(cx) {
                cx.waker().wake_by_ref();
                return Poll::Pending;
            }
            protocol.as_mut().poll(cx)
        })
        .await;
    }

    fn read_ahead(&self, cx: &mut Context) -> bool {
        let input = &mut *self.input.borrow_mut();
        if !matches!(input, Input::Awaited) || self.is_bulk.get() {
            return false;
        }
        SCRATCH.with_borrow_mut(|scratch| {
            let mut buffer = ReadBuf::new(scratch);
            let Poll::Ready(outcome) = self.stream.borrow_mut().poll_read(cx, &mut buffer) else { return false };
            *input = outcome.map_or_else(Input::Failed, |()| Input::Arrived(buffer.filled().to_vec()));
            true
        })
    }

    pub(super) fn poll_read(&self, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let input = &mut *self.input.borrow_mut();
        // `drive` has just looked, and the socket has the task's waker.
        if matches!(input, Input::Awaited) && !self.is_bulk.get() {
            return Poll::Pending;
        }
        let room = buffer.remaining();
        match std::mem::take(input) {
            Input::Failed(error) => return Poll::Ready(Err(error)),
            Input::Arrived(mut data) if data.len() > room => {
                *input = Input::Arrived(data.split_off(room));
                buffer.put_slice(&data);
            }
            Input::Arrived(data) => buffer.put_slice(&data),
            Input::Unwanted | Input::Awaited => {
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
        if held.is_empty() {
            self.local.release_later(self.clone());
        }
        held.reserve(size);
        parts.iter().for_each(|part| held.extend_from_slice(part));
        true
    }

    /// Sends what is held. An error is left for the next read or write to meet.
    pub fn release(self: &Rc<Self>, is_last: bool) {
        let mut held = self.held.take();
        if held.is_empty() {
            return;
        }
        match self.stream.borrow().send(&held, is_last) {
            Ok(sent) if sent == held.len() => return,
            Ok(sent) => _ = held.drain(..sent),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(_) => return self.break_off(),
        }
        self.output.set(Output::Congested);
        if self.local.is_running() {
            tokio::task::spawn_local(self.clone().relieve(held));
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
