//! A request body over HTTP/3, held to its declared length, which h3 does not check.

use super::frames::Frames;
use crate::engine::exchange::Aborted;
use crate::engine::proto::multiplexed::{Streams, declared_length};
use bytes::{Buf, Bytes};
use h3::server::RequestStream;
use http::Method;
use http::header::TRAILER;
use http::request::Parts;
use hyper::body::{Body, Frame, SizeHint};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

type Next = Option<Result<Frame<Bytes>, Aborted>>;

pub(super) struct Upload {
    stream: RequestStream<Frames, Bytes>,
    streams: Rc<Streams>,
    /// What was read to learn whether there is a body.
    peeked: Option<Frame<Bytes>>,
    owed: Option<u64>,
    has_trailers: bool,
    data_ended: bool,
    ended: bool,
}

impl Upload {
    /// Nothing in a head says that it is the whole request; only the stream's end does. That is
    /// waited for where a body is unlikely.
    pub async fn new(
        stream: RequestStream<Frames, Bytes>,
        parts: &Parts,
        streams: Rc<Streams>,
    ) -> Result<Self, Aborted> {
        let owed = declared_length(&parts.headers);
        let has_trailers = parts.headers.contains_key(TRAILER);
        let mut upload = Self { stream, streams, peeked: None, owed, has_trailers, data_ended: false, ended: false };
        let waits = matches!(parts.method, Method::GET | Method::HEAD) && owed.is_none_or(|length| length == 0);
        let first = poll_fn(|cx| match upload.poll_next(cx) {
            Poll::Pending if !waits => Poll::Ready(None),
            polled => polled,
        });
        upload.peeked = first.await.transpose()?;
        Ok(upload)
    }

    fn poll_next(&mut self, cx: &mut Context) -> Poll<Next> {
        if self.ended {
            return Poll::Ready(None);
        }
        if !self.data_ended {
            if let Some(mut data) = ready!(self.stream.poll_recv_data(cx)).map_err(|_| Aborted)? {
                let data = data.copy_to_bytes(data.remaining());
                self.owed = self.owed.map(|owed| owed.checked_sub(data.len() as u64).ok_or(Aborted)).transpose()?;
                return Poll::Ready(Some(Ok(Frame::data(data))));
            }
            if self.owed.is_some_and(|owed| owed > 0) {
                return Poll::Ready(Some(Err(Aborted)));
            }
            self.data_ended = true;
        }
        let trailers = ready!(self.stream.poll_recv_trailers(cx)).map_err(|_| Aborted)?;
        self.ended = true;
        Poll::Ready(trailers.map(|fields| Ok(Frame::trailers(fields))))
    }
}

impl Body for Upload {
    type Data = Bytes;
    type Error = Aborted;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Next> {
        match self.peeked.take() {
            Some(frame) => Poll::Ready(Some(Ok(frame))),
            // Breaking a body off is another way to cancel a request.
            None => self.poll_next(cx).map_err(|error| {
                self.streams.count_reset();
                error
            }),
        }
    }

    fn is_end_stream(&self) -> bool {
        self.ended && self.peeked.is_none()
    }

    /// A body of known length may cross with its head, and trailers would not.
    fn size_hint(&self) -> SizeHint {
        let peeked = self.peeked.as_ref().and_then(Frame::data_ref).map_or(0, |data| data.len() as u64);
        self.owed.filter(|_| !self.has_trailers).map(|owed| SizeHint::with_exact(owed + peeked)).unwrap_or_default()
    }
}
