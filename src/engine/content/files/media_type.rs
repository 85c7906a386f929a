//! The Content-Type of a file, from its extension.

use std::path::Path;

/// Text is declared as UTF-8, so that no browser guesses.
pub fn content_type_of(name: &str) -> String {
    let extension = Path::new(name).extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let essence = current_type(&extension.to_ascii_lowercase())
        .or_else(|| mime_guess::from_ext(extension).first_raw())
        .unwrap_or("application/octet-stream");
    if essence.starts_with("text/") { format!("{essence}; charset=utf-8") } else { essence.into() }
}

/// Where mime_guess is behind the registry.
fn current_type(extension: &str) -> Option<&'static str> {
    Some(match extension {
        "js" | "mjs" | "cjs" => "text/javascript",
        "map" => "application/json",
        "jsonl" | "ndjson" => "application/x-ndjson",
        "md" | "markdown" => "text/markdown",
        "yaml" | "yml" => "application/yaml",
        "xml" => "application/xml",
        "woff" => "font/woff",
        "otf" => "font/otf",
        "m3u8" => "application/vnd.apple.mpegurl",
        "ts" => "video/mp2t",
        "m4a" => "audio/mp4",
        "gz" => "application/gzip",
        "zst" => "application/zstd",
        _ => return None,
    })
}
