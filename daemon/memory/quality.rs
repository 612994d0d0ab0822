//! What makes a record too weak to help its next reader.

use super::{Record, RecordType};

/// Words that a reason can be made of without saying anything.
const FILLER: &str = "a added adding and as asked because better bug by change changed changes clean cleanup code \
    commit did didn didnt do does doesn doesnt done fix fixed fixes for good idea improve improved improvement \
    improvements in initial instructed is it just longer made minor misc more n na necessary needed no none not of ok \
    per progress reason refactor refactored refactoring reject rejected remove removed request requested required \
    revert reverted see some stuff t task tbd test testing that the things this to todo up update updated updates user \
    various wanted was wip work worked working works";

/// Whether the record says why, and in words of its own.
pub fn has_reason(record: &Record) -> bool {
    record.reasoning.as_deref().is_some_and(|reason| !is_stock(reason))
}

/// Whether the record names anything that would be cause to think again.
pub fn has_condition(record: &Record) -> bool {
    [&record.stale_when, &record.expires_when, &record.revisit_after, &record.constraint]
        .iter()
        .any(|field| field.is_some())
}

fn is_stock(reason: &str) -> bool {
    let reason = reason.to_lowercase();
    let mut words = reason.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.all(|word| FILLER.split_whitespace().any(|filler| filler == word) || word.chars().count() == 1)
}

/// What to add to the record, if anything. It is stored either way.
pub fn advice(record: &Record) -> Vec<String> {
    let mut advice = Vec::new();
    let speaks_for_itself = record.kind == RecordType::Fact && record.value.is_some();
    if record.reasoning.is_none() && !speaks_for_itself {
        advice.push("no reason given: add reasoning that says why, and what else was considered".into());
    } else if record.reasoning.is_some() && !has_reason(record) {
        advice.push("the reasoning is a stock phrase: say what the problem was, and why this answers it".into());
    }
    if record.kind.is_verdict() && !has_condition(record) {
        advice.push(
            "nothing says what would change this verdict: add stale_when (in words), expires_when or revisit_after"
                .into(),
        );
    }
    if record.kind == RecordType::Rename && record.renamed_from.is_none() {
        advice.push("history cannot follow this rename: add the former name (renamed_from, or --rename-from)".into());
    }
    advice
}
