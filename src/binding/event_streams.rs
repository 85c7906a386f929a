//! The subscriptions of streams of server-sent events.

use super::attachment::with_attachment;
use super::values::{Source, collect};
use crate::engine::runtime::table::Handle;
use napi::Result;
use napi_derive::napi;

#[napi(catch_unwind)]
pub fn stream_subscribe(attachment: f64, exchange: f64, topic: Source) -> Result<()> {
    let (stream, topic) = (Handle::from_number(exchange), collect(|data| topic.append(data))?);
    with_attachment(attachment, |attachment| attachment.event_streams.borrow_mut().subscribe(stream, topic.into()));
    Ok(())
}

#[napi(catch_unwind)]
pub fn stream_unsubscribe(attachment: f64, exchange: f64, topic: Source) -> Result<()> {
    let (stream, topic) = (Handle::from_number(exchange), collect(|data| topic.append(data))?);
    with_attachment(attachment, |attachment| attachment.event_streams.borrow_mut().unsubscribe(stream, &topic));
    Ok(())
}

/// Must follow the end of a stream that has subscribed.
#[napi(catch_unwind)]
pub fn stream_forget(attachment: f64, exchange: f64) {
    with_attachment(attachment, |attachment| {
        attachment.event_streams.borrow_mut().forget(Handle::from_number(exchange))
    });
}

/// Keeps the next publication from overtaking what is done to a stream now.
pub(super) fn end_series(attachment: f64) {
    with_attachment(attachment, |attachment| attachment.websockets.borrow_mut().end_series());
}
