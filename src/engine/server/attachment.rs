//! A JavaScript thread's place at a server: its event queue, its way to the loops, and the loop
//! that it may lead. Only that thread uses it.

use super::Server;
use crate::engine::channel::protocol::AbortCause;
use crate::engine::channel::{CommandSender, Doorbell, EventQueue, Reader};
use crate::engine::proto::LoopState;
use crate::engine::proto::ws::{EventStreams, WebSocketHandles};
use crate::engine::runtime::{self, offload};
use bytes::Bytes;
use http::StatusCode;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// The longest that a JavaScript thread waits for the port to be freed.
const CLOSE_PATIENCE: Duration = Duration::from_secs(1);
/// The longest that an exit waits for replies, which may have to be compressed first.
const SETTLE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Attachment {
    pub server: Arc<Server>,
    pub commands: Rc<CommandSender<LoopState>>,
    pub websockets: RefCell<WebSocketHandles>,
    pub event_streams: RefCell<EventStreams>,
    queue: Arc<EventQueue>,
    reader: RefCell<Reader>,
}

impl Attachment {
    /// Adds a JavaScript thread, which gets its share of new connections.
    pub fn new(server: Arc<Server>, doorbell: Doorbell) -> Self {
        let queue = server.state.queues.open(doorbell, server.shared_loops, server.state.config.metrics.clone());
        let commands = Rc::new(CommandSender::new(server.loops.clone(), queue.home));
        let websockets = RefCell::new(WebSocketHandles::new(server.state.clone(), commands.clone(), queue.clone()));
        let event_streams = RefCell::new(EventStreams::new(server.state.clone(), commands.clone()));
        Self { server, commands, websockets, event_streams, queue, reader: RefCell::default() }
    }

    /// From now on the thread may lead its loop, and so must watch that loop's poller.
    pub fn offer_to_lead(&self) {
        let queue = self.queue.clone();
        self.commands.home().inspect(|home| home.attach(Box::new(move || queue.ring())));
    }

    /// Begins a batch: copies as many whole records as fit, and gives their size. If not even the
    /// first fits, the error is the size that it needs.
    pub fn take(&self, out: &mut [u8]) -> Result<usize, usize> {
        let mut reader = self.reader.borrow_mut();
        let size = reader.take(&self.queue, out);
        self.commands.begin_batch(reader.count_requests());
        size
    }

    /// The pieces of the payload of the next record that is marked as attached.
    pub fn take_payload(&self) -> Option<Vec<Bytes>> {
        self.reader.borrow_mut().attachment()
    }

    pub fn has_records(&self) -> bool {
        self.reader.borrow().has_records(&self.queue)
    }

    /// Has the thread called for the records that are waiting, once its event loop has come round.
    pub fn ring(&self) {
        self.queue.ring();
    }

    /// Follows a batch for which the doorbell rang, once the thread's event loop has come round.
    /// True if nothing is waiting, in which case the doorbell rings for whatever comes next.
    pub fn rest(&self) -> bool {
        self.commands.end_batch();
        let rests = self.reader.borrow().rest(&self.queue);
        self.commands.home().inspect(|home| home.note_js_free());
        rests
    }

    /// Has each connection look at the limits again.
    pub fn wake_connections(&self) {
        self.commands.run_everywhere(|state| state.all_connections().iter().for_each(|connection| connection.wake()));
    }

    /// Frees the port before it returns, and lets each connection end after its current reply.
    /// Every thread then gets a `Drained` record.
    pub fn close(&self) {
        if let Some(stopped) = self.server.stop_accepting() {
            self.commands.flush_home();
            _ = stopped.recv_timeout(CLOSE_PATIENCE);
        }
        self.wake_connections();
        self.server.state.note_listener_closed();
    }

    /// For a thread that is about to end. It gives up the lead, and blocks until the replies given
    /// so far have been offered to their sockets.
    pub fn settle(&self) {
        self.commands.home().inspect(|home| home.detach());
        let (busy, settled) = mpsc::channel::<()>();
        self.commands.run_everywhere_now(move |state| {
            let state = state.clone();
            runtime::spawn(async move {
                offload::until_idle().await;
                state.io_batch.send();
                state.io_batch.release_kept();
                drop(busy);
            });
        });
        _ = settled.recv_timeout(SETTLE_PATIENCE);
    }

    /// Removes the thread. What it left unanswered gets 503, and each of its connections moves to
    /// another thread with its next request. A server stops with its owner.
    pub fn leave(&self, is_owner: bool) {
        self.commands.home().inspect(|home| home.detach());
        self.server.state.queues.close(&self.queue);
        self.commands.run_everywhere_now(|state| {
            for exchange in state.exchanges.all().iter().filter(|exchange| exchange.is_orphan()) {
                exchange.refuse(StatusCode::SERVICE_UNAVAILABLE, AbortCause::Unattended);
            }
            state.all_connections().iter().for_each(|connection| connection.end_if_orphan());
        });
        if is_owner {
            if self.server.state.connections() > 0 {
                self.settle();
            }
            self.close();
            self.server.stop();
        }
    }
}
