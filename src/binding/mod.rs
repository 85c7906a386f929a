//! The N-API surface of the engine: the only user of napi, and the only home for `unsafe`.
//! `lib/native/binding.d.ts` declares what it exports.
#![allow(unsafe_code)]

mod allocator;
mod compression;
mod cookies;
mod exchange;
mod files;
mod multipart;
mod plain;
mod raw;
mod routes;
mod seat;
mod server;
mod transports;
#[cfg(target_os = "linux")]
mod uring;
mod values;
mod websocket;

use napi_derive::napi;

#[napi]
pub fn version() -> &'static str {
    env!("CARGO_PKG_VERSION")
}
