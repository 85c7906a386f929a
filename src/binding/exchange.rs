//! What JavaScript can do with an exchange.

use super::plain::Plain;
use super::seat::{on_exchange, post};
use super::values::{Source, collect};
use crate::engine::channel::mailbox::Command;
use crate::engine::exchange::{Reply, ReplyOptions, parse_fields};
use napi::{Error, Result};
use napi_derive::napi;

/// `reply(seat, exchange, statusAndOptions, head, body)`, with the status in the low 16 bits.
pub struct ReplyCall;

impl Plain<5> for ReplyCall {
    type Output = ();

    fn call([seat, exchange, word, head, body]: [Source; 5]) -> Result<()> {
        let mut head_length = 0;
        let data = collect(|data| {
            head.append_latin1(data)?;
            head_length = data.len();
            body.append(data)
        })?;
        let word = word.number()? as u32;
        let (status, options) = (word as u16, ReplyOptions(word >> 16));
        let reply = Reply { status, options, data, head_length };
        post(seat.number()?, exchange.number()?, |handle| Command::Reply(handle, reply));
        Ok(())
    }
}

/// Gives the size of the piece.
#[napi(catch_unwind)]
pub fn write(seat: f64, exchange: f64, piece: Source) -> Result<u32> {
    let piece = collect(|data| piece.append(data))?;
    let size = piece.len();
    post(seat, exchange, |handle| Command::Write(handle, piece.into()));
    Ok(size as u32)
}

#[napi(catch_unwind)]
pub fn end(seat: f64, exchange: f64, options: u32, trailers: Source) -> Result<()> {
    let lines = collect(|data| trailers.append_latin1(data))?.into();
    let mut fields = http::HeaderMap::new();
    parse_fields(&lines, &mut fields).ok_or_else(|| Error::from_reason("invalid trailers"))?;
    on_exchange(seat, exchange, move |exchange| {
        exchange.end((!fields.is_empty()).then_some(fields), ReplyOptions(options))
    });
    Ok(())
}

#[napi(catch_unwind)]
pub fn abort(seat: f64, exchange: f64) {
    on_exchange(seat, exchange, |exchange| exchange.abort());
}

#[napi(catch_unwind)]
pub fn grant(seat: f64, exchange: f64, bytes: u32) {
    on_exchange(seat, exchange, move |exchange| exchange.grant(bytes));
}

#[napi(catch_unwind)]
pub fn discard_upload(seat: f64, exchange: f64) {
    on_exchange(seat, exchange, |exchange| exchange.discard_upload());
}
