//! Migrations as records: put in their order, dated, and given ids that a second import finds again.

pub mod alembic;
mod change;
mod grammar;
mod operations;
mod script;
pub mod sql;
mod tables;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use self::alembic::Revision;
use self::change::Steps;
use self::tables::Tables;
use super::row::{Document, Found, Row, Sink, object};
use super::{Source, dates};
use crate::code::{is_down_file, up_half};
use crate::memory::{Id, Time};

/// A date at the start of a name: `20260314093000`, `V2026.03.14`, `2026-03-14-093000`, or seconds since 1970.
static DATED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let day = r"((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_.T]?(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)?)?";
    Regex::new(&format!(r"^[Vv]?(?:(1[2-8]\d{{8}}(?:\d{{3}})?)(?:\D|$)|{day})")).ok()
});

struct Migration<'a> {
    document: &'a Document,
    revision: Revision,
    steps: Steps,
}

/// The same whether the file is imported alone or with its folder. Prisma and Diesel name only the folder.
fn name(document: &Document) -> &str {
    let stem = document.stem().trim_end_matches(".up");
    let folder = document.name.rsplit('/').nth(1).filter(|_| ["up", "migration"].contains(&stem));
    folder.unwrap_or(stem)
}

fn date_in(name: &str) -> Option<Time> {
    let found = DATED.as_ref()?.captures(name)?;
    let part = |place| found.get(place).map_or("00", |part| part.as_str());
    let day = format!("{}-{}-{}", part(2), part(3), part(4));
    let timed = format!("{day}T{}:{}:{}", part(5), part(6), part(7));
    [part(1), &timed, &day].into_iter().find_map(|text| dates::time(text, None).ok())
}

/// Sorts `V2` before `V10`, and `V1` before `V1.1`.
fn natural(name: &str) -> Vec<(bool, usize, Vec<u8>)> {
    let version = name.rsplit_once("__").map_or(name, |(version, _)| version);
    let key = |run: &[u8]| match run {
        [b'0'..=b'9', ..] => {
            let number = &run[run.iter().take_while(|digit| **digit == b'0').count()..];
            (false, number.len(), number.into())
        }
        _ => (true, 0, run.into()),
    };
    version.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(key).collect()
}

/// A migration without a date of its own or from git happens `now`.
pub fn read(source: Source, documents: &[Document], now: Time, sink: &mut Sink) {
    let mut migrations = Vec::new();
    for document in documents {
        let (mut steps, mut revision) = (Steps::default(), Revision::default());
        match document.text() {
            Err((line, fault)) => steps.remarks.push((line, Row::Fault(fault))),
            Ok(text) if source == Source::Alembic => revision = alembic::read(&text, &mut steps),
            Ok(_) if is_down_file(&document.name) => steps.skip(0, document.file_name(), "as it is a down migration"),
            Ok(text) => sql::read(&up_half(&text), &mut steps),
        }
        migrations.push(Migration { document, revision, steps });
    }
    migrations.sort_by_cached_key(|migration| natural(&migration.document.name));

    let (mut tables, mut clock) = (Tables::default(), Time::MIN);
    for Migration { document, revision, steps } in in_order(migrations) {
        let name = name(document);
        let created = revision.created.and_then(|date| dates::time(&date, None).ok());
        let date = created.or_else(|| date_in(name)).or(document.added_at).unwrap_or(now);
        let mut rows = steps.remarks;
        let mut occurrences: HashMap<String, u32> = HashMap::new();
        for change in tables.apply(steps.changes) {
            let (entity, former) = tables.entities(&change);
            let subject = format!("{} {}", change.kind, entity.to_lowercase());
            let occurrence = *occurrences.entry(subject.clone()).and_modify(|count| *count += 1).or_insert(1);
            // Entries take effect by time, and a migration can be older than the one that it follows.
            clock = clock.next(date);
            let fields = object(json!({
                "id": Id::derived(&["migration", revision.id.as_deref().unwrap_or(name), &subject, &occurrence.to_string()]),
                "type": change.kind, "entity": entity, "entity_type": change.entity_type, "renamed_from": former,
                "reasoning": change.comment.or(revision.message.clone()).unwrap_or_else(|| format!("From the migration {name}.")),
                "diff": change.source, "created_at": clock, "agent": source, "changeset": name,
            }));
            rows.push((change.line, Row::Entry(Found { fields, is_editable: true, ..Found::default() })));
        }
        rows.sort_by_key(|(line, _)| *line);
        rows.into_iter().for_each(|(line, row)| sink(document, line, row));
    }
}

/// Puts each revision after those that it revises, and otherwise keeps the order.
fn in_order(mut waiting: Vec<Migration>) -> Vec<Migration> {
    let mut ahead: HashSet<String> = waiting.iter().filter_map(|migration| migration.revision.id.clone()).collect();
    let mut ordered = Vec::new();
    waiting.reverse();
    while !waiting.is_empty() {
        let is_ready = |migration: &Migration| !migration.revision.parents.iter().any(|parent| ahead.contains(parent));
        let next = waiting.remove(waiting.iter().rposition(is_ready).unwrap_or(waiting.len() - 1));
        ahead.remove(next.revision.id.as_deref().unwrap_or_default());
        ordered.push(next);
    }
    ordered
}
