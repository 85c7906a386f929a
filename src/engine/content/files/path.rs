//! From what a client or a handler names to a path under a root, without asking the disk.
//!
//! A result is empty or a series of `/name`, in which no name can step up, hold a separator, or
//! mean something special to the system. Symbolic links are the business of [`disk`](super::disk).

use percent_encoding::percent_decode;
use std::borrow::Cow;

const MAX_LENGTH: usize = 4096;

/// Decodes each segment once. `None` for a path that is never served.
pub fn from_url(path: &[u8], allows_dotfiles: bool) -> Option<String> {
    let is_escape = |at: usize| path.get(at + 1..at + 3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    if !memchr::memchr_iter(b'%', path).all(is_escape) {
        return None;
    }
    let segments = path.split(|byte| *byte == b'/');
    join(segments.map(|segment| percent_decode(segment).decode_utf8().ok()), path.len(), allows_dotfiles)
}

/// The same for a name that is not encoded.
pub fn from_name(name: &str, allows_dotfiles: bool) -> Option<String> {
    join(name.split(std::path::is_separator).map(|segment| Some(segment.into())), name.len(), allows_dotfiles)
}

fn join<'a>(
    segments: impl Iterator<Item = Option<Cow<'a, str>>>,
    size: usize,
    allows_dotfiles: bool,
) -> Option<String> {
    let mut path = String::with_capacity(size + 1);
    for segment in segments {
        match &*segment? {
            "" | "." => {}
            ".." => return None,
            name if name.starts_with('.') && !allows_dotfiles && name != ".well-known" => return None,
            name if name.bytes().any(|byte| matches!(byte, b'/' | b'\\' | 0)) => return None,
            name if cfg!(windows) && is_special_on_windows(name, allows_dotfiles) => return None,
            name => path.extend(["/", name]),
        }
    }
    (path.len() <= MAX_LENGTH).then_some(path)
}

/// Drives, streams, devices, and the other spellings that Windows has for a name.
fn is_special_on_windows(name: &str, allows_dotfiles: bool) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    // The short name of a dotfile has no dot, as in `ENV~1`.
    let is_short = stem.len() <= 8 && stem.rsplit_once('~').is_some_and(|(_, count)| count.parse::<u32>().is_ok());
    name.contains(':')
        || name.ends_with(['.', ' '])
        || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric))
        || (is_short && !allows_dotfiles)
}

/// An absolute path as Node's `fs` gives it to the system. Without its `\\?\`, Windows would drop a
/// name's closing dots and spaces, and take some names for devices.
pub fn for_system(path: &str) -> Cow<'_, str> {
    if cfg!(windows) && !path.is_empty() { verbatim(path).into() } else { path.into() }
}

/// Windows tidies nothing in such a path, so each separator must be one backslash.
fn verbatim(path: &str) -> String {
    let path = path.replace('/', r"\");
    let (prefix, rest) = match path.get(..4) {
        Some(r"\\?\" | r"\\.\") => (r"\\?", &path[4..]),
        _ if path.starts_with(r"\\") => (r"\\?\UNC", &path[..]),
        _ => (r"\\?", &path[..]),
    };
    let names = rest.split('\\').filter(|name| !name.is_empty());
    // Without a closing backslash, a drive is the volume and not its top folder.
    let end = path.ends_with('\\').then_some("");
    [prefix].into_iter().chain(names).chain(end).collect::<Vec<_>>().join(r"\")
}

#[cfg(test)]
mod tests {
    use super::*;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use std::path::{Component, Path};

    #[test]
    fn no_mix_of_dots_separators_and_escapes_leaves_the_root_or_shows_a_dotfile() {
        let pieces = ["/", "/", "/", ".", "..", "%2e", "%2F", "%5c", "\\", "%00", "%25", "%c0%ae", "%", "a", "b"];
        let mut random = fastrand::Rng::with_seed(2);
        let mut served = 0;
        for _ in 0..20_000 {
            let url: String = (0..random.usize(1..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let Some(path) = from_url(url.as_bytes(), false) else { continue };
            served += 1;
            assert!(!path.contains(['\\', '\0']) && !path.contains("/.") && !path.contains("//"), "{url}");
            assert!(Path::new(&path).components().skip(1).all(|part| matches!(part, Component::Normal(_))), "{url}");
        }
        assert!(served > 1000);
    }

    #[test]
    fn an_encoded_name_comes_back_as_it_was() {
        let letters: Vec<_> = "a%2e5 +東é#".chars().collect();
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..2000 {
            let name: String = (0..random.usize(1..9)).map(|_| letters[random.usize(..letters.len())]).collect();
            let url = format!("/{}x", utf8_percent_encode(&name, NON_ALPHANUMERIC));
            assert_eq!(from_url(url.as_bytes(), false), Some(format!("/{name}x")));
        }
    }

    #[test]
    fn of_dotfiles_only_well_known_is_served_unless_all_are() {
        assert_eq!(from_name(".well-known//a", false).as_deref(), Some("/.well-known/a"));
        assert_eq!(from_name(".well-known/.key", false), None);
        assert_eq!(from_name("./.git/config", true).as_deref(), Some("/.git/config"));
        assert_eq!(from_name("a/../b", true), None);
    }

    #[test]
    fn a_verbatim_path_has_its_prefix_once_and_only_single_backslashes() {
        for (path, expected) in [
            (r"C:\site/css/a.css.", r"\\?\C:\site\css\a.css."),
            (r"C:\", r"\\?\C:\"),
            (r"C:\/nul", r"\\?\C:\nul"),
            (r"\\?\C:\site/a", r"\\?\C:\site\a"),
            (r"\\.\C:\site", r"\\?\C:\site"),
            (r"\\host\share\/a", r"\\?\UNC\host\share\a"),
            (r"\\?\UNC\host\share/a", r"\\?\UNC\host\share\a"),
            (r"C:\東京", r"\\?\C:\東京"),
        ] {
            assert_eq!(verbatim(path), expected);
        }
    }

    #[test]
    fn devices_streams_and_aliases_are_special_on_windows() {
        for name in ["C:", "a.txt::$DATA", "nul", "Com1.txt", "secret.", ".. ", "ENV~1"] {
            assert!(is_special_on_windows(name, false), "{name}");
        }
        for name in ["console.js", "com10", "vendors~main.js"] {
            assert!(!is_special_on_windows(name, false), "{name}");
        }
    }
}
