//! What each request does, in the rules' own types.

mod doctor;
mod follow;
mod projects;
mod read;
mod revise;
mod search;
mod write;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;

pub use doctor::Check;
pub use follow::{Cursor, Scanned};
pub use projects::{Overview, ProjectSummary};
pub use read::{Blame, Wanted};
pub use revise::Change;
pub use search::Found;
pub use write::Receipt;

use crate::delivery::Sessions;
use crate::fault::Result;
use crate::meaning::Meaning;
use crate::memory::Time;
use crate::memory::session::{Details, EventKind};
use crate::repo::{Changes, Checkout, Projects, Watcher};
use crate::settings::{Settings, SettingsFiles};
use crate::store::{Project, ProjectKey, Reader, Store};

pub struct Daemon {
    pub store: Store,
    pub meaning: Meaning,
    pub projects: Projects,
    pub sessions: Sessions,
    pub changes: Changes,
    pub settings: SettingsFiles,
    pub watcher: Watcher,
    pub socket: PathBuf,
    pub stop: CancellationToken,
}

/// Everything that a request says about who sent it.
#[derive(Default)]
pub struct Caller {
    pub folder: String,
    pub home: Option<String>,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub process: Option<u32>,
    pub flags: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
}

/// One request's view of the daemon.
pub struct Context {
    pub daemon: Arc<Daemon>,
    pub caller: Caller,
    pub checkout: Checkout,
    pub settings: Settings,
    /// The tool that the request counts as a use of, in the statistics.
    pub tool: Option<&'static str>,
    /// Empty for a project that the store has never heard of. Reading does not make it one.
    project: OnceLock<Project>,
}

impl Context {
    pub async fn enter(daemon: &Arc<Daemon>, caller: Caller) -> Result<Context> {
        let checkout = Checkout::locate(&caller.folder, caller.home.as_deref())?;
        let settings = daemon.settings.resolve(&caller.flags, &caller.environment, &checkout.config_file())?;
        let project = daemon.projects.find(&daemon.store, &checkout).await?.map_or_else(OnceLock::new, OnceLock::from);
        Ok(Context { daemon: daemon.clone(), caller, checkout, settings, tool: None, project })
    }

    pub fn project(&self) -> ProjectKey {
        self.project.get().map_or(ProjectKey::NONE, |project| project.key)
    }

    /// The log to write to: the user's global one, or the project's, which is made if need be.
    pub async fn log_for(&self, global: bool) -> Result<ProjectKey> {
        if global {
            return Ok(ProjectKey::GLOBAL);
        }
        if self.project.get().is_none() {
            self.project.set(self.daemon.projects.register(&self.daemon.store, &self.checkout).await?).ok();
        }
        Ok(self.project())
    }

    pub fn reader(&self, as_of: Option<Time>) -> Reader<'_> {
        self.daemon.store.reader(self.project(), as_of)
    }
}

impl Drop for Context {
    /// The use is noted last, since it may be the one that makes the project.
    fn drop(&mut self) {
        if let Some(tool) = self.tool {
            self.note(EventKind::Call, tool, Details::default());
        }
    }
}
