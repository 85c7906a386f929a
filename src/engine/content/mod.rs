//! What the engine knows of requests and replies as content: routes, files, the cache, compression,
//! forms and cookies. A protocol gives each request to its loop's [`Dispatcher`], and awaits a [`PendingReply`].

pub mod cache;
pub mod compression;
pub mod cookies;
mod direct;
mod dispatch;
pub mod files;
pub mod multipart;
mod pending_reply;
pub mod rate_limits;
pub mod routing;

pub use dispatch::{Dispatcher, asks_to_continue};
pub use pending_reply::{PendingReply, reply_with_file};
