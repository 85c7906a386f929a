//! Content codings, and the choice of one from `Accept-Encoding` (RFC 9110, section 12.5.3).

use crate::engine::channel::protocol::ENCODINGS;
use http::HeaderMap;
use http::header::ACCEPT_ENCODING;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    Brotli,
    Zstd,
    Gzip,
    Deflate,
}

impl Coding {
    pub const ALL: [Self; 4] = [Self::Brotli, Self::Zstd, Self::Gzip, Self::Deflate];

    pub fn name(self) -> &'static str {
        ENCODINGS[self as usize]
    }

    pub fn from_name(name: &[u8]) -> Option<Self> {
        let name = if name.eq_ignore_ascii_case(b"x-gzip") { b"gzip" } else { name };
        Self::ALL.into_iter().find(|coding| name.eq_ignore_ascii_case(coding.name().as_bytes()))
    }
}

/// A client's weights, in thousandths. `None` is a coding that it does not mention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Accepted {
    codings: [Option<u16>; 4],
    identity: Option<u16>,
    others: Option<u16>,
}

impl Accepted {
    pub fn of(request: &HeaderMap) -> Self {
        Self::parse(request.get_all(ACCEPT_ENCODING).iter().map(|line| line.as_bytes()))
    }

    /// An item with a malformed weight counts as refused. Of two for one coding, the lower holds.
    pub fn parse<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut accepted = Self::default();
        for item in lines.into_iter().flat_map(|line| line.split(|byte| *byte == b',')) {
            let mut parts = item.split(|byte| *byte == b';').map(<[u8]>::trim_ascii);
            let slot = match parts.next().unwrap_or_default() {
                b"*" => &mut accepted.others,
                name if name.eq_ignore_ascii_case(b"identity") => &mut accepted.identity,
                name => match Coding::from_name(name) {
                    Some(coding) => &mut accepted.codings[coding as usize],
                    None => continue,
                },
            };
            let given = parts.find_map(|part| part.strip_prefix(b"q=").or_else(|| part.strip_prefix(b"Q=")));
            let weight = given.map_or(1000, |text| parse_weight(text).unwrap_or(0));
            *slot = Some(slot.map_or(weight, |earlier| earlier.min(weight)));
        }
        accepted
    }

    /// The coding that the client likes best, with ties going to the first that is offered.
    /// `None` means the body as it is, which is also what a client that refuses everything gets.
    pub fn choose(&self, offered: impl IntoIterator<Item = Coding>) -> Option<Coding> {
        let mut best = None;
        let mut least = self.identity.or(self.others).unwrap_or(0).max(1);
        for coding in offered {
            let weight = self.codings[coding as usize].or(self.others).unwrap_or(0);
            if weight >= least {
                (best, least) = (Some(coding), weight + 1);
            }
        }
        best
    }
}

fn parse_weight(text: &[u8]) -> Option<u16> {
    let weight: f32 = str::from_utf8(text).ok()?.parse().ok()?;
    (0.0..=1.0).contains(&weight).then(|| (weight * 1000.0).round() as u16)
}

#[cfg(test)]
mod tests {
    use super::Coding::*;
    use super::*;

    fn choose(header: &str) -> Option<Coding> {
        Accepted::parse([header.as_bytes()]).choose(Coding::ALL)
    }

    #[test]
    fn weights_decide_and_the_servers_order_breaks_ties() {
        for (header, expected) in [
            ("gzip, deflate, br, zstd", Some(Brotli)),
            ("br;q=0.5, GZIP ; Q=0.8", Some(Gzip)),
            ("x-gzip", Some(Gzip)),
            ("*, br;q=0", Some(Zstd)),
            ("deflate;q=0.001", Some(Deflate)),
            ("gzip;q=0.5, identity", None),
            ("gzip, identity", Some(Gzip)),
            ("gzip, gzip;q=0", None),
            ("gzip;q=high, br;q=2, zstd;q=NaN", None),
            ("*;q=0", None),
            ("", None),
        ] {
            assert_eq!(choose(header), expected, "{header}");
        }
    }

    #[test]
    fn the_choice_is_the_first_offered_of_the_heaviest() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..2000 {
            let mut offered = Coding::ALL;
            random.shuffle(&mut offered);
            let offered = &offered[..random.usize(..=4)];
            let weights = Coding::ALL.map(|_| random.u8(0..=4));
            let mut items = Coding::ALL.map(|c| format!(" {};q={}", c.name(), f32::from(weights[c as usize]) / 4.0));
            random.shuffle(&mut items);
            let expected =
                offered.iter().rev().filter(|c| weights[**c as usize] > 0).max_by_key(|c| weights[**c as usize]);
            let accepted = Accepted::parse([items.join(",").as_bytes()]);
            assert_eq!(accepted.choose(offered.iter().copied()), expected.copied(), "{items:?} {offered:?}");
        }
    }
}
