//! The handshakes that wait for JavaScript to say what their server name is served with, or to take their socket.

use super::Identity;
use parking_lot::Mutex;
use socket2::Socket;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use tokio::sync::oneshot;

pub enum Answer {
    /// Without any, the context's own are served.
    Serve(Vec<Identity>),
    /// JavaScript has reported why.
    Refuse,
    /// Node is to serve the client.
    Release,
}

struct Waiting {
    sender: oneshot::Sender<Answer>,
    socket: Option<Socket>,
}

#[derive(Default)]
pub struct Lookups {
    waiting: Mutex<HashMap<u32, Waiting>>,
    next: AtomicU32,
}

/// Once it is dropped, an answer to it does nothing.
pub struct Lookup<'a> {
    pub number: u32,
    pub answer: oneshot::Receiver<Answer>,
    lookups: &'a Lookups,
}

impl Lookups {
    /// `socket` closes with the lookup, unless it has been taken.
    pub fn begin(&self, socket: Option<Socket>) -> Lookup<'_> {
        let (number, (sender, answer)) = (self.next.fetch_add(1, Relaxed), oneshot::channel());
        self.waiting.lock().insert(number, Waiting { sender, socket });
        Lookup { number, answer, lookups: self }
    }

    pub fn answer(&self, number: u32, answer: Answer) {
        let waiting = self.waiting.lock().remove(&number);
        waiting.map(|waiting| waiting.sender.send(answer));
    }

    /// This ends the lookup.
    pub fn take_socket(&self, number: u32) -> Option<Socket> {
        let waiting = self.waiting.lock().remove(&number);
        waiting?.socket
    }
}

impl Drop for Lookup<'_> {
    fn drop(&mut self) {
        self.lookups.waiting.lock().remove(&self.number);
    }
}
