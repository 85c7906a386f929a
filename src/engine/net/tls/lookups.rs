//! The handshakes that wait for JavaScript to say what their server name is served with.

use super::Identity;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use tokio::sync::oneshot;

pub enum Answer {
    /// Without any, the context's own are served.
    Serve(Vec<Identity>),
    /// JavaScript has reported why.
    Refuse,
}

#[derive(Default)]
pub struct Lookups {
    waiting: Mutex<HashMap<u32, oneshot::Sender<Answer>>>,
    next: AtomicU32,
}

/// Once it is dropped, an answer to it does nothing.
pub struct Lookup<'a> {
    pub number: u32,
    pub answer: oneshot::Receiver<Answer>,
    lookups: &'a Lookups,
}

impl Lookups {
    pub fn begin(&self) -> Lookup<'_> {
        let (number, (sender, answer)) = (self.next.fetch_add(1, Relaxed), oneshot::channel());
        self.waiting.lock().insert(number, sender);
        Lookup { number, answer, lookups: self }
    }

    pub fn answer(&self, number: u32, answer: Answer) {
        let sender = self.waiting.lock().remove(&number);
        sender.map(|sender| sender.send(answer));
    }
}

impl Drop for Lookup<'_> {
    fn drop(&mut self) {
        self.lookups.waiting.lock().remove(&self.number);
    }
}
