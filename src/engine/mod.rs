//! The server itself, in plain Rust. It knows nothing of N-API or of any front end.
#![forbid(unsafe_code)]

pub mod channel;
pub mod content;
pub mod exchange;
pub mod net;
pub mod proto;
pub mod runtime;
pub mod server;
