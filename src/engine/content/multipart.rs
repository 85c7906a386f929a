//! multipart/form-data, fed piece by piece. multer does the parsing; this drives it without a
//! runtime, and bounds what it buffers, which it does not do itself.

use bytes::Bytes;
use futures_core::Stream;
use http::HeaderMap;
use multer::{Field, Multipart};
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

/// The most that may stand between two parts' contents: a preamble, or a part's headers.
const MAX_BETWEEN_PARTS: usize = 16 * 1024;

#[derive(Debug, PartialEq)]
pub enum Event {
    PartBegan(HeaderMap),
    Data(Bytes),
    PartEnded,
    Ended,
}

pub struct Parser {
    input: Option<UnboundedSender<Bytes>>,
    multipart: Multipart<'static>,
    part: Option<Field<'static>>,
    /// Bytes fed since the last event.
    unexplained: usize,
}

struct Input(UnboundedReceiver<Bytes>);

impl Stream for Input {
    type Item = Result<Bytes, Infallible>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Self::Item>> {
        self.0.poll_recv(cx).map(|piece| piece.map(Ok))
    }
}

impl Parser {
    pub fn new(boundary: String) -> Self {
        let (input, pieces) = unbounded_channel();
        Self { input: Some(input), multipart: Multipart::new(Input(pieces), boundary), part: None, unexplained: 0 }
    }

    /// Call only when `next_event` has given `None`. No piece means the end of the body.
    pub fn feed(&mut self, piece: Option<Bytes>) {
        match (piece, &self.input) {
            (Some(piece), Some(input)) => {
                self.unexplained += piece.len();
                _ = input.send(piece);
            }
            _ => self.input = None,
        }
    }

    /// `None` asks for more input. The error says what is wrong with the body.
    pub fn next_event(&mut self) -> Result<Option<Event>, String> {
        match self.poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(event) => {
                self.unexplained = 0;
                event.map(Some).map_err(|error| error.to_string())
            }
            Poll::Pending if self.input.is_none() => Err("it ends early".into()),
            Poll::Pending if self.unexplained > MAX_BETWEEN_PARTS => {
                Err(format!("no part begins within {MAX_BETWEEN_PARTS} bytes"))
            }
            Poll::Pending => Ok(None),
        }
    }

    fn poll(&mut self, cx: &mut Context) -> Poll<multer::Result<Event>> {
        let Some(part) = &mut self.part else {
            return self.multipart.poll_next_field(cx).map_ok(|part| {
                self.part = part;
                self.part.as_ref().map_or(Event::Ended, |part| Event::PartBegan(part.headers().clone()))
            });
        };
        Pin::new(part).poll_next(cx).map(|data| match data {
            Some(data) => data.map(Event::Data),
            None => {
                self.part = None;
                Ok(Event::PartEnded)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(body: &[u8], mut piece_size: impl FnMut() -> usize) -> Result<Vec<Vec<u8>>, String> {
        let (mut parser, mut rest, mut parts) = (Parser::new("edge".into()), body, Vec::<Vec<u8>>::new());
        loop {
            match parser.next_event()? {
                Some(Event::PartBegan(_)) => parts.push(Vec::new()),
                Some(Event::Data(data)) => parts.last_mut().unwrap().extend_from_slice(&data),
                Some(Event::PartEnded) => {}
                Some(Event::Ended) => return Ok(parts),
                None if rest.is_empty() => parser.feed(None),
                None => parser.feed(rest.split_off(..piece_size().min(rest.len())).map(Bytes::copy_from_slice)),
            }
        }
    }

    #[test]
    fn parts_are_the_same_however_the_body_is_cut_and_a_cut_body_is_an_error() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let near_misses = ["\r", "\r\n", "\r\n--", "\r\n--edg.", "x"];
            let part = |_| (0..random.usize(..8)).flat_map(|_| near_misses[random.usize(..5)].bytes()).collect();
            let parts: Vec<Vec<u8>> = (0..3).map(part).collect();
            let framed = parts.iter().map(|part| [b"--edge\r\nA: b\r\n\r\n", &part[..], b"\r\n"].concat());
            let body = [framed.flatten().collect(), b"--edge--".to_vec()].concat();
            assert_eq!(contents(&body, || random.usize(1..12)), Ok(parts));
            assert!(contents(&body[..random.usize(..body.len())], || 7).is_err());
        }
    }

    #[test]
    fn endless_headers_are_refused_before_they_end() {
        let body = [&b"--edge\r\nA: "[..], &[b'x'; 100_000]].concat();
        assert!(contents(&body, || 1000).unwrap_err().contains("16384"));
    }
}
