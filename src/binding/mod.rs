//! The N-API surface of the engine: the only user of napi, and the only home for `unsafe`.
//! `lib/native/binding.d.ts` declares what it exports.
#![allow(unsafe_code)]

mod compression;
mod cookies;
mod exchange;
mod files;
mod multipart;
mod raw;
mod routes;
mod seat;
mod server;
mod transports;
mod values;
mod websocket;

use napi_derive::napi;

/// A request allocates on one thread and frees on another, which the system allocators do slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[napi]
pub fn version() -> &'static str {
    env!("CARGO_PKG_VERSION")
}
