//! What the engine adds to a reply that has been given: a file as its body, and compression.

use super::{Aborted, Content, Exchange, Reply};
use crate::engine::content::compression::{SITE_SETTINGS, Terms};
use crate::engine::content::files::Excerpt;
use bytes::Bytes;
use http::Response;
use hyper::body::{Body, Frame};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

impl Exchange {
    /// `reply` is a whole one without a body. `terms` replace the server's.
    pub fn reply_with_file(&self, reply: Reply, file: Excerpt, terms: Option<Terms>) {
        if !self.is_waiting() {
            return;
        }
        let status = reply.status;
        self.reply_with_map(reply);
        let response = &mut self.outgoing.borrow_mut().response;
        if response.status() == status && !matches!(status, 204 | 304) {
            self.compression.update(|own| terms.or(own));
            file.attach(response, self.is_head);
        }
    }

    /// Ready once the head is final.
    pub(super) fn poll_finishing(self: &Rc<Self>, response: &mut Response<Content>, cx: &mut Context) -> Poll<()> {
        loop {
            if let Content::Later(later) = response.body_mut() {
                *response = ready!(later.as_mut().poll(cx));
            }
            let Some(terms) = self.compression.take() else { return Poll::Ready(()) };
            let settings = self.connection.local.server.config.compression.as_ref().unwrap_or(&SITE_SETTINGS);
            settings
                .apply(terms, response, self.is_head, || Box::pin(Pieces { exchange: self.clone(), unreported: 0 }));
        }
    }
}

/// What JavaScript writes, as the source of another body.
struct Pieces {
    exchange: Rc<Exchange>,
    unreported: usize,
}

impl Body for Pieces {
    type Data = Bytes;
    type Error = Aborted;

    fn poll_frame(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Aborted>>> {
        let Self { exchange, unreported } = self.get_mut();
        exchange.poll_piece(unreported, cx)
    }
}
