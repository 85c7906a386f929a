//! A reply's body as a protocol pulls it, and the queue of what JavaScript streams.

use super::state::State;
use super::{Exchange, FileOutlet, Forms, ReplyGuard};
use crate::engine::channel::protocol::{AbortCause, Kind};
use bytes::{Bytes, BytesMut};
use http::{HeaderMap, Response, StatusCode};
use hyper::body::{Body, Frame, SizeHint};
use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

/// JavaScript hears of progress in steps of at least this, so small pieces cost no event each.
/// It must stay below the level at which a writer resumes.
const REPORT_STEP: usize = 16 * 1024;
/// Once this many pieces wait, small ones are joined, so that their bytes bound their memory.
const MAX_LOOSE_PIECES: usize = 64;
const MAX_JOINED_PIECE: usize = 4096;
/// A subscribed stream that is this far behind with publications is broken off.
const MAX_PUBLISHED: usize = 8 * 1024 * 1024;

/// The error that makes a protocol give a reply up.
#[derive(Debug)]
pub struct Aborted;

impl std::fmt::Display for Aborted {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the reply was aborted")
    }
}

impl std::error::Error for Aborted {}

pub trait EngineBody: Body<Data = Bytes, Error = Aborted> {
    /// Offers a body that is a file a cheaper way out than its frames.
    fn offer_outlet(self: Pin<&mut Self>, _outlet: Rc<dyn FileOutlet>) {}
}

pub type BoxedBody = Pin<Box<dyn EngineBody>>;

#[derive(Default)]
pub enum Content {
    #[default]
    Unset,
    Whole(Bytes),
    /// The pieces that JavaScript writes.
    Stream,
    /// A source in the engine.
    Boxed(BoxedBody),
    /// A whole body that is sent often, and so keeps its compressed forms.
    Kept(Arc<Forms>),
    /// The engine is still working on the reply, which this gives in full.
    Later(Pin<Box<dyn Future<Output = Response<Content>>>>),
}

impl Content {
    pub fn length(&self) -> Option<u64> {
        match self {
            Self::Unset => Some(0),
            Self::Whole(data) => Some(data.len() as u64),
            Self::Kept(forms) => Some(forms.plain.len() as u64),
            Self::Stream | Self::Later(_) => None,
            Self::Boxed(body) => body.size_hint().exact(),
        }
    }
}

type Polled = Poll<Option<Result<Frame<Bytes>, Aborted>>>;

/// What JavaScript has written and the protocol has not yet taken.
#[derive(Default)]
pub(super) struct StreamQueue {
    /// An empty one marks a place for bytes that are no part of the body.
    pieces: VecDeque<Bytes>,
    is_at_aside: bool,
    pub trailers: Option<Box<HeaderMap>>,
    /// Bytes taken, of which JavaScript has yet to hear.
    unreported: usize,
    /// Bytes of publications among the pieces, of which JavaScript never hears.
    published: usize,
}

impl StreamQueue {
    pub fn push(&mut self, piece: Bytes) {
        let is_crowded =
            self.pieces.len() >= MAX_LOOSE_PIECES && self.pieces.back().is_some_and(|last| !last.is_empty());
        match self.pieces.back_mut() {
            Some(last) if is_crowded && last.len() + piece.len() <= MAX_JOINED_PIECE => {
                let mut joined = BytesMut::from(std::mem::take(last));
                joined.extend_from_slice(&piece);
                *last = joined.freeze();
            }
            _ => self.pieces.push_back(piece),
        }
    }
}

impl Exchange {
    /// Marks the present end of the reply as the place for bytes that the protocol writes beside it.
    /// False if the reply has not begun, so that they need not wait.
    pub fn mark_aside(&self) -> bool {
        if self.state.get() == State::Streaming {
            self.stream.borrow_mut().pieces.push_back(Bytes::new());
            self.wake();
        }
        matches!(self.state.get(), State::Streaming | State::Watched | State::Replied)
    }

    pub fn has_queued_pieces(&self) -> bool {
        !self.stream.borrow().pieces.is_empty()
    }

    /// Adds a piece that JavaScript did not write to its stream.
    pub fn write_publication(&self, piece: Bytes) {
        if self.state.get() != State::Streaming {
            return;
        }
        if self.stream.borrow().published > MAX_PUBLISHED {
            return self.evict();
        }
        self.stream.borrow_mut().published += piece.len();
        self.write(piece);
    }

    /// Breaks off a stream that has missed a publication, and frees what waits for its client.
    pub fn evict(&self) {
        if self.state.get() == State::Streaming {
            self.stream.take();
            self.refuse(StatusCode::SERVICE_UNAVAILABLE, AbortCause::ClientLeft);
        }
    }

    fn poll_piece(&self, cx: &Context) -> Polled {
        let mut stream = self.stream.borrow_mut();
        if stream.is_at_aside && self.protocol.is_writing_aside() {
            return Poll::Pending;
        }
        stream.is_at_aside = stream.pieces.pop_front_if(|piece| piece.is_empty()).is_some();
        if stream.is_at_aside {
            self.protocol.begin_aside();
            return Poll::Pending;
        }
        if let Some(piece) = stream.pieces.pop_front() {
            let published = stream.published.min(piece.len());
            stream.published -= published;
            stream.unreported += piece.len() - published;
            if stream.unreported >= REPORT_STEP {
                self.emit(Kind::Written, std::mem::take(&mut stream.unreported) as u32, Bytes::new());
            }
            return Poll::Ready(Some(Ok(Frame::data(piece))));
        }
        match self.state.get() {
            State::Streaming => {
                self.waker.set(Some(cx.waker().clone()));
                Poll::Pending
            }
            State::Watched | State::Replied => {
                Poll::Ready(stream.trailers.take().map(|fields| Ok(Frame::trailers(*fields))))
            }
            _ => Poll::Ready(Some(Err(Aborted))),
        }
    }
}

/// What JavaScript writes, as the source of another body.
pub struct Pieces(pub Rc<Exchange>);

impl EngineBody for Pieces {}

impl Body for Pieces {
    type Data = Bytes;
    type Error = Aborted;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context) -> Polled {
        self.0.poll_piece(cx)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Open,
    /// The last frame has been given out.
    Exhausted,
    /// The next poll gives the error.
    Failing,
}

pub struct ReplyBody {
    content: Content,
    guard: Option<ReplyGuard>,
    progress: Progress,
    /// Bytes still owed under a declared length, after which a protocol stops asking.
    owed: Option<u64>,
}

impl ReplyBody {
    /// From here on, the reply counts as begun with `status`.
    pub fn new(content: Content, declared_length: Option<u64>, guard: ReplyGuard, status: StatusCode) -> Self {
        guard.exchange.registry.counters.count_status(status);
        guard.exchange.label_status(status);
        let content = if let Content::Kept(forms) = content { Content::Whole(forms.plain.clone()) } else { content };
        let owed = content.length().or(declared_length);
        Self { content, guard: Some(guard), progress: Progress::Open, owed }
    }

    /// Aborts the exchange, for a protocol that could not send a frame which it had taken.
    pub fn fail(&mut self) {
        self.guard = None;
    }

    fn poll_stream(&self, cx: &Context) -> Polled {
        self.guard.as_ref().map_or(Poll::Ready(None), |guard| guard.exchange.poll_piece(cx))
    }

    /// True if the protocol sends the frame's trailers by itself.
    fn diverts(&self, frame: &Frame<Bytes>) -> bool {
        let (Some(guard), Some(trailers)) = (&self.guard, frame.trailers_ref()) else { return false };
        self.owed.is_none() && guard.exchange.protocol.send_trailers(trailers)
    }

    /// Yields once before failing, in which the protocol flushes what came before the failure.
    fn fail_next(&mut self, cx: &Context) -> Polled {
        self.progress = Progress::Failing;
        cx.waker().wake_by_ref();
        Poll::Pending
    }
}

impl Body for ReplyBody {
    type Data = Bytes;
    type Error = Aborted;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled {
        if self.progress == Progress::Failing {
            return Poll::Ready(Some(Err(Aborted)));
        }
        let mut frame = match &mut self.content {
            Content::Whole(data) if !data.is_empty() => Some(Ok(Frame::data(std::mem::take(data)))),
            Content::Unset | Content::Whole(_) => None,
            Content::Kept(_) | Content::Later(_) => Some(Err(Aborted)),
            Content::Stream => ready!(self.poll_stream(cx)),
            Content::Boxed(body) => ready!(body.as_mut().poll_frame(cx)),
        };
        // An HTTP/2 or HTTP/3 client would refuse the whole reply for an excess.
        if let (Some(Ok(frame)), Some(owed)) = (&mut frame, self.owed)
            && let Some(data) = frame.data_mut()
        {
            data.truncate(usize::try_from(owed).unwrap_or(usize::MAX));
        }
        match &frame {
            Some(Ok(frame)) => match frame.data_ref() {
                Some(data) => self.owed = self.owed.map(|owed| owed - data.len() as u64),
                None if self.diverts(frame) => {
                    self.progress = Progress::Exhausted;
                    return Poll::Ready(None);
                }
                None => self.progress = Progress::Exhausted,
            },
            None if self.owed.is_none_or(|owed| owed == 0) => self.progress = Progress::Exhausted,
            None | Some(Err(Aborted)) => return self.fail_next(cx),
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.progress == Progress::Exhausted || self.owed == Some(0)
    }

    fn size_hint(&self) -> SizeHint {
        self.owed.map(SizeHint::with_exact).unwrap_or_default()
    }
}

impl Drop for ReplyBody {
    fn drop(&mut self) {
        if let Some(guard) = self.guard.take().filter(|_| self.is_end_stream()) {
            guard.exchange.protocol.clone().reply_taken(guard);
        }
    }
}
