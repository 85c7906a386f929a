//! What JavaScript can do with an exchange.

use super::attachment::{on_exchange, post};
use super::plain::Plain;
use super::values::{Source, collect};
use crate::engine::channel::protocol::ReplyOptions;
use crate::engine::channel::{Command, Reply};
use crate::engine::exchange::parse_fields;
use napi::{Error, Result};
use napi_derive::napi;

// d.ts: export function reply(attachment: number, exchange: number, word: number, head: string, body: Source): void
/// `word` holds the status and the [`ReplyOptions`].
pub struct ReplyCall;

impl Plain<5> for ReplyCall {
    type Output = ();

    fn call([attachment, exchange, word, head, body]: [Source; 5]) -> Result<()> {
        let mut head_length = 0;
        let data = collect(|data| {
            head.append_latin1(data)?;
            head_length = data.len();
            body.append(data)
        })?;
        let word = word.number()? as u32;
        let (status, options) = (word as u16, ReplyOptions(word >> ReplyOptions::SHIFT));
        let reply = Reply { status, options, data, head_length };
        post(attachment.number()?, exchange.number()?, |handle| Command::Reply(handle, reply));
        Ok(())
    }
}

/// Gives the size of the piece.
#[napi(catch_unwind)]
pub fn write(attachment: f64, exchange: f64, piece: Source) -> Result<u32> {
    let piece = collect(|data| piece.append(data))?;
    let size = piece.len();
    post(attachment, exchange, |handle| Command::Write(handle, piece.into()));
    Ok(size as u32)
}

#[napi(catch_unwind)]
pub fn end(attachment: f64, exchange: f64, options: u32, trailers: Source) -> Result<()> {
    let lines = collect(|data| trailers.append_latin1(data))?.into();
    let mut fields = http::HeaderMap::new();
    parse_fields(&lines, &mut fields).ok_or_else(|| Error::from_reason("invalid trailers"))?;
    on_exchange(attachment, exchange, move |exchange| {
        exchange.end((!fields.is_empty()).then_some(fields), ReplyOptions(options))
    });
    Ok(())
}

#[napi(catch_unwind)]
pub fn abort(attachment: f64, exchange: f64) {
    on_exchange(attachment, exchange, |exchange| exchange.abort());
}

#[napi(catch_unwind)]
pub fn grant(attachment: f64, exchange: f64, bytes: u32) {
    on_exchange(attachment, exchange, move |exchange| exchange.grant(bytes));
}

#[napi(catch_unwind)]
pub fn discard_upload(attachment: f64, exchange: f64) {
    on_exchange(attachment, exchange, |exchange| exchange.discard_upload());
}
