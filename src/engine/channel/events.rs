//! The queue of records that wait for one JavaScript thread.
//!
//! Rust owns the queue and the doorbell only wakes the reader, so nothing is stranded inside a
//! thread that has gone. The doorbell is rung and dropped under one lock: once `close` has
//! returned, it is never touched again.

use super::protocol::{ATTACHED, Kind};
use super::record;
use crate::engine::metrics::Metrics;
use crate::engine::runtime::table::Handle;
use crate::engine::runtime::{self, Instant};
use bytes::Bytes;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Larger payloads travel beside their record, which saves two copies.
const MAX_PACKED_PAYLOAD: usize = 4096;
/// A burst may grow the queue; this much of it is kept afterwards.
const KEPT_CAPACITY: usize = 256 * 1024;
/// With this many notices waiting, the reader is given no more connections, refusals or faults.
const MAX_NOTICES: usize = 4096;

pub type Doorbell = Box<dyn Fn() + Send>;

pub struct EventQueue {
    inbox: Mutex<Inbox>,
    /// Under a lock of its own, since the reader may wake and want the inbox before the ring returns.
    doorbell: Mutex<Option<Doorbell>>,
    open: AtomicBool,
    /// Requests not yet taken, in all queues of the server.
    pending: Arc<AtomicUsize>,
    /// The loop that the reader may lead.
    pub home: Option<usize>,
    metrics: Option<Arc<Metrics>>,
}

#[derive(Default)]
struct Inbox {
    records: Vec<u8>,
    attachments: VecDeque<Vec<Bytes>>,
    requests: usize,
    /// When each request came, if there is a monitor.
    arrivals: Vec<Instant>,
    /// Events that belong to no request or open connection, and so have no other bound.
    notices: usize,
    /// From a ring until the reader rests, it comes back by itself.
    awake: bool,
}

impl EventQueue {
    pub(super) fn new(
        doorbell: Doorbell,
        pending: Arc<AtomicUsize>,
        home: Option<usize>,
        metrics: Option<Arc<Metrics>>,
    ) -> Self {
        let doorbell = Mutex::new(Some(doorbell));
        Self { inbox: Mutex::default(), doorbell, open: AtomicBool::new(true), pending, home, metrics }
    }

    pub fn is_open(&self) -> bool {
        self.open.load(Relaxed)
    }

    /// Requests that no JavaScript thread of the server has taken yet.
    pub fn pending(&self) -> usize {
        self.pending.load(Relaxed)
    }

    pub fn has_room_for_notices(&self) -> bool {
        self.inbox.lock().notices < MAX_NOTICES
    }

    /// False if the queue has closed.
    pub(super) fn push_request(&self, request: &record::Request) -> bool {
        let mut inbox = self.inbox.lock();
        if self.is_open() {
            request.pack(&mut inbox.records);
            inbox.requests += 1;
            if self.metrics.is_some() {
                inbox.arrivals.push(runtime::now());
            }
            self.pending.fetch_add(1, Relaxed);
        }
        self.is_open()
    }

    pub(super) fn push_event(&self, kind: Kind, handle: Handle, value: u32, payload: Bytes) {
        let mut inbox = self.inbox.lock();
        if !self.is_open() {
            return;
        }
        inbox.notices += usize::from(matches!(
            kind,
            Kind::ConnectionOpened | Kind::ClientRefused | Kind::ServerName | Kind::HandshakeReleased | Kind::Fault
        ));
        if payload.len() <= MAX_PACKED_PAYLOAD {
            record::pack_event(&mut inbox.records, kind as u32, handle, value, &payload);
        } else {
            record::pack_event(&mut inbox.records, kind as u32 | ATTACHED, handle, value, &[]);
            inbox.attachments.push_back(vec![payload]);
        }
    }

    pub(super) fn push_attached(&self, kind: Kind, handle: Handle, pieces: Vec<Bytes>) {
        let mut inbox = self.inbox.lock();
        if self.is_open() {
            record::pack_event(&mut inbox.records, kind as u32 | ATTACHED, handle, 0, &[]);
            inbox.attachments.push_back(pieces);
        }
    }

    /// Wakes the reader, unless it is awake already.
    pub fn ring(&self) {
        let was_awake = std::mem::replace(&mut self.inbox.lock().awake, true);
        if !was_awake && let Some(doorbell) = &*self.doorbell.lock() {
            doorbell();
        }
    }

    pub(super) fn close(&self) {
        *self.doorbell.lock() = None;
        let mut inbox = self.inbox.lock();
        self.open.store(false, Relaxed);
        self.pending.fetch_sub(inbox.requests, Relaxed);
        *inbox = Inbox::default();
    }
}

/// The JavaScript thread's end of a queue.
#[derive(Default)]
pub struct Reader {
    records: Vec<u8>,
    position: usize,
    attachments: VecDeque<Vec<Bytes>>,
    requests: usize,
}

impl Reader {
    /// Copies as many whole records as fit, and gives their size. If not even the first fits,
    /// the error is the size that it needs.
    pub fn take(&mut self, queue: &EventQueue, out: &mut [u8]) -> Result<usize, usize> {
        if self.position == self.records.len() {
            self.refill(queue);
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

    fn refill(&mut self, queue: &EventQueue) {
        self.position = 0;
        self.records.clear();
        self.records.shrink_to(KEPT_CAPACITY);
        let mut inbox = queue.inbox.lock();
        std::mem::swap(&mut self.records, &mut inbox.records);
        self.attachments.append(&mut inbox.attachments);
        inbox.notices = 0;
        self.requests = std::mem::take(&mut inbox.requests);
        queue.pending.fetch_sub(self.requests, Relaxed);
        if let Some(metrics) = queue.metrics.as_ref().filter(|_| self.requests > 0) {
            let (now, mut waits) = (Instant::now(), metrics.queue_time.lock());
            inbox.arrivals.drain(..).for_each(|arrived| waits.observe(now - arrived));
        }
    }

    /// How many requests have been taken from the queue since the last call.
    pub fn count_requests(&mut self) -> usize {
        std::mem::take(&mut self.requests)
    }

    pub fn has_records(&self, queue: &EventQueue) -> bool {
        self.position < self.records.len() || !queue.inbox.lock().records.is_empty()
    }

    /// The pieces of the payload of the next record that is marked as attached.
    pub fn attachment(&mut self) -> Option<Vec<Bytes>> {
        self.attachments.pop_front()
    }

    /// Goes back to waiting for the doorbell, unless records remain. True if it does.
    pub fn rest(&self, queue: &EventQueue) -> bool {
        let mut inbox = queue.inbox.lock();
        inbox.awake = self.position < self.records.len() || !inbox.records.is_empty();
        !inbox.awake
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counting_queue() -> (EventQueue, Arc<AtomicUsize>) {
        let rings = Arc::new(AtomicUsize::new(0));
        let counter = rings.clone();
        let doorbell = Box::new(move || _ = counter.fetch_add(1, Relaxed));
        (EventQueue::new(doorbell, Arc::default(), None, None), rings)
    }

    fn push(queue: &EventQueue, payload: &[u8]) {
        queue.push_event(Kind::Data, Handle::default(), 0, Bytes::copy_from_slice(payload));
    }

    #[test]
    fn the_doorbell_rings_once_until_the_reader_rests_and_never_after_closing() {
        let (queue, rings) = counting_queue();
        let mut reader = Reader::default();
        push(&queue, b"a");
        queue.ring();
        push(&queue, b"b");
        queue.ring();
        assert!(!reader.rest(&queue));
        assert_eq!(reader.take(&queue, &mut [0; 64]), Ok(64));
        assert!(reader.rest(&queue));
        push(&queue, b"c");
        queue.close();
        queue.ring();
        push(&queue, b"d");
        assert_eq!((reader.has_records(&queue), rings.load(Relaxed)), (false, 1));
    }

    #[test]
    fn payloads_arrive_whole_and_in_order_through_a_buffer_of_any_size() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..100 {
            let (queue, _) = counting_queue();
            let sent: Vec<Vec<u8>> =
                (0..random.usize(1..30)).map(|_| vec![random.u8(..); random.usize(..6000)]).collect();
            sent.iter().for_each(|payload| push(&queue, payload));
            let (mut reader, mut buffer, mut received) = (Reader::default(), vec![0; random.usize(..9000)], vec![]);
            while !reader.rest(&queue) {
                let size = reader.take(&queue, &mut buffer).unwrap_or_else(|needed| {
                    buffer.resize(needed, 0);
                    0
                });
                let mut rest = &buffer[..size];
                while !rest.is_empty() {
                    let word = |index: usize| u32::from_ne_bytes(rest[4 * index..][..4].try_into().unwrap());
                    received.push(match word(0) & ATTACHED {
                        0 => rest[24..][..word(5) as usize].to_vec(),
                        _ => reader.attachment().unwrap().concat(),
                    });
                    rest = &rest[record::first_size(rest)..];
                }
            }
            assert_eq!(received, sent);
        }
    }
}
