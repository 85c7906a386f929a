//! The route table. Segment by segment from the left, a fixed one beats a parameter, which
//! beats a wildcard.

mod direct;
mod pattern;
#[cfg(test)]
mod tests;

pub use direct::{Direct, DirectReply, GuardedPaths};
pub use pattern::Pattern;

use crate::engine::metrics::RouteLabel;
use http::Method;
use pattern::canonical_path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

#[derive(Default)]
pub struct Routes {
    by_method: Vec<(Method, Trees)>,
    any_method: Trees,
    /// By route number.
    pub direct: Vec<Option<Arc<Direct>>>,
    /// By route number, for those that have one of their own.
    handler_timeouts: Vec<Option<Duration>>,
    /// By route number: its pattern as it was written, which gets a label once a monitor has seen it.
    names: Vec<(String, OnceLock<RouteLabel>)>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(u32),
    /// The path is served, but only for the methods in this `Allow` value.
    OtherMethods(String),
    Missing,
}

/// The method already has a route of this shape.
#[derive(Debug)]
pub struct Duplicate;

struct Route {
    id: u32,
    pattern: Pattern,
}

/// matchit lets no catch-all stand beside a parameter, and none be empty. So a wildcard route is
/// stored as its prefix, in a tree of the prefixes with that many segments.
#[derive(Default)]
struct Trees {
    /// `None` while empty: matchit would compare with a dangling pointer, which some processors do slowly.
    exact: Option<matchit::Router<Route>>,
    prefixes: Vec<Option<matchit::Router<Route>>>,
}

impl Routes {
    /// Without a method, the route serves all of them.
    pub fn insert(&mut self, method: Option<Method>, pattern: Pattern, id: u32) -> Result<(), Duplicate> {
        let trees = match method {
            None => &mut self.any_method,
            Some(method) => {
                let known = self.by_method.iter().position(|(known, _)| *known == method);
                let index = known.unwrap_or_else(|| {
                    self.by_method.push((method, Trees::default()));
                    self.by_method.len() - 1
                });
                &mut self.by_method[index].1
            }
        };
        trees.insert(Route { id, pattern })
    }

    pub fn set_name(&mut self, id: u32, pattern: String) {
        self.names.resize_with(self.names.len().max(id as usize + 1), Default::default);
        self.names[id as usize] = (pattern, OnceLock::new());
    }

    pub fn label(&self, id: u32) -> RouteLabel {
        let named = self.names.get(id as usize);
        named.map(|(pattern, label)| *label.get_or_init(|| RouteLabel::of(pattern))).unwrap_or_default()
    }

    pub fn set_handler_timeout(&mut self, id: u32, timeout: Duration) {
        self.handler_timeouts.resize(self.handler_timeouts.len().max(id as usize + 1), None);
        self.handler_timeouts[id as usize] = Some(timeout);
    }

    pub fn handler_timeout(&self, id: u32) -> Option<Duration> {
        *self.handler_timeouts.get(id as usize)?
    }

    /// Appends the start and end of each parameter to `params`.
    pub fn find(&self, method: &Method, path: &str, params: &mut Vec<(u32, u32)>) -> Lookup {
        let canonical = canonical_path(path);
        let own = self.trees(method);
        let fallback = if method == Method::HEAD { self.trees(&Method::GET) } else { None };
        let mut best = None;
        for trees in [own, fallback, Some(&self.any_method)].into_iter().flatten() {
            trees.improve(&canonical, &mut best);
        }
        match best {
            Some(route) => {
                route.pattern.locate_params(path, params);
                Lookup::Found(route.id)
            }
            None => self.other_methods(&canonical),
        }
    }

    fn trees(&self, method: &Method) -> Option<&Trees> {
        self.by_method.iter().find(|(known, _)| known == method).map(|(_, trees)| trees)
    }

    fn other_methods(&self, path: &str) -> Lookup {
        let mut allowed = Vec::new();
        for (method, trees) in &self.by_method {
            let mut found = None;
            trees.improve(path, &mut found);
            if found.is_some() {
                allowed.push(method.as_str());
                allowed.extend((method == Method::GET).then_some("HEAD"));
            }
        }
        allowed.sort_unstable();
        allowed.dedup();
        if allowed.is_empty() { Lookup::Missing } else { Lookup::OtherMethods(allowed.join(", ")) }
    }
}

impl Trees {
    fn insert(&mut self, route: Route) -> Result<(), Duplicate> {
        let tree = if route.pattern.has_wildcard() {
            let depth = route.pattern.segments.len() - 1;
            if self.prefixes.len() <= depth {
                self.prefixes.resize_with(depth + 1, || None);
            }
            self.prefixes[depth].get_or_insert_default()
        } else {
            self.exact.get_or_insert_default()
        };
        tree.insert(route.pattern.template.clone(), route).map_err(|_| Duplicate)
    }

    /// Replaces `best` with any more specific match.
    fn improve<'a>(&'a self, path: &str, best: &mut Option<&'a Route>) {
        if best.is_some_and(|route| route.pattern.names.is_empty()) {
            return;
        }
        let mut consider = |tree: &'a matchit::Router<Route>, path| {
            let Ok(matchit::Match { value: route, params }) = tree.at(path) else { return };
            // matchit lets a parameter in the middle of a path be empty.
            let is_filled = params.iter().all(|(_, value)| !value.is_empty());
            if is_filled && best.is_none_or(|best| route.pattern.segments < best.pattern.segments) {
                *best = Some(route);
            }
        };
        if let Some(tree) = &self.exact {
            consider(tree, path);
        }
        for (tree, (slash, _)) in self.prefixes.iter().zip(path.match_indices('/')) {
            if let Some(tree) = tree {
                consider(tree, &path[..=slash]);
            }
        }
    }
}
