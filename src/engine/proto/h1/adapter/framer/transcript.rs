//! What a connection makes of an input that arrives in given pieces. The framer's tests and its fuzz target share it.

use super::{Framer, Framing, Step};

pub const MAX_HEAD: usize = 256;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    /// What hyper is given of each request whose head it accepts.
    pub requests: Vec<(Framing, Vec<u8>)>,
    /// False if something was refused, or the input ends in a head.
    pub is_accepted: bool,
}

/// The size of the head with which `input` begins, if hyper's parser accepts it.
fn accepted_head(input: &[u8]) -> Option<usize> {
    match httparse::Request::new(&mut [httparse::EMPTY_HEADER; MAX_HEAD]).parse(input) {
        Ok(httparse::Status::Complete(size)) if size <= MAX_HEAD => Some(size),
        _ => None,
    }
}

/// `piece_size` gives the size of each read, from 1 up.
pub fn transcribe(input: &[u8], mut piece_size: impl FnMut() -> usize) -> Transcript {
    let (mut framer, mut requests) = (Framer::new(MAX_HEAD), Vec::<(Framing, Vec<u8>)>::new());
    let (mut used, mut arrived) = (0, 0);
    let is_accepted = loop {
        let unused = &input[used..arrived];
        match framer.step(unused, true, None) {
            Step::Wait | Step::WaitInHead if arrived == input.len() => break unused.is_empty(),
            Step::Wait | Step::WaitInHead => arrived = input.len().min(arrived.saturating_add(piece_size())),
            Step::Skip(size) => used += size,
            Step::Body(size) => {
                requests.last_mut().expect("a body follows a head").1.extend_from_slice(&unused[..size]);
                used += size;
            }
            Step::Request { size, framing, escaped, .. } => {
                let Some(head_size) = accepted_head(&unused[..size]) else { break false };
                assert!(framing != Framing::Length(0) || head_size == size, "the two disagree on a head's end");
                requests.push((framing, escaped.unwrap_or_else(|| unused[..size].into())));
                used += size;
            }
            Step::Malformed => {
                assert_eq!(accepted_head(unused), None, "hyper would take a head that was not checked");
                break false;
            }
            Step::RefuseHead(_) | Step::RefuseBody(_) => break false,
        }
    };
    Transcript { requests, is_accepted }
}
