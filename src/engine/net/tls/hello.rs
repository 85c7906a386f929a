//! A client's first message, which is read before a certificate is chosen.

use super::handshake::{invalid, read_more};
use crate::engine::net::SocketTransport;
use rustls::server::{Accepted, AcceptedAlert, Acceptor};
use rustls::{Error, PeerMisbehaved};
use std::io;
use tokio::io::AsyncWriteExt;

pub struct Hello {
    /// All that has been read from the socket.
    pub input: Vec<u8>,
    /// How much of that rustls has taken.
    taken: usize,
    outcome: Result<Accepted, (Error, AcceptedAlert)>,
}

impl Hello {
    /// rustls fails a hello that is not whole within 64 KiB.
    pub async fn read(socket: &mut SocketTransport) -> io::Result<Box<Self>> {
        let (mut acceptor, mut input, mut taken) = (Box::new(Acceptor::default()), Vec::new(), 0);
        loop {
            if taken == input.len() {
                input.extend(read_more(socket).await?);
            }
            match acceptor.read_tls(&mut &input[taken..])? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                length => taken += length,
            }
            if let Some(outcome) = acceptor.accept().transpose() {
                return Ok(Box::new(Self { input, taken, outcome }));
            }
        }
    }

    /// In lower case.
    pub fn server_name(&self) -> Option<String> {
        self.outcome.as_ref().ok()?.client_hello().server_name().map(String::from)
    }

    /// Its server name is no host name, such as `worker.1`. OpenSSL takes those, and rustls does not.
    pub fn has_odd_name(&self) -> bool {
        matches!(self.outcome, Err((Error::PeerMisbehaved(PeerMisbehaved::ServerNameMustContainOneHostName), _)))
    }

    /// With the input that came after it.
    pub(super) fn into_parts(mut self) -> (Result<Accepted, (Error, AcceptedAlert)>, Vec<u8>) {
        (self.outcome, self.input.split_off(self.taken))
    }
}

/// Tells the client why its hello has failed.
pub(super) async fn refuse(socket: &mut SocketTransport, (error, mut alert): (Error, AcceptedAlert)) -> io::Error {
    let mut output = Vec::new();
    _ = alert.write_all(&mut output);
    _ = socket.write_all(&output).await;
    invalid(error)
}
