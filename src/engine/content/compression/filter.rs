//! Which media types are worth compressing.

/// Text and the like. `*` stands for any start or any end.
const DEFAULT_TYPES: &[&str] = &[
    "text/*",
    "application/json",
    "*+json",
    "*+xml",
    "*+yaml",
    "application/javascript",
    "application/x-javascript",
    "application/xml",
    "application/wasm",
    "application/x-ndjson",
    "application/jsonl",
    "application/graphql",
    "application/yaml",
    "application/toml",
    "application/rtf",
    "application/x-sh",
    "application/x-www-form-urlencoded",
    "application/vnd.ms-fontobject",
    "font/ttf",
    "font/otf",
    "image/bmp",
    "image/x-icon",
    "image/vnd.microsoft.icon",
];

pub fn is_compressible(content_type: &[u8]) -> bool {
    matches_any(content_type, DEFAULT_TYPES)
}

pub fn matches_any(content_type: &[u8], patterns: &[impl AsRef<str>]) -> bool {
    let essence = content_type.split(|byte| *byte == b';').next().unwrap_or_default().trim_ascii();
    patterns.iter().any(|pattern| {
        let (part, wanted) = match pattern.as_ref().as_bytes() {
            [b'*', end @ ..] => (essence.len().checked_sub(end.len()).map(|start| &essence[start..]), end),
            [start @ .., b'*'] => (essence.get(..start.len()), start),
            whole => (Some(essence), whole),
        };
        part.is_some_and(|part| part.eq_ignore_ascii_case(wanted))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_compressible_and_media_is_not() {
        for text in ["text/html; charset=utf-8", "Application/JSON", "image/svg+xml", "application/ld+json ;a=b"] {
            assert!(is_compressible(text.as_bytes()), "{text}");
        }
        for other in ["image/png", "application/octet-stream; x=+json", "font/woff2", "application/json5x", "text", ""]
        {
            assert!(!is_compressible(other.as_bytes()), "{other}");
        }
    }
}
