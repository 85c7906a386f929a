//! The queue of records that wait for one JavaScript thread.
//!
//! Rust owns the queue and the doorbell only wakes the reader, so nothing is stranded inside a
//! thread that has gone. The doorbell is rung and dropped under one lock: once `close` has
//! returned, it is never touched again.

use crate::engine::channel::record::{self, ATTACHED, Kind};
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Larger payloads travel beside their record, which saves two copies.
const MAX_PACKED_PAYLOAD: usize = 4096;
/// A burst may grow the queue; this much of it is kept afterwards.
const KEPT_CAPACITY: usize = 256 * 1024;

pub type Doorbell = Box<dyn Fn() + Send>;

pub struct Lane {
    inbox: Mutex<Inbox>,
    /// Under a lock of its own, since the reader may wake and want the inbox before the ring returns.
    doorbell: Mutex<Option<Doorbell>>,
    open: AtomicBool,
    /// Requests not yet taken, in all lanes of the server.
    pending: Arc<AtomicUsize>,
}

#[derive(Default)]
struct Inbox {
    records: Vec<u8>,
    attachments: VecDeque<Bytes>,
    requests: usize,
    /// From a ring until the reader rests, it comes back by itself.
    awake: bool,
}

#[must_use]
#[derive(Debug, PartialEq, Eq)]
pub enum Pushed {
    ReaderAwake,
    NeedsRing,
    Closed,
}

impl Lane {
    pub fn new(doorbell: Doorbell, pending: Arc<AtomicUsize>) -> Self {
        Self { inbox: Mutex::default(), doorbell: Mutex::new(Some(doorbell)), open: AtomicBool::new(true), pending }
    }

    pub fn is_open(&self) -> bool {
        self.open.load(Relaxed)
    }

    /// Whether much is waiting for the reader.
    pub fn is_behind(&self) -> bool {
        self.inbox.lock().records.len() > KEPT_CAPACITY
    }

    pub fn push_request(&self, request: &record::Request) -> Pushed {
        self.push(|inbox| {
            request.pack(&mut inbox.records);
            inbox.requests += 1;
            self.pending.fetch_add(1, Relaxed);
        })
    }

    pub fn push_event(&self, kind: Kind, handle: Handle, value: u32, payload: Bytes) -> Pushed {
        self.push(|inbox| {
            if payload.len() <= MAX_PACKED_PAYLOAD {
                record::pack_event(&mut inbox.records, kind as u32, handle, value, &payload);
            } else {
                record::pack_event(&mut inbox.records, kind as u32 | ATTACHED, handle, value, &[]);
                inbox.attachments.push_back(payload);
            }
        })
    }

    fn push(&self, write: impl FnOnce(&mut Inbox)) -> Pushed {
        let mut inbox = self.inbox.lock();
        if !self.is_open() {
            return Pushed::Closed;
        }
        write(&mut inbox);
        if inbox.awake { Pushed::ReaderAwake } else { Pushed::NeedsRing }
    }

    pub fn ring(&self) {
        let mut inbox = self.inbox.lock();
        if inbox.records.is_empty() || std::mem::replace(&mut inbox.awake, true) {
            return;
        }
        drop(inbox);
        if let Some(doorbell) = &*self.doorbell.lock() {
            doorbell();
        }
    }

    pub fn close(&self) {
        *self.doorbell.lock() = None;
        let mut inbox = self.inbox.lock();
        self.open.store(false, Relaxed);
        self.pending.fetch_sub(inbox.requests, Relaxed);
        *inbox = Inbox::default();
    }
}

/// The JavaScript thread's end of a lane.
#[derive(Default)]
pub struct Reader {
    records: Vec<u8>,
    position: usize,
    attachments: VecDeque<Bytes>,
}

impl Reader {
    /// Copies as many whole records as fit, and gives their size. If not even the first fits,
    /// the error is the size that it needs.
    pub fn take(&mut self, lane: &Lane, out: &mut [u8]) -> Result<usize, usize> {
        if self.position == self.records.len() {
            self.refill(lane);
        }
        let rest = &self.records[self.position..];
        let mut size = if rest.len() <= out.len() { rest.len() } else { 0 };
        while size < rest.len() && size + record::first_size(&rest[size..]) <= out.len() {
            size += record::first_size(&rest[size..]);
        }
        if size == 0 && !rest.is_empty() {
            return Err(record::first_size(rest));
        }
        out[..size].copy_from_slice(&rest[..size]);
        self.position += size;
        Ok(size)
    }

    fn refill(&mut self, lane: &Lane) {
        self.position = 0;
        self.records.clear();
        self.records.shrink_to(KEPT_CAPACITY);
        let mut inbox = lane.inbox.lock();
        std::mem::swap(&mut self.records, &mut inbox.records);
        self.attachments.append(&mut inbox.attachments);
        lane.pending.fetch_sub(std::mem::take(&mut inbox.requests), Relaxed);
    }

    /// The payload of the next record that is marked as attached.
    pub fn attachment(&mut self) -> Option<Bytes> {
        self.attachments.pop_front()
    }

    /// Goes back to waiting for the doorbell, unless records remain. True if it does.
    pub fn rest(&self, lane: &Lane) -> bool {
        let mut inbox = lane.inbox.lock();
        inbox.awake = self.position < self.records.len() || !inbox.records.is_empty();
        !inbox.awake
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counting_lane() -> (Lane, Arc<AtomicUsize>) {
        let rings = Arc::new(AtomicUsize::new(0));
        let counter = rings.clone();
        let doorbell = Box::new(move || _ = counter.fetch_add(1, Relaxed));
        (Lane::new(doorbell, Arc::default()), rings)
    }

    fn push(lane: &Lane, payload: &[u8]) -> Pushed {
        lane.push_event(Kind::Data, Handle::default(), 0, Bytes::copy_from_slice(payload))
    }

    #[test]
    fn the_doorbell_rings_once_until_the_reader_rests_and_never_after_closing() {
        let (lane, rings) = counting_lane();
        let mut reader = Reader::default();
        assert_eq!(push(&lane, b"a"), Pushed::NeedsRing);
        lane.ring();
        assert_eq!(push(&lane, b"b"), Pushed::ReaderAwake);
        lane.ring();
        assert!(!reader.rest(&lane));
        assert_eq!(reader.take(&lane, &mut [0; 64]), Ok(64));
        assert!(reader.rest(&lane));
        assert_eq!(push(&lane, b"c"), Pushed::NeedsRing);
        lane.close();
        lane.ring();
        assert_eq!((push(&lane, b"d"), rings.load(Relaxed)), (Pushed::Closed, 1));
    }

    #[test]
    fn payloads_arrive_whole_and_in_order_through_a_buffer_of_any_size() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..100 {
            let (lane, _) = counting_lane();
            let sent: Vec<Vec<u8>> =
                (0..random.usize(1..30)).map(|_| vec![random.u8(..); random.usize(..6000)]).collect();
            sent.iter().for_each(|payload| _ = push(&lane, payload));
            let (mut reader, mut buffer, mut received) = (Reader::default(), vec![0; random.usize(..9000)], vec![]);
            while !reader.rest(&lane) {
                let size = reader.take(&lane, &mut buffer).unwrap_or_else(|needed| {
                    buffer.resize(needed, 0);
                    0
                });
                let mut rest = &buffer[..size];
                while !rest.is_empty() {
                    let word = |index: usize| u32::from_ne_bytes(rest[4 * index..][..4].try_into().unwrap());
                    received.push(match word(0) & ATTACHED {
                        0 => rest[24..][..word(5) as usize].to_vec(),
                        _ => reader.attachment().unwrap().to_vec(),
                    });
                    rest = &rest[record::first_size(rest)..];
                }
            }
            assert_eq!(received, sent);
        }
    }
}
