//! The reads and writes of one turn, made together. A call into the kernel evicts the protocol's
//! code from the processor's caches, so a turn reads its sockets, then runs their protocols, and
//! then writes them all.

use super::batcher::{Batcher, Call, MAX_BATCH};
use super::limits::Limits;
use super::socket::{BufferedSocket, READ_SIZE};
use crate::engine::metrics::LoopMetrics;
use crate::engine::runtime::{self, Instant, contain};
use std::cell::{Cell, RefCell};
use std::io;
use std::io::ErrorKind;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Duration;

/// Fewer calls than this are no cheaper as a batch.
const MIN_BATCH: usize = 3;
/// The odd size spreads the starts of the buffers over the processor's cache.
const BUFFER_STRIDE: usize = READ_SIZE + 192;
/// How long a reply waits for the reply to the request that is pipelined behind it, while JavaScript
/// has requests to work on. Connections advance in step, so it must cover many rounds through them all.
const MAX_KEPT: Duration = Duration::from_millis(8);

pub struct IoBatch {
    batcher: Option<&'static dyn Batcher>,
    pub(super) limits: Arc<Limits>,
    metrics: Option<LoopMetrics>,
    scratch: RefCell<Box<[u8]>>,
    to_read: RefCell<Vec<Rc<BufferedSocket>>>,
    to_send: RefCell<Vec<Weak<BufferedSocket>>>,
    /// Sockets that were passed over because they expect more, and when the first was.
    kept: RefCell<Vec<Weak<BufferedSocket>>>,
    kept_since: Cell<Option<Instant>>,
}

impl IoBatch {
    pub fn new(batcher: Option<&'static dyn Batcher>, limits: Arc<Limits>, metrics: Option<LoopMetrics>) -> Self {
        let buffers = if batcher.is_some() { MAX_BATCH } else { 1 };
        Self {
            batcher,
            limits,
            metrics,
            scratch: RefCell::new(vec![0; buffers * BUFFER_STRIDE].into()),
            to_read: RefCell::default(),
            to_send: RefCell::default(),
            kept: RefCell::default(),
            kept_since: Cell::new(None),
        }
    }

    pub(super) fn count_received(&self, size: usize) {
        self.metrics.as_ref().inspect(|metrics| metrics.count_received(size));
    }

    pub(super) fn count_sent(&self, outcome: &io::Result<usize>) {
        if let (Some(metrics), Ok(size)) = (&self.metrics, outcome) {
            metrics.count_sent(*size);
        }
    }

    pub(super) fn with_scratch<T>(&self, action: impl FnOnce(&mut [u8]) -> T) -> T {
        action(&mut self.scratch.borrow_mut())
    }

    pub(super) fn read_later(&self, socket: &Rc<BufferedSocket>) {
        if self.batcher.is_some() {
            self.to_read.borrow_mut().push(socket.clone());
        }
    }

    pub(super) fn send_later(&self, socket: &Rc<BufferedSocket>) {
        self.to_send.borrow_mut().push(Rc::downgrade(socket));
    }

    /// Reads ahead for the sockets whose protocols wait for input. If they are few, each reads for itself.
    pub fn read(&self) {
        let to_read = &mut *self.to_read.borrow_mut();
        if let Some(batcher) = self.batcher {
            for sockets in to_read.chunks(MAX_BATCH).filter(|sockets| sockets.len() >= MIN_BATCH) {
                or_break_off(sockets, || self.read_together(sockets, batcher));
            }
        }
        to_read.clear();
    }

    fn read_together(&self, sockets: &[Rc<BufferedSocket>], batcher: &dyn Batcher) {
        let scratch = &mut *self.scratch.borrow_mut();
        let mut calls: Vec<_> = (sockets.iter().zip(scratch.chunks_mut(BUFFER_STRIDE)))
            .map(|(socket, buffer)| Call { stream: &socket.stream, bytes: &mut buffer[..READ_SIZE], outcome: None })
            .collect();
        batcher.receive(&mut calls);
        for (socket, Call { bytes, outcome, .. }) in sockets.iter().zip(calls) {
            outcome.into_iter().for_each(|outcome| socket.received(outcome.map(|size| &bytes[..size])));
        }
    }

    /// Sends what the sockets hold, but for those that expect more and have not waited long.
    pub fn send(&self) {
        let to_send = &mut *self.to_send.borrow_mut();
        if !to_send.is_empty() {
            let batcher = self.batcher.filter(|_| to_send.len() >= MIN_BATCH);
            let due = to_send.drain(..).filter_map(|socket| socket.upgrade()).filter(|socket| !self.keeps(socket));
            match batcher {
                Some(batcher) => due.collect::<Vec<_>>().chunks(MAX_BATCH).for_each(|sockets| {
                    or_break_off(sockets, || send_together(sockets, batcher));
                }),
                None => due.for_each(release),
            }
        }
        if self.kept_since.get().is_some_and(|since| runtime::now() - since >= MAX_KEPT) {
            self.release_kept();
        }
    }

    fn keeps(&self, socket: &Rc<BufferedSocket>) -> bool {
        if socket.expects_more.get() {
            self.kept.borrow_mut().push(Rc::downgrade(socket));
            self.kept_since.update(|since| since.or_else(|| Some(runtime::now())));
        }
        socket.expects_more.get()
    }

    pub fn has_kept(&self) -> bool {
        self.kept_since.get().is_some()
    }

    pub fn release_kept(&self) {
        self.kept_since.set(None);
        self.kept.borrow_mut().drain(..).filter_map(|socket| socket.upgrade()).for_each(release);
    }
}

fn release(socket: Rc<BufferedSocket>) {
    or_break_off(std::slice::from_ref(&socket), || socket.release(false));
}

/// After a panic nobody knows which of their bytes were moved, so these sockets cannot go on.
fn or_break_off(sockets: &[Rc<BufferedSocket>], action: impl FnOnce()) {
    if contain(action).is_none() {
        for socket in sockets {
            // Input that has already arrived can be read even after a shutdown.
            socket.received(Err(ErrorKind::Other.into()));
            socket.break_off();
        }
    }
}

fn send_together(sockets: &[Rc<BufferedSocket>], batcher: &dyn Batcher) {
    let mut held = Vec::with_capacity(sockets.len());
    // A socket that was released early may be listed twice, and is empty the second time.
    held.extend(sockets.iter().map(|socket| (socket, socket.held.take())).filter(|(_, bytes)| !bytes.is_empty()));
    let mut calls: Vec<_> =
        held.iter().map(|(socket, bytes)| Call { stream: &socket.stream, bytes: &bytes[..], outcome: None }).collect();
    batcher.send(&mut calls);
    for ((socket, _), Call { bytes, outcome, .. }) in held.iter().zip(calls) {
        socket.sent(bytes, outcome.unwrap_or_else(|| socket.stream.send(bytes, false)));
    }
}
