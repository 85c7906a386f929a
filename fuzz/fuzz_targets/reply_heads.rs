//! The lines of a reply become one field each, and none can split the head.
#![no_main]

use bytes::Bytes;
use unode_rs::engine::exchange::parse_fields;
use unode_rs::engine::proto::h1::HeadText;

libfuzzer_sys::fuzz_target!(|lines: &[u8]| {
    let mut fields = http::HeaderMap::new();
    let parsed = parse_fields(&Bytes::copy_from_slice(lines), &mut fields);
    let mut head = HeadText::default();
    if head.write(http::StatusCode::OK, lines, false).is_some() {
        assert!(parsed.is_some(), "the direct way takes nothing that the header map refuses");
        let written = head.text.split_inclusive(|byte| *byte == b'\n').skip(1);
        let mut written: Vec<_> = written.map(<[u8]>::to_vec).collect();
        let mapped = fields.iter().map(|(name, value)| [name.as_ref(), &b": "[..], value.as_bytes(), b"\r\n"].concat());
        let mut mapped: Vec<_> = mapped.collect();
        written.sort();
        mapped.sort();
        assert_eq!(written, mapped);
    }
    let Some(reason) = parsed else { return };
    let named = lines.split_inclusive(|byte| *byte == b'\n').filter(|line| line[0] != b':');
    assert_eq!(fields.len(), named.count());
    let texts = fields.values().map(|value| value.as_bytes()).chain(reason.iter().map(|reason| reason.as_bytes()));
    assert!(!texts.flatten().any(|byte| matches!(byte, b'\r' | b'\n' | 0)));
});
