//! One request's view of one project.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use axum::http::StatusCode;
use decide::{ErrorKind, Unary, message, v1};
use futures_util::future::join_all;

use super::Site;
use super::links::{Links, Query};

/// Stands in an address for the folder that `serve` was started in, while that is no project yet.
pub const HERE: &str = "here";

/// The most that the daemon gives in one reply.
pub const MOST: u32 = 1000;

/// Why there is no page to show.
pub struct Failure {
    pub status: StatusCode,
    pub message: String,
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Into<String>, hint: &str) -> Failure {
        Failure { status, message: message.into(), hint: Some(hint.into()) }
    }
}

impl From<decide::Error> for Failure {
    fn from(error: decide::Error) -> Failure {
        let status = match error.kind() {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Failure { status, message: error.to_string(), hint: error.hint().map(Into::into) }
    }
}

pub type Records = HashMap<String, v1::Record>;

pub struct Visit {
    pub site: Arc<Site>,
    pub projects: Vec<v1::Project>,
    pub project: v1::Project,
    pub status: v1::StatusResponse,
    pub query: Query,
    pub links: Links,
    caller: v1::Caller,
}

impl Visit {
    /// The browser names a project by its id, and the daemon says where that is. No folder comes from the browser.
    pub async fn begin(site: Arc<Site>, key: &str, query: Query) -> Result<Visit, Failure> {
        let projects = site.client.call(v1::ListProjectsRequest::default()).await?.projects;
        let listed = projects.iter().find(|project| project.id.as_deref() == Some(key)).cloned();
        if listed.is_none() && key != HERE {
            let hint = "A project's id is that of one machine's store.";
            return Err(Failure::new(StatusCode::NOT_FOUND, "this machine has no such project", hint));
        }
        let own = (key == HERE || site.own.as_deref() == Some(key)).then_some(&site.caller.folder);
        for folder in own.into_iter().chain(listed.iter().flat_map(|project| &project.folders)) {
            let mut caller = site.caller.clone();
            caller.folder = folder.clone();
            let mut status = match site.client.call(message!(v1::StatusRequest { caller: Some(caller.clone()) })).await
            {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                status => status?,
            };
            // Another repository may have taken the folder since.
            if let Some(project) = status.project.take().filter(|there| key == HERE || there.id.as_deref() == Some(key))
            {
                let home = format!("{}/{}/", site.access.base, project.id.as_deref().unwrap_or(HERE));
                let links = Links { home, as_of: query.owned("as_of") };
                return Ok(Visit { site, projects, project, status, query, links, caller });
            }
        }
        Err(match listed {
            Some(project) => Failure::new(
                StatusCode::NOT_FOUND,
                format!("no checkout of {} is where it was last seen", project.name),
                &format!(
                    "Its records are kept. Run `decidectl status` where it is now, \
                     or `decidectl project link {key}` in any folder."
                ),
            ),
            None => Failure::new(StatusCode::NOT_FOUND, "the folder is gone", "Start `decidectl serve` in another."),
        })
    }

    pub fn caller(&self) -> Option<v1::Caller> {
        Some(self.caller.clone())
    }

    pub fn folder(&self) -> &str {
        &self.caller.folder
    }

    pub fn as_of(&self) -> Option<String> {
        self.links.as_of.clone()
    }

    pub async fn call<R: Unary>(&self, request: R) -> Result<R::Reply, Failure> {
        Ok(self.site.client.call(request).await?)
    }

    /// A field that the page cannot do without.
    pub fn required(&self, name: &str) -> Result<String, Failure> {
        let missing = || {
            Failure::new(StatusCode::BAD_REQUEST, format!("the address has no {name}"), "It may have been cut short.")
        };
        self.query.owned(name).ok_or_else(missing)
    }

    /// How many items to list.
    pub fn limit(&self, usual: u32) -> Result<u32, Failure> {
        let Some(given) = self.query.get("n") else { return Ok(usual) };
        given.parse().ok().filter(|limit| (1..=MOST).contains(limit)).ok_or_else(|| {
            Failure::new(StatusCode::BAD_REQUEST, format!("{given:?} is not a number of items"), "Use 1 to 1,000.")
        })
    }

    /// Those of these ids that exist, each with its revisions. One that is erased, or yet to arrive, is no failure.
    pub async fn show(&self, ids: Vec<&String>) -> Result<Vec<v1::ShowResponse>, Failure> {
        let ids: BTreeSet<String> = ids.into_iter().cloned().collect();
        let ask =
            |id: &String| message!(v1::ShowRequest { caller: self.caller(), id: id.clone(), as_of: self.as_of() });
        let asked: Vec<_> = ids.iter().map(|id| self.site.client.call(ask(id))).collect();
        let mut found = Vec::new();
        for (id, shown) in ids.iter().zip(join_all(asked).await) {
            match shown {
                // The daemon takes an id that it does not have for the start of another.
                Ok(shown) if shown.record.as_ref().is_some_and(|record| record.id == *id) => found.push(shown),
                Err(error) if error.kind() == ErrorKind::Unavailable => return Err(error.into()),
                _ => {}
            }
        }
        Ok(found)
    }

    pub async fn records(&self, ids: Vec<&String>) -> Result<Records, Failure> {
        let records = self.show(ids).await?.into_iter().filter_map(|shown| shown.record);
        Ok(records.map(|record| (record.id.clone(), record)).collect())
    }
}
