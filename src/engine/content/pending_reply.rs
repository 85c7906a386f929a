//! The future through which a protocol awaits a reply. It adds what the engine does to one: a file
//! as its body, the cache, compression, and framing that agrees with the body.

use super::Dispatcher;
use super::cache::Transaction;
use super::compression::{SITE_SETTINGS, Terms};
use super::files::Excerpt;
use crate::engine::channel::Reply;
use crate::engine::channel::protocol::ReplyOptions;
use crate::engine::exchange::{
    Aborted, Content, Exchange, Given, Pieces, ReplyBody, ReplyGuard, UploadBody, parse_reply, plain_response,
    settle_framing,
};
use http::header::TRANSFER_ENCODING;
use http::{HeaderMap, Response, StatusCode, request::Parts};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

pub struct PendingReply<B> {
    dispatcher: Rc<Dispatcher>,
    /// `None` once the reply is taken, or if there never was an exchange.
    pub(super) guard: Option<ReplyGuard>,
    pub(super) undispatched: Option<Box<(Parts, B)>>,
    /// An empty map for the reply's headers.
    pub(super) spare: HeaderMap,
    /// Set while the cache has a part in it.
    pub(super) transaction: Option<Transaction>,
    /// A reply that the engine is still working on.
    later: Option<Pin<Box<dyn Future<Output = Response<Content>>>>>,
    /// Set while the reply may still be compressed.
    terms: Option<Terms>,
    is_head: bool,
}

/// What comes with a reply whose body is a file.
#[derive(Clone)]
pub(super) struct FileTerms(pub Terms);

/// `reply` is a whole one without a body. `terms` replace the server's.
pub fn reply_with_file(exchange: &Exchange, reply: Reply, file: Excerpt, terms: Option<Terms>) {
    let attach = move |response: &mut Response<Content>, is_head| {
        if !matches!(response.status().as_u16(), 204 | 304) {
            file.attach(response, is_head);
            terms.map(|terms| response.extensions_mut().insert(FileTerms(terms)));
        }
    };
    exchange.reply(reply, Some(Box::new(attach)));
}

impl<B: UploadBody> PendingReply<B> {
    pub(super) fn new(
        dispatcher: Rc<Dispatcher>,
        guard: Option<ReplyGuard>,
        is_head: bool,
        terms: Option<Terms>,
    ) -> Self {
        Self {
            dispatcher,
            guard,
            undispatched: None,
            spare: HeaderMap::new(),
            transaction: None,
            later: None,
            terms,
            is_head,
        }
    }

    /// Ready once the reply has been given, with the exchange unless it has failed.
    pub fn poll_given(&mut self, cx: &mut Context) -> Poll<Result<&Rc<Exchange>, Aborted>> {
        let exchange = &self.guard.as_ref().ok_or(Aborted)?.exchange;
        if let Some(request) = self.undispatched.take() {
            self.spare = self.dispatcher.dispatch_with_body(exchange, request.0, request.1, &mut self.transaction, cx);
        }
        if self.transaction.is_some() {
            ready!(Transaction::poll_given(&mut self.transaction, &self.dispatcher, exchange, cx));
        }
        exchange.poll_given(cx).map(|()| Ok(exchange))
    }

    /// Offers a whole reply to which the engine adds nothing, just as JavaScript packed it. If `write`
    /// takes it, this gives an empty response in its place, which stands for it until it has left.
    pub fn take_packed<T>(
        &mut self,
        write: impl FnOnce(Reply) -> Result<(StatusCode, T), Reply>,
    ) -> Option<(T, Response<ReplyBody>)> {
        let adds_nothing = self.terms.is_none() && self.transaction.is_none();
        let mut given = self.guard.as_ref().filter(|_| adds_nothing)?.exchange.given().borrow_mut();
        let is_plain = |given: &mut Given| matches!(given, Given::Packed(reply, None) if !reply.options.has(ReplyOptions::STREAMS));
        let Given::Packed(reply, _) = given.take_if(is_plain)? else { return None };
        let (status, written) = write(reply).map_err(|reply| *given = Some(Given::Packed(reply, None))).ok()?;
        drop(given);
        let mut response = Response::new(ReplyBody::new(Content::Unset, None, self.guard.take()?, status));
        std::mem::swap(response.headers_mut(), &mut self.spare);
        Some((written, response))
    }

    /// For a reply that the protocol has written by itself: a response without a body, which has its
    /// headers and stands for it until it has left.
    pub fn take_stand_in(&mut self) -> Result<Response<ReplyBody>, Aborted> {
        let guard = self.guard.take().ok_or(Aborted)?;
        let given = guard.exchange.given().take().ok_or(Aborted)?;
        let response = self.build(given);
        let status = response.status();
        Ok(response.map(|_| ReplyBody::new(Content::Unset, None, guard, status)))
    }

    fn build(&mut self, given: Given) -> Response<Content> {
        let (reply, body) = match given {
            Given::Built(response) => return self.adopt_terms(response),
            Given::Packed(reply, body) => (reply, body),
        };
        let Some(mut response) = parse_reply(reply, std::mem::take(&mut self.spare)) else {
            return plain_response(StatusCode::INTERNAL_SERVER_ERROR);
        };
        if let Some(attach) = body {
            attach(&mut response, self.is_head);
            return self.adopt_terms(response);
        }
        response
    }

    fn adopt_terms(&mut self, response: Response<Content>) -> Response<Content> {
        self.terms = response.extensions().get().map(|FileTerms(terms)| *terms).or(self.terms);
        response
    }
}

impl<B: UploadBody> Future for PendingReply<B> {
    type Output = Result<Response<ReplyBody>, Aborted>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Self::Output> {
        let exchange = ready!(self.poll_given(cx))?.clone();
        let mut given = exchange.given().take().map(|given| self.build(given));
        let mut response = loop {
            let mut response = match given.take() {
                Some(response) => response,
                None => ready!(self.later.as_mut().ok_or(Aborted)?.as_mut().poll(cx)),
            };
            if let Some(transaction) = self.transaction.take_if(|_| !matches!(response.body(), Content::Later(_))) {
                transaction.conclude(&exchange, &mut response);
            }
            match (std::mem::take(response.body_mut()), self.terms) {
                (Content::Later(later), _) => self.later = Some(later),
                (content, None) => break response.map(|_| content),
                (content, Some(terms)) => {
                    (*response.body_mut(), self.terms) = (content, None);
                    let settings = self.dispatcher.compression.as_deref().unwrap_or(&SITE_SETTINGS);
                    settings.apply(terms, &mut response, self.is_head, || Box::pin(Pieces(exchange.clone())));
                    given = Some(response);
                }
            }
        };
        let declared_length = settle_framing(&mut response, self.is_head);
        if matches!(response.body(), Content::Boxed(_))
            && !response.headers().contains_key(TRANSFER_ENCODING)
            && let (Content::Boxed(body), Some(outlet)) = (response.body_mut(), exchange.protocol.clone().file_outlet())
        {
            body.as_mut().offer_outlet(outlet);
        }
        let (guard, status) = (self.guard.take().ok_or(Aborted)?, response.status());
        Poll::Ready(Ok(response.map(|content| ReplyBody::new(content, declared_length, guard, status))))
    }
}
