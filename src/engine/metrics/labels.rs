//! What tells the series of requests apart. Each label is a small number, from a set that no client can enlarge.

use http::{Method, StatusCode};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;

/// OpenTelemetry's name for a method that it does not know. It also stands for the patterns past `MAX_ROUTES`.
const OTHER: &str = "_OTHER";
const METHODS: [Method; 9] = [
    Method::GET,
    Method::POST,
    Method::PUT,
    Method::DELETE,
    Method::PATCH,
    Method::HEAD,
    Method::OPTIONS,
    Method::CONNECT,
    Method::TRACE,
];
/// In the whole process.
const MAX_ROUTES: usize = 10_000;

static ROUTES: Mutex<Routes> = Mutex::new(Routes { patterns: Vec::new(), labels: BTreeMap::new() });

/// A pattern's label is its place in the list, counted from 1.
struct Routes {
    patterns: Vec<Arc<str>>,
    labels: BTreeMap<Arc<str>, RouteLabel>,
}

/// Stands for a route's pattern. The default stands for no route.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RouteLabel(pub u32);

impl RouteLabel {
    pub fn of(pattern: &str) -> Self {
        let Routes { patterns, labels } = &mut *ROUTES.lock();
        if let Some(label) = labels.get(pattern) {
            return *label;
        }
        let label = Self(patterns.len() as u32 + 1);
        if patterns.len() < MAX_ROUTES {
            let pattern = Arc::<str>::from(pattern);
            patterns.push(pattern.clone());
            labels.insert(pattern, label);
        }
        label
    }

    fn text(self) -> String {
        let Some(index) = self.0.checked_sub(1) else { return String::new() };
        ROUTES.lock().patterns.get(index as usize).map_or(OTHER, |pattern| pattern).into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Labels {
    pub route: RouteLabel,
    /// `None` until a reply has begun.
    pub status: Option<StatusCode>,
    method: u8,
}

impl Labels {
    pub fn new(method: &Method) -> Self {
        let method = METHODS.iter().take_while(|known| *known != method).count() as u8;
        Self { route: RouteLabel::default(), status: None, method }
    }

    /// Prometheus takes an empty value for an absent label.
    pub fn pairs(self) -> [(&'static str, String); 3] {
        [
            ("http_request_method", METHODS.get(usize::from(self.method)).map_or(OTHER, Method::as_str).into()),
            ("http_route", self.route.text()),
            ("http_response_status_code", self.status.as_ref().map_or("", StatusCode::as_str).into()),
        ]
    }
}
