//! Parts of a file that reach the socket without passing through hyper.
//!
//! A part is sent once hyper has flushed all that came before it. hyper counts a body's bytes, so
//! it is then given as many of filler, and those are dropped when it writes them.

use std::cell::Cell;
use std::io::IoSlice;
use std::task::Context;

#[derive(Default)]
pub(super) struct Bypass {
    awaits_flush: Cell<bool>,
    /// How many of hyper's next bytes are filler.
    filler: Cell<u64>,
}

impl Bypass {
    pub fn note_flush(&self, cx: &Context) {
        if self.awaits_flush.take() {
            cx.waker().wake_by_ref();
        }
    }

    /// How much of the start of hyper's write is to be dropped, if any.
    pub fn take_filler(&self, parts: &[IoSlice]) -> Option<usize> {
        let filler = Some(self.filler.get()).filter(|filler| *filler > 0)?;
        let size = filler.min(parts.iter().map(|part| part.len() as u64).sum());
        self.filler.set(filler - size);
        Some(size as usize)
    }
}

#[cfg(target_os = "linux")]
impl crate::engine::exchange::FileOutlet for crate::engine::proto::h1::state::H1State {
    fn send(
        self: std::rc::Rc<Self>,
        file: std::sync::Arc<std::fs::File>,
        range: std::ops::Range<u64>,
    ) -> crate::engine::exchange::Sending {
        use std::task::Poll;
        Box::pin(async move {
            let bypass = &self.adapter.bypass;
            // hyper flushes whenever a body has nothing to give.
            bypass.awaits_flush.set(true);
            std::future::poll_fn(|_| if bypass.awaits_flush.get() { Poll::Pending } else { Poll::Ready(()) }).await;
            let socket = self.connection.socket().ok_or(std::io::ErrorKind::NotConnected)?;
            socket.send_file(file, range).await.inspect(|sent| bypass.filler.set(*sent))
        })
    }
}
