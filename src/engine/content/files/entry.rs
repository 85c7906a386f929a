//! One version of one file: its metadata, the headers that follow from it, and its bytes if it is
//! small. A changed file gets a new entry.

use super::conditional::Validators;
use super::disk::Stamp;
use super::media_type::content_type_of;
use crate::engine::content::compression::{Forms, is_compressible};
use http::HeaderValue;
use parking_lot::Mutex;
use std::fs::File;
use std::sync::{Arc, Weak};
use std::time::{SystemTime, UNIX_EPOCH};

/// A file's name in the cache: the root that confines it, a NUL, and its whole path.
pub fn split_key(key: &str) -> (&str, &str) {
    key.split_once('\0').unwrap_or(("", key))
}

pub struct Entry {
    pub key: Arc<str>,
    pub stamp: Stamp,
    pub version: u64,
    /// That of `content`, if there is one.
    pub size: u64,
    pub content: Option<Arc<Forms>>,
    /// The file, for as long as a download has it open.
    pub open_file: Mutex<Weak<File>>,
    pub is_compressible: bool,
    pub content_type: HeaderValue,
    pub content_length: HeaderValue,
    /// Made of size and time alone, so that machines with copies of one file agree.
    pub etag: HeaderValue,
    pub last_modified: HeaderValue,
    modified_seconds: u64,
}

impl Entry {
    pub fn new(key: Arc<str>, stamp: Stamp, content: Option<Arc<Forms>>) -> Self {
        let size = content.as_ref().map_or(stamp.size, |content| content.plain.len() as u64);
        let content_type = content_type_of(split_key(&key).1);
        // A reply may not claim a change that lies in the future.
        let modified = stamp.modified.min(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default());
        let value = |text: String| HeaderValue::try_from(text).expect("it is printable ASCII");
        Self {
            key,
            stamp,
            version: stamp.version(),
            size,
            content,
            open_file: Mutex::default(),
            is_compressible: is_compressible(content_type.as_bytes()),
            content_type: value(content_type),
            content_length: size.into(),
            etag: value(format!("\"{size:x}-{:x}\"", stamp.modified.as_micros())),
            last_modified: value(httpdate::fmt_http_date(UNIX_EPOCH + modified)),
            modified_seconds: modified.as_secs(),
        }
    }

    pub fn validators(&self, with_tag: bool, with_date: bool) -> Validators<'_> {
        Validators { tag: with_tag.then(|| self.etag.as_bytes()), modified: with_date.then_some(self.modified_seconds) }
    }
}
