//! Sockets and TLS: byte streams for the protocols to run on.

mod batcher;
mod io_batch;
mod limits;
pub mod listener;
mod peers;
mod replayed;
#[cfg(target_os = "linux")]
mod send_file;
mod socket;
mod stream;
pub mod tls;
mod transport;

pub use batcher::{Batcher, Call, MAX_BATCH};
pub use io_batch::IoBatch;
pub use limits::{Limit, Limits};
pub use peers::Peers;
pub use replayed::Replayed;
pub use socket::BufferedSocket;
pub use stream::{Stream, set_receive};
pub use transport::{LINGER, SocketTransport, Transport, linger};
