//! Routes that the engine answers by itself. JavaScript has an equal handler for each, so any
//! request may be left to it, and one that middleware might cover must be.

use crate::engine::content::compression::Forms;
use crate::engine::content::files::Site;
use http::{HeaderMap, StatusCode};
use percent_encoding::percent_decode;
use std::sync::Arc;

pub struct Direct {
    pub reply: DirectReply,
    /// One for each router on the way to the route that has middleware.
    pub guarded: Vec<Arc<GuardedPaths>>,
}

pub enum DirectReply {
    Fixed { status: StatusCode, headers: HeaderMap, body: Arc<Forms> },
    Files(Arc<Site>),
}

impl Direct {
    /// A path that has more than one reading is taken to be guarded.
    pub fn is_open_to(&self, path: &str) -> bool {
        if self.guarded.is_empty() {
            return !matches!(self.reply, DirectReply::Files(_)) || !may_belong_to_another_route(path);
        }
        let is_plain = path.is_ascii() && !path.contains(['%', '\\']) && !path.contains("/.") && !path.contains("//");
        is_plain && !self.guarded.iter().any(|guarded| guarded.covers(path))
    }
}

/// A site skips empty and dot segments and decodes every escape, and the router does neither.
fn may_belong_to_another_route(path: &str) -> bool {
    let path = path.as_bytes();
    path.iter().enumerate().any(|(at, byte)| match byte {
        b'/' => matches!(path[at + 1..], [b'/', ..] | [b'.'] | [b'.', b'/', ..]),
        b'%' => percent_decode(&path[at..]).next().is_some_and(|byte| byte.is_ascii_graphic() && byte != b'%'),
        _ => false,
    })
}

/// How the paths start that one router's middleware covers. All its routes share the list.
pub struct GuardedPaths {
    /// In lower case and sorted, and none starts with another.
    starts: Vec<String>,
}

impl GuardedPaths {
    pub fn new(mut starts: Vec<String>) -> Self {
        starts.iter_mut().for_each(|start| start.make_ascii_lowercase());
        starts.sort_unstable();
        starts.dedup_by(|later, earlier| later.starts_with(earlier.as_str()));
        Self { starts }
    }

    /// In any letter case, since a disk may ignore it.
    fn covers(&self, path: &str) -> bool {
        let compare =
            |start: &String| start.bytes().cmp(path.bytes().take(start.len()).map(|byte| byte.to_ascii_lowercase()));
        self.starts.binary_search_by(compare).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_covered_if_it_starts_with_any_of_the_list() {
        let mut random = fastrand::Rng::with_seed(6);
        let mut path = |most| -> String {
            (0..random.usize(1..=most)).filter_map(|_| random.choice(['/', 'a', 'A', 'b'])).collect()
        };
        for _ in 0..300 {
            let starts: Vec<_> = (0..6).map(|_| path(5)).collect();
            let guarded = GuardedPaths::new(starts.clone());
            for path in (0..30).map(|_| path(6)) {
                let expected = starts.iter().any(|start| path.to_lowercase().starts_with(&start.to_lowercase()));
                assert_eq!(guarded.covers(&path), expected, "{path} under {starts:?}");
            }
        }
        assert!(GuardedPaths::new(vec!["/a".into(), String::new()]).covers("/b"));
    }

    #[test]
    fn only_needless_escapes_and_segments_may_hide_another_route() {
        assert!(["//a", "/a/./b", "/a/.", "/%61", "/a%40b"].into_iter().all(may_belong_to_another_route));
        assert!(!["/", "/a%20b/", "/%C3%A9", "/100%25", "/.well-known/a"].into_iter().any(may_belong_to_another_route));
    }
}
