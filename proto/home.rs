//! Where a user's daemon is found.

use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use crate::{Error, ErrorKind};

/// The longest socket path that macOS accepts; Linux takes four bytes more.
const MAX_SOCKET_PATH: usize = 103;

/// The folder that holds one daemon's socket, lock and log.
///
/// It derives from the home folder alone, because some editors withhold `XDG_*` and `TMPDIR` from
/// the programs that they start, and those must meet the same daemon as the user's shell.
#[derive(Clone, Debug)]
pub struct Home {
    folder: PathBuf,
    self_contained: bool,
}

impl Home {
    /// `$DECIDE_HOME`, or else `~/.decide`.
    pub fn locate() -> Result<Home, Error> {
        if let Some(folder) = env::var_os("DECIDE_HOME").filter(|value| !value.is_empty()) {
            return Ok(Home::at(folder));
        }
        let home = env::home_dir().filter(|home| home.is_absolute()).ok_or_else(|| {
            Error::new(ErrorKind::Unavailable, "cannot find your home folder")
                .with_hint("set HOME, or DECIDE_HOME, to an absolute path")
        })?;
        Ok(Home { folder: real_path(&home.join(".decide")), self_contained: false })
    }

    /// A folder that holds the store and the user's settings too, as `DECIDE_HOME` does.
    pub fn at(folder: impl AsRef<Path>) -> Home {
        Home { folder: real_path(folder.as_ref()), self_contained: true }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether the store and the user's settings are in [`folder`](Home::folder) as well.
    pub fn is_self_contained(&self) -> bool {
        self.self_contained
    }

    /// The daemon's Unix socket: in the folder or, when that path is too long, under `/tmp`.
    pub fn socket(&self) -> PathBuf {
        let socket = self.folder.join("decided.sock");
        if socket.as_os_str().len() <= MAX_SOCKET_PATH {
            return socket;
        }
        // FNV-1a: unlike the standard hasher, it is the same in every release.
        let bytes = self.folder.as_os_str().as_bytes();
        let hash = bytes
            .iter()
            .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3));
        let user = rustix::process::geteuid().as_raw();
        PathBuf::from(format!("/tmp/decide-{user}/{hash:016x}.sock"))
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("decided.log")
    }
}

/// Resolves symlinks as far as the path exists, so that every spelling gives one socket.
fn real_path(path: &Path) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    path.ancestors()
        .find_map(|existing| {
            let mut real = existing.canonicalize().ok()?;
            real.extend(path.strip_prefix(existing).ok()?);
            Some(real)
        })
        .unwrap_or(path)
}
