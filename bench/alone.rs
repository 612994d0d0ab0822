//! What Decide adds to each step of an agent, against a process that does nothing, and what loading a project takes.

use std::time::Duration;

use serde_json::json;

use crate::contender::{Contender, innocent_edit};
use crate::corpus::Large;
use crate::measure::Report;
use crate::support::Heard;

pub fn run(large: &Large, report: &mut Report) {
    let (loaded, project) = (large.loaded(), large.project());
    report.took("importing the records", loaded.import, Duration::from_secs(10));
    report.took("comparing every record for duplicates", loaded.first_scan, Duration::from_secs(60));
    // The corpus repeats its texts, so there are many to find.
    assert!(!project.list(&["review", "--kind", "duplicate"], "/id").is_empty());

    let (agent, command) = (project.agent("tools"), |round| json!({ "command": format!("pytest -k case_{round}") }));
    let is_silent = |heard| assert_eq!(heard, Heard::Nothing);
    report.spawns("decidectl blame", 5.0, |round| large.blame(round));
    report.spawns("hook before an edit, allowing", 6.0, |round| large.allow_edit(round));
    report.spawns("hook before an edit, denying", 6.0, |round| large.deny_edit(round));
    report.spawns("hook after an edit", 6.0, |round| is_silent(agent.after("Edit", innocent_edit(round + 1000))));
    report.spawns("hook before a command", 6.0, |round| is_silent(agent.before("Bash", command(round))));
    report.spawns("hook after a command", 6.0, |round| is_silent(agent.after("Bash", command(round))));
    report.spawns("hook at start", 20.0, |round| large.start_session(round));

    let mut mcp = large.mcp();
    report.within("MCP prior_attempts by entity", Duration::from_micros(500), |round| {
        large.prior_attempts(&mut mcp, round + 1000);
    });
    report.within("MCP durable write", Duration::from_micros(1500), |round| large.write(&mut mcp, round));
}
