//! Putting a backup in the store's place. No daemon serves meanwhile, and the store need not open.

use std::fs;
use std::path::{Path, PathBuf};

use super::backups::stamped;
use crate::fault::{Fault, Result};
use crate::store::{Store, StoreFile};

/// A backup that has been copied beside the store, brought up to date and checked.
pub struct Ready {
    folder: tempfile::TempDir,
    pub entries: u64,
}

pub async fn prepare(backup: &Path, data: &Path) -> Result<Ready> {
    let folder = tempfile::Builder::new().prefix("restore-").tempdir_in(data).map_err(Fault::io("write in", data))?;
    let copy = StoreFile::in_folder(folder.path());
    if !backup.metadata().map_err(Fault::io("read", backup))?.is_file() {
        return Err(
            Fault::invalid(format!("{} is not a file", backup.display())).hint("name a backup, which ends in .db")
        );
    }
    // By its bytes, since the backup itself may be read-only. One that a restore set aside may have its WAL.
    for (from, to) in StoreFile::at(backup).parts().iter().zip(copy.parts()).take(2).filter(|(from, _)| from.exists()) {
        let copied = fs::File::open(from).and_then(|mut from| std::io::copy(&mut from, &mut fs::File::create(&to)?));
        copied.map_err(Fault::io("copy", from))?;
    }
    let name = copy.path().display().to_string();
    let checked = async {
        let store = Store::open(copy).await?;
        let entries = async { store.check_pages(true).await.and(store.check_chain().await) }.await;
        let shrunk = store.shrink().await;
        store.close().await;
        entries.and_then(|entries| shrunk.map(|()| entries))
    };
    let entries = checked.await.map_err(|fault| {
        let cause = fault.message.trim_start_matches(&name).trim_start_matches(": ");
        Fault::refused(format!("cannot restore {}: {cause}", backup.display()))
            .hint("try another backup; nothing was changed")
    })?;
    Ok(Ready { folder, entries })
}

impl Ready {
    /// The caller holds the locks. Returns where the store that was there is kept.
    pub fn install(self, data: &Path) -> Result<Option<PathBuf>> {
        let (store, copy) = (StoreFile::in_folder(data), StoreFile::in_folder(self.folder.path()));
        let kept = StoreFile::at(&store.backups().join(stamped("before-restore-")));
        let had_one = store.path().exists();
        if had_one {
            fs::create_dir_all(store.backups()).map_err(Fault::io("create", &store.backups()))?;
            // There is a store in place at every moment, so a crash cannot lead to an empty new one.
            fs::hard_link(store.path(), kept.path())
                .or_else(|_| fs::copy(store.path(), kept.path()).map(drop))
                .map_err(Fault::io("keep a copy of", store.path()))?;
        }
        for (from, to) in store.parts().iter().zip(kept.parts()).skip(1).filter(|(from, _)| from.exists()) {
            (if had_one { fs::rename(from, to) } else { fs::remove_file(from) }).map_err(Fault::io("move", from))?;
        }
        fs::File::open(copy.path())
            .and_then(|file| file.sync_all())
            .and_then(|()| fs::rename(copy.path(), store.path()))
            .and_then(|()| fs::File::open(data)?.sync_all())
            .map_err(Fault::io("replace", store.path()))?;
        Ok(had_one.then(|| kept.path().into()))
    }
}
