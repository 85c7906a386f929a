//! Gives the names in a head the spelling that the application chose. hyper writes them in lower case.

/// `chosen` holds `name:value\n` lines. A name that is not among them gets a capital for each word.
pub(super) fn respell(head: &mut [u8], chosen: &[u8]) {
    // hyper mostly keeps the order, so each search starts after the last match.
    let (mut start, mut likely) = (0, 0);
    while let Some(length) = memchr::memchr(b'\n', &head[start..]) {
        let line = &mut head[start..start + length];
        start += length + 1;
        let Some(end) = line.iter().position(|byte| matches!(byte, b':' | b' ')).filter(|end| line[*end] == b':')
        else {
            continue;
        };
        let name = &mut line[..=end];
        match find(chosen, likely, name).or_else(|| find(&chosen[..likely], 0, name)) {
            Some(at) => {
                name.copy_from_slice(&chosen[at..][..name.len()]);
                likely = next_line(chosen, at);
            }
            None => capitalise(name),
        }
    }
}

fn next_line(lines: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &lines[at..]).map_or(lines.len(), |length| at + length + 1)
}

fn find(lines: &[u8], mut at: usize, name: &[u8]) -> Option<usize> {
    while !lines.get(at..at + name.len())?.eq_ignore_ascii_case(name) {
        at = next_line(lines, at);
    }
    Some(at)
}

fn capitalise(name: &mut [u8]) {
    for word in name.split_mut(|byte| *byte == b'-') {
        word.iter_mut().take(1).for_each(u8::make_ascii_uppercase);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_take_the_chosen_spelling_and_nothing_else_changes() {
        let mut head = b"HTTP/1.1 200 a:b\r\nx-a: 1\r\nx-a: 3\r\netag: etag:\r\ncontent-length: 0\r\n\r\n".to_vec();
        respell(&mut head, b"x-A:1\nETag:etag:\nX-a:3\n:a:b\n");
        assert_eq!(head, b"HTTP/1.1 200 a:b\r\nx-A: 1\r\nX-a: 3\r\nETag: etag:\r\nContent-Length: 0\r\n\r\n");
    }
}
