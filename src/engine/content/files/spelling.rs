//! Whether a path is spelt as its folders list it. All of this may block.
//!
//! Guards compare the text of a path, but many file systems find one file under many names: in
//! another letter case or Unicode form, by a short name, with a closing dot. Their rules differ, so
//! none is imitated here. A name counts only if its folder lists exactly those bytes.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;

/// `path` must exist.
pub fn is_exact_under(root: &Path, path: &Path) -> io::Result<bool> {
    let Ok(inner) = path.strip_prefix(root) else { return Ok(false) };
    // Windows gives the listed names when it resolves a path.
    if cfg!(windows) && path.canonicalize()? == root.canonicalize()?.join(inner) {
        return Ok(true);
    }
    let mut folder = root.to_path_buf();
    for name in inner {
        if !is_exact(&folder, &name.to_string_lossy())? {
            return Ok(false);
        }
        folder.push(name);
    }
    Ok(true)
}

/// A folder may be huge, so it is listed only if the name can be an alias.
fn is_exact(folder: &Path, name: &str) -> io::Result<bool> {
    let other_case = swap_ascii_case(name);
    let has_letters = other_case != name;
    let may_ignore_case = has_letters
        && !folder.join(other_case).symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    if !may_ignore_case && (has_only_case_aliases(name) || (has_letters && has_no_aliases_but_case(folder))) {
        return Ok(true);
    }
    match is_listed(folder, name.as_ref()) {
        // The folder may be entered but not read.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            Ok(!may_ignore_case && has_no_aliases_but_case(folder))
        }
        listed => listed,
    }
}

fn swap_ascii_case(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() }).collect()
}

/// Not a short name, a stream, a name that is trimmed, or one with another Unicode form.
fn has_only_case_aliases(name: &str) -> bool {
    name.is_ascii() && !name.contains(['~', ':']) && !name.ends_with(['.', ' '])
}

fn is_listed(folder: &Path, name: &OsStr) -> io::Result<bool> {
    for entry in folder.read_dir()? {
        if entry?.file_name() == name {
            return Ok(true);
        }
    }
    Ok(false)
}

/// These file systems compare bytes, except in a folder that is set to ignore case.
#[cfg(target_os = "linux")]
fn has_no_aliases_but_case(folder: &Path) -> bool {
    const EXT4: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794c_7630;
    rustix::fs::statfs(folder).is_ok_and(|facts| [EXT4, XFS, BTRFS, TMPFS, OVERLAY].contains(&(facts.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
fn has_no_aliases_but_case(_: &Path) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_a_file_system_may_rewrite_are_looked_for_in_the_listing() {
        for name in ["PRIVAT~1", "private.", "private ", "a.txt::$DATA", "e\u{301}", "\u{212a}eys", "stra\u{df}e"] {
            assert!(!has_only_case_aliases(name), "{name}");
        }
        assert!(has_only_case_aliases("app.min.js"));
    }

    #[test]
    fn only_the_listed_spelling_of_a_name_is_listed() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        assert!(is_exact_under(folder, &folder.join("src/lib.rs")).unwrap());
        assert!(is_listed(folder, "Cargo.toml".as_ref()).unwrap());
        for alias in ["cargo.toml", "Cargo.toml.", "CARGO~1.TOM"] {
            assert!(!is_listed(folder, alias.as_ref()).unwrap(), "{alias}");
        }
    }
}
