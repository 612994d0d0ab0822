//! The last fault of a hook. A hook says nothing of one, so it is left in a file for `doctor`.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::time::Duration;

use decide::Home;

const FILE: &str = "hook-fault";
const REMEMBERED: Duration = Duration::from_secs(24 * 60 * 60);

pub fn leave(fault: &str) -> io::Result<()> {
    let home = Home::locate().map_err(io::Error::other)?;
    DirBuilder::new().recursive(true).mode(0o700).create(home.folder())?;
    let mut file =
        File::options().write(true).create(true).truncate(true).mode(0o600).open(home.folder().join(FILE))?;
    write!(file, "at {} UTC, {fault}", jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M"))
}

pub fn latest(home: &Home) -> Option<String> {
    let path = home.folder().join(FILE);
    let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
    fs::read_to_string(path).ok().filter(|_| age < REMEMBERED)
}
