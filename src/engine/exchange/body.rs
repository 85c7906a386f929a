//! A reply's body as hyper pulls it.

use super::{Aborted, Exchange, Progress, Ticket};
use crate::engine::channel::record::Kind;
use crate::engine::content::compression::Forms;
use bytes::Bytes;
use http::{Response, Version};
use hyper::body::{Body, Frame, SizeHint};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

/// JavaScript hears of progress in steps of at least this, so small pieces cost no event each.
/// It must stay below the level at which a writer resumes.
const REPORT_STEP: usize = 16 * 1024;

pub type BoxedBody = Pin<Box<dyn Body<Data = Bytes, Error = Aborted>>>;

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
    pub(super) fn is_unset(&self) -> bool {
        matches!(self, Self::Unset)
    }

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

pub struct ReplyBody {
    content: Content,
    ticket: Option<Ticket>,
    unreported: usize,
    /// The last frame has been given out.
    exhausted: bool,
    /// Bytes still owed under a declared length, after which hyper stops asking.
    owed: Option<u64>,
    failing: bool,
}

type Polled = Poll<Option<Result<Frame<Bytes>, Aborted>>>;

impl Exchange {
    /// The next of what JavaScript writes. `unreported` counts the bytes of which it has yet to hear.
    pub(super) fn poll_piece(&self, unreported: &mut usize, cx: &mut Context) -> Polled {
        let mut outgoing = self.outgoing.borrow_mut();
        if let Some(piece) = outgoing.pieces.pop_front() {
            *unreported += piece.len();
            if *unreported >= REPORT_STEP {
                self.emit(Kind::Written, std::mem::take(unreported) as u32, Bytes::new());
            }
            return Poll::Ready(Some(Ok(Frame::data(piece))));
        }
        match self.progress.get() {
            Progress::Complete => Poll::Ready(outgoing.trailers.take().map(|fields| Ok(Frame::trailers(*fields)))),
            Progress::Failed => Poll::Ready(Some(Err(Aborted))),
            Progress::Waiting | Progress::Streaming => {
                outgoing.waker = Some(cx.waker().clone());
                Poll::Pending
            }
        }
    }
}

impl ReplyBody {
    pub(super) fn new(content: Content, declared_length: Option<u64>, ticket: Option<Ticket>) -> Self {
        let content = if let Content::Kept(forms) = content { Content::Whole(forms.plain.clone()) } else { content };
        let owed = content.length().or(declared_length);
        Self { content, ticket, unreported: 0, exhausted: false, owed, failing: false }
    }

    /// Aborts the exchange, for a protocol that could not send a frame which it had taken.
    pub fn fail(&mut self) {
        self.ticket = None;
    }

    fn poll_stream(&mut self, cx: &mut Context) -> Polled {
        let Some(Ticket { exchange, .. }) = &self.ticket else { return Poll::Ready(None) };
        exchange.poll_piece(&mut self.unreported, cx)
    }

    /// hyper sends only declared trailers, and only to a client that asked for them.
    fn bridges(&self, frame: &Frame<Bytes>) -> bool {
        let (Some(Ticket { exchange, .. }), Some(trailers)) = (&self.ticket, frame.trailers_ref()) else {
            return false;
        };
        exchange.version == Version::HTTP_11 && self.owed.is_none() && exchange.connection.http1.end_with(trailers)
    }

    /// Yields once before failing, in which hyper flushes what came before the failure.
    fn fail_next(&mut self, cx: &mut Context) -> Polled {
        self.failing = true;
        if let Some(ticket) = self.ticket.as_ref().filter(|ticket| ticket.exchange.version == Version::HTTP_10) {
            ticket.exchange.connection.http1.reset_on_close();
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }
}

impl Body for ReplyBody {
    type Data = Bytes;
    type Error = Aborted;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Polled {
        if self.failing {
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
                None if self.bridges(frame) => {
                    self.exhausted = true;
                    return Poll::Ready(None);
                }
                None => self.exhausted = true,
            },
            None if self.owed.is_none_or(|owed| owed == 0) => self.exhausted = true,
            None | Some(Err(Aborted)) => return self.fail_next(cx),
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.exhausted || self.owed == Some(0)
    }

    fn size_hint(&self) -> SizeHint {
        self.owed.map(SizeHint::with_exact).unwrap_or_default()
    }
}

impl Drop for ReplyBody {
    fn drop(&mut self) {
        let delivered = self.is_end_stream();
        match self.ticket.take().filter(|_| delivered) {
            Some(ticket) if ticket.exchange.is_http1() => {
                ticket.exchange.connection.clone().http1.finish_on_flush(ticket)
            }
            Some(ticket) => ticket.finish(),
            None => {}
        }
    }
}
