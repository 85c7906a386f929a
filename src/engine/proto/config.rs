//! The settings that a server's protocols follow. Defaults and validation belong to the caller.

use crate::engine::content::cache::Cache;
use crate::engine::content::compression;
use crate::engine::content::routing::Routes;
use crate::engine::metrics::Metrics;
use crate::engine::net::Peers;
use crate::engine::net::tls::Tls;
use http::header::ALT_SVC;
use http::{HeaderMap, HeaderValue};
use parking_lot::RwLock;
use std::sync::Arc;

#[cfg_attr(test, derive(Default))]
pub struct Config {
    pub max_header_size: usize,
    pub max_headers_count: usize,
    /// Refuse an HTTP/1.1 request that names no host.
    pub require_host: bool,
    /// Tell JavaScript when connections open and close.
    pub connection_events: bool,
    /// Do over HTTP/1 what node:http does and hyper does not, and report clients that are turned away.
    pub node_compat: bool,
    pub transports: Transports,
    /// Those of its monitor.
    pub metrics: Option<Arc<Metrics>>,
    pub compression: Option<Arc<compression::Settings>>,
    pub cache: Option<Arc<Cache>>,
    /// Without routes, every request goes to JavaScript unmatched.
    pub routes: Option<Arc<RwLock<Routes>>>,
}

/// What a server speaks beside plain HTTP/1.
#[derive(Default)]
pub struct Transports {
    pub tls: Option<Tls>,
    /// Without TLS, accept HTTP/2 from clients that begin with it.
    pub cleartext_http2: bool,
    /// Their connections begin with a PROXY header.
    pub proxies: Option<Peers>,
    /// Announces HTTP/3.
    pub alt_svc: Option<HeaderValue>,
}

impl Transports {
    /// It speaks only HTTP/1, without TLS.
    pub(super) fn is_plain(&self) -> bool {
        self.tls.is_none() && !self.cleartext_http2
    }

    pub fn announce_http3(&mut self, port: u16) {
        self.alt_svc = format!("h3=\":{port}\"; ma=86400").try_into().ok();
    }

    /// Unless the reply has its own.
    pub(super) fn add_alt_svc(&self, headers: &mut HeaderMap) {
        if let Some(announcement) = &self.alt_svc {
            _ = headers.try_entry(ALT_SVC).map(|entry| entry.or_try_insert(announcement.clone()));
        }
    }
}
