//! How an I/O thread waits while JavaScript leads its loop. It looks at the poller without taking
//! events from it.

use mio::Registry;
use std::io;
use std::time::Duration;

#[cfg(unix)]
pub(super) struct Standby {
    alarm: std::os::unix::net::UnixStream,
    bell: std::os::unix::net::UnixStream,
}

#[cfg(unix)]
impl Standby {
    pub fn new() -> io::Result<Self> {
        let (alarm, bell) = std::os::unix::net::UnixStream::pair()?;
        alarm.set_nonblocking(true)?;
        bell.set_nonblocking(true)?;
        Ok(Self { alarm, bell })
    }

    /// Ends the current wait, or else the next.
    pub fn interrupt(&self) {
        _ = io::Write::write(&mut &self.bell, &[0]);
    }

    /// Waits for an interrupt, the timeout, or an event in `poller`. True if it has an event.
    pub fn wait(&self, poller: Option<&Registry>, timeout: Option<Duration>) -> bool {
        use rustix::event::{PollFd, PollFlags, poll};
        let alarm = PollFd::new(&self.alarm, PollFlags::IN);
        let mut both = [alarm.clone(), poller.map_or(alarm, |poller| PollFd::new(poller, PollFlags::IN))];
        let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
        _ = poll(&mut both[..1 + usize::from(poller.is_some())], timeout.as_ref());
        if !both[0].revents().is_empty() {
            _ = io::Read::read(&mut &self.alarm, &mut [0; 64]);
        }
        !both[1].revents().is_empty()
    }
}

/// A poller has no descriptor here, so JavaScript never leads.
#[cfg(not(unix))]
pub(super) enum Standby {}

#[cfg(not(unix))]
impl Standby {
    pub fn new() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn interrupt(&self) {}

    pub fn wait(&self, _poller: Option<&Registry>, _timeout: Option<Duration>) -> bool {
        match *self {}
    }
}
