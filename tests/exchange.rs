//! `import` and `export` in `jsonl`.

use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn a_project_comes_back_whole_in_any_order() {
    let project = Project::new();
    let warning = project.log_with(
        "x",
        "warning",
        "NUL-free [text] 你好 🦀",
        &["--metadata", r#"{"b":1.5,"a":null}"#, "--private"],
    );
    project.json(&["amend", &warning, "--title", "Amended", "--tag", ""]);
    project.json(&["resolve", &warning, "-r", "Dealt with"]);
    let (old, new) = (project.log("y", "reject", "First words"), project.log("y", "reject", "Better words"));
    project.json(&["supersede", &old, "--by", &new]);
    project.json(&["supersede", "y", "-r", "Things changed"]);
    project.json(&[
        "--set",
        "reasoning_bytes=80",
        "log",
        "z",
        "rename",
        "--rename-from",
        "w",
        "-r",
        &"long ".repeat(40),
    ]);
    project.ctl(&["export", "-o", "out.jsonl"]).ok();
    let exported = fs::read_to_string(project.path.join("out.jsonl")).unwrap();
    assert_eq!(project.json(&["import", "out.jsonl"]), counts(0, 8, 0));

    let copy = Project::new();
    copy.write(".decide/config.toml", "areas = { x = 'inferred' }");
    assert_eq!(copy.ctl_with_stdin(&["import", "-", "--json"], exported.clone()).json(), counts(8, 0, 0));
    assert_eq!(copy.ctl(&["export"]).ok(), exported);
    assert_eq!(copy.json(&["history"]), project.json(&["history"]));

    let backwards = project.repository("backwards");
    backwards
        .ctl_with_stdin(&["import", "-"], exported.lines().rev().map(|line| format!("{line}\n")).collect::<String>())
        .ok();
    for (args, field) in [
        (&["history", "--status", "active"][..], "/id"),
        (&["search", "amended"], "/status"),
        (&["prior-attempts", "y"], "/outcome"),
    ] {
        assert_eq!(backwards.list(args, field), project.list(args, field));
    }
}

#[test]
fn lines_need_only_a_type_and_an_entity() {
    let project = Project::new();
    let lines =
        ["add", "revert", "add", "revert", "add"].map(|kind| json!({ "type": kind, "entity": "x", "ticket": 7 }));
    assert_eq!(project.import(&lines), counts(5, 0, 0));
    assert_eq!(project.import(&lines), counts(0, 5, 0));
    assert_eq!(column(&project.json(&["blame", "x"])["trail"], "/type"), ["add", "revert", "add", "revert", "add"]);
    assert_eq!(project.list(&["history", "-n", "1"], "/metadata"), [r#"{"ticket":7}"#]);

    let other = Project::new();
    other.import(&lines);
    assert_eq!(
        other.list(&["history"], "/id"),
        project.list(&["history"], "/id"),
        "every machine derives the same ids"
    );
}

#[test]
fn what_a_line_says_of_its_status_is_kept() {
    let project = Project::new();
    let lines = [
        json!({ "id": "a", "type": "warning", "entity": "a", "status": "resolved" }),
        json!({ "id": "b", "type": "decision", "entity": "b", "status": "superseded", "superseded_by": ["c"] }),
        json!({ "id": "c", "type": "decision", "entity": "b" }),
        json!({ "id": "d", "type": "fact", "entity": "d", "status": "forgotten" }),
        json!({ "type": "revert", "entity": "e", "created_at": "2026-03-14" }),
        json!({ "type": "add", "entity": "e", "created_at": "2026-03-14" }),
        json!({ "type": "supersede", "entity": "e", "created_at": "2026-03-14" }),
    ];
    project.import(&lines);
    let statuses = ["a", "b", "c", "d"].map(|id| project.json(&["show", id])["status"].clone());
    assert_eq!(statuses, ["resolved", "superseded", "active", "forgotten"]);
    assert_eq!(project.standing("e"), "reopened");
    assert_eq!(project.list(&["history", "--entity", "d"], "/id"), [""; 0]);

    project.json(&["reactivate", "a"]);
    let exported = project.ctl(&["export"]).ok();
    project.import(&lines);
    assert_eq!(project.ctl(&["export"]).ok(), exported);
}

#[test]
fn an_import_names_the_stored_record_that_it_retires() {
    let project = Project::new();
    let line = |id, status| json!({ "id": id, "type": "reject", "entity": "deps/redis", "status": status });
    project.import(&[line("old", "active")]);
    project.write("later.jsonl", format!("{}\n{}\n", line("old", "resolved"), line("new", "resolved")));
    let told = |options: &[&str]| project.ctl(&[&["import", "later.jsonl"], options].concat()).stderr;
    assert_has(&told(&["--dry-run"]), &["[old] on deps/redis was already there, and would become resolved"]);
    assert_eq!(project.standing("deps/redis"), "rejected");
    let real = told(&[]);
    assert!(real.contains("[old] on deps/redis was already there, and is now resolved") && !real.contains("[new]"));
    assert_eq!(told(&[]), "");
}

#[test]
fn statuses_and_repeats_count_across_batches() {
    let project = Project::new();
    let line = |number: usize, entity| json!({ "id": format!("w{number}"), "type": "warning", "entity": entity, "status": "resolved" });
    let lines = (0..1200).map(|number| line(number, "a")).chain([line(0, "a"), line(1, "other")]);
    project.write("lines.jsonl", lines.map(|line| format!("{line}\n")).collect::<String>());
    for options in [&["--dry-run"][..], &[]] {
        let ran = project.ctl(&[&["import", "lines.jsonl", "--json"], options].concat());
        let told: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!([&told["imported"], &told["skipped"], &told["failed"]], [1200, 1, 1]);
    }
    assert_eq!(["w0", "w600", "w1199"].map(|id| project.json(&["show", id])["status"].clone()), ["resolved"; 3]);
}

#[test]
fn bad_lines_are_named_and_the_rest_is_imported() {
    let project = Project::new();
    let huge = format!(r#"{{"type":"add","entity":"x","diff":"{}"}}"#, "x".repeat(16 << 20));
    let lines: [&[u8]; 11] = [
        br#"{"id":"one","type":"add","entity":"good"}"#,
        br#"{"type":"add","entity":"#,
        br#"{"type":"adopt","entity":"x"}"#,
        b"",
        br#"{"type":"add"}"#,
        br#"{"type":"add","entity":"x","created_at":"03/04/2026"}"#,
        b"{\"type\":\"add\",\"entity\":\"caf\xe9\"}",
        huge.as_bytes(),
        br#"{"id":"one","type":"add","entity":"different"}"#,
        br#"{"type":"revision","entity":"x","action":"resolve"}"#,
        br#"{"type":"add","entity":"last"}"#,
    ];
    project.write("in.jsonl", lines.join(&b'\n'));
    for (args, stored) in
        [(&["import", "in.jsonl", "--json", "--dry-run"][..], 0), (&["import", "in.jsonl", "--json"], 2)]
    {
        let ran = project.ctl(args).fails(1, "in.jsonl:2: invalid JSON");
        let causes = [
            ":3: \"adopt\"",
            ":5: entity is missing",
            ":6: created_at",
            ":7: the line is not UTF-8",
            ":8: the line is longer",
            ":9: a different entry",
            ":10: target",
        ];
        assert_has(&ran.stderr, &causes);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap(), counts(2, 0, 8));
        assert_eq!(project.list(&["history"], "/id").len(), stored);
    }
    project.ctl(&["import", "missing.jsonl"]).fails(1, "cannot read missing.jsonl");
    project.ctl(&["import", "in.jsonl", "--format", "xml"]).fails(2, "\"xml\" is not a format");
}

#[test]
fn a_file_saved_on_windows_is_the_same_file() {
    let project = Project::new();
    project.import(&[json!({ "type": "add", "entity": "café", "reasoning": "你好" })]);
    let text = "\u{feff}\r\n{ \"Entity\": \"café\", \"reasoning\": \"你好\", \"Type\": \"add\" }\r\n\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(project.ctl_with_stdin(&["import", "-", "--json"], bytes).json(), counts(0, 1, 0));
    }
}

#[test]
fn more_than_one_message_can_hold_streams_both_ways() {
    let project = Project::new();
    let line = |number| json!({ "type": "add", "entity": format!("e{number}"), "diff": "-".repeat(60_000) });
    assert_eq!(project.import(&(0..400).map(line).collect::<Vec<_>>()), counts(400, 0, 0));
    assert_eq!(project.ctl(&["export"]).ok().lines().count(), 400);
    assert_eq!(project.list(&["history", "-n", "0"], "/id").len(), 400);
    assert_eq!(project.ctl(&["export", "--entity", "e7"]).ok().lines().count(), 1);
}
