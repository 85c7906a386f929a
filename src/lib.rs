//! unode-rs: a hyper server that hands its requests to JavaScript.

#[cfg(feature = "binding")]
#[cfg_attr(test, allow(dead_code))]
mod binding;
pub mod engine;
