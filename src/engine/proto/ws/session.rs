//! One socket on its I/O thread: what it may send, what it tells JavaScript, and how it closes.

use super::codec::{CloseFrame, Codec};
use super::deflate_queue::{DeflateQueue, MAX_QUEUED};
use super::deflater::Deflater;
use super::handles::SendBacklog;
use super::outgoing::Outgoing;
use super::series::Closed;
use super::wire::Wire;
use super::{Message, Part, Settings, code, frames};
use crate::engine::channel::EventSender;
use crate::engine::channel::protocol::{EVENT_OVERHEAD, EVENT_WINDOW, Kind};
use crate::engine::proto::Connection;
use crate::engine::runtime::Instant;
use crate::engine::runtime::table::Handle;
use bytes::{Bytes, BytesMut};
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

/// With this much, a drop is no longer reported, and closes the socket.
const MAX_UNACKNOWLEDGED: usize = 1024 * 1024;
/// An outbox is offered to the socket at this size, without waiting for the end of the turn.
const OFFER_SIZE: usize = 64 * 1024;
/// What may be queued before the handshake is written, when no socket can push back.
const MAX_EARLY: usize = 16 * 1024 * 1024;

const TOO_SLOW: CloseFrame = CloseFrame::new(code::TRY_AGAIN_LATER, "Backpressure limit exceeded");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Open,
    /// JavaScript has been told of the close. Its answers to earlier messages are still sent.
    Ending(Instant),
    /// The close frame is queued, or will be once the deflate queue is empty.
    Closing(Instant),
    /// Nothing more is written.
    Gone,
}

/// The publications that wait for the last fragment of a message, since none may come between.
#[derive(Default)]
struct Postponed {
    publications: Vec<Arc<Outgoing>>,
    size: usize,
}

pub struct Session {
    pub own: Weak<Self>,
    pub handle: Handle,
    pub connection: Rc<Connection>,
    pub settings: Settings,
    pub wire: Rc<RefCell<Wire>>,
    pub codec: RefCell<Codec>,
    pub phase: Cell<Phase>,
    /// The connection's task, once it runs the socket.
    pub waker: RefCell<Waker>,
    /// Present if the socket has agreed to compression.
    deflate_queue: Option<Box<RefCell<DeflateQueue>>>,
    events: Rc<EventSender>,
    send_backlog: Arc<SendBacklog>,
    /// The close frame that is due and not yet in the outbox.
    close_frame: Cell<Option<CloseFrame>>,
    /// The size of the events that JavaScript has not acknowledged.
    unacknowledged: Cell<usize>,
    /// It is in its loop's `FlushQueue`.
    pub awaits_flush: Cell<bool>,
    blocked: Cell<bool>,
    wants_drain: Cell<bool>,
    /// It has missed a publication without a report, so it must get no later one.
    has_gap: Cell<bool>,
    /// Present while a message is being sent in fragments.
    postponed: RefCell<Option<Box<Postponed>>>,
}

impl Session {
    pub fn new(
        handle: Handle,
        connection: Rc<Connection>,
        events: Rc<EventSender>,
        send_backlog: Arc<SendBacklog>,
        settings: Settings,
    ) -> Option<Rc<Self>> {
        let wire = Rc::new(RefCell::new(Wire::new()));
        let codec = RefCell::new(Codec::new(wire.clone(), &settings)?);
        Some(Rc::new_cyclic(|own| Self {
            own: own.clone(),
            handle,
            connection,
            codec,
            deflate_queue: settings
                .deflate
                .as_deref()
                .map(|agreement| Box::new(RefCell::new(DeflateQueue::new(Deflater::new(agreement))))),
            settings,
            wire,
            phase: Cell::new(Phase::Open),
            waker: RefCell::new(Waker::noop().clone()),
            events,
            send_backlog,
            close_frame: Cell::new(None),
            unacknowledged: Cell::new(0),
            awaits_flush: Cell::new(false),
            blocked: Cell::new(false),
            wants_drain: Cell::new(false),
            has_gap: Cell::new(false),
            postponed: RefCell::new(None),
        }))
    }

    fn can_send(&self) -> bool {
        matches!(self.phase.get(), Phase::Open | Phase::Ending(_))
    }

    fn backlog(&self) -> usize {
        self.wire.borrow().outbox.len()
    }

    fn awaiting_deflate(&self) -> usize {
        self.deflate_queue.as_ref().map_or(0, |queue| queue.borrow().size())
    }

    fn update_send_backlog(&self) {
        self.send_backlog.set_backlog(self.backlog() + self.awaiting_deflate(), self.blocked.get());
    }

    /// The deflate queue, if the message is to be compressed or must stay behind one that is.
    fn queue_for(&self, message: &Message) -> Option<&RefCell<DeflateQueue>> {
        self.deflate_queue.as_deref().filter(|queue| message.is_compressible() || queue.borrow().size() > 0)
    }

    /// Queues a message that `WebSocketHandles` has accepted.
    pub fn send(&self, message: Message) {
        let (size, part) = (message.size(), message.part);
        if self.can_send() {
            if let Some(queue) = self.queue_for(&message) {
                self.deflate(queue, &Outgoing::new(message, false));
            } else {
                self.push(&frames::plain(&message));
            }
        }
        self.send_backlog.count_arrival(size);
        match part {
            Part::First => _ = self.postponed.replace(Some(Box::default())),
            Part::Last => {
                let publications = self.postponed.take().into_iter().flat_map(|postponed| postponed.publications);
                publications.for_each(|publication| self.deliver(&publication));
            }
            Part::Whole | Part::Middle => {}
        }
    }

    /// The same, for messages that it has framed.
    pub fn send_frames(&self, frames: BytesMut) {
        let size = frames.len();
        match &self.deflate_queue {
            _ if !self.can_send() => {}
            Some(queue) if self.awaiting_deflate() > 0 => self.deflate(queue, &Outgoing::framed(frames.freeze())),
            _ => {
                let backlog = self.backlog();
                self.wire.borrow_mut().outbox.push_own(frames);
                self.queued(backlog);
            }
        }
        self.send_backlog.count_arrival(size);
    }

    pub fn deliver_all(&self, series: &Closed) {
        let is_clear = self.can_send() && !self.has_gap.get() && self.postponed.borrow().is_none();
        let fits = |frames: &&Bytes| self.backlog() + frames.len() <= self.settings.max_backpressure;
        match series.frames.as_ref().filter(fits) {
            Some(frames) if is_clear && self.awaiting_deflate() == 0 => self.push(frames),
            _ => series.publications.iter().for_each(|publication| self.deliver(publication)),
        }
    }

    fn deliver(&self, publication: &Arc<Outgoing>) {
        if !self.can_send() || !self.admits(publication) {
            return;
        }
        if let Some(postponed) = &mut *self.postponed.borrow_mut() {
            if postponed.size > self.settings.max_backpressure {
                return self.miss(&publication.message);
            }
            postponed.size += EVENT_OVERHEAD + publication.message.size();
            return postponed.publications.push(publication.clone());
        }
        match self.queue_for(&publication.message) {
            Some(_) if self.awaiting_deflate() > MAX_QUEUED => self.miss(&publication.message),
            Some(queue) => self.deflate(queue, publication),
            None => self.push(publication.plain()),
        }
    }

    /// Whether the client can take a publication. If not, the miss is dealt with.
    fn admits(&self, publication: &Outgoing) -> bool {
        if self.has_gap.get() {
            return false;
        }
        let is_slow = self.blocked.get() && self.backlog() > self.settings.max_backpressure;
        if is_slow {
            self.miss(&publication.message);
        }
        !is_slow
    }

    /// Frames a message now if that is cheap, and otherwise leaves it to `poll_deflate`.
    fn deflate(&self, queue: &RefCell<DeflateQueue>, outgoing: &Arc<Outgoing>) {
        let budget = &self.connection.loop_state.websockets.inline_budget;
        let framed = queue
            .borrow_mut()
            .idle_deflater()
            .filter(|deflater| outgoing.is_framed_for(deflater) || budget.spend(outgoing.message.data.len()))
            .map(|deflater| outgoing.frame_for(deflater));
        match framed {
            Some(Some(frame)) => self.push(&frame),
            Some(None) => self.fail_deflate(),
            None => {
                if self.awaiting_deflate() == 0 {
                    self.waker.borrow().wake_by_ref();
                }
                queue.borrow_mut().push(outgoing.clone());
                self.update_send_backlog();
            }
        }
    }

    /// Moves finished frames from the deflate queue to the outbox, and starts the next batch.
    pub fn poll_deflate(&self, cx: &mut Context) {
        let Some(queue) = &self.deflate_queue else { return };
        while self.awaiting_deflate() > 0 && self.phase.get() != Phase::Gone {
            // The client may have fallen behind while a publication waited.
            queue.borrow_mut().start(|outgoing| !outgoing.is_publication || self.admits(outgoing));
            let Poll::Ready(frames) = queue.borrow_mut().poll_frames(cx) else { break };
            let Some(frames) = frames else { return self.fail_deflate() };
            frames.iter().for_each(|frame| self.push(frame));
        }
        self.queue_close_frame();
    }

    /// Later frames could not be inflated, so none may follow.
    fn fail_deflate(&self) {
        self.begin_close(CloseFrame::new(code::INTERNAL_ERROR, "Compression failed"));
        self.abort("");
    }

    fn miss(&self, message: &Message) {
        if self.settings.reports_drops
            && self.phase.get() == Phase::Open
            && self.unacknowledged.get() < MAX_UNACKNOWLEDGED
        {
            self.report(Kind::WebSocketDropped, message.opcode as u32, message.data.clone());
        } else {
            self.evict();
        }
    }

    /// It has missed a publication that cannot be reported.
    pub fn evict(&self) {
        self.has_gap.set(true);
        self.begin_close(TOO_SLOW);
    }

    fn push(&self, frame: &Bytes) {
        let backlog = self.backlog();
        self.wire.borrow_mut().outbox.push(frame);
        self.queued(backlog);
    }

    /// Follows a frame. All the frames of a turn are written at once, unless they are many.
    fn queued(&self, earlier_backlog: usize) {
        if !self.blocked.get() && self.backlog() > OFFER_SIZE.min(self.settings.max_backpressure) {
            return self.flush();
        }
        if earlier_backlog == 0 {
            self.connection.loop_state.websockets.flush_queue.push(self);
        }
        self.update_send_backlog();
    }

    /// Writes from outside the socket's task, which is woken only if it has something left to do.
    pub fn flush(&self) {
        let waker = self.waker.borrow();
        if self.phase.get() != Phase::Gone {
            _ = self.poll_flush(&mut Context::from_waker(&waker));
        }
        if self.phase.get() != Phase::Open {
            waker.wake_by_ref();
        }
    }

    /// Offers the outbox to the socket. Ready when nothing is left to write.
    pub fn poll_flush(&self, cx: &mut Context) -> Poll<()> {
        let flushed = self.wire.borrow_mut().poll_flush(cx);
        let is_early = self.wire.borrow().transport.is_none() && self.backlog() <= MAX_EARLY;
        self.blocked.set(flushed.is_pending() && !is_early);
        self.update_send_backlog();
        match flushed {
            Poll::Pending => self.wants_drain.update(|wanted| wanted || !is_early),
            Poll::Ready(Err(_)) => self.abort(""),
            Poll::Ready(Ok(())) if self.accepts_events() && self.awaiting_deflate() == 0 && self.wants_drain.take() => {
                self.report(Kind::WebSocketDrain, 0, Bytes::new())
            }
            Poll::Ready(Ok(())) => {}
        }
        flushed.map(drop)
    }

    pub fn request_drain(&self) {
        self.wants_drain.set(true);
        self.connection.wake();
    }

    /// Whether JavaScript wants events, and is keeping up with them.
    pub fn accepts_events(&self) -> bool {
        self.phase.get() == Phase::Open && self.unacknowledged.get() < EVENT_WINDOW
    }

    pub fn report(&self, kind: Kind, value: u32, payload: Bytes) {
        self.unacknowledged.update(|unacknowledged| unacknowledged + EVENT_OVERHEAD + payload.len());
        self.events.emit(kind, self.handle, value, payload);
    }

    pub fn acknowledge(&self, size: usize) {
        if self.unacknowledged.replace(self.unacknowledged.get().saturating_sub(size)) >= EVENT_WINDOW {
            self.connection.wake();
        }
    }

    /// Begins a close that JavaScript has not asked for. It answers with `end`.
    pub fn begin_close(&self, close_frame: CloseFrame) {
        if self.phase.get() == Phase::Open {
            self.report(Kind::WebSocketClosed, close_frame.code.into(), close_frame.reason.clone());
            self.close_frame.set(Some(close_frame));
            self.enter(Phase::Ending(Instant::now()));
        }
    }

    /// Queues the close frame: that of a close already under way, or else `close_frame`.
    pub fn end(&self, close_frame: CloseFrame) {
        if self.can_send() {
            self.close_frame.set(Some(self.close_frame.take().unwrap_or(close_frame)));
            self.enter(Phase::Closing(Instant::now()));
            self.queue_close_frame();
        }
    }

    fn queue_close_frame(&self) {
        if matches!(self.phase.get(), Phase::Closing(_))
            && self.awaiting_deflate() == 0
            && let Some(frame) = self.close_frame.take()
        {
            frame.encode(self.wire.borrow_mut().outbox.tail());
        }
    }

    /// Whether nothing will be written beyond what the outbox holds.
    pub fn is_finished(&self) -> bool {
        match self.phase.get() {
            Phase::Open | Phase::Ending(_) => false,
            Phase::Closing(_) => self.awaiting_deflate() == 0,
            Phase::Gone => true,
        }
    }

    /// Gives the connection up without a close frame.
    pub fn abort(&self, reason: &'static str) {
        self.begin_close(CloseFrame::new(code::ABNORMAL, reason));
        self.enter(Phase::Gone);
    }

    /// The same, after one chance to write what is queued.
    pub fn terminate(&self) {
        if self.phase.get() != Phase::Gone && !self.blocked.get() {
            _ = self.poll_flush(&mut Context::from_waker(Waker::noop()));
        }
        self.abort("");
    }

    fn enter(&self, phase: Phase) {
        self.phase.set(phase);
        self.connection.wake();
    }
}
