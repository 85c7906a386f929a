//! Reading a socket into memory that has not been cleared. Clearing would take a tenth of an upload's CPU.

use crate::engine::net::set_receive;
use socket2::Socket;
use std::io;
use tokio::io::ReadBuf;

pub fn set_up() {
    // On Windows every read must pass through mio, which arms the next event.
    if cfg!(unix) {
        set_receive(receive);
    }
}

fn receive(socket: &Socket, buffer: &mut ReadBuf) -> io::Result<usize> {
    // SAFETY: `recv` writes only initialised bytes, from the start of the room, and gives how many.
    let size = unsafe {
        let size = socket.recv(buffer.unfilled_mut())?;
        buffer.assume_init(size);
        size
    };
    buffer.advance(size);
    Ok(size)
}
