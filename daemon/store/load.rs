//! Entries to and from their rows.

use serde_json::Value;
use sqlx::SqliteConnection;

use super::ProjectKey;
use super::sql::{Sql, damaged, sql};
use crate::fault::{Fault, Result};
use crate::memory::{Entry, Excerpt, Logged, Time};
use crate::now;

/// An entry's `body`: its JSON without the fields that are at their defaults.
pub fn encode(entry: &Entry) -> Result<String> {
    let value = match entry {
        Entry::Record(record) => serde_json::to_value(record),
        Entry::Revision(revision) => serde_json::to_value(revision),
    };
    let mut value = value.map_err(Fault::failed)?;
    // A revision's empty list means something: it clears the tags.
    if let (Entry::Record(_), Some(fields)) = (entry, value.as_object_mut()) {
        fields.retain(|_, field| {
            !matches!(field, Value::Null | Value::Bool(false)) && field.as_array().is_none_or(|list| !list.is_empty())
        });
    }
    Ok(value.to_string())
}

/// The entries that `rest` selects, from `entries e`. Erased ones are left out.
pub async fn entries(connection: &mut SqliteConnection, with: Sql, rest: Sql) -> Result<Vec<(ProjectKey, Logged)>> {
    let query = with.then(sql!("SELECT e.seq, e.project, e.target IS NULL, e.body")).then(rest);
    let rows: Vec<(u64, i64, bool, Option<String>)> = query.fetch(connection).await?;
    let decode = |(seq, project, is_record, body): (u64, i64, bool, Option<String>)| {
        let entry = match is_record {
            true => serde_json::from_str(&body?).map(Entry::Record),
            false => serde_json::from_str(&body?).map(Entry::Revision),
        };
        let project = ProjectKey(project);
        let logged = entry.map(|entry| (project, Logged { seq, global: project == ProjectKey::GLOBAL, entry }));
        Some(logged.map_err(|error| damaged(format!("entry {seq} cannot be read: {error}"))))
    };
    rows.into_iter().filter_map(decode).collect()
}

/// The entries whose `seq` the query `seed` gives, with all that bears on their status.
/// They must be of one project, or global.
pub async fn excerpt(connection: &mut SqliteConnection, seed: Sql, as_of: Time) -> Result<Excerpt> {
    let with = sql!("WITH RECURSIVE wanted (seq) AS (").then(seed).then(sql!(
        "UNION SELECT l.seq FROM wanted w CROSS JOIN entries e ON e.seq = w.seq
               CROSS JOIN links l ON l.project = e.project AND l.target = e.id AND l.revises = 1
         UNION SELECT t.seq FROM wanted w CROSS JOIN entries e ON e.seq = w.seq
               CROSS JOIN entries t ON t.project = e.project AND t.id = e.target)"
    ));
    let rest = sql!("FROM wanted w CROSS JOIN entries e ON e.seq = w.seq WHERE e.created_at <= ?", as_of);
    let found = entries(connection, with, rest).await?;
    Ok(Excerpt::replay(
        found.into_iter().map(|(_, logged)| logged).collect(),
        if as_of == Time::MAX { now() } else { as_of },
    ))
}
