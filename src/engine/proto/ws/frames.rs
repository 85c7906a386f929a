//! The frames that the server sends (RFC 6455, section 5.2). They have no mask, so each is a head and its payload.

use super::frame_heads::RSV1;
use super::{Message, Opcode, Part};
use bytes::{BufMut, Bytes, BytesMut};

pub const LONGEST_HEAD: usize = 10;
const FIN: u8 = 0x80;

fn first_byte(opcode: Opcode, part: Part) -> u8 {
    let number = match opcode {
        _ if !part.begins_message() => 0,
        Opcode::Text => 1,
        Opcode::Binary => 2,
        Opcode::Ping => 9,
        Opcode::Pong => 10,
    };
    if part.ends_message() { FIN | number } else { number }
}

fn append(first_byte: u8, payload: &[u8], out: &mut BytesMut) {
    out.reserve(LONGEST_HEAD + payload.len());
    match payload.len() {
        length @ ..126 => out.extend_from_slice(&[first_byte, length as u8]),
        length @ ..65_536 => out.extend_from_slice(&[first_byte, 126, (length >> 8) as u8, length as u8]),
        length => {
            out.extend_from_slice(&[first_byte, 127]);
            out.put_u64(length as u64);
        }
    }
    out.extend_from_slice(payload);
}

/// Appends the uncompressed frame of a whole message.
pub fn append_whole(opcode: Opcode, data: &[u8], out: &mut BytesMut) {
    append(first_byte(opcode, Part::Whole), data, out);
}

/// The uncompressed frame, which is the same for every socket.
pub fn plain(message: &Message) -> Bytes {
    let mut frame = BytesMut::new();
    append(first_byte(message.opcode, message.part), &message.data, &mut frame);
    frame.freeze()
}

/// The frame with `payload` in place of the message's data.
pub fn deflated(message: &Message, payload: &[u8]) -> Bytes {
    let (mut frame, mark) = (BytesMut::new(), if message.part.begins_message() { RSV1 } else { 0 });
    append(first_byte(message.opcode, message.part) | mark, payload, &mut frame);
    frame.freeze()
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio_util::codec::Encoder as _;
    use yawc::{Frame, Role, codec::Encoder};

    #[test]
    fn a_frame_of_each_length_is_the_one_that_yawc_writes() {
        for length in [0, 125, 126, 65_535, 65_536] {
            let (data, mut own, mut theirs) = (vec![7; length], BytesMut::new(), BytesMut::new());
            append_whole(Opcode::Binary, &data, &mut own);
            Encoder::new(Role::Server).encode(Frame::binary(data), &mut theirs).unwrap();
            assert!(own == theirs, "{length}");
        }
    }
}
