//! The framing of multipart/form-data (RFC 2046, section 5.1), fed piece by piece.
//!
//! Every byte between the first and the last boundary is a header, content or a boundary line, or the body is
//! refused. The multer crate does not hold to that: it lets a part without content, or a bare line feed among the
//! headers, swallow the next field. The events do not depend on how the input is cut, except for the size of `Data`.

use bytes::{Buf, Bytes, BytesMut};
use http::{HeaderMap, HeaderName, HeaderValue};
use memchr::memmem::Finder;

/// The limit on each of: the preamble, a boundary's line, and a part's headers.
const MAX_FRAMING: usize = 16 * 1024;
const BARE_LINE_END: &str = "its lines must end in CRLF, not in a bare line feed or carriage return";

#[derive(Debug, PartialEq)]
pub enum Event {
    PartBegan(HeaderMap),
    Data(Bytes),
    PartEnded,
    Ended,
}

enum State {
    Preamble,
    /// The lines so far, unfolded, and the bytes that they took.
    Headers {
        lines: Vec<Vec<u8>>,
        size: usize,
    },
    /// The input starts with `skip` bytes of the blank line, which also opens the boundary of a part without content.
    Content {
        skip: usize,
    },
    Ended,
}

impl State {
    fn after_boundary(is_last: bool) -> Self {
        if is_last { Self::Ended } else { Self::Headers { lines: Vec::new(), size: 0 } }
    }
}

/// What a `--boundary` turns out to be, from the bytes that follow it.
enum Match {
    /// Its line takes `rest` more bytes.
    Boundary {
        rest: usize,
        is_last: bool,
    },
    Undecided,
    /// The start of a longer word.
    Text,
}

fn classify(after: &[u8]) -> Result<Match, String> {
    let padding = after.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match (padding, &after[padding..]) {
        (MAX_FRAMING.., _) => Err(format!("a boundary's line takes over {MAX_FRAMING} bytes")),
        (0, [b'-', b'-', ..]) => Ok(Match::Boundary { rest: 2, is_last: true }),
        (_, [b'\r', b'\n', ..]) => Ok(Match::Boundary { rest: padding + 2, is_last: false }),
        (_, [] | [b'\r']) | (0, [b'-']) => Ok(Match::Undecided),
        (_, [b'\r' | b'\n', ..]) => Err(BARE_LINE_END.into()),
        _ => Ok(Match::Text),
    }
}

fn parse_header(line: &[u8]) -> Result<(HeaderName, HeaderValue), String> {
    let parse = || {
        let (name, value) = line.split_at(memchr::memchr(b':', line)?);
        Some((HeaderName::from_bytes(name).ok()?, HeaderValue::from_bytes(value[1..].trim_ascii()).ok()?))
    };
    parse().ok_or_else(|| {
        let shown = String::from_utf8_lossy(&line[..line.len().min(60)]);
        format!("{shown:?} is not a header, and no blank line stands before it")
    })
}

pub struct Parser {
    /// Finds `\n--boundary`.
    delimiter: Finder<'static>,
    input: BytesMut,
    has_all_input: bool,
    state: State,
}

impl Parser {
    pub fn new(boundary: &str) -> Self {
        let delimiter = Finder::new(&format!("\n--{boundary}")).into_owned();
        Self { delimiter, input: BytesMut::new(), has_all_input: false, state: State::Preamble }
    }

    /// Call only when `next_event` has given `None`, which keeps the input bounded.
    pub fn feed(&mut self, piece: &[u8]) {
        self.input.extend_from_slice(piece);
    }

    pub fn end(&mut self) {
        self.has_all_input = true;
    }

    /// `None` asks for more input. The error says what is wrong with the body.
    pub fn next_event(&mut self) -> Result<Option<Event>, String> {
        let event = match self.state {
            State::Preamble => self.skip_preamble()?,
            State::Headers { .. } => self.read_headers()?,
            State::Content { skip } => self.read_content(skip)?,
            State::Ended => Some(Event::Ended),
        };
        match (&event, &self.state) {
            (None, State::Preamble) if self.has_all_input => {
                Err("no line holds the boundary that its Content-Type names".into())
            }
            (None, _) if self.has_all_input => Err("it ends before its closing boundary".into()),
            _ => Ok(event),
        }
    }

    fn skip_preamble(&mut self) -> Result<Option<Event>, String> {
        // Not only at the start of a line, so that a byte order mark may stand before it.
        let dashed = &self.delimiter.needle()[1..];
        let searched = &self.input[..self.input.len().min(MAX_FRAMING)];
        let mut ends = memchr::memmem::find_iter(searched, dashed).map(|at| at + dashed.len());
        let (end, is_last) = loop {
            let Some(end) = ends.next() else {
                if searched.len() < MAX_FRAMING {
                    return Ok(None);
                }
                return Err(format!(
                    "the boundary that its Content-Type names is not in the first {MAX_FRAMING} bytes"
                ));
            };
            match classify(&self.input[end..])? {
                Match::Boundary { rest, is_last } => break (end + rest, is_last),
                Match::Undecided => return Ok(None),
                Match::Text => {}
            }
        };
        self.input.advance(end);
        self.state = State::after_boundary(is_last);
        self.next_event()
    }

    fn read_headers(&mut self) -> Result<Option<Event>, String> {
        let State::Headers { lines, size } = &mut self.state else { unreachable!() };
        loop {
            let end = memchr::memchr(b'\n', &self.input);
            if *size + end.unwrap_or(self.input.len()) > MAX_FRAMING {
                return Err(format!("a part's headers take over {MAX_FRAMING} bytes"));
            }
            let Some(end) = end else { return Ok(None) };
            let line = self.input[..end].strip_suffix(b"\r").ok_or(BARE_LINE_END)?;
            match (line.first(), lines.last_mut()) {
                (None, _) => break,
                (Some(b' ' | b'\t'), Some(folded)) => folded.extend_from_slice(line),
                _ => lines.push(line.to_vec()),
            }
            *size += end + 1;
            self.input.advance(end + 1);
        }
        let headers = lines.iter().map(|line| parse_header(line)).collect::<Result<_, _>>()?;
        self.state = State::Content { skip: 2 };
        Ok(Some(Event::PartBegan(headers)))
    }

    fn read_content(&mut self, skip: usize) -> Result<Option<Event>, String> {
        let length = self.delimiter.needle().len();
        // What may be the start of a boundary waits for the next piece.
        let tail = self.input.len().saturating_sub(length);
        let mut end = memchr::memchr2(b'\r', b'\n', &self.input[tail..]).map_or(self.input.len(), |at| tail + at);
        let mut boundary = None;
        for at in self.delimiter.find_iter(&self.input) {
            match classify(&self.input[at + length..])? {
                Match::Text => continue,
                Match::Undecided => {}
                Match::Boundary { .. } if !self.input[..at].ends_with(b"\r") => return Err(BARE_LINE_END.into()),
                Match::Boundary { rest, is_last } => boundary = Some((at + length + rest, is_last)),
            }
            end = at.saturating_sub(1);
            break;
        }
        if end > skip {
            self.state = State::Content { skip: 0 };
            return Ok(Some(Event::Data(self.input.split_to(end).freeze().slice(skip..))));
        }
        Ok(boundary.map(|(end, is_last)| {
            self.input.advance(end);
            self.state = State::after_boundary(is_last);
            Event::PartEnded
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(body: &[u8], mut piece_size: impl FnMut() -> usize) -> Result<Vec<Vec<u8>>, String> {
        let (mut parser, mut rest, mut parts) = (Parser::new("edge"), body, Vec::<Vec<u8>>::new());
        loop {
            match parser.next_event()? {
                Some(Event::PartBegan(_)) => parts.push(Vec::new()),
                Some(Event::Data(data)) => parts.last_mut().unwrap().extend_from_slice(&data),
                Some(Event::PartEnded) => {}
                Some(Event::Ended) => return Ok(parts),
                None if rest.is_empty() => parser.end(),
                None => parser.feed(rest.split_off(..piece_size().min(rest.len())).unwrap()),
            }
        }
    }

    #[test]
    fn parts_are_the_same_however_the_body_is_cut_and_a_cut_body_is_an_error() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let near_misses = ["\r", "\r\n", "\r\n--", "\r\n--edg.", "\r\n--edge.", "\n--edge-.", "x"];
            let part = |_| {
                (0..random.usize(..8)).flat_map(|_| near_misses[random.usize(..near_misses.len())].bytes()).collect()
            };
            let parts: Vec<Vec<u8>> = (0..3).map(part).collect();
            let framed = parts.iter().map(|part| [b"--edge\r\nA: b\r\n\r\n", &part[..], b"\r\n"].concat());
            let body = [framed.flatten().collect(), b"--edge--".to_vec()].concat();
            assert_eq!(contents(&body, || random.usize(1..12)), Ok(parts));
            assert!(contents(&body[..random.usize(..body.len())], || 7).is_err());
        }
    }

    #[test]
    fn endless_framing_is_refused_before_it_ends() {
        for start in ["", "--edge", "--edge\r\nA: ", "--edge\r\nA: b\r\n\r\nx\r\n--edge"] {
            let body = [start.as_bytes(), &[b' '; 100_000]].concat();
            assert!(contents(&body, || 1000).unwrap_err().contains("16384"), "{start:?}");
        }
    }

    #[test]
    fn no_part_swallows_the_next_however_the_body_is_cut() {
        let next = "--edge\r\nA: b\r\n\r\ntwo\r\n--edge--";
        for size in 1..70 {
            let read = |first: &str| contents(format!("--edge \r\n{first}{next}").as_bytes(), || size);
            assert_eq!(read("A: b\r\n\r\n"), Ok(vec![vec![], b"two".to_vec()]));
            assert!(read("A: b\r\n").unwrap_err().contains("blank line"));
            for first in ["A: b\n\none\r\n", "A: b\r\n\r\none\n"] {
                assert_eq!(read(first), Err(BARE_LINE_END.into()));
            }
        }
    }
}
