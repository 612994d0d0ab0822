//! sedimem's scope files, in which a record is written out again at each change and its last line counts.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::dates;
use super::objects::Objects;
use super::row::{Document, Ending, Fields, Found, Row, Sink, has, keep_rest, object, require, take, take_text};
use crate::fault::Result;

/// Both halves of the slot of a record that has none.
const FREE_TEXT: &str = "text";

/// What is known of how a record ended, from outside its own line.
#[derive(Clone, Default)]
struct Fate {
    successor: Option<String>,
    reason: Option<String>,
}

/// Whether this is a line of `events.jsonl`.
pub fn is_event(fields: &Fields) -> bool {
    ["ts", "op", "scope"].iter().all(|name| has(fields, name))
}

pub fn read(documents: &[Document], sink: &mut Sink) {
    let is_log = |document: &&Document| {
        Objects::new(&document.bytes).find_map(|(_, line)| line.ok()).is_some_and(|line| is_event(&line))
    };
    let (logs, scopes): (Vec<&Document>, Vec<&Document>) = documents.iter().partition(is_log);
    let mut fates: HashMap<String, Fate> = HashMap::new();
    for event in logs.iter().flat_map(|log| Objects::new(&log.bytes)).filter_map(|(_, event)| event.ok()) {
        let detail = |name: &str| event.get("detail")?.get(name)?.as_str().map(String::from);
        let fate = fates.entry(text(&event, "id").into()).or_default();
        *fate =
            Fate { successor: detail("by").or(fate.successor.take()), reason: detail("reason").or(fate.reason.take()) };
    }
    for document in &scopes {
        read_scope(document, &fates, sink);
    }
    let names: BTreeSet<String> =
        scopes.iter().filter_map(|document| scope(document)).filter(|scope| !scope.starts_with("session:")).collect();
    if let Some(document) = scopes.first().filter(|_| names.len() > 1) {
        let names = Vec::from_iter(names).join(", ");
        let notice = format!("the scopes {names} all go to one place; to keep them apart, import each one's file");
        sink(document, 0, Row::Notice(notice));
    } else if let Some(log) = logs.first().filter(|_| scopes.is_empty()) {
        sink(log, 0, Row::Notice("this log has no records; they are in the folder items".into()));
    }
}

/// The file's name knows the scope better than its lines, which keep the old one after a rename.
fn scope(document: &Document) -> Option<String> {
    let (kind, name) = document.stem().split_once([':', '+'])?;
    ["repo", "dir", "user", "global", "session"].contains(&kind).then(|| format!("{kind}:{name}"))
}

fn text<'a>(item: &'a Fields, name: &str) -> &'a str {
    item.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn slot(item: &Fields) -> (&str, &str) {
    (text(item, "subject"), text(item, "predicate"))
}

fn read_scope(document: &Document, fates: &HashMap<String, Fate>, sink: &mut Sink) {
    let mut items: Vec<(u64, Fields)> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    let mut successors: HashMap<String, String> = HashMap::new();
    let mut previous: Option<usize> = None;
    for (line, item) in Objects::new(&document.bytes) {
        let identify = |mut item: Fields| Ok((require(&mut item, "id", "a sedimem record needs an id")?, item));
        let (id, mut item) = match item.and_then(identify) {
            Ok(identified) => identified,
            Err(fault) => {
                sink(document, line, Row::Fault(fault));
                continue;
            }
        };
        item.insert("id".into(), id.clone().into());
        let place = *places.entry(id.clone()).or_insert(items.len());
        if let Some((_, before)) = items.get(place) {
            let loser = previous.map(|previous| &items[previous].1).filter(|loser| wins(before, &item, loser));
            successors.extend(loser.map(|loser| (text(loser, "id").into(), id)));
            items[place] = (line, item);
        } else {
            items.push((line, item));
        }
        previous = Some(place);
    }

    // A slot's new value begins at the instant that the old one ends.
    let slotted = items.iter().map(|(_, item)| item).filter(|item| slot(item) != (FREE_TEXT, FREE_TEXT));
    let beginnings: HashMap<_, _> =
        slotted.map(|item| ((slot(item), text(item, "validFrom")), text(item, "id"))).collect();
    let named: HashMap<_, _> = items.iter().map(|(_, item)| (text(item, "supersedes"), text(item, "id"))).collect();
    for (line, item) in &items {
        let id = text(item, "id");
        let mut fate = fates.get(id).cloned().unwrap_or_default();
        let follower = || beginnings.get(&(slot(item), text(item, "validTo"))).map(|id| id.to_string());
        fate.successor =
            named.get(id).map(|id| id.to_string()).or(fate.successor).or_else(follower).or(successors.remove(id));
        sink(document, *line, entry(item.clone(), scope(document), fate).into());
    }
}

/// A verdict writes the loser and then the winner, which takes the higher confidence and is otherwise the same.
fn wins(before: &Fields, after: &Fields, loser: &Fields) -> bool {
    let confidence = |item: &Fields| item.get("confidence").and_then(Value::as_f64).unwrap_or_default();
    (text(loser, "status"), text(after, "status")) == ("superseded", "active")
        && slot(loser) == slot(after)
        && ["hits", "title"].iter().all(|name| before.get(*name) == after.get(*name))
        && confidence(after) == confidence(before).max(confidence(loser))
}

fn entry(mut item: Fields, scope: Option<String>, fate: Fate) -> Result<Found> {
    let tags = take(&mut item, "tags").unwrap_or_default();
    let is_tagged = |tag: &str| tags.as_array().is_some_and(|tags| tags.iter().any(|own| own == tag));
    let status = take_text(&mut item, "status").unwrap_or("active".into());
    let status = if status == "tombstoned" { "forgotten" } else { &status };
    let mut source = object(take(&mut item, "source").unwrap_or_default());
    let scope = scope.or(take_text(&mut item, "scope"));
    take(&mut item, "scope");

    let is_purged = status == "forgotten" && is_tagged("purge");
    if is_purged {
        item.retain(|name, _| ["id", "kind", "createdAt", "validTo", "privacy"].contains(&name.as_str()));
        take(&mut source, "quote");
    }
    let reasoning = if is_purged { None } else { Some(require(&mut item, "text", "a sedimem record needs a text")?) };
    let kind = take_text(&mut item, "kind").unwrap_or("fact".into());
    let (ours, is_same) = match kind.as_str() {
        _ if is_tagged("L3") && has(&item, "sourceRefs") => ("summary", false),
        "decision" | "fact" => (kind.as_str(), true),
        "pref" => ("preference", true),
        "gotcha" => ("warning", true),
        _ => ("fact", false),
    };
    let mut metadata = object(json!({ "scope": scope }));
    metadata.extend((!is_same).then(|| ("kind".into(), kind.as_str().into())));

    // Each session and each summary fills the same slot anew, which is no dispute.
    let has_slot = !(slot(&item) == (FREE_TEXT, FREE_TEXT) || slot(&item).0 == "session" || ours == "summary");
    let mut in_slot = |name: &str| if has_slot { take(&mut item, name) } else { None };
    let (entity, key, value) = (in_slot("subject").unwrap_or(".".into()), in_slot("predicate"), in_slot("value"));
    item.retain(|name, value| match name.as_str() {
        "subject" | "predicate" => value != FREE_TEXT,
        "value" => value.as_str() != reasoning.as_deref(),
        _ => true,
    });

    let lifetime = (kind == "state").then(|| "2h".into());
    let session = scope.as_deref().and_then(|scope| scope.strip_prefix("session:")).map(Value::from);
    let is_redacted =
        tags.as_array().into_iter().flatten().filter_map(Value::as_str).any(|tag| tag.starts_with("redacted:"));
    let flags =
        [("withheld", is_tagged("suspicious")), ("truncated", is_tagged("truncated")), ("redacted", is_redacted)];
    let at = dates::time(text(&item, "validTo"), None).ok();
    let mut fields = object(json!({
        "id": take(&mut item, "id"), "type": ours, "entity": entity, "key": key, "value": value,
        "title": take(&mut item, "title"), "reasoning": reasoning, "tags": tags,
        "created_at": take(&mut item, "createdAt").or_else(|| take(&mut item, "validFrom")),
        "expires_when": take_text(&mut item, "expiredAt").or(lifetime).map(|time| format!("date:{time}")),
        "priority": (kind == "state").then_some("low"),
        "related": take(&mut item, "sourceRefs"), "supersedes": take(&mut item, "supersedes"),
        "agent": take(&mut source, "agent"), "session": take(&mut source, "session").or(session),
        "private": take(&mut item, "privacy").is_none_or(|privacy| privacy != "shared"),
        "status": status, "superseded_by": fate.successor.filter(|_| status == "superseded"),
        "flags": Vec::from_iter(flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag)),
    }));
    // A hash of the text would let a guess at a secret be tested.
    take(&mut item, "contentHash");
    keep_rest(source, &mut metadata);
    keep_rest(item, &mut metadata);
    fields.insert("metadata".into(), metadata.into());
    Ok(Found { fields, ending: Ending { reason: fate.reason.filter(|_| !is_purged), at }, ..Found::default() })
}
