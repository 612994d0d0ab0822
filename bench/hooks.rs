//! What a hook adds to each step of an agent.

use serde_json::json;

use crate::corpus::{Large, entity};
use crate::measure::Report;
use crate::support::Heard;

pub fn run(large: &Large, report: &mut Report) {
    let project = large.project();
    let function = |number| {
        format!("def handler_{number}(request):\n    value = request.get('k{number}')\n    return value + {number}\n\n")
    };
    project.write("src/handlers.py", (0..75).map(function).collect::<String>());
    project.commit("A file of 300 lines");
    let edit = |round: usize| {
        let old = format!("return value + {}\n", round % 75);
        json!({ "file_path": "src/handlers.py", "old_string": old, "new_string": format!("return value - {round}\n") })
    };

    let agent = project.agent("tools");
    report.spawns("hook before an edit, allowing", 6.0, |round| {
        assert_eq!(agent.before("Edit", edit(round)), Heard::Nothing)
    });
    report
        .spawns("hook after an edit", 6.0, |round| assert_eq!(agent.after("Edit", edit(round + 1000)), Heard::Nothing));
    report.spawns("hook before an edit, denying", 6.0, |round| {
        let name = entity(round * 7919 % large.entities() / 10 * 10);
        let (table, column) = name.split_once('.').unwrap();
        let denial = agent
            .before_write(&format!("m/{round}.sql"), &format!("ALTER TABLE {table} ADD COLUMN {column} TEXT;"))
            .denial();
        assert!(denial.contains(&format!("{name}: reverted")));
    });
    let command = |round| json!({ "command": format!("cd app && pytest -k case_{round}") });
    report
        .spawns("hook before a command", 6.0, |round| assert_eq!(agent.before("Bash", command(round)), Heard::Nothing));
    report.spawns("hook after a command", 6.0, |round| assert_eq!(agent.after("Bash", command(round)), Heard::Nothing));
    report.spawns("hook at start", 20.0, |round| {
        assert!(project.agent(&round.to_string()).start("startup").context().contains("Rejected or reverted"));
    });
}
