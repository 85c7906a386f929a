//! A reply's head as HTTP/1.1 spells it, made from JavaScript's `name:value\n` lines.

use http::StatusCode;
use std::ops::Range;

/// Whether a name may hold each byte.
static NAME_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        let is_sign = matches!(byte, b'!' | b'#'..=b'\'' | b'*' | b'+' | b'-' | b'.' | b'^'..=b'`' | b'|' | b'~');
        table[byte as usize] = is_sign || byte.is_ascii_alphanumeric();
        byte += 1;
    }
    table
};

/// The status line and the application's headers.
#[derive(Default)]
pub struct HeadText {
    pub text: Vec<u8>,
    /// The value of Content-Length.
    pub length: Option<Range<usize>>,
    /// The line `Connection: keep-alive`.
    pub keep_alive: Option<Range<usize>>,
}

impl HeadText {
    /// `None` if a line is invalid, or is one that hyper must act on.
    pub fn write(&mut self, status: StatusCode, lines: &[u8], keeps_spelling: bool) -> Option<()> {
        // Without an early exit, so that it is vectorised.
        let is_control = |byte: u8| (byte < b' ' && byte != b'\n' && byte != b'\t') || byte == 0x7f;
        if lines.iter().fold(false, |found, byte| found | is_control(*byte)) {
            return None;
        }
        let (lines, reason) = split_reason(lines)?;
        self.text.clear();
        (self.length, self.keep_alive) = (None, None);
        let reason = reason.or(status.canonical_reason().map(str::as_bytes))?;
        self.push([b"HTTP/1.1 ", status.as_str().as_bytes(), b" ", reason, b"\r\n"]);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', lines) {
            self.push_field(&lines[start..end], keeps_spelling)?;
            start = end + 1;
        }
        Some(())
    }

    fn push_field(&mut self, line: &[u8], keeps_spelling: bool) -> Option<()> {
        let colon = line.iter().position(|byte| !NAME_BYTES[*byte as usize]).filter(|colon| *colon > 0)?;
        let (name, value) = (&line[..colon], line[colon..].strip_prefix(b":")?);
        let start = self.text.len();
        self.push([name, b": ", value, b"\r\n"]);
        let end = self.text.len();
        if !keeps_spelling {
            self.text[start..start + colon].make_ascii_lowercase();
        }
        let is = |known: &[u8]| name.eq_ignore_ascii_case(known);
        let is_unusual = if is(b"content-length") {
            self.length.replace(start + colon + 2..end - 2).is_some()
        } else if is(b"connection") {
            value != b"keep-alive" || self.keep_alive.replace(start..end).is_some()
        } else {
            is(b"transfer-encoding") || is(b"trailer") || is(b"date") || is(b"alt-svc")
        };
        (!is_unusual).then_some(())
    }

    #[inline(always)]
    fn push<const COUNT: usize>(&mut self, parts: [&[u8]; COUNT]) {
        for part in parts {
            self.text.extend_from_slice(part);
        }
    }
}

/// The reason phrase is a line without a name. Anywhere but last, it counts as invalid.
fn split_reason(lines: &[u8]) -> Option<(&[u8], Option<&[u8]>)> {
    let Some(ended) = lines.strip_suffix(b"\n") else { return lines.is_empty().then_some((lines, None)) };
    let last = memchr::memrchr(b'\n', ended).map_or(0, |end| end + 1);
    Some(ended[last..].strip_prefix(b":").map_or((lines, None), |reason| (&lines[..last], Some(reason))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(lines: &str, keeps_spelling: bool) -> Option<String> {
        let mut head = HeadText::default();
        head.write(StatusCode::CREATED, lines.as_bytes(), keeps_spelling)?;
        String::from_utf8(head.text).ok()
    }

    #[test]
    fn lines_keep_their_order_and_their_spelling_if_asked() {
        let lines = "A:b:C\nX-y:\na:d\n:Made\n";
        assert_eq!(text(lines, true).unwrap(), "HTTP/1.1 201 Made\r\nA: b:C\r\nX-y: \r\na: d\r\n");
        assert_eq!(text(lines, false).unwrap(), "HTTP/1.1 201 Made\r\na: b:C\r\nx-y: \r\na: d\r\n");
        assert_eq!(text("", false).unwrap(), "HTTP/1.1 201 Created\r\n");
    }

    #[test]
    fn a_line_that_could_split_the_head_or_changes_its_framing_is_refused() {
        let invalid = ["a:b\rc\n", "a b:c\n", "no-colon\n", "a:b", ":x\ry\n", "\n", "a:b\n\nc:d\n", ":x\na:b\n"];
        let unusual = ["Connection:close\n", "TRANSFER-ENCODING:gzip\n", "content-length:1\nContent-Length:1\n"];
        for lines in invalid.iter().chain(&unusual) {
            assert_eq!(text(lines, true), None, "{lines:?}");
        }
    }
}
