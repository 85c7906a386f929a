//! What JavaScript can do with a WebSocket and with topics.

use super::attachment::with_attachment;
use super::plain::Plain;
use super::values::{Source, collect};
use crate::engine::channel::protocol::{COMPRESS, Opcode, PART_SHIFT, Part, SendStatus};
use crate::engine::proto::ws::{Message, Settings, WebSocketHandles};
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use napi::bindgen_prelude::Buffer;
use napi::{Error, Result};
use napi_derive::napi;
use std::time::Duration;

/// Durations are seconds, and zero means none.
#[napi(object, object_to_js = false)]
pub struct WebSocketSettings {
    pub max_payload: u32,
    pub max_backpressure: u32,
    pub idle_timeout: f64,
    pub lifetime: f64,
    pub sends_pings: bool,
    pub reports_pings: bool,
    pub reports_pongs: bool,
    pub reports_drops: bool,
}

fn with_handles<T>(attachment: f64, socket: f64, action: impl FnOnce(&mut WebSocketHandles, Handle) -> T) -> Option<T> {
    with_attachment(attachment, |attachment| {
        action(&mut attachment.websockets.borrow_mut(), Handle::from_number(socket))
    })
}

fn bytes_of(source: Source) -> Result<Bytes> {
    collect(|data| source.append(data)).map(Bytes::from)
}

fn opcode_of(flags: u32) -> Opcode {
    [Opcode::Text, Opcode::Binary, Opcode::Ping, Opcode::Pong][flags as usize % 4]
}

fn message_of(data: Source, flags: u32) -> Result<Message> {
    let part = [Part::Whole, Part::First, Part::Middle, Part::Last][(flags >> PART_SHIFT) as usize % 4];
    Ok(Message { opcode: opcode_of(flags), part, compress: flags & COMPRESS != 0, data: bytes_of(data)? })
}

/// Gives the socket's handle. `handshake` is the whole reply, as it goes on the wire.
#[napi(catch_unwind)]
pub fn websocket_upgrade(
    attachment: f64,
    exchange: f64,
    connection: f64,
    handshake: Source,
    deflate: Option<String>,
    settings: WebSocketSettings,
) -> Result<f64> {
    let handshake = collect(|data| handshake.append_latin1(data))?;
    let duration = |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero());
    let settings = Settings {
        max_payload: settings.max_payload as usize,
        max_backpressure: settings.max_backpressure as usize,
        idle_timeout: duration(settings.idle_timeout),
        lifetime: duration(settings.lifetime),
        sends_pings: settings.sends_pings,
        reports_pings: settings.reports_pings,
        reports_pongs: settings.reports_pongs,
        reports_drops: settings.reports_drops,
        deflate,
    };
    with_handles(attachment, connection, |handles, connection| {
        handles.upgrade(Handle::from_number(exchange), connection, handshake, settings).number()
    })
    .ok_or_else(|| Error::from_reason("the server has closed"))
}

// d.ts: export function websocketSend(attachment: number, socket: number, data: Source | ArrayBuffer, flags: number): 0 | 1 | 2
/// Gives a [`SendStatus`]. An `ArrayBuffer` is taken only for a whole, uncompressed message.
pub struct SendCall;

impl Plain<4> for SendCall {
    type Output = u32;

    fn call([attachment, socket, data, flags]: [Source; 4]) -> Result<u32> {
        let (attachment, socket, flags) = (attachment.number()?, socket.number()?, flags.number()? as u32);
        let status = if flags < COMPRESS {
            data.with_data(|data| {
                with_handles(attachment, socket, |handles, socket| handles.send_plain(socket, opcode_of(flags), data))
            })?
        } else {
            let message = message_of(data, flags)?;
            with_handles(attachment, socket, |handles, socket| handles.send(socket, message))
        };
        Ok(status.unwrap_or(SendStatus::Dropped) as u32)
    }
}

#[napi(catch_unwind)]
pub fn websocket_buffered(attachment: f64, socket: f64) -> f64 {
    with_handles(attachment, socket, |handles, socket| handles.buffered(socket)).unwrap_or(0) as f64
}

#[napi(catch_unwind)]
pub fn websocket_request_drain(attachment: f64, socket: f64) {
    with_handles(attachment, socket, WebSocketHandles::request_drain);
}

#[napi(catch_unwind)]
pub fn websocket_acknowledge(attachment: f64, socket: f64, size: u32) {
    with_handles(attachment, socket, |handles, socket| handles.acknowledge(socket, size as usize));
}

#[napi(catch_unwind)]
pub fn websocket_end(attachment: f64, socket: f64, code: u16, reason: Source) -> Result<()> {
    let reason = bytes_of(reason)?;
    with_handles(attachment, socket, |handles, socket| handles.end(socket, code, reason));
    Ok(())
}

#[napi(catch_unwind)]
pub fn websocket_terminate(attachment: f64, socket: f64) {
    with_handles(attachment, socket, WebSocketHandles::terminate);
}

#[napi(catch_unwind)]
pub fn websocket_subscribe(attachment: f64, socket: f64, topic: Source) -> Result<Option<u32>> {
    let topic = bytes_of(topic)?;
    Ok(with_handles(attachment, socket, |handles, socket| handles.subscribe(socket, topic)).flatten())
}

#[napi(catch_unwind)]
pub fn websocket_unsubscribe(attachment: f64, socket: f64, topic: Source) -> Result<Option<u32>> {
    let topic = bytes_of(topic)?;
    Ok(with_handles(attachment, socket, |handles, socket| handles.unsubscribe(socket, &topic)).flatten())
}

#[napi(catch_unwind)]
pub fn websocket_is_subscribed(attachment: f64, socket: f64, topic: Source) -> Result<bool> {
    let topic = bytes_of(topic)?;
    Ok(with_handles(attachment, socket, |handles, socket| Some(handles.topics(socket)?.contains(&topic))).flatten()
        == Some(true))
}

#[napi(catch_unwind)]
pub fn websocket_topics(attachment: f64, socket: f64) -> Vec<Buffer> {
    let copies = |handles: &mut WebSocketHandles, socket| {
        Some(handles.topics(socket)?.iter().map(|topic| topic.to_vec().into()).collect())
    };
    with_handles(attachment, socket, copies).flatten().unwrap_or_default()
}

/// `sender` is a socket that is left out, or zero.
#[napi(catch_unwind)]
pub fn websocket_publish(attachment: f64, sender: f64, topic: Source, data: Source, flags: u32) -> Result<bool> {
    let (topic, message) = (bytes_of(topic)?, message_of(data, flags)?);
    Ok(with_handles(attachment, sender, |handles, sender| handles.publish(topic, message, sender)) == Some(true))
}

#[napi(catch_unwind)]
pub fn websocket_subscribers(attachment: f64, topic: Source) -> Result<u32> {
    let topic = bytes_of(topic)?;
    Ok(with_attachment(attachment, |attachment| attachment.server.state.topics.get(&topic)).unwrap_or(0))
}
