//! Reading one entity out of a large project.

use std::time::Duration;

use serde_json::json;

use crate::corpus::{Large, entity, is_reverted};
use crate::measure::Report;

pub fn run(large: &Large, report: &mut Report) {
    let project = large.project();
    // Strides through the entities, so that no round finds its pages warm from the last.
    let pick = |round: usize| round * 7919 % large.entities();

    report.spawns("decidectl blame, whole process", 5.0, |round| {
        let standing = if is_reverted(pick(round)) { "reverted" } else { "live" };
        let name = entity(pick(round));
        assert!(project.ctl(&["blame", &name]).ok().starts_with(&format!("{name}: {standing}\n")));
    });

    let mut mcp = project.mcp("bench");
    report.within("prior_attempts by entity, through the shim", Duration::from_micros(500), |round| {
        let name = entity(pick(round + 1000) / 10 * 10);
        assert!(mcp.call("prior_attempts", json!({ "entity": name })).contains(&format!("{name}: reverted\n  tried")));
    });
}
