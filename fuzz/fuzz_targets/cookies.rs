//! No part of a cookie adds an attribute or a line, and its value reads back.
#![no_main]

use unode_rs::engine::content::cookies::{Attributes, find, format};

libfuzzer_sys::fuzz_target!(|input: (&str, &str, Option<String>, Option<i64>, Option<i64>)| {
    let (name, value, path, max_age, expires) = input;
    _ = find(value, name);
    let most = usize::from(path.is_some()) + usize::from(max_age.is_some()) + usize::from(expires.is_some());
    let Ok(line) = format(name, value, Attributes { path, max_age, expires, ..Attributes::default() }) else { return };
    assert!(line.matches(';').count() <= most && !line.contains(['\r', '\n']));
    assert_eq!(find(line.split(';').next().unwrap(), name).as_deref(), Some(value));
});
