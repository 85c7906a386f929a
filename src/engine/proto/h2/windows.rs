//! The flow-control windows of one connection, which bound the request bodies that wait in it.
//!
//! The connection's window is far less than its streams' windows together, so bodies that nobody
//! reads could fill it and starve one that is being read. As they come near that, SETTINGS narrows
//! the window of every stream, which stops them. The connection's window then grows as it is used,
//! by no more than a narrow window for each stream.

use super::cork::Cork;
use super::upload::{Inbox, SharedInbox};
use crate::engine::proto::multiplexed::{CONNECTION_WINDOW, MAX_STREAMS, STREAM_WINDOW};
use bytes::Bytes;
use h2::RecvStream;
use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::task::Context;

const NARROW_WINDOW: u32 = 16 * 1024;
/// The windows stay narrow until no more than this is unread.
const WIDEN_BELOW: u32 = WIDE_CONNECTION_WINDOW / 2;
/// Leaves half of the connection's budget for the narrow windows.
pub(super) const WIDE_CONNECTION_WINDOW: u32 = CONNECTION_WINDOW - MAX_STREAMS * NARROW_WINDOW;

#[derive(Default)]
pub(super) struct Windows {
    inboxes: Vec<Weak<RefCell<Inbox>>>,
    are_narrow: bool,
    /// What the connection's window has been given beyond its wide size.
    extra: u32,
}

impl Windows {
    /// `None` for a request that ended with its head.
    pub fn watch(&mut self, stream: RecvStream) -> Option<SharedInbox> {
        let inbox = (!stream.is_end_stream()).then(|| Rc::new(RefCell::new(Inbox::new(stream))))?;
        self.inboxes.push(Rc::downgrade(&inbox));
        Some(inbox)
    }

    /// For the frames that their readers have had a chance to take.
    pub fn compact(&mut self) {
        self.inboxes.retain(|inbox| inbox.upgrade().inspect(|inbox| inbox.borrow_mut().compact()).is_some());
    }

    /// Call it before h2 is polled, for what has been read, and after, for what has arrived.
    pub fn adjust(&mut self, frames: &mut h2::server::Connection<Cork, Bytes>, cx: &mut Context) {
        let inboxes = self.inboxes.iter().filter_map(Weak::upgrade);
        let unread = inboxes.map(|inbox| inbox.borrow_mut().unread()).sum::<usize>() as u32;
        let wanted = unread + STREAM_WINDOW;
        let narrow = if self.are_narrow { unread > WIDEN_BELOW } else { wanted > WIDE_CONNECTION_WINDOW };
        // It fails until the last SETTINGS is acknowledged, which has this called again.
        if narrow != self.are_narrow
            && frames.set_initial_window_size(if narrow { NARROW_WINDOW } else { STREAM_WINDOW }).is_ok()
        {
            self.are_narrow = narrow;
            cx.waker().wake_by_ref();
        }
        // A window cannot be taken back, so little is given at a time.
        let extra = match self.are_narrow {
            true => wanted.clamp(WIDE_CONNECTION_WINDOW, CONNECTION_WINDOW) - WIDE_CONNECTION_WINDOW,
            false => 0,
        };
        if std::mem::replace(&mut self.extra, extra) != extra {
            frames.set_target_window_size(WIDE_CONNECTION_WINDOW + extra);
        }
    }
}
