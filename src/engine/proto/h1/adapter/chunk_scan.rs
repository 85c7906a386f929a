//! Finds where a chunked body ends, and so where the next head begins. hyper decodes the body, and
//! refuses all that is malformed in it but a bare line feed among the trailers.

use super::head_scan::BARE_LINE_FEED;
use crate::engine::channel::record::SentHead;

/// Node's limit for the extensions of one chunk.
const MAX_EXTENSION: usize = 16 * 1024;

/// Where an extension stands with its quoted strings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Outside,
    Inside,
    AfterBackslash,
}

impl Quoting {
    fn after(self, byte: &u8) -> Self {
        match (self, byte) {
            (Self::Outside, b'"') | (Self::AfterBackslash, _) => Self::Inside,
            (Self::Inside, b'"') => Self::Outside,
            (Self::Inside, b'\\') => Self::AfterBackslash,
            _ => self,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum ChunkScan {
    /// In the digits of a chunk's size.
    Size(u64),
    /// Past them, and whether the last byte was a carriage return.
    SizeLine(u64, bool),
    /// This far into a chunk's extensions, which are kept from hyper: its limit is for those of the whole body.
    Extension(u64, usize, Quoting),
    /// This much is left of a chunk's data and the line end behind it.
    Data(u64),
    /// In the trailers: the length of the line so far, and whether it ends with a carriage return.
    Trailer(usize, bool),
    Ended,
    Broken(&'static str),
}

impl ChunkScan {
    pub const START: Self = Self::Size(0);

    /// Gives how much of `input` belongs to the body. It stops at its end, and before a fault. With `sent`,
    /// it also stops before extensions, and keeps the trailers.
    pub fn advance(&mut self, input: &[u8], mut sent: Option<&mut SentHead>) -> usize {
        let mut at = 0;
        while let Some(&byte) = input.get(at) {
            let (mut taken, is_return) = (1, byte == b'\r');
            if let (Self::Trailer(..), Some(sent)) = (*self, &mut sent) {
                sent.trailers.push(byte);
            }
            *self = match (*self, byte) {
                (Self::Ended | Self::Broken(_) | Self::Extension(..), _) => break,
                (Self::Size(size) | Self::SizeLine(size, false), b';') if sent.is_some() => {
                    taken = 0;
                    Self::Extension(size, 0, Quoting::Outside)
                }
                (Self::Data(left), _) => {
                    taken = left.min((input.len() - at) as u64);
                    if taken == left { Self::START } else { Self::Data(left - taken) }
                }
                (Self::SizeLine(0, true), b'\n') => Self::Trailer(0, false),
                (Self::SizeLine(size, true), b'\n') => Self::Data(size.saturating_add(2)),
                (Self::Trailer(1, true), b'\n') => Self::Ended,
                (Self::Trailer(_, true), b'\n') => Self::Trailer(0, false),
                (_, b'\n') => {
                    taken = 0;
                    Self::Broken(BARE_LINE_FEED)
                }
                (Self::Size(size), _) => match char::from(byte).to_digit(16) {
                    Some(digit) => Self::Size(size.saturating_mul(16).saturating_add(digit.into())),
                    None if sent.is_some() && !is_return => {
                        taken = 0;
                        Self::Broken("invalid chunk size line")
                    }
                    None => Self::SizeLine(size, is_return),
                },
                (Self::SizeLine(size, _), _) => Self::SizeLine(size, is_return),
                (Self::Trailer(length, _), _) => Self::Trailer(length + 1, is_return),
            };
            at += taken as usize;
        }
        at
    }

    /// Gives how much of `input` is an extension. One whose end a proxy may see elsewhere is refused, as by Node.
    pub fn skip_extension(&mut self, input: &[u8]) -> usize {
        let Self::Extension(size, length, quoting) = *self else { return 0 };
        let end = input.iter().position(|byte| byte.is_ascii_control() && *byte != b'\t');
        let skipped = end.unwrap_or(input.len());
        let quoting = input[..skipped].iter().fold(quoting, Quoting::after);
        *self = match end {
            _ if length + skipped > MAX_EXTENSION => Self::Broken("chunk extensions over limit"),
            Some(at) if input[at] == b'\r' && quoting == Quoting::Outside => Self::SizeLine(size, false),
            Some(_) => Self::Broken("invalid chunk extension"),
            None => Self::Extension(size, length + skipped, quoting),
        };
        skipped
    }
}
