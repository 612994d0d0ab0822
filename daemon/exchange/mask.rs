//! An export may be read by an agent, so withheld text stays masked in it.

use crate::memory::{Entity, Entry, Record, Revision};

const MASK: &str = "[withheld]";

/// Keeps of a withheld entry only what is not free text.
pub fn entry(entry: Entry) -> Entry {
    match entry {
        _ if !entry.is_withheld() => entry,
        Entry::Record(record) => {
            let (title, diff, key, value, renamed_from, constraint, stale_when, expires_when) = Default::default();
            let (also, area, tags, changeset, metadata, agent, session, commit, branch) = Default::default();
            let (entity, reasoning) = (Entity::project(), Some(MASK.into()));
            Entry::Record(Record {
                entity,
                also,
                title,
                reasoning,
                diff,
                key,
                value,
                renamed_from,
                constraint,
                stale_when,
                expires_when,
                area,
                tags,
                changeset,
                metadata,
                agent,
                session,
                commit,
                branch,
                ..record
            })
        }
        Entry::Revision(revision) => {
            let mask = |text: Option<String>| text.map(|_| MASK.to_owned());
            Entry::Revision(Revision {
                entity: Entity::project(),
                reasoning: mask(revision.reasoning),
                title: mask(revision.title),
                area: mask(revision.area),
                tags: revision.tags.map(|_| Vec::new()),
                agent: None,
                session: None,
                commit: None,
                ..revision
            })
        }
    }
}
