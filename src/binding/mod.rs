//! The N-API surface of the engine: the only user of napi, and the only home for `unsafe`.
//! `npm run generate` writes `lib/native/binding.d.ts` from it, and adds each `d.ts:` comment as it stands.
#![allow(unsafe_code)]

mod allocator;
mod attachment;
mod cache;
mod compression;
mod cookies;
mod descriptors;
mod digest;
mod event_streams;
mod exchange;
mod files;
#[cfg_attr(not(target_os = "linux"), path = "no_inline.rs")]
mod inline;
#[cfg(target_os = "linux")]
mod libuv;
mod loan;
mod monitor;
mod multipart;
mod plain;
mod rate_limits;
mod raw;
mod receive;
mod routes;
mod server;
mod text;
mod threading;
mod transports;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod uring;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod uring {
    pub fn batcher() -> Option<&'static dyn crate::engine::net::Batcher> {
        None
    }
}
mod values;
mod websocket;

use napi::bindgen_prelude::Object;
use napi::{Env, Result};
use napi_derive::napi;

#[napi(module_exports)]
fn export_plain_functions(env: Env, mut exports: Object) -> Result<()> {
    allocator::set_up();
    receive::set_up();
    exports.set("reply", plain::function::<5, exchange::ReplyCall>(&env)?)?;
    exports.set("websocketSend", plain::function::<4, websocket::SendCall>(&env)?)?;
    exports.set("take", plain::function::<2, attachment::TakeCall>(&env)?)?;
    exports.set("sha1", plain::function::<1, digest::Sha1Call>(&env)?)
}

#[napi]
pub fn version() -> &'static str {
    env!("CARGO_PKG_VERSION")
}
