//! Tying the commits that are made in a worktree to the records that were made there.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tokio::task::block_in_place;

use super::Progress;
use crate::exchange::commits;
use crate::fault::{Fault, Quoted, Result};
use crate::memory::{Action, Age, Entity, Entry, Filter, GIT, Id, Known, Revision, Status, Time};
use crate::now;
use crate::repo::position::{Move, Step};
use crate::repo::{Work, history};
use crate::service::Context;
use crate::store::{Note, Pending};

/// A commit that comes later than this is other work on the same file.
const LINK_WINDOW: Age = Age::days(7);

/// The commits that the user made since the last look, and those that an amendment replaced.
#[derive(Default)]
pub(super) struct Made {
    pub commits: HashSet<String>,
    /// By the commit that replaced it.
    pub amended: HashMap<String, String>,
}

impl Context {
    pub(super) async fn follow_moves(
        &self,
        mut moves: Vec<Move>,
        before: &Progress,
        has_no_reflog: bool,
    ) -> Result<Made> {
        let (root, position) = (self.root(), self.view().position.clone());
        if let Some(head) = position.head.as_ref().filter(|_| has_no_reflog && before.branch == position.branch) {
            let range: Vec<String> =
                [head.clone()].into_iter().chain(before.head.iter().map(|last| format!("^{last}"))).collect();
            let new = block_in_place(|| history::commits(&self.checkout.root, &["--first-parent", "-50"], &range));
            moves = new.into_iter().flatten().map(|commit| Move { commit: commit.hash, step: Step::Commit }).collect();
        }
        let (mut made, mut branch, mut last) = (Made::default(), before.branch.clone(), before.head.clone());
        for Move { commit, step } in moves {
            let replaced = last.replace(commit.clone()).filter(|_| step == Step::Amend);
            let mut notes = Vec::new();
            match step {
                Step::Switch(to) => branch = to,
                Step::Rename { from, to } => {
                    let rename = |name: &mut Option<String>| {
                        *name = name.take().map(|name| if name == from { to.clone() } else { name })
                    };
                    rename(&mut branch);
                    notes = self.rework(|_, origin| rename(&mut origin.branch)).await?;
                }
                Step::Commit | Step::Amend | Step::Rework => {
                    let mut linked = Vec::new();
                    if step != Step::Rework {
                        let seqs = self.plain().awaiting(&root, now().minus(LINK_WINDOW)).await?;
                        let mut records = self.plain().excerpt(&seqs).await?.pick(&seqs);
                        // What was said on another branch waits for a commit there, unless that branch has none.
                        let unmerged = self.aside_from(&branch).await?;
                        records.retain(|known| {
                            (known.record.commit.is_none() || known.record.commit == replaced)
                                && !unmerged.contains(&known.record.id)
                        });
                        linked = self.link_commit(&commit, records, false).await?;
                        made.commits.insert(commit.clone());
                        made.amended.extend(replaced.clone().map(|replaced| (commit.clone(), replaced)));
                    }
                    let is_linked = |id: &Id| linked.iter().any(|known| known.record.id == *id);
                    let carry = self.rework(|id, origin| {
                        if is_linked(id) || (origin.root.as_ref() == Some(&root) && origin.branch == branch) {
                            let was_replaced =
                                origin.work.as_ref().is_some_and(|work| Some(&work.commit) == replaced.as_ref());
                            if step != Step::Rework && (origin.awaits_commit || was_replaced || is_linked(id)) {
                                origin.work = Some(Work { commit: commit.clone(), tip: commit.clone() });
                                (origin.awaits_commit, origin.branch) = (false, branch.clone());
                            }
                            origin.work.iter_mut().for_each(|work| work.tip = commit.clone());
                        }
                    });
                    notes = carry.await?;
                    notes.push(Note::awaiting_none(&root, now().minus(LINK_WINDOW)));
                }
                Step::Other => {}
            }
            if !notes.is_empty() {
                self.daemon.store.note(notes).await?;
            }
        }
        Ok(made)
    }

    /// Links a commit by hand, to the records since a time that have none.
    pub async fn backfill(&self, commit: &str, since: Time, all: bool) -> Result<(String, Vec<Arc<Known>>)> {
        let hash = block_in_place(|| history::resolve(&self.checkout.root, commit)).ok_or_else(|| {
            Fault::not_found(format!("{} is not a commit of this repository", Quoted(commit)))
                .hint("`git log` lists them")
        })?;
        let mut records = self.plain().latest(&Filter { since: Some(since), ..Filter::default() }, 10_000).await?;
        records.retain(|known| known.record.commit.is_none() && !known.global && known.unmerged.is_none());
        let seqs: Vec<u64> = self.link_commit(&hash, records, all).await?.iter().map(|known| known.seq).collect();
        Ok((hash, self.reader(None).excerpt(&seqs).await?.pick(&seqs)))
    }

    /// Links `all` of the records, or those whose entities the commit touches. Returns them.
    async fn link_commit(&self, commit: &str, mut records: Vec<Arc<Known>>, all: bool) -> Result<Vec<Arc<Known>>> {
        records.retain(|known| known.status != Status::Forgotten);
        if !all && !records.is_empty() {
            let wants_things = records.iter().any(|known| !known.record.is_about_code());
            let (files, things) = block_in_place(|| self.touched_by(commit, wants_things));
            let is_touched = |entity: &Entity| {
                let file = entity.as_str().split("::").next().unwrap_or_default();
                !entity.is_project()
                    && (files.iter().any(|path| {
                        path.strip_prefix(file).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                    }) || things.iter().any(|thing| entity.covers(thing)))
            };
            records.retain(|known| known.record.entities().any(is_touched));
        }
        if records.is_empty() {
            return Ok(records);
        }
        let link = |known: &Arc<Known>| {
            let id = Id::derived(&["link", known.record.id.as_str(), commit]);
            let revision = Revision {
                agent: Some(GIT.into()),
                commit: Some(commit.into()),
                after: known.revisions.last().map(|(_, previous)| previous.id.clone()),
                ..Revision::of(&known.record, id, Action::Link)
            };
            Pending::new(self.project(), Entry::Revision(revision))
        };
        let anchors = Note::anchors(self.project(), &self.anchor_to(commit, &records).await?);
        self.daemon.store.append_with(records.iter().map(link).collect(), vec![anchors]).await?;
        Ok(records)
    }

    /// A commit's files, and the columns, dependencies and the like that it adds or removes. It blocks.
    fn touched_by(&self, commit: &str, wants_things: bool) -> (Vec<String>, Vec<Entity>) {
        let changes = history::changes(&self.checkout.root, &[commit], false).remove(commit).unwrap_or_default();
        let effects =
            if wants_things { commits::effects(&changes, &self.texts_of(&changes)) } else { Default::default() };
        let names = effects.added.iter().chain(&effects.removed).flat_map(|thing| &thing.names);
        let things = names.filter(|name| !changes.iter().any(|change| change.path == **name));
        let things = things.filter_map(|name| name.parse().ok()).collect();
        (changes.into_iter().map(|change| change.path).collect(), things)
    }
}
