//! A body gives the same parts however it is cut.
#![no_main]

use unode_rs::engine::content::multipart::{Event, Parser};

fn parts(body: &[u8], piece_size: usize) -> Option<Vec<Vec<u8>>> {
    let (mut parser, mut pieces, mut parts) = (Parser::new("b"), body.chunks(piece_size), Vec::<Vec<u8>>::new());
    loop {
        match parser.next_event().ok()? {
            Some(Event::PartBegan(_)) => parts.push(Vec::new()),
            Some(Event::Data(data)) => parts.last_mut().unwrap().extend_from_slice(&data),
            Some(Event::PartEnded) => {}
            Some(Event::Ended) => return Some(parts),
            None => match pieces.next() {
                Some(piece) => parser.feed(piece),
                None => parser.end(),
            },
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let body = [b"--b\r\nA: b\r\n", input.1, b"\r\n--b--"].concat();
    assert_eq!(parts(&body, usize::from(input.0) + 1), parts(&body, body.len()));
});
