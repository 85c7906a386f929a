//! A path stays under its root, and hides dotfiles.
#![no_main]

use std::path::{Component, Path};
use unode_rs::engine::content::files::path::{from_name, from_url};

libfuzzer_sys::fuzz_target!(|given: &[u8]| {
    for path in [from_url(given, false), from_name(&String::from_utf8_lossy(given), false)].into_iter().flatten() {
        assert!(path.is_empty() || path.starts_with('/'));
        assert!(Path::new(&path).components().skip(1).all(|part| matches!(part, Component::Normal(_))));
        assert!(path.split('/').all(|name| !name.starts_with('.') || name == ".well-known"));
        assert!(!path.contains(['\0', '\\']));
    }
});
