//! The tools that list events as they are.

use anyhow::Result;
use decide::{message, v1};
use serde_json::json;

use super::event::{age, error_row, events, last, refusal, row, rows, status};
use crate::profiles::record::newest_first;
use crate::profiles::{Call, MAX_LIMIT, Reply};

pub async fn diff(mut call: Call) -> Result<Reply> {
    let (entity, limit) = (call.args.required("entity_path")?, call.args.within("limit", 1..=MAX_LIMIT, 20)?);
    // To the daemon, a blank filter is none.
    if entity.trim().is_empty() {
        return error_row("entity_path is empty");
    }
    let records = call.newest(message!(v1::Filter { entity: Some(entity) }), limit).await;
    let linked = |record: &v1::Record| row(record, json!({ "superseded_by": last(&record.superseded_by) }));
    rows(records.map(|records| records.iter().map(linked).collect()))
}

pub async fn blame(mut call: Call) -> Result<Reply> {
    let entity = call.args.required("entity_path")?;
    let request = message!(v1::BlameRequest { caller: call.caller(), entity, limit: Some(1) });
    let (record, status, error) = match call.client.call(request).await {
        Ok(v1::BlameResponse { latest: Some(latest), standing, .. }) => (latest, status(&standing), String::new()),
        Ok(unknown) => (v1::Record::default(), "", unknown.text),
        Err(error) => (v1::Record::default(), "", refusal(error.into())?),
    };
    let more = json!({ "superseded_by": last(&record.superseded_by), "status": status, "error": error });
    Ok(Reply::object(row(&record, more)))
}

pub async fn history(mut call: Call) -> Result<Reply> {
    let filter = message!(v1::Filter {
        since: age(call.args.text("since")?),
        entity: call.args.text("entity_path")?,
        area: call.args.text("project")?,
        changeset: call.args.text("changeset_id")?,
    });
    let limit = call.args.within("limit", 1..=MAX_LIMIT, 50)?;
    events(call.newest(filter, limit).await)
}

pub async fn changeset(mut call: Call) -> Result<Reply> {
    let name = call.args.required("changeset_id")?;
    if name.trim().is_empty() {
        return error_row("changeset_id is empty");
    }
    match call.oldest(message!(v1::Filter { changeset: Some(name.clone()) }), 0).await {
        Ok(records) if records.is_empty() => error_row(&format!("no record is in the changeset {name:.80?}")),
        records => events(records),
    }
}

pub async fn search(mut call: Call) -> Result<Reply> {
    let (query, limit) = (call.args.required("query")?, call.args.within("limit", 1..=MAX_LIMIT, 20)?);
    events(matching(&call, query, limit).await)
}

async fn matching(call: &Call, query: String, limit: u32) -> Result<Vec<v1::Record>> {
    let hits = call.search(Some(query.clone()), v1::Filter::default(), limit).await?.hits;
    let mut records: Vec<v1::Record> = hits.into_iter().filter_map(|hit| hit.record).collect();
    // Selvedge looks in the agent's name too, which Decide has as a filter.
    let mut names = vec![query.trim().to_owned(), query.trim().to_lowercase()];
    names.dedup();
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        records.extend(call.newest(message!(v1::Filter { agent: Some(name) }), limit).await?);
    }
    newest_first(&mut records);
    records.truncate(limit as usize);
    Ok(records)
}
