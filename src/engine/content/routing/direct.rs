//! Routes that the engine answers by itself. JavaScript has an equal handler for each, so any
//! request may still be left to it.

use crate::engine::content::compression::Forms;
use crate::engine::content::files::Site;
use http::{HeaderMap, StatusCode};
use std::sync::Arc;

pub struct Direct {
    pub reply: DirectReply,
    /// Paths that start with one of these have middleware in their way.
    pub guarded: Vec<String>,
}

pub enum DirectReply {
    Fixed { status: StatusCode, headers: HeaderMap, body: Arc<Forms> },
    Files(Arc<Site>),
}

impl Direct {
    /// A path that has more than one reading is taken to be guarded.
    pub fn is_open_to(&self, path: &str) -> bool {
        let is_plain =
            || path.is_ascii() && !path.contains(['%', '\\']) && !path.contains("/.") && !path.contains("//");
        self.guarded.is_empty() || (is_plain() && !self.guarded.iter().any(|start| path.starts_with(start)))
    }
}
