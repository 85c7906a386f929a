//! Sockets that pass between the engine and libuv as descriptors. Windows has none to pass.

use super::attachment::{on_connection, with_attachment};
use crate::engine::net::Stream;
use crate::engine::proto::h1::{self, End};
use crate::engine::runtime::table::Handle;
use napi_derive::napi;
use socket2::Socket;

/// Asks for the socket of a tunnel without TLS. `SocketDetached` follows.
#[napi(catch_unwind)]
pub fn detach_socket(attachment: f64, connection: f64) {
    on_connection(attachment, connection, |connection| h1::end_raw(&connection, End::Detach));
}

/// Follows `SocketDetached`. The caller must close the descriptor.
#[napi(catch_unwind)]
pub fn take_socket(attachment: f64, connection: f64) -> Option<i32> {
    let connection = Handle::from_number(connection);
    with_attachment(attachment, |attachment| attachment.server.state.take_detached(connection))?
        .and_then(into_descriptor)
}

/// Serves a connected socket, under a descriptor of the engine's own. False if it cannot.
#[napi(catch_unwind)]
pub fn adopt_socket(attachment: f64, descriptor: i32) -> bool {
    let Some(stream) = duplicate(descriptor).and_then(|socket| Stream::adopt(socket).ok()) else { return false };
    with_attachment(attachment, |attachment| attachment.server.adopt(stream)).is_some()
}

#[cfg(unix)]
pub(super) fn into_descriptor(socket: Socket) -> Option<i32> {
    Some(std::os::fd::IntoRawFd::into_raw_fd(socket))
}

#[cfg(unix)]
fn duplicate(descriptor: i32) -> Option<Socket> {
    // SAFETY: the call only fails if the descriptor is not open, and what it gives has no other owner.
    unsafe {
        let own = libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 3);
        (own >= 0).then(|| std::os::fd::FromRawFd::from_raw_fd(own))
    }
}

#[cfg(not(unix))]
pub(super) fn into_descriptor(_socket: Socket) -> Option<i32> {
    None
}

#[cfg(not(unix))]
fn duplicate(_descriptor: i32) -> Option<Socket> {
    None
}
