//! Collects a streamed body as it passes to its client. It is stored only if it comes to its proper end.

use super::Cache;
use super::entry::Head;
use super::fetch::Fetch;
use crate::engine::exchange::{Aborted, BoxedBody, EngineBody};
use bytes::Bytes;
use hyper::body::{Body, Frame, SizeHint};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

pub(super) struct Recorder {
    source: BoxedBody,
    /// A protocol asks for nothing past a declared length.
    declared: Option<u64>,
    /// `None` once it is stored or given up.
    recording: Option<(Box<Fetch>, Head, Collected)>,
}

/// Its bytes are counted against the cache's room for recordings.
struct Collected {
    cache: Arc<Cache>,
    bytes: Vec<u8>,
}

impl Collected {
    fn add(&mut self, data: &[u8]) -> bool {
        let fits = self.bytes.len() + data.len() <= self.cache.max_entry_size;
        let room = u32::try_from(data.len()).ok().filter(|_| fits);
        let Some(room) = room.and_then(|size| self.cache.recording_room.try_acquire_many(size).ok()) else {
            return false;
        };
        room.forget();
        self.bytes.extend_from_slice(data);
        true
    }
}

impl Drop for Collected {
    fn drop(&mut self) {
        self.cache.recording_room.add_permits(self.bytes.len());
    }
}

impl Recorder {
    pub fn new(source: BoxedBody, declared: Option<u64>, fetch: Box<Fetch>, head: Head) -> Self {
        let collected = Collected { cache: fetch.cache.clone(), bytes: Vec::new() };
        Self { source, declared, recording: Some((fetch, head, collected)) }
    }

    fn note(&mut self, frame: &Option<Result<Frame<Bytes>, Aborted>>) {
        let Some((mut fetch, head, mut collected)) = self.recording.take() else { return };
        let is_added = match frame {
            None => true,
            Some(Ok(frame)) => frame.data_ref().is_some_and(|data| collected.add(data)),
            Some(Err(Aborted)) => return fetch.release_after_error(),
        };
        let length = collected.bytes.len() as u64;
        match (self.declared, frame.is_none()) {
            _ if !is_added => fetch.release_unshared(),
            (None, true) => _ = fetch.store(head, &collected.bytes),
            (Some(declared), _) if length == declared => _ = fetch.store(head, &collected.bytes),
            (Some(declared), has_ended) if has_ended || length > declared => fetch.release_unshared(),
            _ => self.recording = Some((fetch, head, collected)),
        }
    }
}

/// It passes no outlet on to its source, whose frames would then not be the file.
impl EngineBody for Recorder {}

impl Body for Recorder {
    type Data = Bytes;
    type Error = Aborted;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Aborted>>> {
        let frame = ready!(self.source.as_mut().poll_frame(cx));
        self.note(&frame);
        Poll::Ready(frame)
    }

    fn size_hint(&self) -> SizeHint {
        self.source.size_hint()
    }
}
