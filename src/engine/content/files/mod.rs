//! Files as replies: finding them, caching them and sending them.
//!
//! Nothing outside a site's root is served, and the event loop never waits for the disk. A lookup is
//! one function, run first in [`BlockingMode::NonBlocking`] from the cache alone, and if that would
//! block, again on a thread that may.

mod body;
mod cache;
pub mod conditional;
mod disk;
mod entry;
mod media_type;
pub mod path;
pub mod range;
mod response;
mod site;
mod spelling;

pub use body::Excerpt;
pub use cache::{BlockingMode, CacheLimits, look_up};
pub use disk::is_out_of_descriptors;
pub use entry::{Entry, split_key};
pub use media_type::content_type_of;
pub use response::FileResponse;
pub use site::{FileRequest, Site, Target};

use std::io;

pub enum Failure {
    /// Only in [`BlockingMode::NonBlocking`].
    WouldBlock,
    Disk(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Disk(error)
    }
}

impl From<Failure> for io::Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::WouldBlock => io::ErrorKind::WouldBlock.into(),
            Failure::Disk(error) => error,
        }
    }
}
