//! The socket as hyper sees it.
//!
//! Input passes through the [`Framer`]. A client's end of input is either a half-close or a
//! departure, and hyper can assume only one of them. So it is held back while a reply is due, and
//! JavaScript decides: a reply that is complete by then is delivered, any other is aborted.

use super::framer::{Framer, Framing, Step};
use super::rendered::Rendered;
use crate::engine::channel::Loan;
use crate::engine::channel::protocol::{CloseCause, Kind, PIECE_OVERHEAD};
use crate::engine::exchange::Protocol;
use crate::engine::net::Transport;
use crate::engine::proto::h1::raw::Claim;
use crate::engine::proto::h1::state::{H1State, Phase};
use bytes::{Buf, Bytes, BytesMut};
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// With this much waiting behind a request, the socket is read no further until its reply has left.
const MAX_PIPELINED: usize = 32 * 1024;

const CUT_HEAD: &str = "the input ends in a head";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Open,
    Ended,
    /// hyper has been given something malformed, and gets no more.
    Refused,
}

pub(super) struct H1Io<T> {
    transport: T,
    state: Rc<H1State>,
    framer: Framer,
    input: Input,
    /// Input that has passed the framer, and for which hyper had no room.
    passed: Bytes,
    /// Input that has not: part of a head, or what is pipelined behind a request.
    withheld: BytesMut,
    /// The rest of a rendered reply, which hyper takes for written.
    unsent: Bytes,
}

impl<T: Transport> H1Io<T> {
    pub fn new(transport: T, state: Rc<H1State>) -> Self {
        let framer = Framer::new(state.connection.server().config.max_header_size);
        let (passed, withheld, unsent) = Default::default();
        Self { transport, state, framer, input: Input::Open, passed, withheld, unsent }
    }

    /// The transport, and the input that has not been parsed. `buffered` is what hyper has of that.
    pub fn finish(self, buffered: Bytes) -> (T, Bytes) {
        let mut unparsed = [buffered, self.passed].concat();
        if let (Some(compat), Phase::Parsing(_)) = (&self.state.adapter.compat, self.state.phase.get()) {
            unparsed.splice(..unparsed.len().saturating_sub(compat.body_size.get()), compat.head.take());
        }
        unparsed.extend_from_slice(&self.withheld);
        (self.transport, unparsed.into())
    }

    fn step(framer: &mut Framer, state: &H1State, input: &[u8]) -> Step {
        let is_idle = state.phase.get() == Phase::Idle;
        let step = match &state.adapter.compat {
            None => framer.step(input, is_idle, None),
            Some(compat) if compat.raw.claim.get() == Claim::Node && framer.is_between_requests() => Step::Wait,
            Some(compat) => {
                let step = framer.step(input, is_idle, Some(&mut compat.sent_head.borrow_mut()));
                compat.review(step, input, &state.connection)
            }
        };
        match step {
            Step::Request { framing, .. } => state.phase.set(Phase::Parsing(framing)),
            Step::WaitInHead => state.connection.head_began(),
            _ => {}
        }
        step
    }

    /// Carries out a step on the withheld input. False if nothing more can be done with that.
    #[inline(never)]
    fn follow(&mut self, step: Step) -> io::Result<bool> {
        match step {
            Step::Wait | Step::WaitInHead => return Ok(false),
            Step::Skip(size) => self.withheld.advance(size),
            Step::Body(size) | Step::Request { size, escaped: None, .. } => {
                self.passed = self.withheld.split_to(size).freeze()
            }
            Step::Request { size, escaped: Some(escaped), .. } => {
                self.withheld.advance(size);
                self.passed = escaped.into();
            }
            Step::Malformed => self.pass_malformed(),
            Step::RefuseHead(reason) => {
                self.state.adapter.refusal.set(Some(reason));
                self.input = Input::Refused;
                return Ok(false);
            }
            Step::RefuseBody(reason) => return Err(io::Error::new(io::ErrorKind::InvalidData, reason)),
        }
        if self.withheld.is_empty() {
            self.withheld = BytesMut::new();
        }
        Ok(true)
    }

    /// Lets Node's parser begin on the requests behind the one in progress. It gets one bufferful this
    /// way, and the rest through the tunnel.
    #[cold]
    fn pass_pipelined(&mut self) {
        let Some(raw) = self.state.raw() else { return };
        if self.framer.is_between_requests() && raw.unconsumed.get() < MAX_PIPELINED {
            raw.unconsumed.update(|bytes| bytes + PIECE_OVERHEAD + self.withheld.len());
            self.state.connection.emit(Kind::TunnelData, 0, std::mem::take(&mut self.withheld).freeze());
        }
    }

    fn pass_malformed(&mut self) {
        // No request has this framing, so the service would refuse one that hyper did find.
        self.state.phase.set(Phase::Parsing(Framing::Length(u64::MAX)));
        (self.passed, self.input) = (std::mem::take(&mut self.withheld).freeze(), Input::Refused);
    }

    /// For a reader that has nothing to give. Ready when hyper is to see the end of the input.
    #[cold]
    fn poll_end(&mut self, cx: &Context) -> Poll<io::Result<()>> {
        let has_left = self.input == Input::Ended
            || self.state.connection.socket().is_some_and(|socket| socket.poll_peer_closed(cx).is_ready());
        match self.state.exchange() {
            Some(exchange) if has_left => exchange.input_ended(),
            None if self.framer.is_between_requests()
                && self.state.raw().is_some_and(|raw| raw.claim.get() == Claim::Node) => {}
            // The reply has left, but Node would still complain of the body.
            None if self.input == Input::Ended && !self.framer.is_between_requests() && self.refer_cut_body() => {}
            None if self.input != Input::Open && self.state.adapter.refusal.get().is_none() => {
                self.state.connection.close_cause.set(CloseCause::InputEnded);
                return Poll::Ready(Ok(()));
            }
            _ => {}
        }
        // The flush of the reply wakes the task.
        Poll::Pending
    }

    fn refer_cut_body(&self) -> bool {
        let Some(compat) = &self.state.adapter.compat else { return false };
        compat.is_body_cut.replace(true) || self.state.refer_bad_body(&io::ErrorKind::UnexpectedEof)
    }

    /// Never waits, so that hyper cannot put anything behind the stand-in.
    fn write_rendered(&mut self, cx: &mut Context, mut reply: Rendered, stand_in: &[u8]) -> io::Result<usize> {
        self.state.adapter.compat.as_ref().inspect(|compat| compat.is_flushed.set(false));
        let loan = reply.take_loan();
        let [head, body] = reply.complete(stand_in);
        if let Some(loan) = loan {
            return self.write_lent(cx, head, &*loan).map(|()| stand_in.len());
        }
        let written = match Pin::new(&mut self.transport).poll_write_vectored(cx, &[head, body].map(IoSlice::new))? {
            Poll::Ready(written) => written,
            Poll::Pending => 0,
        };
        if written < head.len() + body.len() {
            self.unsent = Bytes::from([head, body].concat()).slice(written..);
        }
        Ok(stand_in.len())
    }

    /// Writes for as long as the transport takes bytes, since the rest must be copied.
    #[inline(never)]
    fn write_lent(&mut self, cx: &mut Context, mut head: &[u8], loan: &dyn Loan) -> io::Result<()> {
        let mut outcome = Ok(());
        let rest = loan.take(&mut |body| {
            let mut rest = body;
            while !rest.is_empty() {
                match Pin::new(&mut self.transport).poll_write_vectored(cx, &[head, rest].map(IoSlice::new)) {
                    Poll::Pending | Poll::Ready(Ok(0)) => break,
                    Poll::Ready(Ok(written)) => {
                        let of_head = written.min(head.len());
                        (head, rest) = (&head[of_head..], &rest[written - of_head..]);
                    }
                    Poll::Ready(Err(error)) => (outcome, rest) = (Err(error), &[]),
                }
            }
            body.len() - rest.len()
        });
        self.unsent = if head.is_empty() { rest } else { [head, &rest].concat().into() };
        outcome
    }

    fn poll_unsent(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        self.state.adapter.is_writing.set(true);
        while !self.unsent.is_empty() {
            match ready!(Pin::new(&mut self.transport).poll_write(cx, &self.unsent))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written if written == self.unsent.len() => self.unsent = Bytes::new(),
                written => self.unsent.advance(written),
            }
        }
        Poll::Ready(Ok(()))
    }

    /// Finishes the reply that hyper has taken whole, now that it is flushed.
    fn poll_finish_reply(&mut self, cx: &mut Context) -> Poll<()> {
        let Some(guard) = self.state.unflushed.take() else { return Poll::Ready(()) };
        if guard.is_watched()
            && let Some(socket) = self.state.connection.socket()
        {
            socket.release(false);
            if socket.poll_uncongested(cx).is_pending() {
                self.state.unflushed.set(Some(guard));
                return Poll::Pending;
            }
        }
        guard.finish();
        if self.input != Input::Open || !self.withheld.is_empty() {
            cx.waker().wake_by_ref();
        }
        Poll::Ready(())
    }
}

impl<T: Transport> AsyncRead for H1Io<T> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let this = &mut *self;
        let start = buffer.filled().len();
        loop {
            if !this.passed.is_empty() {
                let passed = std::mem::take(&mut this.passed);
                let size = passed.len().min(buffer.remaining());
                buffer.put_slice(&passed[..size]);
                this.passed = passed.slice(size..);
                return Poll::Ready(Ok(()));
            }
            if !this.withheld.is_empty() && this.input != Input::Refused {
                let step = Self::step(&mut this.framer, &this.state, &this.withheld);
                let is_in_head = step == Step::WaitInHead;
                if this.follow(step)? {
                    continue;
                }
                if is_in_head && this.input == Input::Ended {
                    this.follow(if this.state.raw().is_some() { Step::RefuseHead(CUT_HEAD) } else { Step::Malformed })?;
                    continue;
                }
                if this.state.raw().is_some_and(|raw| raw.passes_pipelined.get()) {
                    this.pass_pipelined();
                }
                if !is_in_head && this.withheld.len() >= MAX_PIPELINED {
                    return this.poll_end(cx);
                }
            }
            if this.input != Input::Open {
                return this.poll_end(cx);
            }

            ready!(Pin::new(&mut this.transport).poll_read(cx, buffer))?;
            let input = &buffer.filled()[start..];
            if input.is_empty() {
                this.input = Input::Ended;
                continue;
            }
            // The usual read is a request or part of its body, which stays where it was read.
            let step = this.withheld.is_empty().then(|| Self::step(&mut this.framer, &this.state, input));
            if let Some(Step::Body(size @ 1..) | Step::Request { size, escaped: None, .. }) = step {
                if size < input.len() {
                    this.withheld.extend_from_slice(&input[size..]);
                    buffer.set_filled(start + size);
                }
                return Poll::Ready(Ok(()));
            }
            this.withheld.extend_from_slice(input);
            buffer.set_filled(start);
            step.map(|step| this.follow(step)).transpose()?;
        }
    }
}

impl<T: Transport> AsyncWrite for H1Io<T> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, data: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(data)])
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, parts: &[IoSlice]) -> Poll<io::Result<usize>> {
        if let Some(reply) = self.state.adapter.rendered.take() {
            return Poll::Ready(self.write_rendered(cx, reply, &parts[0]));
        }
        if let Some(size) = self.state.adapter.bypass.take_filler(parts) {
            return Poll::Ready(Ok(size));
        }
        ready!(self.poll_unsent(cx))?;
        let Self { transport, state, .. } = &mut *self;
        match &state.adapter.compat {
            Some(compat) => compat.poll_write(transport, state, cx, parts),
            None => Pin::new(transport).poll_write_vectored(cx, parts),
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper calls this only when its own buffer is empty.
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        ready!(self.poll_unsent(cx))?;
        let Self { transport, state, .. } = &mut *self;
        if let Some(compat) = &state.adapter.compat {
            compat.is_flushed.set(true);
            if !compat.raw.is_empty() {
                ready!(compat.raw.poll_write(transport, &state.connection, cx))?;
                // A reply may have been waiting for this.
                cx.waker().wake_by_ref();
            }
        }
        ready!(Pin::new(transport).poll_flush(cx))?;
        state.adapter.bypass.note_flush(cx);
        ready!(self.poll_finish_reply(cx));
        self.state.adapter.is_writing.set(false);
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        ready!(self.poll_unsent(cx))?;
        let Self { transport, state, .. } = &mut *self;
        if let Some(compat) = &state.adapter.compat {
            if compat.has_refused.get() {
                return Poll::Ready(Ok(()));
            }
            ready!(compat.raw.poll_write(transport, &state.connection, cx))?;
        }
        Pin::new(transport).poll_shutdown(cx)
    }
}
