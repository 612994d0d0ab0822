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
use std::sync::{Arc, Mutex, OnceLock};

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
use crate::fresh::Freshness;
use crate::locked;
use crate::meaning::Meaning;
use crate::memory::Time;
use crate::memory::session::{Details, EventKind};
use crate::repo::{Changes, Checkout, Projects, Watcher};
use crate::settings::{Settings, SettingsFiles};
use crate::store::{Project, ProjectKey, Reader, Store};
use crate::sync::{View, Worktrees};

pub struct Daemon {
    pub store: Store,
    pub meaning: Meaning,
    pub projects: Projects,
    pub sessions: Sessions,
    pub changes: Changes,
    pub worktrees: Worktrees,
    pub fresh: Freshness,
    pub settings: SettingsFiles,
    pub watcher: Watcher,
    pub socket: PathBuf,
    pub stop: CancellationToken,
}

/// Everything that a request says about who sent it.
#[derive(Clone, Default)]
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
    /// A hook takes git's last answer where asking again would keep the agent waiting.
    pub is_hook: bool,
    view: Mutex<Arc<View>>,
    changed_files: tokio::sync::OnceCell<Vec<String>>,
}

impl Context {
    pub async fn enter(daemon: &Arc<Daemon>, caller: Caller) -> Result<Context> {
        let checkout = Checkout::locate(&caller.folder, caller.home.as_deref())?;
        let settings = daemon.settings.resolve(&caller.flags, &caller.environment, &checkout.config_file())?;
        let project = daemon.projects.find(&daemon.store, &checkout).await?.map_or_else(OnceLock::new, OnceLock::from);
        let (daemon, (view, changed_files)) = (daemon.clone(), Default::default());
        let context =
            Context { daemon, caller, checkout, settings, tool: None, project, is_hook: false, view, changed_files };
        context.catch_up().await;
        Ok(context)
    }

    /// The same request, for work that may outlive it.
    pub fn detached(&self) -> Context {
        Context {
            daemon: self.daemon.clone(),
            caller: self.caller.clone(),
            checkout: self.checkout.clone(),
            settings: self.settings.clone(),
            tool: None,
            project: self.project.clone(),
            is_hook: false,
            view: Mutex::new(self.view()),
            changed_files: Default::default(),
        }
    }

    pub fn view(&self) -> Arc<View> {
        locked(&self.view).clone()
    }

    pub fn set_view(&self, view: Arc<View>) {
        *locked(&self.view) = view;
    }

    /// The files that this branch has changed, committed or not.
    pub async fn changed_files(&self) -> &[String] {
        self.changed_files.get_or_init(|| self.daemon.changes.on_branch(&self.checkout, self.is_hook)).await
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
            self.register().await?;
            self.catch_up().await;
        }
        Ok(self.project())
    }

    pub async fn register(&self) -> Result<()> {
        self.project.set(self.daemon.projects.register(&self.daemon.store, &self.checkout).await?).ok();
        Ok(())
    }

    /// Reads as this checkout sees things. The code and the lock files speak only of today.
    pub fn reader(&self, as_of: Option<Time>) -> Reader<'_> {
        let reader = self.daemon.store.reader(self.project(), as_of).without(self.view().unmerged.clone());
        if as_of.is_none() { reader.through(self) } else { reader }
    }

    /// The same without the flags that take a look at the worktree.
    pub fn plain(&self) -> Reader<'_> {
        self.daemon.store.reader(self.project(), None).without(self.view().unmerged.clone())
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
