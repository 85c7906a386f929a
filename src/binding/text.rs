//! Bytes as text, in the charsets of the WHATWG Encoding Standard. Nothing is guessed, and nothing is replaced.

use super::values::Source;
use encoding_rs::{Encoding, UTF_8};
use napi::{Env, Error, JsString, Result};
use napi_derive::napi;

/// The Standard has no UTF-32, and would take this mark for that of UTF-16.
const UTF_32LE_BOM: &[u8] = b"\xff\xfe\0\0";

/// The byte order mark's encoding, else the declared one, else UTF-8; and the length of the mark.
fn choose(bytes: &[u8], declared: Option<&str>) -> Result<(&'static Encoding, usize)> {
    let unsupported = |name| Error::from_reason(format!("is in the unsupported charset {name:?}: send UTF-8"));
    match (Encoding::for_bom(bytes), declared) {
        _ if bytes.starts_with(UTF_32LE_BOM) => Err(unsupported("UTF-32")),
        (Some(marked), _) => Ok(marked),
        (None, None) => Ok((UTF_8, 0)),
        (None, Some(label)) => {
            Ok((Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| unsupported(label))?, 0))
        }
    }
}

/// The error's message continues a sentence whose subject is the text.
#[napi(catch_unwind)]
pub fn decode_text(env: &Env, source: Source, declared: Option<String>, reads_bom: bool) -> Result<JsString<'_>> {
    let bytes = source.to_vec()?;
    let (encoding, start) = choose(if reads_bom { &bytes } else { &[] }, declared.as_deref())?;
    let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(&bytes[start..]) else {
        let advice =
            if start == 0 { ": name its true charset in Content-Type" } else { ", as its byte order mark says" };
        return Err(Error::from_reason(format!("is not valid {}{advice}", encoding.name())));
    };
    env.create_string(text)
}

/// The name of the encoding that `decode_text` would use, if it has one.
#[napi(catch_unwind)]
pub fn encoding_of(source: Source, declared: Option<String>) -> Result<Option<&'static str>> {
    Ok(choose(&source.to_vec()?, declared.as_deref()).ok().map(|(encoding, _)| encoding.name()))
}
