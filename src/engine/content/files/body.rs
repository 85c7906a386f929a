//! The bytes of a file as a reply's body: from the cache, or from the disk as the client takes them.
//!
//! The head has promised one version of the file. If that is gone before the head is sent, the
//! reply becomes a 503; if it goes later, the reply is aborted.

use super::cache::{self, BlockingMode, RESOLUTION_LASTS};
use super::disk::{self, Found, Stamp};
use super::entry::{Entry, split_key};
use crate::engine::exchange::{Aborted, Content, EngineBody, FileOutlet, Sending, plain_response};
use crate::engine::runtime::offload;
use bytes::Bytes;
use http::header::CONTENT_LENGTH;
use http::{Response, StatusCode};
use hyper::body::{Body, Frame, SizeHint};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, ready};
use std::time::Instant;

/// A stalled download holds about two of these.
const PIECE_SIZE: u64 = 128 * 1024;
/// This much is read even where there is an outlet, so that the file is checked before its reply is whole.
const LAST_PIECE_SIZE: u64 = 4096;

/// Stands for bytes that an outlet has sent. It is never read.
static FILLER: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0; 1024 * 1024]);

pub enum Source {
    Known(Arc<Entry>),
    /// A key and a version that have left the cache.
    Evicted(String, u64),
}

/// A range of one version of a file.
pub struct Excerpt {
    pub source: Source,
    pub range: Range<u64>,
}

impl Excerpt {
    pub fn recall(key: String, version: u64, range: Range<u64>) -> Self {
        Self { source: cache::recall(&key, version).map_or(Source::Evicted(key, version), Source::Known), range }
    }

    /// Makes it the body of `response`.
    pub fn attach(self, response: &mut Response<Content>, is_head: bool) {
        let kept = self.kept();
        if is_head {
            response.headers_mut().insert(CONTENT_LENGTH, (self.range.end - self.range.start).into());
        }
        if is_head || kept.is_some() {
            *response.body_mut() = kept.unwrap_or(Content::Whole(Bytes::new()));
            return;
        }
        if let Some(reader) = self.share_open_file() {
            *response.body_mut() = Content::Boxed(Box::pin(Download::new(reader)));
            return;
        }
        let head = std::mem::take(response);
        *response.body_mut() = Content::Later(Box::pin(async move {
            match offload::wait_for_disk(move || self.open()).await {
                Some(Ok(reader)) => head.map(|_| Content::Boxed(Box::pin(Download::new(reader)))),
                _ => plain_response(StatusCode::SERVICE_UNAVAILABLE),
            }
        }));
    }

    /// Blocks.
    pub fn read(self) -> io::Result<Bytes> {
        match self.kept() {
            Some(Content::Kept(forms)) => Ok(forms.plain.clone()),
            Some(Content::Whole(part)) => Ok(part),
            _ => {
                let reader = self.open()?;
                reader.read(vec![0; (reader.range.end - reader.range.start) as usize])
            }
        }
    }

    fn kept(&self) -> Option<Content> {
        let Source::Known(entry) = &self.source else { return None };
        let forms = entry.content.as_ref().filter(|_| self.range.end <= entry.size)?;
        Some(match self.range == (0..entry.size) {
            true => Content::Kept(forms.clone()),
            false => Content::Whole(forms.plain.slice(self.range.start as usize..self.range.end as usize)),
        })
    }

    /// Another download's descriptor saves the trip to a thread of the disk.
    fn share_open_file(&self) -> Option<Reader> {
        let Source::Known(entry) = &self.source else { return None };
        let file = entry.open_file.lock().upgrade().filter(|_| self.range.end <= entry.size)?;
        let stamp = disk::stamp_open_now(&file).filter(|stamp| *stamp == entry.stamp)?;
        Some(Reader { file, stamp, began: Instant::now(), range: self.range.clone() })
    }

    /// Blocks.
    fn open(self) -> io::Result<Reader> {
        let entry = match self.source {
            Source::Known(entry) => Some(entry),
            Source::Evicted(key, version) => {
                cache::look_up(&key, BlockingMode::Blocking)?.filter(|entry| entry.version == version)
            }
        };
        let entry = entry.filter(|entry| self.range.end <= entry.size).ok_or_else(changed)?;
        let (root, path) = split_key(&entry.key);
        match disk::open(root, path)? {
            Found::File(file, stamp) if stamp.continues(&entry.stamp) => {
                let file = Arc::new(file);
                *entry.open_file.lock() = Arc::downgrade(&file);
                Ok(Reader { file, stamp: entry.stamp, began: Instant::now(), range: self.range })
            }
            _ => Err(changed()),
        }
    }
}

fn changed() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "the file changed while it was being read")
}

#[derive(Clone)]
struct Reader {
    file: Arc<File>,
    stamp: Stamp,
    began: Instant,
    /// What is still to be read.
    range: Range<u64>,
}

impl Reader {
    /// Blocks. The last piece is held back if the file was cut or rewritten at any time.
    fn read(&self, mut piece: Vec<u8>) -> io::Result<Bytes> {
        disk::read(&self.file, &mut piece, self.range.start)?;
        let is_last = self.range.start + piece.len() as u64 == self.range.end;
        if is_last && !Stamp::of(&self.file.metadata()?).continues(&self.stamp) {
            return Err(changed());
        }
        Ok(piece.into())
    }

    /// The same from the kernel's memory, which may hold only some of the piece or none. Gives the size.
    fn read_now(&self, piece: &mut [u8]) -> usize {
        let size = disk::read_now(&self.file, piece, self.range.start);
        let is_last = self.range.start + size as u64 == self.range.end;
        let is_intact = || disk::stamp_open_now(&self.file).is_some_and(|stamp| stamp.continues(&self.stamp));
        // After a long download, a network file system must be asked again.
        if !is_last || (self.began.elapsed() < RESOLUTION_LASTS && is_intact()) { size } else { 0 }
    }
}

type Reading = Pin<Box<dyn Future<Output = Option<io::Result<Bytes>>>>>;

struct Download {
    reader: Reader,
    reading: Option<Reading>,
    outlet: Option<Rc<dyn FileOutlet>>,
    sending: Option<Sending>,
    /// Bytes that the outlet has sent, and for which filler is still to be given.
    sent: u64,
}

impl Download {
    fn new(reader: Reader) -> Self {
        Self { reader, reading: None, outlet: None, sending: None, sent: 0 }
    }

    fn left(&self) -> u64 {
        self.reader.range.end - self.reader.range.start
    }

    fn poll_piece(&mut self, cx: &mut Context) -> Poll<Option<Bytes>> {
        if self.sent == 0
            && let Some(outlet) = self.outlet.as_ref().filter(|_| self.left() > PIECE_SIZE)
        {
            let Reader { file, range, .. } = &self.reader;
            let send = || outlet.clone().send(file.clone(), range.start..range.end - LAST_PIECE_SIZE);
            let outcome = ready!(self.sending.get_or_insert_with(send).as_mut().poll(cx));
            self.sending = None;
            match outcome {
                Ok(sent) => self.sent = sent,
                Err(error) if error.kind() == io::ErrorKind::TimedOut => return Poll::Ready(None),
                // Not every file system can do it. Any other fault is met again by reading and writing.
                Err(_) => self.outlet = None,
            }
        }
        if self.sent == 0 {
            return self.poll_read(cx);
        }
        let size = self.sent.min(FILLER.len() as u64);
        self.sent -= size;
        Poll::Ready(Some(Bytes::from_static(&FILLER[..size as usize])))
    }

    fn poll_read(&mut self, cx: &mut Context) -> Poll<Option<Bytes>> {
        let left = self.left();
        let reading = match &mut self.reading {
            Some(reading) => reading,
            idle => {
                let mut piece = vec![0; left.min(PIECE_SIZE) as usize];
                if let size @ 1.. = self.reader.read_now(&mut piece) {
                    piece.truncate(size);
                    return Poll::Ready(Some(piece.into()));
                }
                let reader = self.reader.clone();
                idle.insert(Box::pin(offload::wait_for_disk(move || reader.read(piece))))
            }
        };
        let piece = ready!(reading.as_mut().poll(cx));
        self.reading = None;
        Poll::Ready(piece.and_then(Result::ok))
    }
}

impl EngineBody for Download {
    fn offer_outlet(mut self: Pin<&mut Self>, outlet: Rc<dyn FileOutlet>) {
        self.outlet = Some(outlet);
    }
}

impl Body for Download {
    type Data = Bytes;
    type Error = Aborted;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Aborted>>> {
        if self.left() == 0 {
            return Poll::Ready(None);
        }
        let piece = ready!(self.poll_piece(cx)).ok_or(Aborted)?;
        self.reader.range.start += piece.len() as u64;
        Poll::Ready(Some(Ok(Frame::data(piece))))
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left())
    }
}
