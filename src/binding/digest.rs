//! SHA-1 for entity tags. node:crypto takes longer to set a digest up than to make that of a small body.

use super::plain::Plain;
use super::values::{Source, collect};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use napi::Result;
use sha1::{Digest, Sha1};

// d.ts: export function sha1(body: Source): string
/// The digest is in base64 without padding.
pub struct Sha1Call;

impl Plain<1> for Sha1Call {
    type Output = String;

    fn call([body]: [Source; 1]) -> Result<String> {
        Ok(STANDARD_NO_PAD.encode(Sha1::digest(collect(|bytes| body.append(bytes))?)))
    }
}
