//! System calls in runs. A call into the kernel evicts the protocol's code from the processor's
//! caches, so a turn of the loop reads all its sockets, then runs all their protocols, and then
//! writes them all.

use super::batch::{Batcher, Call, MAX_BATCH};
use super::line::{Line, MAX_AHEAD};
use crate::engine::runtime::table::Handle;
use parking_lot::Mutex;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::task::{Wake, Waker};
use tokio::time::Instant;

/// Fewer calls than this are no cheaper as a batch.
const MIN_BATCH: usize = 3;
/// The odd size spreads the starts of the buffers over the processor's cache.
const BUFFER_STRIDE: usize = MAX_AHEAD + 192;

pub struct Rounds {
    batcher: RefCell<Option<Box<dyn Batcher>>>,
    readable: Arc<Readable>,
    buffers: RefCell<Box<[u8]>>,
    holders: RefCell<Vec<Rc<Line>>>,
    /// When the first of `holders` came.
    held_since: Cell<Instant>,
    /// Holders that were passed over, because they expect more.
    lagging: RefCell<Vec<Weak<Line>>>,
}

/// The connections whose sockets have input, and the task that reads for them all.
struct Readable {
    connections: Mutex<Vec<Handle>>,
    reader: Waker,
}

struct InputWaker {
    connection: Handle,
    readable: Arc<Readable>,
}

impl Wake for InputWaker {
    fn wake(self: Arc<Self>) {
        let mut connections = self.readable.connections.lock();
        connections.push(self.connection);
        if connections.len() == 1 {
            self.readable.reader.wake_by_ref();
        }
    }
}

impl Rounds {
    /// `reader` is woken when `take_readable` has something to give.
    pub fn new(batcher: Option<Box<dyn Batcher>>, reader: Waker) -> Self {
        let buffers = if batcher.is_some() { MAX_BATCH } else { 1 };
        Self {
            batcher: RefCell::new(batcher),
            readable: Arc::new(Readable { connections: Mutex::default(), reader }),
            buffers: RefCell::new(vec![0; buffers * BUFFER_STRIDE].into()),
            holders: RefCell::default(),
            held_since: Cell::new(Instant::now()),
            lagging: RefCell::default(),
        }
    }

    pub(super) fn input_waker(&self, connection: Handle) -> Waker {
        Arc::new(InputWaker { connection, readable: self.readable.clone() }).into()
    }

    /// Swaps the list for the empty `spare`.
    pub fn take_readable(&self, spare: &mut Vec<Handle>) {
        std::mem::swap(&mut *self.readable.connections.lock(), spare);
    }

    /// Reads ahead for lines that have each been claimed.
    pub fn read(&self, lines: &[Rc<Line>]) {
        let buffers = &mut *self.buffers.borrow_mut();
        for lines in lines.chunks(MAX_BATCH) {
            if let Some(batcher) = self.batcher.borrow_mut().as_mut().filter(|_| lines.len() >= MIN_BATCH) {
                let mut calls: Vec<_> = (lines.iter().zip(buffers.chunks_mut(BUFFER_STRIDE)))
                    .map(|(line, buffer)| call(line, &mut buffer[..MAX_AHEAD]))
                    .collect();
                batcher.receive(&mut calls);
                for (line, Call { bytes, outcome, .. }) in lines.iter().zip(calls) {
                    outcome.into_iter().for_each(|outcome| line.received(outcome.map(|size| &bytes[..size])));
                }
            }
            lines.iter().for_each(|line| line.read_if_claimed(&mut buffers[..MAX_AHEAD]));
        }
    }

    /// True for the first line of a turn.
    pub(super) fn release_later(&self, line: Rc<Line>) -> bool {
        let mut lines = self.holders.borrow_mut();
        lines.push(line);
        if lines.len() == 1 {
            self.held_since.set(Instant::now());
        }
        lines.len() == 1
    }

    /// Sends what the lines hold. True if some expect more, and so need a `release_lagging` soon.
    pub fn release(&self) -> bool {
        let (holders, lagging) = (&mut *self.holders.borrow_mut(), &mut *self.lagging.borrow_mut());
        lagging.extend(holders.extract_if(.., |line| line.expects_more.get()).map(|line| Rc::downgrade(&line)));
        if let Some(batcher) = self.batcher.borrow_mut().as_mut() {
            for lines in holders.chunks(MAX_BATCH).filter(|lines| lines.len() >= MIN_BATCH) {
                release_together(lines, batcher.as_mut());
            }
        }
        holders.drain(..).for_each(|line| line.release(false));
        !lagging.is_empty()
    }

    pub fn release_lagging(&self) {
        self.lagging.borrow_mut().drain(..).filter_map(|line| line.upgrade()).for_each(|line| line.release(false));
    }

    /// The time to within a turn. The replies of one turn share a reading of the clock.
    pub fn roughly_now(&self) -> Instant {
        if self.holders.borrow().is_empty() { Instant::now() } else { self.held_since.get() }
    }
}

fn call<Bytes>(line: &Line, bytes: Bytes) -> Call<'_, Bytes> {
    Call { stream: line.stream.borrow(), bytes, outcome: None }
}

fn release_together(lines: &[Rc<Line>], batcher: &mut dyn Batcher) {
    let mut held = Vec::with_capacity(lines.len());
    // A line that was released early may be listed twice, and is empty the second time.
    held.extend(lines.iter().map(|line| (line, line.held.take())).filter(|(_, bytes)| !bytes.is_empty()));
    let mut calls: Vec<_> = held.iter().map(|(line, bytes)| call(line, &bytes[..])).collect();
    batcher.send(&mut calls);
    for ((line, _), Call { bytes, outcome, .. }) in held.iter().zip(calls) {
        match outcome {
            Some(outcome) => line.sent(bytes, outcome),
            None => _ = line.held.replace(bytes.to_vec()),
        }
    }
}
