//! Follows the heads of incoming frames, to make up for three gaps in yawc.
//!
//! yawc accepts RSV1 on control and continuation frames (RFC 7692, section 6.1, forbids it), and
//! pongs and closes of more than 125 bytes. Such a head is rewritten into one that yawc refuses, so
//! that the error keeps its place among the frames. It also refuses close code 1014 and drops the
//! frame, so a copy of the close payload is kept here.

pub use crate::engine::channel::protocol::MAX_CONTROL_PAYLOAD;
/// In the first byte of a frame: its message is compressed.
pub const RSV1: u8 = 0x40;
const RSV2: u8 = 0x20;
const OPCODE: u8 = 0x0f;
const CONTROL: u8 = 0x08;
const CLOSE: u8 = 0x08;
/// In the second byte.
const MASKED: u8 = 0x80;

#[derive(Default)]
pub struct FrameHeads {
    head: [u8; 14],
    head_read: u8,
    payload_left: u64,
    /// The head in `head` is that of a close frame, and whole. No later frame is read.
    is_closing: bool,
    close_payload: Vec<u8>,
}

impl FrameHeads {
    /// Must see every byte once, in order, before yawc does.
    pub fn inspect(&mut self, mut input: &mut [u8]) {
        while !input.is_empty() {
            let skipped = self.payload_left.min(input.len() as u64) as usize;
            self.payload_left -= skipped as u64;
            if self.is_closing {
                return self.close_payload.extend_from_slice(&input[..skipped]);
            }
            let Some((byte, rest)) = input[skipped..].split_first_mut() else { return };
            self.read_head(byte);
            input = rest;
        }
    }

    fn read_head(&mut self, byte: &mut u8) {
        match self.head_read {
            0 if *byte & RSV1 != 0 && !matches!(*byte & OPCODE, 1 | 2) => *byte |= RSV2,
            // An empty frame without a mask is refused at once.
            1 if self.head[0] & CONTROL != 0 && usize::from(*byte & !MASKED) > MAX_CONTROL_PAYLOAD => *byte = 0,
            1 if *byte & MASKED == 0 => *byte = 0,
            _ => {}
        }
        self.head[usize::from(self.head_read)] = *byte;
        self.head_read += 1;
        let short_length = self.head[1] & !MASKED;
        let length_size = match short_length {
            126 => 2,
            127 => 8,
            _ => 0,
        };
        if usize::from(self.head_read) == 2 + length_size + 4 {
            let long_length = self.head[2..][..length_size].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
            self.payload_left = if length_size == 0 { short_length.into() } else { long_length };
            self.is_closing = self.head[0] & OPCODE == CLOSE;
            self.head_read = 0;
        }
    }

    /// The payload of the client's close frame, unmasked.
    pub fn close_payload(&self) -> Vec<u8> {
        self.close_payload.iter().zip(self.head[2..6].iter().cycle()).map(|(byte, mask)| byte ^ mask).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use bytes::BytesMut;
    use tokio_util::codec::Encoder as _;
    use yawc::{Frame, Role, codec::Encoder};

    #[test]
    fn in_any_split_only_the_bad_head_changes_and_the_close_payload_is_found() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..200 {
            let (mut sent, mut encoder) = (BytesMut::new(), Encoder::new(Role::Client));
            for _ in 0..random.usize(..6) {
                let length = random.choice([0, 1, 125, 126, 300, 65_535, 65_536]).unwrap();
                encoder.encode(Frame::binary(vec![0xc9; length]), &mut sent).unwrap();
            }
            let bad_head = sent.len();
            encoder.encode(Frame::ping("ping"), &mut sent).unwrap();
            sent[bad_head] |= RSV1;
            encoder.encode(Frame::close(1014.into(), "why"), &mut sent).unwrap();
            encoder.encode(Frame::close(1000.into(), "later"), &mut sent).unwrap();

            let (mut heads, mut seen) = (FrameHeads::default(), sent.to_vec());
            seen.chunks_mut(random.usize(1..40)).for_each(|piece| heads.inspect(piece));
            sent[bad_head] |= RSV2;
            assert!(seen == sent);
            assert_eq!(heads.close_payload(), b"\x03\xf6why");
        }
    }
}
