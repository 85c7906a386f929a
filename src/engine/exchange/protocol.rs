//! What an exchange needs from the protocol that carries it.

use super::{ReplyGuard, UploadBudget};
use crate::engine::channel::record::SentHead;
use crate::engine::net::Transport;
use crate::engine::runtime::table::Handle;
use bytes::Bytes;
use http::HeaderMap;
use std::cell::{Cell, Ref, RefCell};
use std::fmt::Debug;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

/// What JavaScript is told of a connection with each of its requests.
pub struct Origin {
    pub connection: Handle,
    pub is_secure: Cell<bool>,
    /// Packed fields, such as the peer's address.
    pub facts: RefCell<Vec<u8>>,
}

/// Another protocol for a connection. It gets the transport and the bytes already read past the
/// request, and runs in the connection's task.
pub type Takeover = Box<dyn FnOnce(Box<dyn Transport>, Bytes) -> Pin<Box<dyn Future<Output = ()>>>>;

pub type Sending = Pin<Box<dyn Future<Output = io::Result<u64>>>>;

/// A way for a body to send a file without reading it.
pub trait FileOutlet {
    /// Sends some of the start of `range`, after the frames given so far. The body must then give
    /// as many bytes of any kind, which are counted and not sent. `TimedOut` means that the client
    /// has stalled. After any other error, the body may go on by itself.
    fn send(self: Rc<Self>, file: Arc<File>, range: Range<u64>) -> Sending;
}

/// Work on an exchange that no client waits for.
pub type BackgroundJob = Box<dyn FnOnce(ReplyGuard) -> Pin<Box<dyn Future<Output = ()>>>>;

/// One connection's side of its exchanges.
pub trait Protocol {
    fn origin(&self) -> &Origin;

    /// For a connection that carries several request bodies at a time.
    fn upload_budget(&self) -> Option<&UploadBudget> {
        None
    }

    /// The head of the current request as it was sent, if the protocol keeps that.
    fn sent_head(&self) -> Option<Ref<'_, SentHead>> {
        None
    }

    /// The protocol has taken the last of a reply. It finishes `guard` once that has left.
    fn reply_taken(&self, guard: ReplyGuard) {
        guard.finish();
    }

    /// True if it sends them by itself, in place of a frame of the body.
    fn send_trailers(&self, _trailers: &HeaderMap) -> bool {
        false
    }

    /// For a reply whose bytes go on the wire as they are, under a declared length.
    fn file_outlet(self: Rc<Self>) -> Option<Rc<dyn FileOutlet>> {
        None
    }

    /// The stream has come to a place that `Exchange::mark_aside` marked.
    fn begin_aside(&self) {}

    /// While true, the stream waits. The protocol then wakes the task.
    fn is_writing_aside(&self) -> bool {
        false
    }

    /// The request body cannot be read. True if JavaScript is to decide on the answer.
    fn refer_bad_body(&self, _error: &dyn Debug) -> bool {
        false
    }

    /// The reply's guard has been finished or dropped.
    fn reply_ended(&self, _is_whole: bool) {}

    /// The request body is read no further.
    fn upload_ended(&self, _is_whole: bool) {}

    /// True if JavaScript takes an aborted exchange for the end of its connection.
    fn ends_with_abort(&self) -> bool {
        false
    }

    /// Both halves are over.
    fn exchange_ended(&self);

    /// Gives `job` an exchange on a new connection like this one, or drops it if there is no room for that.
    fn run_without_client(&self, _job: BackgroundJob) {}

    /// False if the connection cannot change its protocol.
    fn take_over(&self, _takeover: Takeover) -> bool {
        false
    }
}
