//! Whole connections, on a real loop and mostly over in-memory streams. Each test plays both the
//! client and JavaScript.

mod client;
mod exchanges;
mod http1;
mod http2;
mod notices;
mod panics;
mod stage;
