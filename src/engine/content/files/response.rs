//! Builds the response for a file that has been found: chooses a precompressed sibling, evaluates
//! conditions and ranges, and sets the headers. All of these describe the one file that is sent.

use super::body::{Excerpt, Source};
use super::cache::look_up;
use super::conditional::Verdict;
use super::entry::Entry;
use super::range::{self, Selection};
use super::{Failure, FileRequest, Site};
use crate::engine::content::compression::{Accepted, Coding, Terms, vary_by_encoding, weaken_tag};
use crate::engine::exchange::Content;
use http::header::{
    ACCEPT_RANGES, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, ETAG, LAST_MODIFIED,
    LOCATION, RANGE, X_CONTENT_TYPE_OPTIONS,
};
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use std::ops::Range;
use std::sync::Arc;

/// A sibling that is more than this many seconds older than its file was made from an earlier version.
const SIBLING_LAG: u64 = 2;
const USUAL_FIELD_COUNT: usize = 9;

pub struct FileResponse {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The file whose bytes are sent, which may be a compressed sibling.
    pub entry: Arc<Entry>,
    /// `None` if there is no body.
    pub range: Option<Range<u64>>,
    /// Set if the site compresses by itself.
    pub terms: Option<Terms>,
}

impl FileResponse {
    pub(super) fn redirect(folder: Arc<Entry>, location: HeaderValue) -> Self {
        let headers = HeaderMap::from_iter([(LOCATION, location)]);
        Self { status: StatusCode::MOVED_PERMANENTLY, headers, entry: folder, range: None, terms: None }
    }

    pub(super) fn always_revalidated(mut self) -> Self {
        self.headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
        self
    }

    pub fn into_response(self, is_head: bool) -> Response<Content> {
        let mut response = Response::new(Content::Whole(Default::default()));
        (*response.status_mut(), *response.headers_mut()) = (self.status, self.headers);
        if let Some(range) = self.range {
            Excerpt { source: Source::Known(self.entry), range }.attach(&mut response, is_head);
        }
        response
    }
}

impl Site {
    pub(super) fn respond_with(&self, file: Arc<Entry>, request: FileRequest) -> Result<FileResponse, Failure> {
        let fields = request.headers;
        let siblings = self.siblings(&file, request)?;
        let has_siblings = siblings.iter().any(Option::is_some);
        let offered = self.precompressed.iter().copied().filter(|coding| siblings[*coding as usize].is_some());
        let coding = has_siblings.then(|| Accepted::of(fields).choose(offered)).flatten();
        let entry = coding.and_then(|coding| siblings[coding as usize].as_ref()).unwrap_or(&file);
        let terms = (file.is_compressible && !self.compresses.is_empty()).then(|| Terms::of(fields, &self.compresses));

        let validators = entry.validators(self.sends_etag, self.sends_last_modified);
        let asked = fields.get(RANGE).filter(|_| self.serves_ranges && request.may_have_range);
        let selection =
            asked.filter(|_| validators.allows_range(fields)).map(|r| range::select(r.as_bytes(), entry.size));
        let (status, range) = match (validators.judge(fields), selection) {
            (Verdict::Failed, _) => (StatusCode::PRECONDITION_FAILED, None),
            (Verdict::NotModified, _) => (StatusCode::NOT_MODIFIED, None),
            (Verdict::Send, Some(Selection::Unsatisfiable)) => (StatusCode::RANGE_NOT_SATISFIABLE, None),
            (Verdict::Send, Some(Selection::Part(part))) => (StatusCode::PARTIAL_CONTENT, Some(part)),
            (Verdict::Send, Some(Selection::Whole) | None) => (StatusCode::OK, Some(0..entry.size)),
        };

        let mut headers = HeaderMap::with_capacity(USUAL_FIELD_COUNT);
        let mut set = |name, value: Option<HeaderValue>| _ = value.map(|value| headers.insert(name, value));
        if !status.is_client_error() {
            set(ETAG, self.sends_etag.then(|| entry.etag.clone()));
            set(LAST_MODIFIED, self.sends_last_modified.then(|| entry.last_modified.clone()));
            set(CACHE_CONTROL, self.cache_control.clone());
        }
        if range.is_some() {
            set(CONTENT_TYPE, Some(file.content_type.clone()));
            set(CONTENT_ENCODING, coding.map(|coding| HeaderValue::from_static(coding.name())));
            set(ACCEPT_RANGES, self.serves_ranges.then_some(const { HeaderValue::from_static("bytes") }));
            set(X_CONTENT_TYPE_OPTIONS, self.sends_nosniff.then_some(const { HeaderValue::from_static("nosniff") }));
        }
        match (&range, status) {
            (Some(part), StatusCode::PARTIAL_CONTENT) => {
                set(CONTENT_LENGTH, Some((part.end - part.start).into()));
                set(CONTENT_RANGE, format!("bytes {}-{}/{}", part.start, part.end - 1, entry.size).try_into().ok());
            }
            (Some(_), _) => set(CONTENT_LENGTH, Some(entry.content_length.clone())),
            (None, StatusCode::RANGE_NOT_SATISFIABLE) => {
                set(CONTENT_RANGE, format!("bytes */{}", entry.size).try_into().ok())
            }
            (None, _) => {}
        }
        if has_siblings || terms.is_some() {
            vary_by_encoding(&mut headers);
        }
        let repeats_weak_tag = terms.is_some_and(|terms| terms.holds_weak_tag && terms.coding.is_some());
        if status == StatusCode::NOT_MODIFIED && repeats_weak_tag && coding.is_none() {
            weaken_tag(&mut headers);
        }
        Ok(FileResponse { status, headers, entry: entry.clone(), range, terms })
    }

    /// By coding. They are looked for even if the client takes none, since they decide `Vary`.
    fn siblings(&self, file: &Entry, request: FileRequest) -> Result<[Option<Arc<Entry>>; 4], Failure> {
        let mut siblings = [const { None }; 4];
        for coding in self.precompressed.iter().filter(|_| file.is_compressible) {
            let suffix = match coding {
                Coding::Brotli => ".br",
                Coding::Zstd => ".zst",
                Coding::Gzip => ".gz",
                Coding::Deflate => continue,
            };
            let found = match look_up(&[&file.key, suffix].concat(), request.mode) {
                Err(Failure::Disk(_)) => None,
                found => found?,
            };
            siblings[*coding as usize] = found.filter(|sibling| {
                !sibling.stamp.is_directory
                    && sibling.stamp.modified.as_secs() + SIBLING_LAG >= file.stamp.modified.as_secs()
            });
        }
        Ok(siblings)
    }
}
