//! The protocols. Each runs in the task of a [`Connection`], turns what it reads into exchanges, and
//! writes their replies.

mod background;
mod config;
mod connection;
pub mod h1;
pub mod h2;
#[cfg(feature = "http3")]
pub mod h3;
#[cfg(test)]
pub mod in_memory;
mod loop_state;
mod multiplexed;
mod negotiation;
mod proxy_protocol;
mod server_name;
mod server_state;
pub mod ws;

pub use config::{Config, Transports};
pub use connection::Connection;
pub use loop_state::LoopState;
pub use negotiation::serve;
pub use server_state::{ConnectionPermit, ServerState};
