//! A request's head as the client sent it: hyper keeps neither the spelling of its names nor its
//! fragment, and refuses a few characters that old clients leave unescaped in a target.
//!
//! Only bytes that are read between two exchanges come here, so a pipelined head is missed. What
//! is kept is trusted only where it agrees with what hyper parsed.

use crate::engine::channel::record::push_field;

/// What hyper sees in place of a character that it would refuse or cut off.
const STAND_IN: u8 = b'_';

fn masked(byte: u8) -> u8 {
    if matches!(byte, b'"' | b'<' | b'>' | b'`' | b'#') { STAND_IN } else { byte }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Method,
    BeforeTarget,
    Target,
    Past,
}

#[derive(Default)]
pub struct SentHead {
    bytes: Vec<u8>,
    place: Place,
    is_masked: bool,
}

impl SentHead {
    /// Keeps `input`, up to `limit` in all, and masks the target in it.
    pub(super) fn observe(&mut self, input: &mut [u8], limit: usize) {
        self.bytes.extend_from_slice(&input[..input.len().min(limit.saturating_sub(self.bytes.len()))]);
        for byte in input {
            self.place = match (self.place, *byte) {
                (Place::Method, b'A'..=b'Z' | b'-') => Place::Method,
                (Place::Method, b' ') => Place::BeforeTarget,
                (Place::BeforeTarget, b'/') | (Place::Target, b'!'..) => Place::Target,
                _ => {
                    self.place = Place::Past;
                    return;
                }
            };
            self.is_masked |= masked(*byte) != *byte;
            *byte = masked(*byte);
        }
    }

    /// Puts the masked characters back into the target that hyper parsed.
    pub fn restore_target(&self, target: &mut [u8]) {
        if self.is_masked
            && let Some(sent) = self.bytes.split(|byte| *byte == b' ').nth(1)
            && sent.iter().map(|byte| masked(*byte)).eq(target.iter().copied())
        {
            target.copy_from_slice(sent);
        }
    }

    /// Adds the fact `names`: the headers' names in order, with colons between them.
    pub fn push_names(&self, facts: &mut Vec<u8>) {
        let mut ends = memchr::memchr_iter(b'\n', &self.bytes);
        let Some(mut start) = ends.next() else { return };
        push_field(facts, "names", b"");
        for end in ends {
            let line = &self.bytes[start + 1..end];
            let Some(colon) = line.iter().position(|byte| *byte == b':') else { break };
            facts.extend_from_slice(&line[..=colon]);
            start = end;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &[u8] = b"GET /<a>?q=\"b\"#c HTTP/1.1\r\nHOST: x\r\nIf-Match: \"e\"\r\n\r\nbody: <>\n";

    #[test]
    fn only_the_target_is_masked_however_the_head_is_split() {
        for size in 1..=HEAD.len() {
            let (mut head, mut input) = (SentHead::default(), HEAD.to_vec());
            input.chunks_mut(size).for_each(|piece| head.observe(piece, 1024));
            assert_eq!(input, [b"GET /_a_?q=_b__c", &HEAD[16..]].concat());

            let (mut target, mut facts) = (input[4..16].to_vec(), Vec::new());
            head.restore_target(&mut target);
            head.push_names(&mut facts);
            assert_eq!((&target[..], &facts[..]), (&HEAD[4..16], &b"\nnames:HOST:If-Match:"[..]));
        }
    }

    #[test]
    fn the_rest_of_a_pipelined_head_is_left_alone() {
        let (mut head, mut input, mut target) = (SentHead::default(), HEAD[29..].to_vec(), b"/other".to_vec());
        head.observe(&mut input, 1024);
        head.restore_target(&mut target);
        assert_eq!((&input[..], &target[..]), (&HEAD[29..], &b"/other"[..]));
    }
}
