use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::locked;

/// Reports changed files in a few folders. Its events are hints: nothing may be wrong without them.
#[derive(Clone)]
pub struct Watcher(Arc<Mutex<Result<RecommendedWatcher, String>>>);

impl Watcher {
    pub fn start() -> (Watcher, UnboundedReceiver<PathBuf>) {
        let (sender, changes) = unbounded_channel();
        let forward = move |event: notify::Result<Event>| {
            for path in event.into_iter().flat_map(|event| event.paths) {
                sender.send(path).ok();
            }
        };
        // The store may be in a watched folder, and where closing can be seen, its writes need not be.
        let written = if cfg!(target_os = "linux") { EventKindMask::ACCESS_CLOSE } else { EventKindMask::MODIFY_DATA };
        let kinds = EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME | written;
        let watcher = RecommendedWatcher::new(forward, Config::default().with_event_kinds(kinds));
        let watcher = watcher
            .map_err(|error| error.to_string())
            .inspect_err(|error| tracing::warn!("cannot watch files: {error}"));
        (Watcher(Arc::new(Mutex::new(watcher))), changes)
    }

    /// Watches the files directly in `folder`, if it exists.
    pub fn watch(&self, folder: &Path) {
        if let Ok(watcher) = &mut *locked(&self.0)
            && folder.is_dir()
            && let Err(error) = watcher.watch(folder, RecursiveMode::NonRecursive)
        {
            tracing::warn!("cannot watch {}: {error}", folder.display());
        }
    }

    /// Why nothing is being watched.
    pub fn problem(&self) -> Option<String> {
        locked(&self.0).as_ref().err().cloned()
    }
}
