//! A served folder and its options. It maps a request to a file, an index, a redirect or the fallback,
//! and never to anything outside its root.

use super::cache::{BlockingMode, CacheLimits, look_up};
use super::entry::Entry;
use super::{Failure, FileResponse, path};
use crate::engine::content::compression::Coding;
use http::header::ACCEPT;
use http::{HeaderMap, HeaderValue};
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use std::sync::Arc;

const NOT_IN_LOCATION: &AsciiSet = &CONTROLS.add(b' ').add(b'\\').add(b'"').add(b'<').add(b'>');

pub struct Site {
    /// Absolute. If it is empty, there are no URLs and names are absolute.
    pub root: String,
    /// What comes before a file's path in its URL, as [`path`] gives it.
    /// Never empty: comparing with an empty string's dangling pointer is slow on some processors.
    pub prefix: Option<String>,
    /// As [`path`] gives them.
    pub index: Vec<String>,
    pub redirects: bool,
    /// As [`path`] gives it.
    pub fallback: Option<String>,
    pub allows_dotfiles: bool,
    pub cache_control: Option<HeaderValue>,
    pub sends_etag: bool,
    pub sends_last_modified: bool,
    pub sends_nosniff: bool,
    pub serves_ranges: bool,
    /// The siblings to look for, best first.
    pub precompressed: Vec<Coding>,
    /// Codings that apply whatever the server's settings are.
    pub compresses: Vec<Coding>,
    pub cache_limits: Option<CacheLimits>,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// An encoded path, and perhaps a query.
    Url(&'a [u8]),
    Name(&'a str),
}

/// What a site needs to know of a request.
#[derive(Clone, Copy)]
pub struct FileRequest<'a> {
    pub target: Target<'a>,
    pub headers: &'a HeaderMap,
    pub may_have_range: bool,
    pub mode: BlockingMode,
}

type Lookup<T> = Result<Option<T>, Failure>;

impl Site {
    /// `None` if there is nothing to serve.
    pub fn answer(&self, request: FileRequest) -> Lookup<FileResponse> {
        match request.target {
            Target::Url(_) if self.root.is_empty() => Ok(None),
            Target::Url(url) => self.answer_url(url, request),
            Target::Name(name) if self.root.is_empty() => self.answer_path(name, request),
            Target::Name(name) => match path::from_name(name, self.allows_dotfiles) {
                Some(path) => self.answer_path(&path, request),
                None => Ok(None),
            },
        }
    }

    fn answer_path(&self, path: &str, request: FileRequest) -> Lookup<FileResponse> {
        self.file(&[path], request.mode)?.map(|file| self.respond_with(file, request)).transpose()
    }

    fn answer_url(&self, url: &[u8], request: FileRequest) -> Lookup<FileResponse> {
        let (url_path, query) = url.split_at(memchr::memchr(b'?', url).unwrap_or(url.len()));
        let decoded = path::from_url(url_path, self.allows_dotfiles);
        let path = decoded.as_ref().and_then(|path| match &self.prefix {
            Some(prefix) => path.strip_prefix(prefix),
            None => Some(path.as_str()),
        });
        let Some(path) = path.filter(|path| path.is_empty() || path.starts_with('/')) else { return Ok(None) };
        let names_folder = url_path.is_empty() || url_path.ends_with(b"/");
        match self.find(&[path], request.mode)? {
            Some(folder) if folder.stamp.is_directory => {
                for name in &self.index {
                    match self.file(&[path, name], request.mode)? {
                        Some(file) if names_folder || !self.redirects => {
                            return self.respond_with(file, request).map(Some);
                        }
                        Some(_) => {
                            return Ok(folder_url(url_path, query).map(|url| FileResponse::redirect(folder, url)));
                        }
                        None => {}
                    }
                }
            }
            Some(file) if !names_folder => return self.respond_with(file, request).map(Some),
            _ => {}
        }
        match &self.fallback {
            Some(fallback) if wants_page(path, request.headers) => {
                Ok(self.answer_path(fallback, request)?.map(FileResponse::always_revalidated))
            }
            _ => Ok(None),
        }
    }

    fn file(&self, path: &[&str], mode: BlockingMode) -> Lookup<Arc<Entry>> {
        Ok(self.find(path, mode)?.filter(|entry| !entry.stamp.is_directory))
    }

    fn find(&self, path: &[&str], mode: BlockingMode) -> Lookup<Arc<Entry>> {
        let mut key =
            String::with_capacity(2 * self.root.len() + 1 + path.iter().map(|part| part.len()).sum::<usize>());
        key.extend([&self.root, "\0", &self.root]);
        key.extend(path.iter().copied());
        match &self.cache_limits {
            Some(cache_limits) => cache_limits.look_up(&key, mode),
            None => look_up(&key, mode),
        }
    }
}

/// With one slash at its start, since two would name another host.
fn folder_url(path: &[u8], query: &[u8]) -> Option<HeaderValue> {
    let slashes = path.iter().take_while(|byte| **byte == b'/').count();
    let [path, query] = [&path[slashes..], query].map(|part| percent_encode(part, NOT_IN_LOCATION));
    HeaderValue::try_from(format!("/{path}/{query}")).ok()
}

/// A missing script or image must stay missing. A browser that navigates asks for HTML.
fn wants_page(path: &str, fields: &HeaderMap) -> bool {
    let has_extension = path.rsplit('/').next().is_some_and(|name| name.contains('.'));
    let asks_for_html = |line: &HeaderValue| memchr::memmem::find(line.as_bytes(), b"text/html").is_some();
    !has_extension || fields.get_all(ACCEPT).iter().any(asks_for_html)
}
