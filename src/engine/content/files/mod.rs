//! Files as replies.
//!
//! Finding an answer is one function, run at either [`Pace`]: first on the spot, from the cache
//! alone, and if that would block, again on a thread that may.

mod answer;
mod body;
mod cache;
pub mod conditional;
mod disk;
mod entry;
mod media_type;
pub mod path;
pub mod range;
mod site;
mod spelling;

pub use answer::Answer;
pub use body::Excerpt;
pub use cache::{Allowance, Pace, look_up};
pub use disk::is_out_of_descriptors;
pub use entry::{Entry, split_key};
pub use media_type::content_type_of;
pub use site::{Question, Site, Target};

use std::io;

pub enum Failure {
    /// Only at [`Pace::Now`].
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
