//! Counting a request against a rate limit.

use super::attachment::with_attachment;
use super::values::{Source, collect};
use crate::engine::metrics::Cause;
use napi::{Error, Result};
use napi_derive::napi;
use std::time::{Duration, Instant};

/// Gives 0 if the request is within the limit, and otherwise the milliseconds until its key's window ends.
#[napi(catch_unwind)]
pub fn count_request(attachment: f64, limiter: String, key: Source, limit: u32, window: u32) -> Result<u32> {
    let (key, length, now) = (collect(|data| key.append(data))?, Duration::from_millis(window.into()), Instant::now());
    match with_attachment(attachment, |attachment| {
        attachment.server.state.rate_limits.count(&limiter, &key, length, now)
    }) {
        Some(None) => Err(Error::from_reason("too many rate limiters: call rateLimit() once, not for each request")),
        Some(Some(window)) if window.count > limit.into() => Ok(((window.ends - now).as_millis() as u32).max(1)),
        _ => Ok(0),
    }
}

/// For the monitor.
#[napi(catch_unwind)]
pub fn note_rate_limited(attachment: f64) {
    with_attachment(attachment, |attachment| attachment.server.state.count_refusal(Cause::RateLimit));
}
