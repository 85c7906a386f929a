//! A packed request holds its target, its headers and its body, each within its bounds.
#![no_main]

use unode_rs::engine::channel::record::{Request, RequestBody, first_size};
use unode_rs::engine::runtime::table::Handle;

type Field<'a> = (&'a [u8], &'a [u8]);

libfuzzer_sys::fuzz_target!(|input: (&[u8], &[u8], Vec<Field>, &[u8])| {
    let (method, target, headers, body) = input;
    let builder = http::Request::builder().method(method).uri(target);
    let Ok(request) = headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, *value)).body(())
    else {
        return;
    };
    let parts = request.into_parts().0;
    let mut record = Vec::new();
    let request = Request {
        handle: Handle::default(),
        connection: Handle::default(),
        secure: false,
        parts: &parts,
        route: 0,
        params: &[],
        allow: "",
        connection_facts: b"\npeer:1",
        sent_head: None,
        body: RequestBody::Inline(body),
        deadline: None,
    };
    request.pack(&mut record);

    assert_eq!((first_size(&record), record.len() % 8), (record.len(), 0));
    let word = |index: usize| u32::from_ne_bytes(record[4 * index..][..4].try_into().unwrap()) as usize;
    let (text, rest) = record[4 * 16..].split_at(word(12));
    assert_eq!(&text[word(8)..word(9)], parts.uri.path().as_bytes());
    assert!(!text[..word(10)].contains(&b'\n'));
    let lines = parts.headers.iter().map(|(name, value)| [name.as_ref(), &b":"[..], value.as_bytes()].concat());
    assert!(text[word(11)..].split(|byte| *byte == b'\n').skip(1).eq(lines));
    assert_eq!(&rest[..word(13)], body);
});
