//! Any table takes any path, and a match has one place in the path for each parameter.
#![no_main]

use http::Method;
use unode_rs::engine::content::routing::{Lookup, Pattern, Routes};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.split('\n');
    let path = format!("/{}", lines.next().unwrap_or_default());
    let (mut routes, mut names) = (Routes::default(), Vec::new());
    for pattern in lines.filter_map(|line| Pattern::parse(&format!("/{line}")).ok()) {
        names.push(pattern.names.clone());
        _ = routes.insert(Some(Method::GET), pattern, names.len() as u32 - 1);
    }
    let mut params = Vec::new();
    let Lookup::Found(route) = routes.find(&Method::GET, &path, &mut params) else { return };
    assert_eq!(params.len(), names[route as usize].len());
    for (name, (start, end)) in names[route as usize].iter().zip(params) {
        let value = &path[start as usize..end as usize];
        assert!(name == "*" || (!value.is_empty() && !value.contains('/')));
    }
});
