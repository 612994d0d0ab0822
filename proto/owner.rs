//! The lock that makes one process a home's daemon. The library and the daemon both compile this file.
//!
//! It is a POSIX record lock: the kernel frees it when its holder dies, and names the holder to
//! anyone who asks. The file's text only says which build the holder is, and how it was started.

use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{self, Flock, FlockType, Pid, Signal};

pub const LOCK_FILE: &str = "decided.lock";

/// The last word of the file's text when a service manager or a person, and not a client, started the holder.
pub const FOREGROUND: &str = "foreground";

/// Orders daemons: by version and then, as one version can be installed again, by the program's age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Build {
    pub version: [u64; 3],
    pub modified: i64,
}

impl Build {
    /// The build of `program`, taking it to be of this version.
    pub fn of(program: &Path) -> Option<Build> {
        Some(Build { version: parse_version(env!("CARGO_PKG_VERSION"))?, modified: program.metadata().ok()?.mtime() })
    }
}

/// The daemon that holds `lock`, its build, and whether it runs in the foreground.
pub fn describe(lock: &File) -> Option<(Pid, Build, bool)> {
    let mut buffer = [0; 128];
    let length = lock.read_at(&mut buffer, 0).ok()?;
    let mut words = str::from_utf8(&buffer[..length]).ok()?.split_whitespace();
    let pid = Pid::from_raw(words.next()?.parse().ok()?)?;
    let build = Build { version: parse_version(words.next()?)?, modified: words.next()?.parse().ok()? };
    // A new holder may not have replaced its predecessor's text yet.
    (holder(lock)?.pid == Some(pid)).then_some((pid, build, words.next() == Some(FOREGROUND)))
}

fn parse_version(text: &str) -> Option<[u64; 3]> {
    let mut parts = text.split(['.', '-', '+']).map(|part| part.parse().ok());
    Some([parts.next()??, parts.next()??, parts.next()??])
}

/// The lock that another process holds. Its `pid` is `None` when a sandbox hides that process.
pub fn holder(lock: &File) -> Option<Flock> {
    process::fcntl_getlk(lock, &Flock::from(FlockType::WriteLock)).ok()?
}

/// Ends `pid`, the holder of `lock`, and says whether the lock came free of it.
pub fn evict(lock: &File, pid: Pid) -> bool {
    let holds = || holder(lock).is_some_and(|held| held.pid == Some(pid));
    // A daemon that ignores SIGTERM is frozen. Killing it is safe: what it acknowledged is on disk.
    for signal in [Signal::TERM, Signal::KILL] {
        if !holds() || process::kill_process(pid, signal).is_err() {
            break;
        }
        let deadline = Instant::now() + Duration::from_secs(3);
        while holds() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    !holds()
}
