//! An accepted socket in its loop. Its input may be read ahead by the [`IoBatch`], and small
//! writes are held for the end of the turn. Bytes leave in the order in which they were written.

use super::io_batch::IoBatch;
use super::stream::Stream;
use crate::engine::runtime::{self, Instant, Readiness, Registration, Sleep, Source};
use mio::event::Event;
use socket2::{Socket, TcpKeepalive};
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;
use tokio::io::ReadBuf;

/// The size of an ordinary read. It is what hyper would ask for.
pub(super) const READ_SIZE: usize = 8 * 1024;
/// Held back after each read. A peer that awaits its answers has left room for this much.
const MAX_HELD: usize = 16 * 1024;
/// Reads in a row, after which a socket that never runs dry lets other tasks run.
const READ_BUDGET: u8 = 16;

enum Input {
    /// The protocol reads for itself, or a batch does.
    Ordinary,
    /// The last read was large, and more of the same is not worth copying twice.
    Bulk,
    ReadAhead(Vec<u8>),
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

pub struct BufferedSocket {
    pub(super) stream: Stream,
    pub(super) batch: Rc<IoBatch>,
    registration: Registration,
    readable: Readiness,
    pub(super) writable: Readiness,
    /// The poller has seen the end of the input, which may lie behind bytes that are not yet read.
    has_peer_closed: Cell<bool>,
    input: RefCell<Input>,
    reads_in_a_row: Cell<u8>,
    output: Cell<Output>,
    pub(super) held: RefCell<Vec<u8>>,
    /// What is held may wait past the turn, for the reply to a pipelined request.
    pub(super) expects_more: Cell<bool>,
    /// Waits for the end of a congestion.
    writer: Cell<Option<Waker>>,
    /// When the last write that was not held made progress.
    pub(super) written_at: Cell<Option<Instant>>,
    /// Another thread has a duplicate of the descriptor, which would keep it in the poller after its close.
    pub(super) is_duplicated: Cell<bool>,
}

impl Drop for BufferedSocket {
    fn drop(&mut self) {
        if self.is_duplicated.get() {
            _ = self.stream.unwatch(&self.registration);
        }
    }
}

impl Source for BufferedSocket {
    fn on_event(self: Rc<Self>, event: &Event) {
        if event.is_writable() || event.is_write_closed() || event.is_error() {
            self.writable.set();
        }
        let has_ended = event.is_read_closed() || event.is_error();
        self.has_peer_closed.update(|before| before || has_ended);
        if (event.is_readable() || has_ended) && self.readable.set() && matches!(*self.input.borrow(), Input::Ordinary)
        {
            self.batch.read_later(&self);
        }
    }
}

/// Fails a write once the peer has taken no byte for too long.
pub(super) type StallTimer = Option<Pin<Box<Sleep>>>;

impl BufferedSocket {
    /// Adds a stream to the current loop.
    pub fn new(mut stream: Stream, batch: Rc<IoBatch>) -> io::Result<Rc<Self>> {
        let mut watched = Ok(());
        let socket = Rc::new_cyclic(|own: &Weak<Self>| {
            let registration = Registration::new(own.clone());
            watched = stream.watch(&registration);
            Self {
                stream,
                batch,
                registration,
                readable: Readiness::new(false),
                writable: Readiness::new(true),
                has_peer_closed: Cell::new(false),
                input: RefCell::new(Input::Ordinary),
                reads_in_a_row: Cell::new(0),
                output: Cell::new(Output::Holding(0)),
                held: RefCell::default(),
                expects_more: Cell::new(false),
                writer: Cell::new(None),
                written_at: Cell::new(None),
                is_duplicated: Cell::new(false),
            }
        });
        watched.map(|()| socket)
    }

    /// For a reader that takes no more for now. Ready once the peer has ended its input.
    pub fn poll_peer_closed(&self, cx: &Context) -> Poll<()> {
        if self.has_peer_closed.get() { Poll::Ready(()) } else { self.readable.wait(cx) }
    }

    /// Gives the socket to another owner, with what has been read ahead. Nothing may be held, and
    /// this must then be dropped unused.
    pub fn detach(&self) -> io::Result<(Socket, Vec<u8>)> {
        let socket = self.stream.detach(&self.registration)?;
        match self.input.replace(Input::Bulk) {
            Input::ReadAhead(data) => Ok((socket, data)),
            Input::Ordinary | Input::Bulk | Input::Failed(_) => Ok((socket, Vec::new())),
        }
    }

    /// Small writes that found room at once do not count.
    pub fn written_at(&self) -> Option<Instant> {
        self.written_at.get()
    }

    /// Makes the coming close a reset.
    pub fn reset_on_close(&self) {
        _ = self.stream.socket().set_linger(Some(Duration::ZERO));
    }

    /// Has the operating system probe a silent peer after `delay`, or after its own if that is zero.
    pub fn set_keep_alive(&self, delay: Option<Duration>) {
        _ = match delay.filter(|delay| !delay.is_zero()) {
            Some(delay) => self.stream.socket().set_tcp_keepalive(&TcpKeepalive::new().with_time(delay)),
            None => self.stream.socket().set_keepalive(delay.is_some()),
        };
    }

    /// Takes the outcome of a read that a batch made.
    pub(super) fn received(&self, outcome: io::Result<&[u8]>) {
        match outcome {
            Ok(data) => {
                self.note_read(data.len(), READ_SIZE);
                self.input.replace(Input::ReadAhead(data.to_vec()));
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => drop(self.input.replace(Input::Failed(error))),
        }
    }

    /// Puts bytes that were read back before the rest of the input.
    pub(super) fn unread(&self, mut data: Vec<u8>) {
        if data.is_empty() {
            return;
        }
        let input = &mut *self.input.borrow_mut();
        if let Input::ReadAhead(rest) = input {
            data.append(rest);
        }
        *input = Input::ReadAhead(data);
    }

    /// A short read has emptied the socket, which saves the call that would say so. Windows arms
    /// its next event only after that call.
    fn note_read(&self, size: usize, room: usize) {
        self.batch.count_received(size);
        if cfg!(unix) && (1..room).contains(&size) && !self.has_peer_closed.get() {
            self.readable.clear();
            self.reads_in_a_row.set(0);
        }
    }

    pub(super) fn poll_read(&self, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let input = &mut *self.input.borrow_mut();
        let (room, is_bulk) = (buffer.remaining(), matches!(input, Input::Bulk));
        if let Input::Ordinary | Input::Bulk = input {
            ready!(self.poll_stream(cx, buffer, is_bulk))?;
        }
        match std::mem::replace(input, Input::Ordinary) {
            Input::Failed(error) => return Poll::Ready(Err(error)),
            Input::ReadAhead(mut data) if data.len() > room => {
                *input = Input::ReadAhead(data.split_off(room));
                buffer.put_slice(&data);
            }
            Input::ReadAhead(data) => buffer.put_slice(&data),
            Input::Ordinary | Input::Bulk => {}
        }
        if room - buffer.remaining() >= READ_SIZE && matches!(input, Input::Ordinary) {
            *input = Input::Bulk;
        }
        if let Output::Holding(_) = self.output.get() {
            self.output.set(Output::Holding(MAX_HELD - self.held.borrow().len()));
        }
        Poll::Ready(Ok(()))
    }

    fn poll_stream(&self, cx: &mut Context, buffer: &mut ReadBuf, is_bulk: bool) -> Poll<io::Result<()>> {
        if self.reads_in_a_row.get() == READ_BUDGET {
            self.reads_in_a_row.set(0);
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        self.readable.poll_io(cx, || {
            self.reads_in_a_row.update(|count| count.saturating_add(1).min(READ_BUDGET));
            let room = buffer.remaining();
            // Reading in place may mean clearing all the room first, which only a large read repays.
            if is_bulk || buffer.initialized().len() == buffer.capacity() {
                return self.stream.read_into(buffer).map(|size| self.note_read(size, room));
            }
            self.batch.with_scratch(|scratch| {
                let scratch = &mut scratch[..READ_SIZE.min(room)];
                let size = self.stream.read(scratch)?;
                self.note_read(size, scratch.len());
                buffer.put_slice(&scratch[..size]);
                Ok(())
            })
        })
    }

    /// Keeps `size` bytes for the end of the turn, if it may.
    pub(super) fn hold(self: &Rc<Self>, parts: &[IoSlice], size: usize) -> bool {
        let Output::Holding(allowance) = self.output.get() else { return false };
        let Some(left) = allowance.checked_sub(size) else {
            self.output.set(Output::Holding(0));
            return false;
        };
        self.output.set(Output::Holding(left));
        let held = &mut *self.held.borrow_mut();
        if self.expects_more.take() || held.is_empty() {
            self.batch.send_later(self);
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
            self.sent(&held, self.stream.send(&held, is_last));
        }
    }

    /// Takes the outcome of sending what was held. An error is left for the next read or write to meet.
    pub(super) fn sent(self: &Rc<Self>, held: &[u8], outcome: io::Result<usize>) {
        self.batch.count_sent(&outcome);
        let rest = match outcome {
            Ok(sent) if sent == held.len() => return,
            Ok(sent) => &held[sent..],
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => held,
            Err(_) => return self.break_off(),
        };
        self.output.set(Output::Congested);
        runtime::spawn(self.clone().relieve(rest.to_vec()));
    }

    async fn relieve(self: Rc<Self>, rest: Vec<u8>) {
        let (mut stall, mut rest) = (None, &rest[..]);
        while !rest.is_empty() {
            let Ok(sent @ 1..) = poll_fn(|cx| self.poll_write(cx, &[IoSlice::new(rest)], &mut stall)).await else {
                self.break_off();
                break;
            };
            rest = &rest[sent..];
        }
        self.output.set(Output::Direct);
        self.writer.take().inspect(|waker| waker.wake_by_ref());
    }

    /// Writes straight to the stream. Nothing may be held.
    pub(super) fn poll_write(
        &self,
        cx: &mut Context,
        parts: &[IoSlice],
        stall: &mut StallTimer,
    ) -> Poll<io::Result<usize>> {
        if let Poll::Ready(outcome) = self.writable.poll_io(cx, || self.stream.write(parts)) {
            self.batch.count_sent(&outcome);
            *stall = None;
            self.written_at.set(Some(runtime::now()));
            return Poll::Ready(outcome);
        }
        let Some(timeout) = self.stall_timeout() else { return Poll::Pending };
        ready!(stall.get_or_insert_with(|| Box::pin(runtime::sleep(timeout))).as_mut().poll(cx));
        *stall = None;
        // The kernel reports room only when a third of its buffer is free. A slow reader has
        // made less than that, and is not stalled.
        let first = parts.iter().find(|part| !part.is_empty()).map_or(&[][..], |part| part);
        let outcome = self.stream.send(first, false);
        self.batch.count_sent(&outcome);
        Poll::Ready(outcome.map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => io::ErrorKind::TimedOut.into(),
            _ => error,
        }))
    }

    pub(super) fn stall_timeout(&self) -> Option<Duration> {
        self.batch.limits.stall_timeout.duration()
    }

    /// The protocol has let go, so what is held gets one chance.
    pub(super) fn abandon(self: &Rc<Self>) {
        self.release(false);
        if self.output.get() == Output::Congested {
            self.break_off();
        }
    }

    /// Bytes are lost, and nothing may follow the gap.
    pub(super) fn break_off(&self) {
        _ = self.stream.socket().shutdown(std::net::Shutdown::Both);
    }

    /// Ready unless bytes that were released are still waiting for room.
    pub fn poll_uncongested(&self, cx: &Context) -> Poll<()> {
        if self.output.get() != Output::Congested {
            return Poll::Ready(());
        }
        self.writer.set(Some(cx.waker().clone()));
        Poll::Pending
    }
}
