//! `stale_decisions`.

use std::collections::BTreeSet;

use anyhow::Result;
use decide::{message, v1};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::event::{row, rows};
use crate::profiles::record::{has_flag, words};
use crate::profiles::{Call, MAX_LIMIT, Reply};

/// Each of Decide's flags with Selvedge's flag and its signal, if it has one. The first that a record has names it.
const FLAGS: [(&str, &str, Option<&str>); 6] = [
    ("expired", "expired", Some("expires_when_fired")),
    ("revisit_due", "revisit_due", None),
    ("review_suggested", "review_suggested", Some("stale_when_match")),
    ("code_changed", "review_suggested", None),
    ("code_missing", "review_suggested", None),
    ("manual_review", "manual_review", Some("expires_manual_review")),
];

pub async fn stale_decisions(mut call: Call) -> Result<Reply> {
    let args = &mut call.args;
    let filter = message!(v1::Filter {
        entity: args.text("entity_path")?,
        area: args.text("project")?,
        agent: args.text("agent")?,
    });
    let limit = args.within("limit", 1..=MAX_LIMIT, 20)?;
    rows(due(&call, filter, limit).await)
}

async fn due(call: &Call, filter: v1::Filter, limit: u32) -> Result<Vec<Value>> {
    let request = message!(v1::StaleRequest { caller: call.caller(), filter: Some(filter), limit: Some(limit) });
    let mut rows = Vec::new();
    for stale in call.client.call(request).await?.records {
        let Some(record) = stale.record else { continue };
        // The API has the matching record and the day only in words. Without them, their fields stay empty.
        let sign = match after(&stale.why, "the later record [").and_then(|rest| rest.split(']').next()) {
            Some(id) => call.show(id).await.ok().map(|(sign, _)| sign),
            None => None,
        };
        let day = after(&stale.why, "it was due for another look on ");
        let due = day.and_then(|day| format!("{day}T00:00:00Z").parse().ok());
        rows.push(flagged(&record, &stale.why, sign.as_ref(), due));
    }
    Ok(rows)
}

/// The rest of the clause that begins so.
fn after<'a>(why: &'a str, opening: &str) -> Option<&'a str> {
    why.split("; ").find_map(|clause| clause.strip_prefix(opening))
}

fn flagged(record: &v1::Record, why: &str, sign: Option<&v1::Record>, due: Option<Timestamp>) -> Value {
    let flags = || FLAGS.iter().filter(|(ours, ..)| has_flag(record, ours));
    let expiry = record
        .expires_when
        .as_ref()
        .map(|_| ["expired", "manual_review"].into_iter().find(|flag| has_flag(record, flag)).unwrap_or("pending"));
    let pattern = record.expires_when.as_deref().and_then(|condition| condition.split(':').next());
    let more = json!({
        "flag": flags().map(|(_, theirs, _)| *theirs).next().unwrap_or("review_suggested"),
        "revisit_due": due.map(|due| format!("{due:.6}")).unwrap_or_default(),
        "days_overdue": due.map_or(0, |due| Timestamp::now().duration_since(due).as_hours() / 24),
        "active_use_signals": Vec::from_iter(flags().filter_map(|(.., signal)| *signal)),
        "matched_terms": sign.map(|sign| shared_words(record, sign)).unwrap_or_default(),
        "matched_event_id": sign.map_or("", |sign| &sign.id),
        "expires_status": expiry.unwrap_or_default(),
        "expired_pattern": pattern.filter(|_| expiry == Some("expired")).unwrap_or_default().trim().to_lowercase(),
        "expires_detail": if matches!(expiry, None | Some("pending")) { "" } else { why },
        "stale_reason": why,
    });
    let mut row = row(record, more);
    // Only this tool gives it as text.
    row["metadata"] = row["metadata"].to_string().into();
    row
}

/// The words of the condition that the later record has as they are spelt.
fn shared_words(record: &v1::Record, sign: &v1::Record) -> BTreeSet<String> {
    let said = format!("{} {}", sign.entity, words(sign)).to_lowercase();
    let condition = record.stale_when.as_deref().unwrap_or_default().to_lowercase();
    let terms = condition.split(|c: char| !c.is_alphanumeric() && c != '_');
    terms.filter(|word| word.len() >= 4 && said.contains(word)).map(Into::into).collect()
}
