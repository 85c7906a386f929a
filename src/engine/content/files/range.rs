//! The `Range` header (RFC 9110, section 14).

use std::ops::Range;

/// A header with more ranges than this is ignored.
const MAX_RANGES: usize = 32;

#[derive(Debug, PartialEq, Eq)]
pub enum Selection {
    /// The header is malformed, has another unit, or names parts that lie apart. A server may ignore it.
    Whole,
    /// Never empty, and within the size.
    Part(Range<u64>),
    Unsatisfiable,
}

/// Ranges that touch or overlap are joined into one.
pub fn select(header: &[u8], size: u64) -> Selection {
    let Some(mut ranges) = parse(header, size) else { return Selection::Whole };
    ranges.retain(|range| !range.is_empty());
    ranges.sort_unstable_by_key(|range| range.start);
    let Some(mut joined) = ranges.first().cloned() else {
        // An empty file has no byte to name, and a client that asks for its start wants all of it.
        return if size == 0 { Selection::Whole } else { Selection::Unsatisfiable };
    };
    for range in ranges {
        if range.start > joined.end {
            return Selection::Whole;
        }
        joined.end = joined.end.max(range.end);
    }
    Selection::Part(joined)
}

fn parse(header: &[u8], size: u64) -> Option<Vec<Range<u64>>> {
    let (unit, list) = str::from_utf8(header).ok()?.trim_ascii().split_once('=')?;
    let items = list.split(',').map(str::trim_ascii).filter(|item| !item.is_empty());
    let ranges: Vec<_> = items.take(MAX_RANGES + 1).map(|item| parse_one(item, size)).collect::<Option<_>>()?;
    (unit.eq_ignore_ascii_case("bytes") && (1..=MAX_RANGES).contains(&ranges.len())).then_some(ranges)
}

fn parse_one(item: &str, size: u64) -> Option<Range<u64>> {
    match item.split_once('-')? {
        ("", count) => Some(size.saturating_sub(number(count)?)..size),
        (first, "") => Some(number(first)?..size),
        (first, last) => {
            let (first, last) = (number(first)?, number(last)?);
            (first <= last).then(|| first..last.saturating_add(1).min(size))
        }
    }
}

/// One that is too large to hold lies past the end of any file.
fn number(digits: &str) -> Option<u64> {
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| digits.parse().unwrap_or(u64::MAX))
}

#[cfg(test)]
mod tests {
    use super::Selection::*;
    use super::*;

    #[test]
    fn odd_headers_are_clamped_refused_or_ignored() {
        for (header, expected) in [
            ("BYTES=0-99999999999999999999999", Part(0..100)),
            ("bytes=-1000", Part(0..100)),
            ("bytes=10-19, ,200-", Part(10..20)),
            ("bytes=-0", Unsatisfiable),
            ("bytes=99999999999999999999999-", Unsatisfiable),
            ("bytes=5-4", Whole),
            ("bytes=+1-2", Whole),
            ("bytes=-", Whole),
            ("bytes=", Whole),
            ("lines=1-2", Whole),
            (&format!("bytes={}", "0-1,".repeat(33)), Whole),
        ] {
            assert_eq!(select(header.as_bytes(), 100), expected, "{header}");
        }
        assert_eq!(select(b"bytes=0-", 0), Whole);
    }

    #[test]
    fn a_part_is_exactly_the_bytes_that_were_named() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let size = random.u64(1..20);
            let (mut named, mut items) = (std::collections::BTreeSet::new(), Vec::new());
            for _ in 0..random.usize(1..4) {
                let (first, more) = (random.u64(..25), random.u64(..10));
                let (item, bytes) = match random.u8(..3) {
                    0 => (format!("{first}-{}", first + more), first..first + more + 1),
                    1 => (format!("{first}-"), first..size),
                    _ => (format!("-{more}"), size.saturating_sub(more)..size),
                };
                items.push(item);
                named.extend(bytes.filter(|position| *position < size));
            }
            let expected = match (named.first(), named.last()) {
                (Some(first), Some(last)) if last - first + 1 == named.len() as u64 => Part(*first..last + 1),
                (Some(_), _) => Whole,
                (None, _) => Unsatisfiable,
            };
            assert_eq!(select(format!("bytes={}", items.join(", ")).as_bytes(), size), expected, "{items:?} of {size}");
        }
    }
}
