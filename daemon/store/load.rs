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

/// The entries that `rest` selects, from `entries e`, in the log's order. Erased ones are left out.
pub async fn entries(connection: &mut SqliteConnection, with: Sql, rest: Sql) -> Result<Vec<(ProjectKey, Logged)>> {
    // sqlx wakes its caller for every row, so they come as the lines of one. JSON has no line break.
    let lines = sql!(
        "SELECT group_concat(line, char(10)) FROM (SELECT e.seq || ' ' || e.project || ' ' || (e.target IS NULL) || ' ' || e.body AS line"
    );
    let lines: Option<(Option<String>,)> = with.then(lines).then(rest).then(sql!(")")).fetch(connection).await?.pop();
    let decode = |line: &str| {
        let mut fields = line.splitn(4, ' ');
        let (seq, project) = (fields.next()?.parse().ok()?, ProjectKey(fields.next()?.parse().ok()?));
        let entry = match fields.next()? {
            "1" => serde_json::from_str(fields.next()?).map(Entry::Record),
            _ => serde_json::from_str(fields.next()?).map(Entry::Revision),
        };
        Some((project, Logged { seq, global: project == ProjectKey::GLOBAL, entry: entry.ok()? }))
    };
    let unreadable =
        |line: &str| damaged(format!("entry {:.20} cannot be read", line.split(' ').next().unwrap_or_default()));
    let lines = lines.and_then(|row| row.0).unwrap_or_default();
    let mut entries =
        lines.lines().map(|line| decode(line).ok_or_else(|| unreadable(line))).collect::<Result<Vec<_>>>()?;
    entries.sort_by_key(|(_, logged)| logged.seq);
    Ok(entries)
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
