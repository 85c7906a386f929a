//! What JavaScript can do with an exchange.

use super::attachment::{on_exchange, post, with_attachment};
use super::event_streams::end_series;
use super::loan::lend;
use super::plain::Plain;
use super::values::{Source, collect};
use crate::engine::channel::protocol::ReplyOptions;
use crate::engine::channel::{Command, Reply};
use crate::engine::exchange::parse_fields;
use crate::engine::runtime::table::Handle;
use napi::{Error, Result};
use napi_derive::napi;

/// A body up to this size may leave together with other replies, for which it must be copied.
const MAX_COPIED_BODY: usize = 16 * 1024;

// d.ts: export function reply(attachment: number, exchange: number, word: number, head: string, body: Source): void
/// `word` holds the status and the [`ReplyOptions`].
pub struct ReplyCall;

impl Plain<5> for ReplyCall {
    type Output = ();

    fn call([attachment, exchange, word, head, body]: [Source; 5]) -> Result<()> {
        let (mut head_length, mut is_copied) = (0, true);
        let data = collect(|data| {
            head.append_latin1(data)?;
            head_length = data.len();
            body.append_unless_over(MAX_COPIED_BODY, data).map(|outcome| is_copied = outcome)
        })?;
        let word = word.number()? as u32;
        let (status, options) = (word as u16, ReplyOptions(word >> ReplyOptions::SHIFT));
        let reply = Reply { status, options, data, head_length, loan: None };
        let (attachment, exchange) = (attachment.number()?, exchange.number()?);
        if !is_copied {
            return body.with_bytes(|body| reply_in_place(attachment, Handle::from_number(exchange), reply, body));
        }
        post(attachment, exchange, |handle| Command::Reply(handle, reply));
        Ok(())
    }
}

/// If this thread leads the exchange's loop, the body is written now, and only what the socket leaves is copied.
#[inline(never)]
fn reply_in_place(attachment: f64, exchange: Handle, mut reply: Reply, body: &[u8]) {
    with_attachment(attachment, |attachment| {
        let commands = &attachment.commands;
        if commands.leads(exchange) {
            return lend(body, |loan| {
                commands.post(exchange, Command::Reply(exchange, Reply { loan: Some(loan), ..reply }));
                commands.flush();
            });
        }
        // Copied first, so that this thread does not wait while another writes.
        lend(body, |loan| reply.loan = Some(loan));
        commands.post(exchange, Command::Reply(exchange, reply));
    });
}

/// Gives the size of the piece.
#[napi(catch_unwind)]
pub fn write(attachment: f64, exchange: f64, piece: Source) -> Result<u32> {
    let piece = collect(|data| piece.append(data))?;
    let size = piece.len();
    end_series(attachment);
    post(attachment, exchange, |handle| Command::Write(handle, piece.into()));
    Ok(size as u32)
}

#[napi(catch_unwind)]
pub fn end(attachment: f64, exchange: f64, options: u32, trailers: Source) -> Result<()> {
    let lines = collect(|data| trailers.append_latin1(data))?.into();
    let mut fields = http::HeaderMap::new();
    parse_fields(&lines, &mut fields).ok_or_else(|| Error::from_reason("invalid trailers"))?;
    end_series(attachment);
    on_exchange(attachment, exchange, move |exchange| {
        exchange.end((!fields.is_empty()).then_some(fields), ReplyOptions(options))
    });
    Ok(())
}

#[napi(catch_unwind)]
pub fn abort(attachment: f64, exchange: f64) {
    end_series(attachment);
    on_exchange(attachment, exchange, |exchange| exchange.abort());
}

#[napi(catch_unwind)]
pub fn grant(attachment: f64, exchange: f64, bytes: u32) {
    on_exchange(attachment, exchange, move |exchange| exchange.grant(bytes));
}

/// Has a long body of known length cross as one piece, without credit. It comes before the first `grant`.
#[napi(catch_unwind)]
pub fn gather_upload(attachment: f64, exchange: f64) {
    on_exchange(attachment, exchange, |exchange| exchange.gather_upload());
}

#[napi(catch_unwind)]
pub fn discard_upload(attachment: f64, exchange: f64) {
    on_exchange(attachment, exchange, |exchange| exchange.discard_upload());
}
