//! What JavaScript can do with a connection's own bytes.

use super::seat::{on_connection, on_exchange};
use super::values::{Source, collect};
use crate::engine::proto::h1::End;
use napi::Result;
use napi_derive::napi;

#[napi(catch_unwind)]
pub fn open_tunnel(seat: f64, exchange: f64) {
    on_exchange(seat, exchange, |exchange| exchange.open_tunnel());
}

/// Gives the size of the piece.
#[napi(catch_unwind)]
pub fn write_raw(seat: f64, connection: f64, piece: Source) -> Result<u32> {
    let piece = collect(|data| piece.append(data))?;
    let size = piece.len();
    on_connection(seat, connection, move |connection| connection.write_raw(piece.into()));
    Ok(size as u32)
}

#[napi(catch_unwind)]
pub fn end_raw(seat: f64, connection: f64, closes: bool) {
    let end = if closes { End::Close } else { End::ShutDown };
    on_connection(seat, connection, move |connection| connection.end_raw(end));
}

#[napi(catch_unwind)]
pub fn grant_raw(seat: f64, connection: f64, bytes: u32) {
    on_connection(seat, connection, move |connection| connection.grant_raw(bytes as usize));
}
