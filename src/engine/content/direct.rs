//! Answering a request without JavaScript, when its route allows that.

use super::Dispatcher;
use crate::engine::channel::record::RequestBody;
use crate::engine::content::files::{BlockingMode, Failure, FileRequest, FileResponse, Site, Target};
use crate::engine::content::routing::{Direct, DirectReply};
use crate::engine::exchange::{Content, Exchange, plain_response};
use crate::engine::metrics::Cause;
use crate::engine::runtime::{self, offload};
use http::header::UPGRADE;
use http::{Method, Response, StatusCode, request::Parts};
use std::rc::Rc;
use std::sync::Arc;
use tokio::sync::Semaphore;

/// Requests that may wait for the disk, in the whole process.
static SEARCHES: Semaphore = Semaphore::const_new(4096);

/// False if JavaScript must answer it.
pub(super) fn answer(dispatcher: &Rc<Dispatcher>, exchange: &Rc<Exchange>, direct: &Direct, parts: &Parts) -> bool {
    // The routes of WebSockets are in a table that only JavaScript consults.
    if !direct.is_open_to(parts.uri.path()) || parts.headers.keys().any(|name| name == UPGRADE) {
        return false;
    }
    let is_head = parts.method == Method::HEAD;
    match &direct.reply {
        DirectReply::Fixed { status, headers, body } => {
            let mut response = Response::new(Content::Kept(body.clone()));
            (*response.status_mut(), *response.headers_mut()) = (*status, headers.clone());
            exchange.respond(response);
        }
        DirectReply::Files(_) if parts.method != Method::GET && !is_head => return false,
        DirectReply::Files(site) => match ask(site, parts, BlockingMode::NonBlocking) {
            Ok(Some(answer)) => exchange.respond(answer.into_response(is_head)),
            Err(Failure::WouldBlock) => {
                runtime::spawn(ask_disk(dispatcher.clone(), exchange.clone(), site.clone(), parts.clone()));
            }
            // What a missing or unreadable file means is for the application to say.
            Ok(None) | Err(Failure::Disk(_)) => return false,
        },
    }
    true
}

fn ask(site: &Site, parts: &Parts, mode: BlockingMode) -> Result<Option<FileResponse>, Failure> {
    let url = parts.uri.path_and_query().map_or("/", |url| url.as_str());
    let may_have_range = parts.method == Method::GET;
    site.answer(FileRequest { target: Target::Url(url.as_bytes()), headers: &parts.headers, may_have_range, mode })
}

async fn ask_disk(dispatcher: Rc<Dispatcher>, exchange: Rc<Exchange>, site: Arc<Site>, parts: Parts) {
    let Ok(_place) = SEARCHES.try_acquire() else {
        exchange.count_refusal(Cause::DiskBusy);
        return exchange.respond(plain_response(StatusCode::SERVICE_UNAVAILABLE));
    };
    let is_head = parts.method == Method::HEAD;
    match offload::wait_for_disk(move || (ask(&site, &parts, BlockingMode::Blocking), parts)).await {
        Some((Ok(Some(answer)), _)) => exchange.respond(answer.into_response(is_head)),
        Some((_, parts)) if exchange.awaits_reply() => dispatcher.route(&exchange, &parts, RequestBody::None, false),
        _ => exchange.respond(plain_response(StatusCode::INTERNAL_SERVER_ERROR)),
    }
}
