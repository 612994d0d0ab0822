//! The last fault of a hook. A hook says nothing of one, so it is left in a file for `doctor`.

use std::ffi::CString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use decide::Home;
use rustix::fs::{Mode, OFlags, mkdir, open};

const FILE: &str = "hook-fault";
const REMEMBERED: Duration = Duration::from_secs(24 * 60 * 60);

pub struct HookFault {
    folder: CString,
    file: CString,
    text: String,
}

impl HookFault {
    pub fn new(text: String) -> Option<HookFault> {
        let (home, name) = (Home::locate().ok()?, |path: &Path| CString::new(path.as_os_str().as_bytes()).ok());
        Some(HookFault { folder: name(home.folder())?, file: name(&home.folder().join(FILE))?, text })
    }

    /// It only makes system calls, so a signal's handler may call it.
    pub fn leave(&self) {
        mkdir(&*self.folder, Mode::RWXU).ok();
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC | OFlags::NONBLOCK;
        let file = open(&*self.file, flags, Mode::RUSR | Mode::WUSR);
        file.and_then(|file| rustix::io::write(file, self.text.as_bytes())).ok();
    }
}

pub fn latest(home: &Home) -> Option<String> {
    let path = home.folder().join(FILE);
    let left = path.metadata().ok()?.modified().ok().filter(|left| left.elapsed().unwrap_or_default() < REMEMBERED)?;
    let time = jiff::Timestamp::try_from(left).ok()?.strftime("%Y-%m-%d %H:%M");
    Some(format!("at {time} UTC, {}", fs::read_to_string(path).ok()?))
}
