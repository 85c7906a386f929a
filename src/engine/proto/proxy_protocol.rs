//! The PROXY header, versions 1 and 2, with which a load balancer names its client.
//!
//! A listed peer must send one. Were it optional, a client could send its own through a balancer that sends none.

use super::Connection;
use crate::engine::channel::record::push_address;
use crate::engine::metrics::Cause;
use crate::engine::net::SocketTransport;
use crate::engine::runtime::LazyTimer;
use ppp::{PartialResult, v1, v2};
use std::future::poll_fn;
use std::net::SocketAddr;
use tokio::io::AsyncReadExt;

/// Of a version 1 header. One of version 2 states its length, which is 64 KiB at most.
const MAX_LINE: usize = 107;
const READ_SIZE: usize = 1024;

#[derive(Debug, PartialEq)]
enum Parsed {
    /// The client's address and the one that it connected to, unless the balancer speaks for itself.
    Header {
        length: usize,
        addresses: Option<(SocketAddr, SocketAddr)>,
    },
    Incomplete,
    Invalid,
}

/// Takes the header from the socket, and gives the connection its addresses. False if it must be closed.
pub(super) async fn read_header(socket: &mut SocketTransport, connection: &Connection) -> bool {
    let (mut input, mut timer) = (Vec::new(), LazyTimer::default());
    loop {
        input.reserve(READ_SIZE);
        let has_read = tokio::select! {
            biased;
            read = socket.read_buf(&mut input) => read.is_ok_and(|size| size > 0),
            _ = poll_fn(|cx| connection.poll_expired(&mut timer, cx)) => false,
        };
        match parse(&input) {
            Parsed::Incomplete if has_read => {}
            Parsed::Header { length, addresses } => {
                socket.unread(input.split_off(length));
                addresses.inspect(|(peer, local)| replace_addresses(connection, *peer, *local));
                return true;
            }
            // A health check may only connect.
            _ if input.is_empty() => return false,
            _ => {
                connection.server().count_refusal(Cause::ProxyHeader);
                return false;
            }
        }
    }
}

fn replace_addresses(connection: &Connection, peer: SocketAddr, local: SocketAddr) {
    let facts = &mut *connection.origin.facts.borrow_mut();
    facts.clear();
    push_address(facts, "peer", peer);
    if connection.server().config.connection_events {
        push_address(facts, "local", local);
    }
}

fn parse(input: &[u8]) -> Parsed {
    macro_rules! pair {
        ($found:expr) => {
            Some((
                ($found.source_address, $found.source_port).into(),
                ($found.destination_address, $found.destination_port).into(),
            ))
        };
    }
    match v2::Header::try_from(input) {
        Ok(header) => {
            let addresses = match header.addresses {
                _ if header.command == v2::Command::Local => None,
                v2::Addresses::IPv4(found) => pair!(found),
                v2::Addresses::IPv6(found) => pair!(found),
                v2::Addresses::Unix(_) | v2::Addresses::Unspecified => None,
            };
            return Parsed::Header { length: header.len(), addresses };
        }
        Err(error) if error.is_incomplete() => return Parsed::Incomplete,
        Err(_) => {}
    }
    // ppp takes some unfinished lines for invalid ones, so it gets only a whole line.
    let Some(end) = memchr::memchr(b'\n', &input[..input.len().min(MAX_LINE)]) else {
        let may_follow = input.len() < MAX_LINE && input.iter().zip(b"PROXY ").all(|(byte, wanted)| byte == wanted);
        return if may_follow { Parsed::Incomplete } else { Parsed::Invalid };
    };
    let line = &input[..=end];
    let addresses = match v1::Header::try_from(line).map(|header| header.addresses) {
        _ if !line.ends_with(b"\r\n") => return Parsed::Invalid,
        Ok(v1::Addresses::Tcp4(found)) => pair!(found),
        Ok(v1::Addresses::Tcp6(found)) => pair!(found),
        Ok(v1::Addresses::Unknown) => None,
        Err(_) => return Parsed::Invalid,
    };
    Parsed::Header { length: line.len(), addresses }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_incomplete_until_its_last_byte_and_ends_there() {
        let binary = b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\x10\xc0\0\x02\x01\x0a\0\0\x01\x30\x39\0\x50\x04\0\x01\0";
        for (header, peer) in [
            (&binary[..], Some("192.0.2.1:12345")),
            (b"PROXY TCP4 192.0.2.1 10.0.0.1 12345 80\r\n", Some("192.0.2.1:12345")),
            (b"PROXY TCP6 2001:db8::1 ::1 1 443\r\n", Some("[2001:db8::1]:1")),
            (b"PROXY UNKNOWN\r\n", None),
            (b"PROXY UNKNOWN ::1 ::1 1 2\r\n", None),
        ] {
            (0..header.len()).for_each(|length| assert_eq!(parse(&header[..length]), Parsed::Incomplete, "{length}"));
            let Parsed::Header { length, addresses } = parse(&[header, b"GET /\r\n\xff"].concat()) else {
                panic!("{header:?}")
            };
            assert_eq!((length, addresses.map(|(peer, _)| peer.to_string()).as_deref()), (header.len(), peer));
        }
    }
}
