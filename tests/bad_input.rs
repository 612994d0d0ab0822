use serde_json::json;

use crate::support::*;

#[test]
fn each_mistake_names_its_cause_and_stores_nothing() {
    let project = Project::new();
    project.import(&[
        json!({ "id": "abc1", "type": "fact", "entity": "x" }),
        json!({ "id": "abc2", "type": "fact", "entity": "x" }),
    ]);
    for (args, code, cause) in [
        ("log x adopt", 2, "\"adopt\" is not a record type\nhint: use one of: add,"),
        ("log \t add", 2, "is not an entity: it is empty"),
        ("log a\u{1b}b add", 2, "control character"),
        ("log x add --priority urgent", 2, "priority: \"urgent\" is not a priority"),
        ("log x add --entity-type thing", 2, "is not an entity type"),
        ("log x add --expires-when soon", 2, "\"soon\" is not an expiry"),
        ("log x add --revisit-after later", 2, "revisit_after: \"later\" is not a time"),
        ("log x add --metadata {", 2, "metadata is not valid JSON"),
        ("log x add --metadata [1]", 2, "metadata is not a JSON object"),
        ("log x add --rename-from y", 2, "use the type rename"),
        ("log x rename --rename-from x", 2, "cannot rename x to x"),
        ("log x add --related nope", 1, "related: no record has the id \"nope\""),
        ("log x add --supersedes abc", 1, "ambiguous: it begins abc1, abc2"),
        ("log x supersede", 1, "no verdict stands on x"),
        ("history --since yesterday", 2, "\"yesterday\" is not a time\nhint: use a date (2026-03-14)"),
        ("history --status open", 2, "is not a status"),
        ("search x -n 5000", 2, "from 1 to 1000"),
        ("prior-attempts x --window soon", 2, "is not a length of time"),
        ("prior-attempts", 2, "required"),
        ("show nope", 1, "no record has the id"),
        ("show %", 1, "no record has the id"),
        ("blame y", 1, "nothing is recorded about \"y\""),
        ("supersede nope -r why", 1, "no record has the id or the entity"),
        ("supersede abc1", 2, "required"),
        ("resolve abc1 -r \t", 2, "resolving needs a reason"),
        ("amend abc1", 2, "nothing to amend"),
        ("-C missing status", 1, "cannot use the folder"),
        ("export -o missing/out.jsonl", 1, "its folder does not exist"),
    ] {
        assert_eq!(project.ctl(&args.split(' ').collect::<Vec<_>>()).fails(code, cause).stdout, "", "{args}");
    }
    project.ctl_with_stdin(&["log", "x", "add", "-r", "-"], b"caf\xe9").fails(2, "stdin is not UTF-8");
    project.ctl(&["log", "x", "add", "--title", &"x".repeat(2000)]).fails(2, "the limit is 1024");
    assert_eq!(project.home.sql("SELECT count(*) FROM entries"), ["2"]);
}

#[test]
fn no_query_is_a_syntax_error() {
    let project = Project::new();
    let id = project.log("src/a.rs::parse", "reject", "What's the use of C++ here? 我们不用缓存");
    for query in [
        "what's",
        "src/a.rs",
        "c++",
        "parse:",
        "\"c++",
        "(use",
        "use*",
        "NOT parse",
        "^parse",
        "-parse",
        "body:parse",
        "缓存",
    ] {
        assert_eq!(project.list(&["search", query], "/id"), [id.as_str()], "{query}");
        assert_eq!(project.list(&["prior-attempts", "-d", query], "/verdict/id"), [id.as_str()], "{query}");
    }
    for query in ["\"", "*", "AND", "NEAR(", "'; DROP TABLE entries; --", "🦀", "%", "\u{1b}", &"zq ".repeat(30_000)]
    {
        assert_eq!(project.json(&["search", query]), json!([]));
    }
}

#[test]
fn text_is_kept_exactly_and_escapes_never_reach_a_terminal() {
    let project = Project::new();
    let text = " [bold]{x}\\ <b> \0 🦀 你好 \u{1b}[2J\u{1b}]0;title\u{7} \u{9b}31m\r\u{202e}\n\ttabbed\r\n";
    let label = "a\u{1b}[31m\u{9b}b";
    let flags = ["--title", "--agent", "--area", "--tag", "--changeset", "--stale-when", "--diff", "--key", "--value"];
    let args: Vec<&str> = ["log", "x[1]", "revert", "--json", "-r", "-"]
        .into_iter()
        .chain(flags.into_iter().flat_map(|flag| [flag, label]))
        .collect();
    let id = project.ctl_with_stdin(&args, text).json()["record"]["id"].as_str().unwrap().to_owned();
    project.json(&["resolve", &id, "-r", label]);
    let through_mcp = project.mcp(label).record("y", "add", text);
    for id in [&id, &through_mcp] {
        assert_eq!(project.json(&["show", id])["reasoning"], text);
    }

    let show = format!("show {id}");
    for command in [
        &show,
        "history",
        "history --summarize",
        "diff x[1]",
        "blame x[1]",
        "prior-attempts x[1]",
        "search tabbed",
        "changeset",
        "status",
        "export",
        "watch --from 0 -n 3",
    ] {
        for json in [None, Some("--json")] {
            let printed = project.ctl(&command.split(' ').chain(json).collect::<Vec<_>>()).ok();
            assert!(
                !printed.is_empty() && printed.chars().all(|c| !c.is_control() || c == '\n' || c == '\t'),
                "{command}: {printed:?}"
            );
        }
    }
}
