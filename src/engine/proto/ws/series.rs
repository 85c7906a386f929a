//! The small, uncompressed publications that a JavaScript thread makes to one topic in a row. They
//! cross as one command, and a subscriber that keeps up takes them as one piece.

use super::outgoing::Outgoing;
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};

pub const MAX_SERIES: usize = 16 * 1024;

pub struct Series {
    pub topic: Bytes,
    /// The socket that is left out.
    pub sender: Handle,
    /// With their size. Empty once a loop has begun to deliver them.
    open: Mutex<(Vec<Arc<Outgoing>>, usize)>,
    closed: OnceLock<Closed>,
}

pub struct Closed {
    pub publications: Vec<Arc<Outgoing>>,
    /// The frames of them all, if they are several.
    pub frames: Option<Bytes>,
}

impl Series {
    /// `first` may be any publication. None joins one that is large or compressed.
    pub fn new(topic: Bytes, sender: Handle, first: Arc<Outgoing>) -> Arc<Self> {
        let size = if first.message.compress { MAX_SERIES } else { first.message.size() };
        Arc::new(Self { topic, sender, open: Mutex::new((vec![first], size)), closed: OnceLock::new() })
    }

    /// False if it needs a series of its own.
    pub fn add(&self, topic: &[u8], sender: Handle, publication: &Arc<Outgoing>) -> bool {
        let (publications, size) = &mut *self.open.lock();
        let new_size = *size + publication.message.size();
        let fits = !publications.is_empty() && new_size <= MAX_SERIES && !publication.message.compress;
        let joins = fits && sender == self.sender && topic == self.topic;
        if joins {
            publications.push(publication.clone());
            *size = new_size;
        }
        joins
    }

    /// Every loop gets the same publications, and no more join them.
    pub fn close(&self) -> &Closed {
        self.closed.get_or_init(|| {
            let publications = std::mem::take(&mut self.open.lock().0);
            let join = || publications.iter().map(|each| &each.plain()[..]).collect::<Vec<_>>().concat().into();
            Closed { frames: (publications.len() > 1).then(join), publications }
        })
    }
}
