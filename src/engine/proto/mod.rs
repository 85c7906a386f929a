//! The protocols, each behind the exchange.

pub mod connection;
pub mod h1;
pub mod h2;
pub mod h3;
pub mod multiplexed;
pub mod refusal;
pub mod transports;
pub mod ws;
