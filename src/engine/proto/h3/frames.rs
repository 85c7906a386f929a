//! An incoming stream, cut at its frames before h3 reads it.
//!
//! h3 buffers a head or an unknown frame of any size, takes an empty DATA frame for the end of a
//! body, and panics on one that is cut short. So unknown and empty frames are dropped here, and
//! the other two fail their stream.

use super::quic::{code, stream_error};
use bytes::{Buf, Bytes};
use h3::error::Code;
use h3::quic::{RecvStream, StreamErrorIncoming, StreamId};
use std::pin::pin;
use std::task::{Context, Poll, ready};

const DATA: u64 = 0;
/// The last type that RFC 9114 defines or forbids.
const LAST_KNOWN_FRAME: u64 = 0x0d;
const CONTROL_STREAM: u64 = 0;
const MAX_CONTROL_FRAME: u64 = 4096;
/// quinn joins the packets that have waited, and JavaScript takes a body by whole pieces.
const MAX_PIECE: usize = 16 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Expecting {
    StreamType,
    Header,
    Payload {
        left: u64,
        is_wanted: bool,
    },
    /// The stream is not made of frames.
    Anything,
}

#[derive(Debug, PartialEq, Eq)]
struct TooLarge;

struct Cutter {
    expecting: Expecting,
    header: Vec<u8>,
    /// The largest frame but DATA.
    max_frame: u64,
}

impl Cutter {
    /// Takes the next piece that h3 should see from `input`; `None` once that is used up.
    fn cut(&mut self, input: &mut Bytes) -> Result<Option<Bytes>, TooLarge> {
        while !input.is_empty() {
            let is_wanted = match self.expecting {
                Expecting::Anything => return Ok(Some(std::mem::take(input))),
                Expecting::Payload { left, is_wanted } => {
                    let piece = input.split_to(left.min(input.len() as u64) as usize);
                    self.expect_payload(left - piece.len() as u64, is_wanted);
                    match is_wanted {
                        true => return Ok(Some(piece)),
                        false => continue,
                    }
                }
                Expecting::StreamType => {
                    self.header.push(input.get_u8());
                    let Some((kind, _)) = varint(&self.header) else { continue };
                    self.expecting = if kind == CONTROL_STREAM { Expecting::Header } else { Expecting::Anything };
                    true
                }
                Expecting::Header => {
                    self.header.push(input.get_u8());
                    let Some((kind, rest)) = varint(&self.header) else { continue };
                    let Some((length, _)) = varint(rest) else { continue };
                    let is_wanted = if kind == DATA { length > 0 } else { kind <= LAST_KNOWN_FRAME };
                    if is_wanted && kind != DATA && length > self.max_frame {
                        return Err(TooLarge);
                    }
                    self.expect_payload(length, is_wanted);
                    is_wanted
                }
            };
            let header = std::mem::take(&mut self.header);
            if is_wanted {
                return Ok(Some(header.into()));
            }
        }
        Ok(None)
    }

    fn expect_payload(&mut self, left: u64, is_wanted: bool) {
        self.expecting = if left == 0 { Expecting::Header } else { Expecting::Payload { left, is_wanted } };
    }

    fn is_within_frame(&self) -> bool {
        !self.header.is_empty() || matches!(self.expecting, Expecting::Payload { .. })
    }
}

/// RFC 9000, section 16. Gives the number and what follows it.
fn varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let first = *bytes.first()?;
    let (number, rest) = bytes.split_at_checked(1 << (first >> 6))?;
    Some((number[1..].iter().fold(u64::from(first & 0x3f), |sum, byte| sum << 8 | u64::from(*byte)), rest))
}

pub(super) struct Frames {
    stream: quinn::RecvStream,
    input: Bytes,
    cutter: Cutter,
}

impl Frames {
    pub fn of_request(stream: quinn::RecvStream, max_frame: u64) -> Self {
        let cutter = Cutter { expecting: Expecting::Header, header: Vec::new(), max_frame };
        Self { stream, input: Bytes::new(), cutter }
    }

    pub fn of_unidirectional(stream: quinn::RecvStream) -> Self {
        let mut frames = Self::of_request(stream, MAX_CONTROL_FRAME);
        frames.cutter.expecting = Expecting::StreamType;
        frames
    }

    fn fail(&mut self, reason: Code) -> StreamErrorIncoming {
        self.stop_sending(reason.value());
        StreamErrorIncoming::StreamTerminated { error_code: reason.value() }
    }
}

impl Drop for Frames {
    /// quinn would stop it with a code that HTTP/3 does not know.
    fn drop(&mut self) {
        _ = self.stream.stop(code(Code::H3_NO_ERROR));
    }
}

impl RecvStream for Frames {
    type Buf = Bytes;

    fn poll_data(&mut self, cx: &mut Context) -> Poll<Result<Option<Bytes>, StreamErrorIncoming>> {
        loop {
            match self.cutter.cut(&mut self.input) {
                Ok(None) => {}
                Ok(piece) => return Poll::Ready(Ok(piece)),
                Err(TooLarge) => return Poll::Ready(Err(self.fail(Code::H3_EXCESSIVE_LOAD))),
            }
            // The read keeps no state of its own, so it can be made anew at each poll.
            let read = ready!(pin!(self.stream.read_chunk(MAX_PIECE, true)).poll(cx));
            match read {
                Ok(Some(chunk)) => self.input = chunk.bytes,
                Ok(None) if self.cutter.is_within_frame() => return Poll::Ready(Err(self.fail(Code::H3_FRAME_ERROR))),
                Ok(None) => return Poll::Ready(Ok(None)),
                Err(quinn::ReadError::ConnectionLost(error)) => return Poll::Ready(Err(stream_error(error))),
                Err(quinn::ReadError::Reset(reason)) => {
                    return Poll::Ready(Err(StreamErrorIncoming::StreamTerminated { error_code: reason.into() }));
                }
                Err(other) => return Poll::Ready(Err(StreamErrorIncoming::Unknown(other.into()))),
            }
        }
    }

    fn stop_sending(&mut self, error_code: u64) {
        _ = self.stream.stop(code(error_code.into()));
    }

    fn recv_id(&self) -> StreamId {
        super::quic::stream_id(self.stream.id())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What h3 sees of `input` when it comes in pieces of `size`, and whether it ends within a frame.
    fn seen(expecting: Expecting, input: &[u8], size: usize) -> Result<(Vec<u8>, bool), TooLarge> {
        let (mut cutter, mut output) = (Cutter { expecting, header: Vec::new(), max_frame: 4 }, Vec::new());
        for mut piece in input.chunks(size).map(Bytes::copy_from_slice) {
            while let Some(piece) = cutter.cut(&mut piece)? {
                output.extend_from_slice(&piece);
            }
        }
        Ok((output, cutter.is_within_frame()))
    }

    #[test]
    fn empty_and_unknown_frames_are_dropped_wherever_the_input_is_split() {
        let input = b"\x01\x02hd\x00\x00\x21\x06grease\x00\x40\x05hello\x40\x41\x00";
        for size in 1..=input.len() {
            assert_eq!(seen(Expecting::Header, input, size), Ok((b"\x01\x02hd\x00\x40\x05hello".into(), false)));
        }
    }

    #[test]
    fn an_oversized_head_fails_before_its_payload_and_a_short_frame_is_noticed() {
        assert_eq!(seen(Expecting::Header, b"\x01\x05", 1), Err(TooLarge));
        assert_eq!(seen(Expecting::Header, b"\x00\x05he", 1), Ok((b"\x00\x05he".into(), true)));
        assert_eq!(seen(Expecting::Header, b"\x00\x40", 1), Ok((Vec::new(), true)));
    }

    #[test]
    fn of_the_unidirectional_streams_only_the_control_stream_has_frames() {
        assert_eq!(seen(Expecting::StreamType, b"\x00\x04\x05", 2), Err(TooLarge));
        assert_eq!(seen(Expecting::StreamType, b"\x02\x04\x05", 2), Ok((b"\x02\x04\x05".into(), false)));
    }
}
