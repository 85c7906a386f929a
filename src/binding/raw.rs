//! What JavaScript can do with a connection's own bytes.

use super::attachment::{on_connection, on_loop};
use super::values::{Source, collect};
use crate::engine::proto::h1::{self, End};
use napi::Result;
use napi_derive::napi;

#[napi(catch_unwind)]
pub fn open_tunnel(attachment: f64, exchange: f64) {
    on_loop(attachment, exchange, |state, handle| {
        state.exchanges.get(handle).inspect(|exchange| h1::open_tunnel(state, exchange));
    });
}

/// Gives the size of the piece.
#[napi(catch_unwind)]
pub fn write_raw(attachment: f64, connection: f64, piece: Source) -> Result<u32> {
    let piece = collect(|data| piece.append(data))?;
    let size = piece.len();
    on_connection(attachment, connection, move |connection| h1::write_raw(&connection, piece.into()));
    Ok(size as u32)
}

#[napi(catch_unwind)]
pub fn end_raw(attachment: f64, connection: f64, closes: bool) {
    let end = if closes { End::Close } else { End::ShutDown };
    on_connection(attachment, connection, move |connection| h1::end_raw(&connection, end));
}

#[napi(catch_unwind)]
pub fn grant_raw(attachment: f64, connection: f64, bytes: u32) {
    on_connection(attachment, connection, move |connection| h1::grant_raw(&connection, bytes as usize));
}
