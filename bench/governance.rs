//! What the write gate and the search for duplicates cost in a large project.

use std::time::Duration;

use crate::corpus::{Large, entity, real};
use crate::measure::Report;

pub fn run(large: &Large, report: &mut Report) {
    let project = large.project();
    report.took("comparing every record for duplicates", large.first_scan(), Duration::from_secs(60));
    // The corpus repeats its texts, so there are many to find.
    assert!(!project.list(&["review", "--kind", "duplicate"], "/id").is_empty());

    let (mut mcp, texts) = (project.mcp("bench"), real("keps.jsonl"));
    report.within("a write through the shim, with the gate", Duration::from_micros(1500), |round| {
        let reasoning = texts[round % texts.len()]["reasoning"].as_str().unwrap();
        assert_eq!(mcp.record(&entity(round * 7919 % large.entities()), "decision", reasoning).len(), 12);
    });
}
