//! A record in sedimem's shape. What Decide has no field for is in `metadata`, where the importer puts it too.

use anyhow::Result;
use decide::v1;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::scope;
use crate::arguments::Arguments;
use crate::profiles::Call;
use crate::profiles::record::{has_flag, is_among, metadata, stands, time, typed, words};

/// Both halves of the slot of a record that has none.
pub const FREE_TEXT: &str = "text";

/// Each kind that has a type of its own, that type, and all that are read as it. The rest are facts.
pub const KINDS: [(&str, &str, &str); 3] = [
    ("decision", "decision", "decision reject revert supersede"),
    ("pref", "preference", "preference"),
    ("gotcha", "warning", "warning"),
];

/// The types that need no word before their text.
pub const PLAIN: &str = "fact decision preference warning discovery outcome summary";

const DEFAULT_CONFIDENCE: f64 = 0.8;

/// The argument `kind`, in the case that records have it in.
pub fn given_kind(args: &mut Arguments) -> Result<Option<String>> {
    Ok(args.filled("kind")?.map(|kind| kind.trim().to_lowercase()))
}

pub fn kind(record: &v1::Record) -> String {
    let own = KINDS.iter().find(|(.., read)| is_among(&record.r#type, read)).map(|(kind, ..)| kind.to_string());
    own.or_else(|| Some(metadata(record).get("kind")?.as_str()?.into())).unwrap_or("fact".into())
}

pub fn status(record: &v1::Record) -> &str {
    match record.status.as_str() {
        "forgotten" => "tombstoned",
        "resolved" => "superseded",
        same => same,
    }
}

/// Only an imported record has any.
pub fn hits(record: &v1::Record) -> u64 {
    metadata(record).get("hits").and_then(Value::as_u64).unwrap_or(0)
}

pub fn digest(parts: &[&str]) -> String {
    Sha256::digest(parts.join("\u{1}")).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn millis(text: &str) -> String {
    format!("{:.3}", time(text))
}

/// Shapes the records of one call.
pub struct Items<'a> {
    call: &'a Call,
    scope: String,
}

impl Items<'_> {
    pub async fn new(call: &Call) -> Result<Items<'_>> {
        Ok(Items { call, scope: scope::name(&call.status().await?) })
    }

    pub async fn item(&self, record: &v1::Record) -> Result<Value> {
        let kept = metadata(record);
        let kept_text = |name: &str| kept.get(name).and_then(Value::as_str);
        let text = typed(record, PLAIN, record.reasoning.clone().unwrap_or_else(|| words(record)));
        let subject = if record.entity == "." { kept_text("subject").unwrap_or(FREE_TEXT) } else { &record.entity };
        let predicate = record.key.as_deref().or(kept_text("predicate")).unwrap_or(FREE_TEXT);
        let value = record.value.as_deref().or(kept_text("value")).unwrap_or(&text);
        let valid_to = match kept_text("validTo") {
            _ if stands(record) => None,
            Some(imported) => Some(millis(imported)),
            None => self.ended_at(record).await?,
        };
        let expiry = record.expires_when.as_deref().and_then(|condition| condition.strip_prefix("date:"));
        let expiry = expiry.and_then(|date| date.parse().or_else(|_| format!("{date}T00:00:00Z").parse()).ok());
        let mut tags = record.tags.clone();
        tags.extend(has_flag(record, "withheld").then(|| "suspicious".into()));
        let mut item = json!({
            "id": record.id,
            "v": kept.get("v").and_then(Value::as_u64).unwrap_or(1),
            "scope": if record.global { scope::GLOBAL } else { &self.scope },
            "kind": kind(record),
            "subject": subject,
            "predicate": predicate,
            "value": value,
            "text": text,
            "validFrom": millis(kept_text("validFrom").unwrap_or(&record.created_at)),
            "validTo": valid_to,
            "createdAt": millis(&record.created_at),
            "expiredAt": expiry.map(|at: jiff::Timestamp| format!("{at:.3}")),
            "status": status(record),
            "supersedes": record.supersedes.last(),
            "confidence": kept.get("confidence").and_then(Value::as_f64).unwrap_or(DEFAULT_CONFIDENCE),
            "source": { "agent": record.agent.as_deref().unwrap_or("unknown") },
            // Of what is shown, so that it tells nothing of a secret or of withheld text.
            "contentHash": format!("sha256:{}", digest(&[&text, subject, predicate, value])),
            "hits": hits(record),
            "privacy": if record.private { "private" } else { "shared" },
            "tags": tags,
        });
        for (name, field) in [("session", record.session.as_deref()), ("quote", kept_text("quote"))] {
            field.into_iter().for_each(|field| item["source"][name] = field.into());
        }
        if let Some(title) = &record.title {
            item["title"] = title.as_str().into();
        }
        if !record.related.is_empty() {
            item["sourceRefs"] = record.related.clone().into();
        }
        Ok(item)
    }

    /// When it was resolved or forgotten, or its successor took over.
    async fn ended_at(&self, record: &v1::Record) -> Result<Option<String>> {
        let at = match record.superseded_by.first().filter(|_| record.status == "superseded") {
            Some(successor) => {
                let (successor, revisions) = self.call.show(successor).await?;
                let link = revisions.into_iter().find(|revision| revision.supersedes.contains(&record.id));
                Some(link.map_or(successor.created_at, |link| link.created_at))
            }
            None => {
                let mut revisions = self.call.show(&record.id).await?.1.into_iter();
                revisions.rfind(|revision| is_among(&revision.action, "resolve forget")).map(|last| last.created_at)
            }
        };
        Ok(at.as_deref().map(millis))
    }
}
