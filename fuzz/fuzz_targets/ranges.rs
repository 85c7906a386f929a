//! A selected range is never empty, and lies within the file.
#![no_main]

use unode_rs::engine::content::files::conditional::list_has;
use unode_rs::engine::content::files::range::{Selection, select};

libfuzzer_sys::fuzz_target!(|input: (u64, &[u8])| {
    let (size, header) = input;
    assert!(!list_has(header, None, true) || header.trim_ascii() == b"*");
    if let Selection::Part(range) = select(&[b"bytes=", header].concat(), size) {
        assert!(range.start < range.end && range.end <= size);
    }
});
