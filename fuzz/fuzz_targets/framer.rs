//! However an HTTP/1 connection's input is split, the framer passes the same requests.
#![no_main]

#[path = "../../src/engine/proto/h1/adapter/framer/transcript.rs"]
mod transcript;

use transcript::transcribe;
use unode_rs::engine::proto::h1::{Framer, Framing, Step};

/// Heads that lead into each kind of body, which a fuzzer would take long to find.
const STARTS: [&str; 4] = [
    "",
    "GET / HTTP/1.1\r\n",
    "PUT / HTTP/1.1\r\ncontent-length: ",
    "PUT / HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n",
];

libfuzzer_sys::fuzz_target!(|input: (u8, [u8; 4], &[u8])| {
    let (start, sizes, rest) = input;
    let input = [STARTS[usize::from(start) % STARTS.len()].as_bytes(), rest].concat();
    let mut sizes = sizes.iter().cycle().map(|size| usize::from(*size) + 1);
    let whole = transcribe(&input, || usize::MAX);
    assert_eq!(transcribe(&input, || sizes.next().unwrap()), whole);
    assert_eq!(transcribe(&input, || 1), whole);
});
