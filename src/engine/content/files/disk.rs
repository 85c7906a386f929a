//! Every call to the file system. All of them may block, but those whose names end in `_now`.

use super::path::for_system;
use super::spelling;
use std::fs::{File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// What tells one version of a file from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub is_directory: bool,
    pub size: u64,
    /// Since 1970, as is `changed`.
    pub modified: Duration,
    /// Moves with every write, even one that puts `modified` back.
    changed: Duration,
    /// Device and inode, or the time of creation where there are none.
    identity: (u64, u64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let modified = since_1970(metadata.modified());
        #[cfg(unix)]
        let (changed, identity) = {
            use std::os::unix::fs::MetadataExt;
            (
                Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32),
                (metadata.dev(), metadata.ino()),
            )
        };
        #[cfg(not(unix))]
        let (changed, identity) = (modified, (0, since_1970(metadata.created()).as_nanos() as u64));
        Self { is_directory: metadata.is_dir(), size: metadata.len(), modified, changed, identity }
    }

    /// Whether the bytes that `earlier` had are taken to be there still: it is the same file,
    /// untouched or longer.
    pub fn continues(&self, earlier: &Self) -> bool {
        self.identity == earlier.identity
            && (self.size > earlier.size || (self.size == earlier.size && self.modified == earlier.modified))
    }

    /// File times move in ticks, so a write that soon follows another may leave the stamp as it is.
    pub fn may_hide_a_write(&self) -> bool {
        let has_whole_seconds = self.changed.subsec_nanos() == 0;
        let tick = Duration::from_millis(if has_whole_seconds { 2000 } else { 20 });
        since_1970(Ok(SystemTime::now())).abs_diff(self.changed) < tick
    }

    /// A number that JavaScript holds exactly.
    pub fn version(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish() >> 11
    }
}

fn since_1970(time: io::Result<SystemTime>) -> Duration {
    time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default()
}

pub enum Found {
    File(File, Stamp),
    Directory(Stamp),
    /// Also what lies outside the root or is misspelt, and what is neither a file nor a folder.
    Nothing,
}

/// Follows symbolic links, as long as they end under `root`. The part of `path` under `root` must be
/// spelt as on the disk. An empty root confines nothing.
pub fn open(root: &str, path: &str) -> io::Result<Found> {
    let (root, path) = (&*for_system(root), &*for_system(path));
    let find = || {
        let real = Path::new(path).canonicalize()?;
        let is_allowed = root.is_empty()
            || (real.starts_with(Path::new(root).canonicalize()?)
                && spelling::is_exact_under(root.as_ref(), path.as_ref())?);
        if !is_allowed {
            return Ok(Found::Nothing);
        }
        let metadata = real.metadata()?;
        if !metadata.is_file() {
            return Ok(if metadata.is_dir() { Found::Directory(Stamp::of(&metadata)) } else { Found::Nothing });
        }
        let file = open_resolved(&real)?;
        let metadata = file.metadata()?;
        Ok(if metadata.is_file() { Found::File(file, Stamp::of(&metadata)) } else { Found::Nothing })
    };
    find().or_else(|error| if means_missing(&error) { Ok(Found::Nothing) } else { Err(error) })
}

/// What is at `path`. Unlike `open` and `stamp_now`, it needs no descriptor.
pub fn stamp(path: &str) -> io::Result<Option<Stamp>> {
    match Path::new(&*for_system(path)).metadata() {
        Err(error) if means_missing(&error) => Ok(None),
        metadata => Ok(Some(Stamp::of(&metadata?))),
    }
}

pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    #[cfg(unix)]
    const CODES: [i32; 2] = [libc::EMFILE, libc::ENFILE];
    /// ERROR_TOO_MANY_OPEN_FILES.
    #[cfg(not(unix))]
    const CODES: [i32; 1] = [4];
    error.raw_os_error().is_some_and(|code| CODES.contains(&code))
}

fn means_missing(error: &io::Error) -> bool {
    #[cfg(unix)]
    const LOOP_OF_LINKS: i32 = libc::ELOOP;
    /// ERROR_CANT_RESOLVE_FILENAME.
    #[cfg(not(unix))]
    const LOOP_OF_LINKS: i32 = 1921;
    use ErrorKind::*;
    error.raw_os_error() == Some(LOOP_OF_LINKS)
        || matches!(error.kind(), NotFound | NotADirectory | InvalidFilename | InvalidInput)
}

/// Refuses a link or a pipe that has been put in the path since it was resolved.
#[cfg(unix)]
fn open_resolved(path: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY;
    #[cfg(target_os = "linux")]
    match rustix::fs::openat2(rustix::fs::CWD, path, flags, Mode::empty(), rustix::fs::ResolveFlags::NO_SYMLINKS) {
        // An old kernel, or a sandbox that does not know the call.
        Err(rustix::io::Errno::NOSYS | rustix::io::Errno::PERM) => {}
        opened => return Ok(opened?.into()),
    }
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

#[cfg(not(unix))]
fn open_resolved(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// What is at `path`, if the kernel can say so from memory.
#[cfg(target_os = "linux")]
pub fn stamp_now(path: &str) -> Option<Option<Stamp>> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
    use rustix::io::Errno;
    match rustix::fs::openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::CACHED) {
        Ok(place) => stamp_open_now(&place.into()).map(Some),
        Err(error) => matches!(error, Errno::NOENT | Errno::NOTDIR).then_some(None),
    }
}

#[cfg(not(target_os = "linux"))]
pub fn stamp_now(_: &str) -> Option<Option<Stamp>> {
    None
}

/// The same for a file that is open.
#[cfg(target_os = "linux")]
pub fn stamp_open_now(file: &File) -> Option<Stamp> {
    use rustix::fs::{AtFlags, FileType, StatxFlags, StatxTimestamp};
    let facts =
        rustix::fs::statx(file, c"", AtFlags::EMPTY_PATH | AtFlags::STATX_DONT_SYNC, StatxFlags::BASIC_STATS).ok()?;
    let time = |time: StatxTimestamp| Duration::new(time.tv_sec.max(0) as u64, time.tv_nsec);
    Some(Stamp {
        is_directory: FileType::from_raw_mode(facts.stx_mode.into()) == FileType::Directory,
        size: facts.stx_size,
        modified: time(facts.stx_mtime),
        changed: time(facts.stx_ctime),
        identity: (rustix::fs::makedev(facts.stx_dev_major, facts.stx_dev_minor), facts.stx_ino),
    })
}

#[cfg(not(target_os = "linux"))]
pub fn stamp_open_now(_: &File) -> Option<Stamp> {
    None
}

/// Fills `buffer`, or fails.
pub fn read(file: &File, buffer: &mut [u8], position: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_exact_at(file, buffer, position);
    #[cfg(not(unix))]
    {
        use std::io::{Read, Seek, SeekFrom};
        let mut file = file;
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(buffer)
    }
}

/// Reads what the kernel has in memory, which may be nothing.
#[cfg(target_os = "linux")]
pub fn read_now(file: &File, buffer: &mut [u8], position: u64) -> usize {
    let flags = rustix::io::ReadWriteFlags::NOWAIT;
    rustix::io::preadv2(file, &mut [io::IoSliceMut::new(buffer)], position, flags).unwrap_or(0)
}

#[cfg(not(target_os = "linux"))]
pub fn read_now(_: &File, _: &mut [u8], _: u64) -> usize {
    0
}
