//! Reads and writes the user's files without changing anything about them but their text.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

const BOM: &str = "\u{feff}";

/// The real path of a file that need not exist. Writing there keeps a symlink, and two names for one file meet.
pub(super) fn resolve(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match fs::canonicalize(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { bail!(error) };
            match fs::read_link(&path) {
                Ok(target) => resolve(&folder.join(target)),
                Err(_) => Ok(resolve(folder)?.join(name)),
            }
        }
        resolved => Ok(resolved?),
    }
}

/// `None` when there is no such file.
pub(super) fn read(path: &Path) -> Result<Option<String>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        found => ensure!(found?.is_file(), "it is not a regular file"),
    }
    Ok(Some(String::from_utf8(fs::read(path)?).context("it is not UTF-8")?))
}

/// The text without a BOM, or nothing when the file cannot be read.
pub(super) fn peek(path: &Path) -> String {
    plain(&read(path).ok().flatten().unwrap_or_default()).to_owned()
}

pub(super) fn plain(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// Lets `change` work on text without a BOM or CRLF, and puts them back. Mixed line endings pass through as they are.
pub(super) fn edit(text: &str, change: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let bom = if text.starts_with(BOM) { BOM } else { "" };
    let text = plain(text);
    let crlf = text.contains("\r\n") && text.matches("\r\n").count() == text.matches('\n').count();
    let changed = if crlf { change(&text.replace("\r\n", "\n"))?.replace('\n', "\r\n") } else { change(text)? };
    Ok(format!("{bom}{changed}"))
}

/// Replaces the file at a resolved path in one step, keeping its mode.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mode = fs::metadata(path).ok().map(|old| old.permissions());
    // The umask narrows the mode at creation, as it should for a new file.
    let at_creation = mode.clone().unwrap_or(Permissions::from_mode(0o666));
    let mut file = tempfile::Builder::new().permissions(at_creation).tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Some(mode) = mode {
        file.as_file().set_permissions(mode)?;
    }
    file.as_file().sync_all()?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}
