//! What JavaScript can do with a connection's own bytes.

use super::attachment::{on_connection, on_loop};
use super::values::{Source, collect};
use crate::engine::proto::h1::{self, Claim, End};
use napi::Result;
use napi_derive::napi;
use std::time::Duration;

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

/// Says whether Node or the engine parses the connection's next request.
#[napi(catch_unwind)]
pub fn claim_connection(attachment: f64, connection: f64, for_node: bool) {
    let claim = if for_node { Claim::Node } else { Claim::Engine };
    on_connection(attachment, connection, move |connection| h1::claim(&connection, claim));
}

#[napi(catch_unwind)]
pub fn read_pipelined(attachment: f64, connection: f64) {
    on_connection(attachment, connection, |connection| h1::read_pipelined(&connection));
}

#[napi(catch_unwind)]
pub fn report_output(attachment: f64, connection: f64) {
    on_connection(attachment, connection, |connection| connection.report_output());
}

#[napi(catch_unwind)]
pub fn reset_connection(attachment: f64, connection: f64) {
    on_connection(attachment, connection, |connection| {
        connection.socket().inspect(|socket| socket.reset_on_close());
        connection.destroy();
    });
}

#[napi(catch_unwind)]
pub fn set_keep_alive(attachment: f64, connection: f64, is_on: bool, seconds: u32) {
    let delay = is_on.then(|| Duration::from_secs(seconds.into()));
    on_connection(attachment, connection, move |connection| {
        _ = connection.socket().map(|socket| socket.set_keep_alive(delay))
    });
}
