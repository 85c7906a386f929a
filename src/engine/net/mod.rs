//! Sockets and TLS.

pub mod replayed;
pub mod socket;
pub mod tls;
