//! Compression's settings and terms, as they cross.

use crate::engine::channel::protocol::NO_COMPRESSION;
use crate::engine::content::compression::{Coding, Settings, Terms};
use napi::{Error, Result};
use napi_derive::napi;

// d.ts: export type Encoding = (typeof import('./protocol').ENCODINGS)[number]

#[napi(object, object_to_js = false)]
pub struct CompressionOptions {
    #[napi(ts_type = "Encoding[]")]
    pub encodings: Vec<String>,
    pub threshold: u32,
    pub types: Option<Vec<String>>,
}

impl CompressionOptions {
    pub(super) fn into_settings(self) -> Result<Settings> {
        Ok(Settings { codings: codings(&self.encodings)?, threshold: self.threshold.into(), types: self.types })
    }
}

pub(super) fn codings(names: &[String]) -> Result<Vec<Coding>> {
    let unknown = |name| Error::from_reason(format!("{name:?} is not an encoding"));
    names.iter().map(|name| Coding::from_name(name.as_bytes()).ok_or_else(|| unknown(name))).collect()
}

/// After `NO_COMPRESSION`, 1 is terms without a coding, and the codings follow.
pub(super) fn pack_terms(terms: Option<Terms>) -> u32 {
    terms.map_or(NO_COMPRESSION, |terms| terms.coding.map_or(1, |coding| 2 + coding as u32))
}

pub(super) fn unpack_terms(packed: u32) -> Option<Terms> {
    let coding = packed.checked_sub(2).and_then(|index| Coding::ALL.get(index as usize).copied());
    (packed != NO_COMPRESSION).then_some(Terms { coding, holds_weak_tag: false })
}
