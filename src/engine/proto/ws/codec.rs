//! Incoming frames and closes, by `yawc`: it joins fragments, checks UTF-8, answers pings and inflates.
//! This is the only module that knows it.

use super::frame_heads::MAX_CONTROL_PAYLOAD;
use super::wire::{CodecIo, Wire};
use super::{Opcode, Settings, code};
use bytes::{Bytes, BytesMut};
use futures_sink::Sink;
use std::cell::RefCell;
use std::io::ErrorKind;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio_util::codec::Encoder as _;
use yawc::codec::Encoder;
use yawc::{DeflateOptions, DeflatePool, Frame, OpCode, Options, Role, WebSocket, WebSocketError};

/// What an idle socket keeps for reading.
const READ_BUFFER: usize = 512;

// Sockets that keep no context between messages borrow an inflater from here.
thread_local!(static POOL: DeflatePool = DeflatePool::new(2));

/// The code and reason of a close.
#[derive(Clone)]
pub struct CloseFrame {
    pub code: u16,
    pub reason: Bytes,
}

impl CloseFrame {
    pub const fn new(code: u16, reason: &'static str) -> Self {
        Self { code, reason: Bytes::from_static(reason.as_bytes()) }
    }

    fn decode(payload: Bytes) -> Self {
        match payload[..] {
            [high, low, ..] => Self { code: u16::from_be_bytes([high, low]), reason: payload.slice(2..) },
            _ => Self::new(code::NO_STATUS, ""),
        }
    }

    pub fn encode(&self, out: &mut BytesMut) {
        let frame = match self.code {
            0 | code::NO_STATUS | code::ABNORMAL => Frame::from((OpCode::Close, Bytes::new())),
            code => Frame::close(code.into(), &self.reason),
        };
        // Writing to memory cannot fail.
        _ = Encoder::new(Role::Server).encode(frame, out);
    }
}

const TOO_BIG: CloseFrame = CloseFrame::new(code::TOO_BIG, "Message too big");
const PROTOCOL_ERROR: CloseFrame = CloseFrame::new(code::PROTOCOL_ERROR, "Protocol error");

pub enum Input {
    Message(Opcode, Bytes),
    /// The client has closed, or has broken the protocol. This is the close frame to answer with.
    Close(CloseFrame),
    /// The connection has ended without a close frame.
    Lost,
}

pub struct Codec {
    socket: WebSocket<CodecIo>,
    wire: Rc<RefCell<Wire>>,
    max_payload: usize,
    /// yawc has used all that it was given, and is not worth polling until more has come.
    is_starved: bool,
}

impl Codec {
    pub fn new(wire: Rc<RefCell<Wire>>, settings: &Settings) -> Option<Self> {
        // yawc refuses a payload that reaches its limit, and holds control frames to it too.
        let limit = settings.max_payload.max(MAX_CONTROL_PAYLOAD) + 1;
        let mut options = Options::default()
            .with_limits(limit, limit)
            .with_utf8()
            .with_read_buffer_capacity(READ_BUFFER)
            .with_write_buffer_capacity(0)
            .with_backpressure_boundary(READ_BUFFER);
        options.compression = settings
            .deflate
            .as_ref()
            .map(|_| DeflateOptions { pool: Some(POOL.with(DeflatePool::clone)), ..DeflateOptions::default() });
        let socket = WebSocket::from_stream_with_extensions(
            CodecIo(wire.clone()),
            Role::Server,
            settings.deflate.as_deref(),
            options,
        );
        Some(Self { socket: socket.ok()?, wire, max_payload: settings.max_payload, is_starved: false })
    }

    /// After `Close` or `Lost` it must not be polled again, or it would write a close frame itself.
    pub fn poll_input(&mut self, cx: &mut Context) -> Poll<Input> {
        if self.is_starved {
            ready!(self.wire.borrow_mut().poll_fill(cx));
        }
        let polled = self.socket.poll_next_frame(cx);
        self.is_starved = polled.is_pending();
        let (opcode, _, payload) = match ready!(polled) {
            Ok(frame) => frame.into_parts(),
            Err(WebSocketError::InvalidCloseCode) => return Poll::Ready(Input::Close(self.refused_close())),
            Err(error) => return Poll::Ready(failure(&error)),
        };
        Poll::Ready(match opcode {
            OpCode::Close => Input::Close(CloseFrame::decode(payload)),
            OpCode::Ping => {
                // This writes the pong, ahead of whatever later frames may cause.
                _ = Pin::new(&mut self.socket).poll_ready(cx);
                Input::Message(Opcode::Ping, payload)
            }
            OpCode::Pong => Input::Message(Opcode::Pong, payload),
            _ if payload.len() > self.max_payload => Input::Close(TOO_BIG),
            OpCode::Text => Input::Message(Opcode::Text, payload),
            OpCode::Binary | OpCode::Continuation => Input::Message(Opcode::Binary, payload),
        })
    }

    /// yawc does not know 1014, which was registered after RFC 6455. It has checked the reason.
    fn refused_close(&self) -> CloseFrame {
        let frame = CloseFrame::decode(self.wire.borrow().heads.close_payload().into());
        if frame.code == code::BAD_GATEWAY { frame } else { PROTOCOL_ERROR }
    }
}

fn failure(error: &WebSocketError) -> Input {
    match error {
        WebSocketError::FrameTooLarge => Input::Close(TOO_BIG),
        WebSocketError::InvalidUTF8 => Input::Close(CloseFrame::new(code::INVALID_DATA, "Invalid UTF-8")),
        WebSocketError::IoError(error) if error.kind() == ErrorKind::InvalidInput => {
            Input::Close(CloseFrame::new(code::INVALID_DATA, "Invalid compressed data"))
        }
        WebSocketError::IoError(_) | WebSocketError::ConnectionClosed => Input::Lost,
        _ => Input::Close(PROTOCOL_ERROR),
    }
}
