//! The server itself, in plain Rust. It knows nothing of N-API or of any front end.
//!
//! Each folder imports only from those before it: `metrics`, `runtime`, `net`, `channel`, `exchange`,
//! `content`, `proto`, `server`. `docs/architecture.md` follows a request through them.
#![forbid(unsafe_code)]

pub mod channel;
pub mod content;
pub mod exchange;
pub mod metrics;
pub mod net;
pub mod proto;
pub mod runtime;
pub mod server;
