//! The lines of a reply become one field each, and none can split the head.
#![no_main]

use bytes::Bytes;
use unode_rs::engine::exchange::parse_fields;

libfuzzer_sys::fuzz_target!(|lines: &[u8]| {
    let mut fields = http::HeaderMap::new();
    let Some(reason) = parse_fields(&Bytes::copy_from_slice(lines), &mut fields) else { return };
    let named = lines.split_inclusive(|byte| *byte == b'\n').filter(|line| line[0] != b':');
    assert_eq!(fields.len(), named.count());
    let texts = fields.values().map(|value| value.as_bytes()).chain(reason.iter().map(|reason| reason.as_bytes()));
    assert!(!texts.flatten().any(|byte| matches!(byte, b'\r' | b'\n' | 0)));
});
