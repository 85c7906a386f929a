//! The server itself, in plain Rust. It knows nothing of N-API or of any front end.
//!
//! A [`server::Server`] owns I/O threads and has one [`lane::Lane`] per JavaScript thread.
//! Events travel to JavaScript as packed [`record`]s in a lane; commands come back through an
//! I/O thread's [`mailbox::Mailbox`].
#![forbid(unsafe_code)]

mod carrier;
pub mod compression;
pub mod config;
pub mod connection;
pub mod cookies;
pub mod exchange;
pub mod files;
pub mod http1;
pub mod http2;
pub mod http3;
pub mod io_thread;
pub mod lane;
pub mod listener;
pub mod mailbox;
pub mod multipart;
pub mod multiplexed;
pub mod offload;
mod pace;
pub mod record;
pub mod refusal;
mod replayed;
pub mod routing;
pub mod server;
pub mod socket;
pub mod stats;
pub mod table;
mod task;
pub mod tls;
pub mod transports;
pub mod websocket;
