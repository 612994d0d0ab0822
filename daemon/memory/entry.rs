//! What the log holds. The JSON of these types is the stored format: add fields, never change them.

use std::iter;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Action, Entity, EntityType, Expiry, Flag, Id, Moment, Priority, RecordType, Time};

#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly every entry is a record")]
pub enum Entry {
    Record(Record),
    Revision(Revision),
}

impl Entry {
    pub fn id(&self) -> &Id {
        match self {
            Entry::Record(record) => &record.id,
            Entry::Revision(revision) => &revision.id,
        }
    }

    pub fn created_at(&self) -> Time {
        match self {
            Entry::Record(record) => record.created_at,
            Entry::Revision(revision) => revision.created_at,
        }
    }

    pub fn set_created_at(&mut self, time: Time) {
        match self {
            Entry::Record(record) => record.created_at = time,
            Entry::Revision(revision) => revision.created_at = time,
        }
    }

    /// A hash of what it says, to tell the same entry sent twice from two entries with one id.
    pub fn gist(&self) -> Id {
        match self {
            Entry::Record(record) => record.gist(),
            Entry::Revision(revision) => Id::derived(&[revision.action.as_str(), revision.target.as_str()]),
        }
    }

    /// The records whose status or fields this entry changes.
    pub fn revises(&self) -> impl Iterator<Item = &Id> {
        let (target, supersedes) = match self {
            Entry::Record(record) => (None, &record.supersedes),
            Entry::Revision(revision) => (Some(&revision.target), &revision.supersedes),
        };
        target.into_iter().chain(supersedes)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: Id,
    #[serde(rename = "type")]
    pub kind: RecordType,
    pub entity: Entity,
    #[serde(default)]
    pub also: Vec<Entity>,
    pub entity_type: EntityType,
    pub title: Option<String>,
    pub reasoning: Option<String>,
    pub diff: Option<String>,
    pub key: Option<String>,
    pub value: Option<String>,
    pub renamed_from: Option<Entity>,
    pub constraint: Option<String>,
    pub stale_when: Option<String>,
    /// As typed; it parses as an [`Expiry`].
    pub expires_when: Option<String>,
    /// As typed; an age counts from `created_at`.
    pub revisit_after: Option<String>,
    pub priority: Priority,
    pub area: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    pub changeset: Option<String>,
    #[serde(default)]
    pub related: Vec<Id>,
    #[serde(default)]
    pub supersedes: Vec<Id>,
    pub metadata: Option<Map<String, Value>>,
    pub created_at: Time,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub commit: Option<String>,
    pub branch: Option<String>,
    #[serde(default)]
    pub private: bool,
    #[serde(default)]
    pub flags: Vec<Flag>,
}

impl Record {
    pub fn entities(&self) -> impl Iterator<Item = &Entity> {
        iter::once(&self.entity).chain(&self.also)
    }

    pub fn gist(&self) -> Id {
        Id::derived(&[self.kind.as_str(), self.entity.as_str(), self.reasoning.as_deref().unwrap_or_default()])
    }

    /// When it expires, if that is a matter of the calendar.
    pub fn expiry_date(&self) -> Option<Time> {
        match self.expires_when.as_ref()?.parse() {
            Ok(Expiry::Date(moment)) => Some(moment.due(self.created_at)),
            _ => None,
        }
    }

    /// The flags that its dates give it at the time `now`.
    pub fn due_flags(&self, now: Time) -> impl Iterator<Item = Flag> + use<> {
        let dates = [(self.expiry_date(), Flag::Expired), (self.revisit_due(), Flag::RevisitDue)];
        dates.into_iter().filter(move |(date, _)| date.is_some_and(|date| date <= now)).map(|(_, flag)| flag)
    }

    pub fn revisit_due(&self) -> Option<Time> {
        Some(self.revisit_after.as_ref()?.parse::<Moment>().ok()?.due(self.created_at))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "revision")]
pub struct Revision {
    pub id: Id,
    pub action: Action,
    pub target: Id,
    pub entity: Entity,
    pub reasoning: Option<String>,
    pub agent: Option<String>,
    pub created_at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The target's previous revision. It orders the two even when their machines' clocks disagree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub area: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub supersedes: Vec<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

impl Revision {
    /// A revision of `target` that carries nothing yet. The store sets its time.
    pub fn of(target: &Record, id: Id, action: Action) -> Revision {
        Revision {
            id,
            action,
            target: target.id.clone(),
            entity: target.entity.clone(),
            reasoning: None,
            agent: None,
            created_at: target.created_at,
            session: None,
            after: None,
            title: None,
            tags: None,
            priority: None,
            area: None,
            supersedes: Vec::new(),
            commit: None,
        }
    }

    /// Applies what this revision says about the record's fields.
    pub fn apply(&self, record: &mut Record) {
        let set = |field: &mut Option<String>, value: &Option<String>| {
            if let Some(value) = value {
                *field = Some(value.clone()).filter(|value| !value.is_empty());
            }
        };
        match self.action {
            Action::Amend => {
                set(&mut record.title, &self.title);
                set(&mut record.area, &self.area);
                record.priority = self.priority.unwrap_or(record.priority);
                if let Some(tags) = &self.tags {
                    record.tags = tags.clone();
                }
            }
            Action::Link => {
                set(&mut record.commit, &self.commit);
                for id in &self.supersedes {
                    if !record.supersedes.contains(id) {
                        record.supersedes.push(id.clone());
                    }
                }
            }
            Action::Resolve | Action::Reactivate | Action::Forget | Action::Settle => {}
        }
    }
}

/// A record as its writer gives it, unchecked. Only the [gate](super::gate) turns one into a [`Record`].
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub kind: String,
    pub entity: String,
    pub also: Vec<String>,
    pub entity_type: Option<String>,
    pub title: Option<String>,
    pub reasoning: Option<String>,
    pub diff: Option<String>,
    pub key: Option<String>,
    pub value: Option<String>,
    pub renamed_from: Option<String>,
    pub constraint: Option<String>,
    pub stale_when: Option<String>,
    pub expires_when: Option<String>,
    pub revisit_after: Option<String>,
    pub priority: Option<String>,
    pub area: Option<String>,
    pub tags: Vec<String>,
    pub changeset: Option<String>,
    pub related: Vec<String>,
    pub supersedes: Vec<String>,
    pub metadata: Option<Value>,
    pub agent: Option<String>,
    pub session: Option<String>,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub private: bool,
}
